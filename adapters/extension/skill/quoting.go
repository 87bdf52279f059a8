package skill

import (
	"strings"
	"unicode"
)

// A skill's embedded command runs through the Bash tool, and the permission check must see
// the values in it. So they are written into the script in quotes. The commands of
// manifests and hooks are not checked, and get their values through the environment instead.

// shellContext tracks the quotes, parentheses and comment that are open at a place in a
// script. It does not know here-documents. That is safe, because the permission check still
// decides what the script may do, once it is filled in.
type shellContext struct {
	// open has the character that opened each construct, the innermost last.
	open []byte
}

// innermost returns the character that opened the innermost construct, or 0.
func (sc *shellContext) innermost() byte {
	if len(sc.open) == 0 {
		return 0
	}
	return sc.open[len(sc.open)-1]
}

// advance moves past a part of the script.
func (sc *shellContext) advance(part string) {
	for i := 0; i < len(part); i++ {
		c := part[i]
		inside := sc.innermost()
		switch {
		case closes(inside, c):
			sc.open = sc.open[:len(sc.open)-1]
		case inside == '#' || inside == '\'':
			// Nothing else is special here.
		case c == '\\':
			i++
		case inside == '"':
			if strings.HasSuffix(part[:i+1], "$(") {
				sc.open = append(sc.open, c)
			}
		case c == '\'' || c == '"' || c == '(':
			sc.open = append(sc.open, c)
		case c == '#' && i > 0 && part[i-1] <= ' ':
			sc.open = append(sc.open, c)
		}
	}
}

func closes(opener, c byte) bool {
	switch opener {
	case '#':
		return c == '\n'
	case '(':
		return c == ')'
	case '\'', '"':
		return c == opener
	}
	return false
}

// quote returns what stands for a value at this place.
//
// It does not use syntax.Quote. For sh, that refuses a line break or a tab. For bash, it
// writes $'...', which the sh that stands in for a missing bash may read as other code.
func (sc *shellContext) quote(value string) string {
	isSpecial := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:@+", r)
	}
	if value != "" && !strings.ContainsFunc(value, isSpecial) {
		return value
	}
	escaped := strings.ReplaceAll(value, `'`, `'\''`)
	switch sc.innermost() {
	case '#':
		return ""
	case '\'':
		return escaped
	case '"':
		return `"'` + escaped + `'"`
	}
	return `'` + escaped + `'`
}
