package tmpl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// binder turns the marks in a command into expansions of variables.
type binder struct {
	values  []value
	environ []string
}

func (b *binder) bind(marked string) (string, error) {
	if !strings.Contains(marked, markStart) {
		return marked, nil
	}
	s, err := survey(marked)
	if err != nil {
		return "", err
	}
	if len(s.rewrites) > 0 {
		if marked, err = b.rewrite(marked, s.rewrites); err != nil {
			return "", err
		}
		if s, err = survey(marked); err != nil {
			return "", err
		}
	}
	pieces, numbers := split(marked)
	var text strings.Builder
	for i, n := range numbers {
		expansion, err := b.expand(b.values[n], s.positions[n], pieces[i])
		if err != nil {
			return "", err
		}
		text.WriteString(pieces[i] + expansion)
	}
	return text.String() + pieces[len(numbers)], nil
}

// expand returns what stands for a value at a position, behind a piece of the command.
func (b *binder) expand(v value, at position, before string) (string, error) {
	switch {
	case at.quoting == comment:
		return "", nil
	case at.quoting == unknown || at.refusal != "":
		return "", refuse(cmp.Or(at.refusal, "in a name or a pattern"))
	case at.quoting != single && escapes(before):
		return "", errors.New(`the command has a value right after \ or $; put a backslash before that sign`)
	case at.numeric && isInteger(v.word):
		return v.word, nil
	case at.numeric:
		return "", fmt.Errorf("the command takes %.40q as a number, so it must be a whole one", v.word)
	case at.program && strings.ContainsAny(v.word, " \t\n") && !strings.HasPrefix(v.word, "/"):
		return "", fmt.Errorf("the command takes %.40q as the name of a program; to run a value as code, the manifest must write {{ raw .name }}", v.word)
	case at.quoting == bare:
		expansion, err := b.variable(v.word)
		return `"` + expansion + `"`, err
	case at.quoting == single:
		expansion, err := b.variable(v.text)
		return `'"` + expansion + `"'`, err
	}
	return b.variable(v.text)
}

func refuse(where string) error {
	return fmt.Errorf("the command has a value %s, where it would not stay text; the manifest must move it, or write {{ raw .name }} to insert it as code", where)
}

// escapes reports whether the end of a piece would change the meaning of an expansion.
func escapes(piece string) bool {
	piece, dollar := strings.CutSuffix(piece, "$")
	backslashes := len(piece) - len(strings.TrimRight(piece, `\`))
	return dollar == (backslashes%2 == 0)
}

func isInteger(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return digits != "" && strings.Trim(digits, "0123456789") == ""
}

// rewrite is a change that a part of a command needs before its values have a position.
type rewrite struct {
	start    syntax.Pos
	old, new string
	// script says that old is the command of another shell, in single quotes.
	script bool
}

func (b *binder) rewrite(marked string, rewrites []rewrite) (string, error) {
	slices.SortFunc(rewrites, func(x, y rewrite) int { return cmp.Compare(x.start.Offset(), y.start.Offset()) })
	var text strings.Builder
	done := 0
	for _, r := range rewrites {
		start := int(r.start.Offset())
		if start < done || start > len(marked) || !strings.HasPrefix(marked[start:], r.old) {
			return "", refuse("in a here-document or script of an unusual form")
		}
		if r.script { // that shell inherits the variables
			inner, err := b.bind(strings.Trim(r.old, "'"))
			if err != nil {
				return "", err
			}
			r.new = "'" + strings.ReplaceAll(inner, "'", `'\''`) + "'"
		}
		text.WriteString(marked[done:start] + r.new)
		done = start + len(r.old)
	}
	return text.String() + marked[done:], nil
}
