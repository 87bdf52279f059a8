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

// filler replaces the placeholders of one document: ${NAME}, $ARGUMENTS, $ARGUMENTS[0] and $0.
// What it inserts is never scanned again.
type filler struct {
	variables map[string]string
	// arguments is nil where they have no meaning, as in an agent or a tool rule.
	arguments *arguments
	inserted  int
}

func (f *filler) overflowed() bool { return f.inserted > maxInserted }

// count adds a value to the bytes inserted. It returns the value, or "" once the limit is passed.
func (f *filler) count(value string) string {
	f.inserted += len(value)
	if f.overflowed() {
		return ""
	}
	return value
}

// fillText inserts each value as it is.
func (f *filler) fillText(text string) string {
	return f.fill(text, func(_, _, value string) string { return value })
}

// fillScript quotes each value for the shell, except $ARGUMENTS. Scripts count on that
// being split into words, so it goes in as typed.
func (f *filler) fillScript(script string) string {
	var shell shellContext
	// A # starts a comment only after a blank, so one is put before the first line.
	filled := f.fill("\n"+script, func(before, placeholder, value string) string {
		shell.advance(before)
		if placeholder == allArguments {
			return value
		}
		return shell.quote(value)
	})
	return filled[1:]
}

// fillRules replaces the variables in what tool rules have in parentheses.
func (f *filler) fillRules(rules []string) []string {
	var filled []string
	for _, rule := range rules {
		filled = append(filled, f.fillRule(rule))
	}
	return filled
}

func (f *filler) fillRule(rule string) string {
	name, pattern, hasPattern := strings.Cut(rule, "(")
	if !hasPattern {
		return rule
	}
	if strings.EqualFold(name, "Bash") {
		return name + "(" + f.fillScript(pattern)
	}
	path := f.fillText(pattern)
	if !strings.HasPrefix(pattern, "/") && strings.HasPrefix(path, "/") {
		path = "/" + path // With one slash, the path would start at the project's root.
	}
	return name + "(" + path
}

// fill replaces each placeholder that has a value with what insert returns. insert also gets
// the text since the previous placeholder. A placeholder after a backslash is left alone.
func (f *filler) fill(text string, insert func(before, placeholder, value string) string) string {
	var filled strings.Builder
	start := 0
	for i := 0; i < len(text); i++ {
		if text[i] != '$' || strings.HasSuffix(text[:i], `\`) {
			continue
		}
		placeholder, value, ok := f.lookup(text[i:])
		if !ok {
			continue
		}
		before := text[start:i]
		filled.WriteString(before)
		filled.WriteString(insert(before, placeholder, f.count(value)))
		start = i + len(placeholder)
		i = start - 1
	}
	return filled.String() + text[start:]
}

// lookup reads the placeholder at the start of text, whose first character is a dollar sign.
func (f *filler) lookup(text string) (placeholder, value string, ok bool) {
	if name, isVariable := enclosedIdentifier(text[1:], '{', '}'); isVariable {
		value, ok = f.variables[name]
		return "${" + name + "}", value, ok
	}
	if f.arguments == nil {
		return "", "", false
	}
	index := leadingIdentifier(text[1:])
	placeholder = "$" + index
	if placeholder == allArguments {
		var hasIndex bool
		index, hasIndex = enclosedIdentifier(text[len(allArguments):], '[', ']')
		if !hasIndex {
			f.arguments.used = true
			return placeholder, f.arguments.typed, true
		}
		placeholder += "[" + index + "]"
	}
	n, err := strconv.Atoi(index)
	if err != nil || n >= len(f.arguments.words) {
		return "", "", false
	}
	f.arguments.used = true
	return placeholder, f.arguments.words[n], true
}

// leadingIdentifier returns the ASCII letters, digits and underscores at the start of text.
func leadingIdentifier(text string) string {
	const allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
	rest := strings.TrimLeft(text, allowed)
	return text[:len(text)-len(rest)]
}

// enclosedIdentifier returns the identifier between the brackets at the start of text.
func enclosedIdentifier(text string, opening, closing byte) (name string, ok bool) {
	if text == "" || text[0] != opening {
		return "", false
	}
	name = leadingIdentifier(text[1:])
	rest := text[1+len(name):]
	return name, name != "" && rest != "" && rest[0] == closing
}
