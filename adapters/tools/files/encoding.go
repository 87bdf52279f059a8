package files

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// checkEncoding refuses to put UTF-8 into a file that has some other encoding. The file does
// not say which encoding it has, and only ASCII is the same in nearly all encodings.
func checkEncoding(path string, content, added []byte) error {
	i := bytes.IndexFunc(added, func(r rune) bool { return r >= utf8.RuneSelf })
	if i < 0 || utf8.Valid(content) {
		return nil
	}
	if bytes.Contains(added, []byte("\uFFFD")) {
		return fmt.Errorf("%s has bytes that are not UTF-8, which Read shows as U+FFFD, and writing that back would destroy them; "+
			"use Edit on the text around them", path)
	}
	r, _ := utf8.DecodeRune(added[i:])
	return fmt.Errorf("%s is not UTF-8 and its encoding is unknown, so writing %q could damage it, and nothing was written; "+
		"keep the new text to ASCII, or find out the encoding and convert the file with iconv first", path, r)
}

// splitsCharacter reports whether a replacement may change half of a character. In encodings
// such as Shift JIS, GBK and Big5, the second byte of a character can look like ASCII.
func splitsCharacter(content []byte, m matches, replacement []byte) bool {
	const lowestSecondByte = 0x40
	if utf8.Valid(content) {
		return false
	}
	splits := false
	at := 0
	// pairUpTo advances over whole characters, and reports whether they all fit a two-byte encoding.
	pairUpTo := func(end int) bool {
		for ; at < end; at++ {
			if content[at] >= utf8.RuneSelf {
				at++
				if at == len(content) || content[at] < lowestSecondByte {
					return false
				}
			}
		}
		return true
	}
	for start := range m.spans {
		if !pairUpTo(start) {
			return false
		}
		if at > start && !bytes.HasPrefix(replacement, content[start:start+1]) {
			splits = true
		}
	}
	return splits && pairUpTo(len(content))
}
