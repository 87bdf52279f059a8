package tmpl

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// maxArgument keeps a command and each variable inside Linux's 128 KiB.
const maxArgument = 120 << 10

// VariablePrefix starts the name of each variable that holds a value.
const VariablePrefix = "LUC_VALUE_"

// A value's number stands between these two noncharacters until its position is known.
const markStart, markEnd = "\ufdd0", "\ufdd1"

// Shell is a template for a shell command. It is safe for concurrent use.
type Shell struct{ text Text }

// Script is a command whose values are in variables.
type Script struct {
	Text string
	// Environ has the variables, as KEY=value.
	Environ []string
	// Shown has the values in their places. It is for people, and must not be run.
	Shown string
}

// ParseShell reads a template in which a missing key is an error.
func ParseShell(source string) (Shell, error) {
	text, err := ParseText("command", source, Fail)
	return Shell{text}, err
}

// ParseShellWith reads a command that is no template, but for {{ .key }}.
func ParseShellWith(source, key string) (Shell, error) {
	pieces := regexp.MustCompile(`\{\{\s*\.`+regexp.QuoteMeta(key)+`\s*\}\}`).Split(source, -1)
	for i, piece := range pieces {
		pieces[i] = "{{raw " + strconv.Quote(piece) + "}}"
	}
	return ParseShell(strings.Join(pieces, "{{."+key+"}}"))
}

// Fill returns the command for some data. Each printed value reaches it as text,
// and outside quotes as one word. Where that cannot be done, Fill fails.
func (s Shell) Fill(data map[string]any) (Script, error) {
	b := binder{}
	marked, err := s.text.execute(data, func(v value) string {
		b.values = append(b.values, v)
		return markStart + strconv.Itoa(len(b.values)-1) + markEnd
	})
	if err != nil {
		return Script{}, err
	}
	pieces, numbers := split(marked)
	switch {
	case len(marked) > maxArgument:
		return Script{}, errors.New("the command is over the limit of 120 KiB; give it less")
	case strings.Contains(marked, "\x00") || !countUp(numbers, len(b.values)):
		return Script{}, errors.New("the command holds a NUL byte or the noncharacter U+FDD0; leave that out")
	}
	text, err := b.bind(marked)
	if err != nil {
		return Script{}, err
	}
	var shown strings.Builder
	for i, n := range numbers {
		shown.WriteString(pieces[i] + b.values[n].text)
	}
	return Script{text, b.environ, shown.String() + pieces[len(numbers)]}, nil
}

// split returns the numbers of the marks in a text, and the pieces around them.
func split(marked string) (pieces []string, numbers []int) {
	pieces = strings.Split(marked, markStart)
	for i := 1; i < len(pieces); i++ {
		digits, rest, closed := strings.Cut(pieces[i], markEnd)
		n, err := strconv.Atoi(digits)
		if err != nil || !closed {
			n = -1
		}
		pieces[i], numbers = rest, append(numbers, n)
	}
	return pieces, numbers
}

func countUp(numbers []int, count int) bool {
	for i, n := range numbers {
		if n != i {
			return false
		}
	}
	return len(numbers) == count
}

// variable puts a text in the environment, and returns its expansion.
func (b *binder) variable(text string) (string, error) {
	switch {
	case strings.Contains(text, "\x00"):
		return "", errors.New("a value holds a NUL byte, which a shell cannot take; leave it out")
	case len(text) > maxArgument:
		return "", fmt.Errorf("a value has %d bytes, over the limit of 120 KiB; pass it in a file", len(text))
	}
	name := VariablePrefix + strconv.Itoa(len(b.environ)+1)
	b.environ = append(b.environ, name+"="+text)
	return "${" + name + "}", nil
}
