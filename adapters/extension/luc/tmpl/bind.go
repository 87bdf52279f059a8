package tmpl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// binder turns the markers in a command into expansions of environment variables.
type binder struct {
	values  []value
	environ []string
}

// bind returns the command without markers.
func (b *binder) bind(marked string) (string, error) {
	if !strings.Contains(marked, markStart) {
		return marked, nil
	}
	found, err := locate(marked)
	if err != nil {
		return "", err
	}
	if len(found.rewrites) > 0 {
		marked, err = b.applyRewrites(marked, found.rewrites)
		if err != nil {
			return "", err
		}
		found, err = locate(marked)
		if err != nil {
			return "", err
		}
	}
	pieces, indexes := splitAtMarkers(marked)
	var text strings.Builder
	for i, index := range indexes {
		expansion, err := b.expand(b.values[index], found.positions[index], pieces[i])
		if err != nil {
			return "", err
		}
		text.WriteString(pieces[i] + expansion)
	}
	return text.String() + pieces[len(indexes)], nil
}

// expand returns what stands for a value at a position. before is the piece of the
// command that precedes the value.
func (b *binder) expand(v value, at position, before string) (string, error) {
	switch {
	case at.quoting == inComment:
		return "", nil
	case at.quoting == unknownQuoting || at.refusal != "":
		return "", refusalError(cmp.Or(at.refusal, "in a name or a pattern"))
	case at.quoting != singleQuoted && escapesNext(before):
		return "", errors.New(`the command has a value right after \ or $; put a backslash before that sign`)
	case at.numeric && isInteger(v.word):
		return v.word, nil
	case at.numeric:
		return "", fmt.Errorf("the command takes %.40q as a number, so it must be a whole one", v.word)
	case at.program && strings.ContainsAny(v.word, " \t\n") && !strings.HasPrefix(v.word, "/"):
		return "", fmt.Errorf("the command takes %.40q as the name of a program; "+
			"to run a value as code, the manifest must write {{ raw .name }}", v.word)
	case at.quoting == unquoted:
		expansion, err := b.addVariable(v.word)
		return `"` + expansion + `"`, err
	case at.quoting == singleQuoted:
		expansion, err := b.addVariable(v.text)
		return `'"` + expansion + `"'`, err
	}
	return b.addVariable(v.text)
}

// addVariable puts a text in the environment, and returns the expansion that reads it.
func (b *binder) addVariable(text string) (string, error) {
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

func refusalError(where string) error {
	return fmt.Errorf("the command has a value %s, where it would not stay text; "+
		"the manifest must move it, or write {{ raw .name }} to insert it as code", where)
}

// escapesNext reports whether a piece ends in an unescaped \ or $, which would change the
// meaning of an expansion after it.
func escapesNext(piece string) bool {
	piece, endsInDollar := strings.CutSuffix(piece, "$")
	backslashes := len(piece) - len(strings.TrimRight(piece, `\`))
	if endsInDollar {
		return backslashes%2 == 0
	}
	return backslashes%2 == 1
}

func isInteger(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return digits != "" && strings.Trim(digits, "0123456789") == ""
}

// rewrite is a change that a part of a command needs before its markers have a position.
type rewrite struct {
	start    syntax.Pos
	old, new string
	// isScript says that old is the script of another shell, in single quotes. That
	// shell inherits the variables, so the script is bound as a command of its own.
	isScript bool
}

func (b *binder) applyRewrites(marked string, rewrites []rewrite) (string, error) {
	slices.SortFunc(rewrites, func(x, y rewrite) int { return cmp.Compare(x.start.Offset(), y.start.Offset()) })
	var text strings.Builder
	done := 0
	for _, r := range rewrites {
		start := int(r.start.Offset())
		if start < done || start > len(marked) || !strings.HasPrefix(marked[start:], r.old) {
			return "", refusalError("in a here-document or script of an unusual form")
		}
		if r.isScript {
			script, err := b.bind(strings.Trim(r.old, "'"))
			if err != nil {
				return "", err
			}
			// syntax.Quote does not serve here: for sh it refuses a text with a line break or a tab.
			r.new = "'" + strings.ReplaceAll(script, "'", `'\''`) + "'"
		}
		text.WriteString(marked[done:start] + r.new)
		done = start + len(r.old)
	}
	return text.String() + marked[done:], nil
}
