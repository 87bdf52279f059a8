package hooks

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxValue keeps a variable inside Linux's 128 KiB for one.
const maxValue = 100 << 10

// expandWord returns the value of a shell word as an assignment would take it. It
// knows text, quotes, ~, $NAME, ${NAME:-word} and ${NAME:+word}. It fails on anything
// else, on a name that get refuses, and past maxValue. The expand package is no
// substitute, since it has no limit on size and cannot refuse a name.
func expandWord(parts []syntax.WordPart, get func(name string) (string, bool)) (string, bool) {
	e := wordExpander{get: get}
	ok := e.word(parts, false)
	return e.out.String(), ok
}

// wordExpander builds the value of a word. Its methods report whether they succeeded.
type wordExpander struct {
	get func(name string) (string, bool)
	out strings.Builder
}

func (e *wordExpander) word(parts []syntax.WordPart, quoted bool) bool {
	for i, part := range parts {
		ok := false
		switch part := part.(type) {
		case *syntax.Lit:
			ok = e.literal(part.Value, quoted, i == 0, i == len(parts)-1)
		case *syntax.SglQuoted:
			ok = e.singleQuoted(part)
		case *syntax.DblQuoted:
			ok = e.word(part.Parts, true)
		case *syntax.ParamExp:
			ok = e.parameter(part, quoted)
		}
		if !ok {
			return false
		}
	}
	return true
}

func (e *wordExpander) write(text string) bool {
	e.out.WriteString(text)
	return e.out.Len() <= maxValue
}

// literal writes text with its backslashes and tildes expanded. first and last say whether the text starts and ends the word.
func (e *wordExpander) literal(text string, quoted, first, last bool) bool {
	for i := 0; i < len(text); i++ {
		piece := text[i : i+1]
		switch {
		case text[i] == '\\' && i+1 < len(text) && (!quoted || isEscapedInQuotes(text[i+1])):
			i++
			piece = text[i : i+1]
		case text[i] == '~' && !quoted && isHomeTilde(text[:i], text[i+1:], first, last):
			home, ok := e.get("HOME")
			if !ok {
				return false
			}
			piece = home
		}
		if !e.write(piece) {
			return false
		}
	}
	return true
}

// isEscapedInQuotes reports whether a backslash escapes c within double quotes.
func isEscapedInQuotes(c byte) bool { return c == '$' || c == '`' || c == '"' || c == '\\' }

// isHomeTilde reports whether a ~ between two texts stands for the home folder. It does
// if it is the whole first element of a path, in a list of paths with colons between them.
func isHomeTilde(before, after string, first, last bool) bool {
	startsPath := (before == "" && first) || strings.HasSuffix(before, ":")
	endsElement := (after == "" && last) || strings.HasPrefix(after, "/") || strings.HasPrefix(after, ":")
	return startsPath && endsElement
}

func (e *wordExpander) singleQuoted(part *syntax.SglQuoted) bool {
	if !part.Dollar {
		return e.write(part.Value)
	}
	text, _, err := expand.Format(&expand.Config{}, part.Value, nil)
	return err == nil && e.write(text)
}

func (e *wordExpander) parameter(p *syntax.ParamExp, quoted bool) bool {
	hasModifier := p.Excl || p.Length || p.Index != nil || p.Slice != nil || p.Repl != nil || p.Names != 0
	if p.Param == nil || !syntax.ValidName(p.Param.Value) || hasModifier {
		return false
	}
	value, ok := e.get(p.Param.Value)
	if !ok {
		return false
	}
	if p.Exp == nil {
		return e.write(value)
	}
	var usesWord bool
	switch p.Exp.Op {
	case syntax.DefaultUnsetOrNull: // ${NAME:-word}
		usesWord = value == ""
	case syntax.AlternateUnsetOrNull: // ${NAME:+word}
		usesWord = value != ""
	default:
		return false
	}
	if !usesWord {
		return e.write(value)
	}
	return p.Exp.Word == nil || e.word(p.Exp.Word.Parts, quoted)
}
