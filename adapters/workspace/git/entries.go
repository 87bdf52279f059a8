package git

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
)

// Entry is a path in git's index, with what git saw there when it last compared the file.
type Entry struct {
	Path   string
	Object string // in hexadecimal
	Mode   uint32
	// Mtime and Ctime are in nanoseconds. Git keeps only the low 32 bits of Inode and Size.
	Mtime, Ctime int64
	Inode, Size  uint32
	// Flagged is set for a conflict, and for assume-unchanged, skip-worktree and intent-to-add.
	// Git then does not say that the object is the file.
	Flagged bool
}

// Entries returns the entries of git's index, by path. Of a split index it returns those of both
// files, so that some may be out of date. What they say of a file with that stat data still holds.
func (r Repository) Entries() ([]Entry, error) {
	hashSize := 20
	settings, _ := readConfig(r.Common, "config") // a broken file names no format
	for _, s := range settings {
		if s.is("extensions", "objectformat") && s.value == "sha256" {
			hashSize = 32
		}
	}
	data, err := readFile(r.Dir, "index", maxIndex)
	if isMissing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	entries, shared, err := parseEntries(data, hashSize)
	if err != nil || shared == "" {
		return entries, err
	}
	data, err = readFile(r.Dir, shared, maxIndex)
	if err != nil {
		return nil, err
	}
	older, _, err := parseEntries(data, hashSize)
	entries = append(entries, older...)
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return entries, err
}

// parseEntries also returns the name of the file that has the other entries of a split index.
func parseEntries(data []byte, hashSize int) (entries []Entry, shared string, err error) {
	const (
		headerSize = 12
		statSize   = 40
		flagsMask  = 0xf000 // assume-unchanged, any extended flag, and the stage
	)
	if len(data) < headerSize+hashSize || string(data[:4]) != "DIRC" {
		return nil, "", errIndex
	}
	word := binary.BigEndian.Uint32
	version := word(data[4:])
	if version < 2 || version > 4 {
		return nil, "", errIndex
	}
	count := int(word(data[8:]))
	entries = make([]Entry, 0, min(count, len(data)/statSize))
	var path []byte
	rest := data[headerSize : len(data)-hashSize]
	for range count {
		raw := rest
		var ok bool
		path, rest, ok = cutEntry(raw, path, version, hashSize)
		if !ok {
			return nil, "", errIndex
		}
		if len(path) == 0 { // it replaces an entry of the shared file
			continue
		}
		entries = append(entries, Entry{
			Path:    string(path),
			Object:  hex.EncodeToString(raw[statSize : statSize+hashSize]),
			Ctime:   int64(word(raw))*1e9 + int64(word(raw[4:])),
			Mtime:   int64(word(raw[8:]))*1e9 + int64(word(raw[12:])),
			Inode:   word(raw[20:]),
			Mode:    word(raw[24:]),
			Size:    word(raw[36:]),
			Flagged: binary.BigEndian.Uint16(raw[statSize+hashSize:])&flagsMask != 0,
		})
	}
	for len(rest) >= 8 && int(word(rest[4:])) <= len(rest)-8 {
		body := rest[8 : 8+int(word(rest[4:]))]
		if string(rest[:4]) == "link" && len(body) >= hashSize {
			id := hex.EncodeToString(body[:hashSize])
			if strings.Trim(id, "0") != "" {
				shared = "sharedindex." + id
			}
		}
		rest = rest[8+len(body):]
	}
	return entries, shared, nil
}
