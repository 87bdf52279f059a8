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
	const headerSize, modeAt, typeMask, gitlink, maxPath = 12, 24, 0o170000, 0o160000, 4096
	if len(data) < headerSize+hashSize || string(data[:4]) != "DIRC" {
		return index{}, errIndex
	}
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	if version < 2 || version > 4 {
		return index{}, errIndex
	}
	var found index
	var path []byte
	rest := data[headerSize : len(data)-hashSize]
	for range count {
		entry := rest
		var ok bool
		if path, rest, ok = cutEntry(entry, path, version, hashSize); !ok {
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
	// Git goes by the offsets in EOIE and IEOT, which could lead it to other entries.
	if end := len(data) - hashSize - (12 + hashSize); end >= headerSize && string(data[end:end+4]) == "EOIE" &&
		int(binary.BigEndian.Uint32(data[end+8:])) != len(data)-hashSize-len(rest) {
		return index{}, errIndex
	}
	for len(rest) >= 8 {
		name, size, body := rest[:4], int(binary.BigEndian.Uint32(rest[4:])), rest[8:]
		if size > len(body) || string(name) == "IEOT" {
			return index{}, errIndex
		}
		if string(name) == "link" && size >= hashSize {
			found.shared = "sharedindex." + hex.EncodeToString(body[:hashSize])
		}
		rest = body[size:]
	}
	return found, nil
}

// cutEntry returns the path of the first entry. In version 4 that is written as a
// change to the previous path, which is overwritten.
func cutEntry(data, previous []byte, version uint32, hashSize int) (path, rest []byte, ok bool) {
	const statSize, extended, lengthMask = 40, 0x4000, 0xfff
	at := statSize + hashSize + 2
	if len(data) < at+2 {
		return nil, nil, false
	}
	flags := binary.BigEndian.Uint16(data[at-2:])
	if flags&extended != 0 {
		at += 2
	}
	if version == 4 {
		drop := -1
		for more := true; more; at++ {
			if at == len(data) || drop > len(previous) {
				return nil, nil, false
			}
			drop, more = (drop+1)<<7|int(data[at]&0x7f), data[at]&0x80 != 0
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
		path, end = data[at:at+length], (end+7)&^7
	}
	if end > len(data) || min(len(path), lengthMask) != int(flags&lengthMask) {
		return nil, nil, false
	}
	return path, data[end:], true
}
