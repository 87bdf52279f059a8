package tmpl

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// A shell command is filled in three steps:
//
//  1. The template runs, and prints a numbered marker in place of each value.
//  2. The marked command is parsed as shell, to find the position of each marker (position.go).
//  3. Each value goes into an environment variable, and its marker becomes an expansion
//     of that variable which suits the position (bind.go).

// maxArgument keeps a command and each variable inside Linux's limit of 128 KiB.
const maxArgument = 120 << 10

// VariablePrefix starts the name of each variable that holds a value.
const VariablePrefix = "LUC_VALUE_"

// A marker is the index of a value between these two Unicode noncharacters.
const (
	markStart = "\ufdd0"
	markEnd   = "\ufdd1"
)

// Shell is a template for a shell command. It is safe for concurrent use.
type Shell struct{ text Text }

// Script is a command whose values are in environment variables.
type Script struct {
	Text string
	// Environ has the variables, as KEY=value.
	Environ []string
	// Shown is the command with the values in their places. It is for people, and must not be run.
	Shown string
}

// ParseShell reads a template in which a missing key is an error.
func ParseShell(source string) (Shell, error) {
	text, err := ParseText("command", source, Fail)
	return Shell{text}, err
}

// ParseShellWith reads a command in which only {{ .key }} is filled. Other braces are plain text.
func ParseShellWith(source, key string) (Shell, error) {
	placeholder := regexp.MustCompile(`\{\{\s*\.` + regexp.QuoteMeta(key) + `\s*\}\}`)
	pieces := placeholder.Split(source, -1)
	for i, piece := range pieces {
		pieces[i] = "{{raw " + strconv.Quote(piece) + "}}"
	}
	return ParseShell(strings.Join(pieces, "{{."+key+"}}"))
}

// Fill returns the command for some data. Each printed value reaches the command as text,
// and outside quotes as one word. Where that cannot be done, Fill fails.
func (s Shell) Fill(data map[string]any) (Script, error) {
	var values []value
	marked, err := s.text.execute(data, func(v value) string {
		values = append(values, v)
		return markStart + strconv.Itoa(len(values)-1) + markEnd
	})
	if err != nil {
		return Script{}, err
	}
	pieces, indexes := splitAtMarkers(marked)
	switch {
	case len(marked) > maxArgument:
		return Script{}, errors.New("the command is over the limit of 120 KiB; give it less")
	case strings.Contains(marked, "\x00") || !isSequence(indexes, len(values)):
		return Script{}, errors.New("the command holds a NUL byte or the noncharacter U+FDD0; leave that out")
	}
	b := binder{values: values}
	text, err := b.bind(marked)
	if err != nil {
		return Script{}, err
	}
	var shown strings.Builder
	for i, v := range values {
		shown.WriteString(pieces[i] + v.text)
	}
	shown.WriteString(pieces[len(values)])
	return Script{Text: text, Environ: b.environ, Shown: shown.String()}, nil
}

// splitAtMarkers returns the pieces around the markers of a text, and the index in each
// marker. The index of a malformed marker is -1.
func splitAtMarkers(marked string) (pieces []string, indexes []int) {
	pieces = strings.Split(marked, markStart)
	for i := 1; i < len(pieces); i++ {
		digits, rest, closed := strings.Cut(pieces[i], markEnd)
		index, err := strconv.Atoi(digits)
		if err != nil || !closed {
			index = -1
		}
		pieces[i] = rest
		indexes = append(indexes, index)
	}
	return pieces, indexes
}

// isSequence reports whether the indexes run from 0 to count-1. If they do not, raw text
// has forged a marker.
func isSequence(indexes []int, count int) bool {
	for i, index := range indexes {
		if index != i {
			return false
		}
	}
	return len(indexes) == count
}
