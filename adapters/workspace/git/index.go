package git

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
)

const maxIndex = 512 << 20

var errIndex = errors.New("malformed, or in an unsupported format")

// index is what matters here of a file in the format of gitformat-index(5).
type index struct {
	// gitlinks are the paths in which git status runs git, whether or not
	// .gitmodules lists them.
	gitlinks []string
	// shared names the file with the other entries of a split index.
	shared string
}

func readIndex(dir, name string, hashSize int) (index, error) {
	data, err := readFile(dir, name, maxIndex)
	if err != nil {
		return index{}, err
	}
	return parseIndex(data, hashSize)
}

func parseIndex(data []byte, hashSize int) (index, error) {
	const (
		headerSize = 12
		modeAt     = 24 // in an entry
		typeMask   = 0o170000
		gitlink    = 0o160000
		maxPath    = 4096
	)
	if len(data) < headerSize+hashSize || string(data[:4]) != "DIRC" {
		return index{}, errIndex
	}
	version := binary.BigEndian.Uint32(data[4:])
	count := binary.BigEndian.Uint32(data[8:])
	if version < 2 || version > 4 {
		return index{}, errIndex
	}
	var found index
	var path []byte
	checksumAt := len(data) - hashSize
	rest := data[headerSize:checksumAt]
	for range count {
		entry := rest
		var ok bool
		path, rest, ok = cutEntry(entry, path, version, hashSize)
		if !ok {
			return index{}, errIndex
		}
		if binary.BigEndian.Uint32(entry[modeAt:])&typeMask != gitlink {
			continue
		}
		if len(path) == 0 || len(path) > maxPath || len(found.gitlinks) == maxFiles {
			return index{}, errors.New("has too many submodules, or one without a usable path")
		}
		found.gitlinks = append(found.gitlinks, string(path))
	}
	// Git goes by the offsets in the extensions EOIE and IEOT, which could lead it to other entries.
	entriesEnd := checksumAt - len(rest)
	eoieAt := checksumAt - (12 + hashSize) // its name, size, offset and hash
	hasEOIE := eoieAt >= headerSize && string(data[eoieAt:eoieAt+4]) == "EOIE"
	if hasEOIE && int(binary.BigEndian.Uint32(data[eoieAt+8:])) != entriesEnd {
		return index{}, errIndex
	}
	for len(rest) >= 8 {
		name := string(rest[:4])
		size := int(binary.BigEndian.Uint32(rest[4:]))
		body := rest[8:]
		if size > len(body) || name == "IEOT" {
			return index{}, errIndex
		}
		if name == "link" && size >= hashSize {
			found.shared = "sharedindex." + hex.EncodeToString(body[:hashSize])
		}
		rest = body[size:]
	}
	return found, nil
}

// cutEntry returns the path of the first entry. In version 4 that is written as a
// change to the previous path, which is overwritten.
func cutEntry(data, previous []byte, version uint32, hashSize int) (path, rest []byte, ok bool) {
	const (
		statSize   = 40
		extended   = 0x4000 // the flag for two more bytes of flags
		lengthMask = 0xfff
	)
	at := statSize + hashSize + 2
	if len(data) < at+2 {
		return nil, nil, false
	}
	flags := binary.BigEndian.Uint16(data[at-2:])
	if flags&extended != 0 {
		at += 2
	}
	if version == 4 {
		drop := -1 // how many bytes of the previous path go, written in git's variable-length form
		for more := true; more; at++ {
			if at == len(data) || drop > len(previous) {
				return nil, nil, false
			}
			drop = (drop+1)<<7 | int(data[at]&0x7f)
			more = data[at]&0x80 != 0
		}
		if drop > len(previous) {
			return nil, nil, false
		}
		path = previous[:len(previous)-drop]
	}
	length := bytes.IndexByte(data[at:], 0)
	if length < 0 {
		return nil, nil, false
	}
	end := at + length + 1
	if version == 4 {
		path = append(path, data[at:at+length]...)
	} else {
		path = data[at : at+length]
		end = (end + 7) &^ 7 // an entry is padded to a multiple of 8 bytes
	}
	if end > len(data) || min(len(path), lengthMask) != int(flags&lengthMask) {
		return nil, nil, false
	}
	return path, data[end:], true
}
