// Package text tells text from binary data and converts between UTF-8 and the
// encodings that announce themselves with a byte order mark.
package text

import (
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// SniffSize is how much of a file's start decides whether it is binary.
const SniffSize = 64 << 10

// Encoding is a way to store text. Its value is its byte order mark.
type Encoding string

// The encodings. Plain covers UTF-8 and every other whose bytes are left alone.
const (
	Plain   Encoding = ""
	UTF8BOM Encoding = "\xef\xbb\xbf"
	UTF16LE Encoding = "\xff\xfe"
	UTF16BE Encoding = "\xfe\xff"
)

// Detect returns the encoding of a file that starts with head.
func Detect(head []byte) Encoding {
	for _, e := range [...]Encoding{UTF8BOM, UTF16LE, UTF16BE} {
		if bytes.HasPrefix(head, []byte(e)) {
			return e
		}
	}
	return Plain
}

// StripBOM returns a person's file without the UTF-8 byte order mark that some editors
// put at its start. Every other byte stays: x/text's decoder would also replace the bytes
// that are not UTF-8, which would change the file names in a .gitignore or a git config.
func StripBOM[T string | []byte](file T) T {
	if len(file) >= len(UTF8BOM) && Encoding(file[:len(UTF8BOM)]) == UTF8BOM {
		return file[len(UTF8BOM):]
	}
	return file
}

// IsBinary reports whether a file that starts with head has an early NUL character.
func IsBinary(head []byte) bool {
	head = head[:min(len(head), SniffSize)]
	return bytes.IndexByte(Detect(head).Decode(head), 0) >= 0
}

// IsReadable reports whether a file that starts with head can be shown and searched as
// text. That holds for some binary files: a log may have a stray NUL, or a run of them
// where a crash left a hole.
func IsReadable(head []byte) bool {
	if !IsBinary(head) {
		return true
	}
	head = head[:min(len(head), SniffSize)]
	head = Detect(head).Decode(head)
	var holes, controls, characters int
	for i, b := range head {
		switch {
		case b == 0:
			if i == 0 || head[i-1] != 0 {
				holes++
			}
		case isUnusualControl(b):
			controls++
		default:
			characters++
		}
	}
	return characters >= 4*holes && characters >= 50*controls
}

// isUnusualControl reports whether b is a control character that text and terminal output do not use.
func isUnusualControl(b byte) bool {
	isUsual := (b >= '\a' && b <= '\r') || b == '\x1b'
	return (b < ' ' && !isUsual) || b == '\x7f'
}

// Wide reports whether the encoding is UTF-16.
func (e Encoding) Wide() bool { return e == UTF16LE || e == UTF16BE }

// Decode returns the text of data, which starts with e's mark. The result may
// share data's memory. Only damaged UTF-16 does not encode back to data.
func (e Encoding) Decode(data []byte) []byte {
	data = data[len(e):]
	if e.Wide() {
		data, _ = e.utf16().NewDecoder().Bytes(data) // damage becomes U+FFFD, not an error
	}
	return data
}

// Reader is Decode for a file that starts with head and goes on in rest.
func (e Encoding) Reader(head []byte, rest io.Reader) io.Reader {
	r := io.MultiReader(bytes.NewReader(head[len(e):]), rest)
	if e.Wide() {
		return e.utf16().NewDecoder().Reader(r)
	}
	return r
}

// Encode returns text as a file stores it. The result is never nil, and may share text's memory.
func (e Encoding) Encode(text []byte) []byte {
	if e == Plain && text != nil {
		return text
	}
	if e.Wide() {
		text, _ = e.utf16().NewEncoder().Bytes(text) // as in Decode
	}
	file := make([]byte, 0, len(e)+len(text))
	file = append(file, e...)
	return append(file, text...)
}

func (e Encoding) utf16() encoding.Encoding {
	if e == UTF16BE {
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
}

// Valid returns text with U+FFFD in place of bytes that are not UTF-8.
func Valid(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	return bytes.ToValidUTF8(text, []byte("\uFFFD"))
}

// Prefix returns at most the first n bytes of text, without splitting a character.
func Prefix(text []byte, n int) []byte {
	if len(text) <= n {
		return text
	}
	for back := 1; back < utf8.UTFMax && n > 0 && !utf8.RuneStart(text[n]); back++ {
		n--
	}
	return text[:n]
}
