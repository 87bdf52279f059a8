package skill

import (
	"errors"
	"strconv"
	"strings"
)

const (
	allArguments = "$ARGUMENTS"
	// maxInserted bounds what placeholders, commands and files add to one text.
	maxInserted = 4 << 20
)

var errTooLong = errors.New("what is filled in comes to over 4 MiB; give shorter arguments, or embed less")

// values fills the placeholders of one text. What it inserts is never read again.
type values struct {
	variables map[string]string
	// arguments is nil where they have no meaning.
	arguments *arguments
	inserted  int
}

type arguments struct {
	typed string
	words []string
	// placed says that a placeholder has taken some of them.
	placed bool
}

func (v *values) overflowed() bool { return v.inserted > maxInserted }

// spend returns the value, or nothing once the limit is passed.
func (v *values) spend(value string) string {
	if v.inserted += len(value); v.overflowed() {
		return ""
	}
	return value
}

func (v *values) inText(text string) string {
	return v.fill(text, func(_, _, value string) string { return value })
}

// inScript makes each value stay text for the shell, except $ARGUMENTS: scripts
// count on that being split into words, so it goes in as typed.
func (v *values) inScript(script string) string {
	var context quoting // which takes a # for a comment only after a blank
	return v.fill("\n"+script, func(before, placeholder, value string) string {
		if context.read(before); placeholder == allArguments {
			return value
		}
		return context.quote(value)
	})[1:]
}

// fill gives render each placeholder that has a value, with the text since the last.
// One after a backslash is left alone.
func (v *values) fill(text string, render func(before, placeholder, value string) string) string {
	var filled strings.Builder
	start := 0
	for i := 0; i < len(text); i++ {
		if text[i] != '$' || i > 0 && text[i-1] == '\\' {
			continue
		}
		if placeholder, value, ok := v.lookup(text[i:]); ok {
			filled.WriteString(text[start:i])
			filled.WriteString(render(text[start:i], placeholder, v.spend(value)))
			start = i + len(placeholder)
			i = start - 1
		}
	}
	return filled.String() + text[start:]
}

// lookup reads the placeholder at the start of text, which is a dollar sign.
func (v *values) lookup(text string) (placeholder, value string, ok bool) {
	if name, closed := enclosed(text[1:], '{', '}'); closed {
		value, ok = v.variables[name]
		return text[:len(name)+3], value, ok
	}
	if v.arguments == nil {
		return "", "", false
	}
	index := identifier(text[1:])
	placeholder = text[:1+len(index)]
	if placeholder == allArguments {
		var indexed bool
		if index, indexed = enclosed(text[len(placeholder):], '[', ']'); !indexed {
			v.arguments.placed = true
			return placeholder, v.arguments.typed, true
		}
		placeholder = text[:len(placeholder)+len(index)+2]
	}
	n, err := strconv.Atoi(index)
	if err != nil || n >= len(v.arguments.words) {
		return "", "", false
	}
	v.arguments.placed = true
	return placeholder, v.arguments.words[n], true
}

// identifier returns the letters, digits and underscores at the start of text.
func identifier(text string) string {
	for i := range len(text) {
		if c := text[i]; c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') {
			return text[:i]
		}
	}
	return text
}

// enclosed returns the identifier between the brackets at the start of text.
func enclosed(text string, opening, closing byte) (name string, ok bool) {
	if text == "" || text[0] != opening {
		return "", false
	}
	name = identifier(text[1:])
	return name, name != "" && len(text) > len(name)+1 && text[len(name)+1] == closing
}
