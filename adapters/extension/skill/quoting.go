package skill

import (
	"strings"
	"unicode"
)

// quoting holds the quotes, brackets and comment that are open at a place in a
// script, the innermost last. It knows no here-documents: what a command may do
// is still decided by the permission check, on the script as it is filled in.
type quoting []byte

func (q quoting) innermost() byte {
	if len(q) == 0 {
		return 0
	}
	return q[len(q)-1]
}

// read moves past a part of the script.
func (q *quoting) read(script string) {
	for i := 0; i < len(script); i++ {
		switch c, in := script[i], q.innermost(); {
		case in == '#' && c == '\n', in == '(' && c == ')', (in == '\'' || in == '"') && c == in:
			*q = (*q)[:len(*q)-1]
		case in == '#' || in == '\'':
		case c == '\\':
			i++
		case in == '"':
			if c == '(' && i > 0 && script[i-1] == '$' {
				*q = append(*q, c)
			}
		case c == '\'', c == '"', c == '(', c == '#' && i > 0 && script[i-1] <= ' ':
			*q = append(*q, c)
		}
	}
}

// quote returns what stands for the value at this place.
func (q quoting) quote(value string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:@+", r)
	}
	if value != "" && !strings.ContainsFunc(value, special) {
		return value
	}
	escaped := strings.ReplaceAll(value, `'`, `'\''`)
	switch q.innermost() {
	case '#':
		return ""
	case '\'':
		return escaped
	case '"':
		return `"'` + escaped + `'"`
	}
	return `'` + escaped + `'`
}
