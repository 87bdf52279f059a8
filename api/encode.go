package api

import (
	"bytes"
	"encoding/json"
)

// Encode returns v as one line of JSON without the newline. It leaves <, > and
// & readable and escapes U+2028 and U+2029, which some clients split lines on.
func Encode(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	return EscapeSeparators(bytes.TrimSuffix(buf.Bytes(), []byte("\n"))), nil
}

// EscapeSeparators escapes U+2028 and U+2029 in a JSON text.
func EscapeSeparators(text []byte) []byte {
	if !bytes.Contains(text, []byte("\xe2\x80")) {
		return text
	}
	text = bytes.ReplaceAll(text, []byte("\u2028"), []byte(`\u2028`))
	return bytes.ReplaceAll(text, []byte("\u2029"), []byte(`\u2029`))
}

// DeeperThan reports whether a JSON text nests more than limit levels.
func DeeperThan(text []byte, limit int) bool {
	depth := 0
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			depth++
			if depth > limit {
				return true
			}
		case c == ']' || c == '}':
			depth--
		}
	}
	return false
}
