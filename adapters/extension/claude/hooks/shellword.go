package hooks

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxValue keeps a variable inside Linux's 128 KiB for one.
const maxValue = 100 << 10

// evaluate returns the value of a shell word as an assignment would take it. It
// knows text, quotes, ~, $NAME, ${NAME:-word} and ${NAME:+word}. It fails on anything
// else, on a name that get refuses, and past maxValue.
func evaluate(parts []syntax.WordPart, get func(name string) (string, bool)) (string, bool) {
	e := evaluation{get: get}
	ok := e.word(parts, false)
	return e.out.String(), ok
}

type evaluation struct {
	get func(name string) (string, bool)
	out strings.Builder
}

func (e *evaluation) word(parts []syntax.WordPart, quoted bool) bool {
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

func (e *evaluation) write(text string) bool {
	e.out.WriteString(text)
	return e.out.Len() <= maxValue
}

func (e *evaluation) literal(text string, quoted, first, last bool) bool {
	for i := 0; i < len(text); i++ {
		piece, rest, ok := text[i:i+1], text[i+1:], true
		switch {
		case piece == `\` && rest != "" && (!quoted || strings.ContainsAny(rest[:1], "$`\"\\")):
			piece = rest[:1]
			i++
		case piece == "~" && !quoted && (i == 0 && first || i > 0 && text[i-1] == ':') && (rest == "" && last || rest != "" && strings.ContainsAny(rest[:1], "/:")):
			piece, ok = e.get("HOME")
		}
		if !ok || !e.write(piece) {
			return false
		}
	}
	return true
}

func (e *evaluation) singleQuoted(part *syntax.SglQuoted) bool {
	if !part.Dollar {
		return e.write(part.Value)
	}
	text, _, err := expand.Format(&expand.Config{}, part.Value, nil)
	return err == nil && e.write(text)
}

func (e *evaluation) parameter(p *syntax.ParamExp, quoted bool) bool {
	if p.Param == nil || !syntax.ValidName(p.Param.Value) || p.Excl || p.Length || p.Index != nil || p.Slice != nil || p.Repl != nil || p.Names != 0 {
		return false
	}
	value, ok := e.get(p.Param.Value)
	switch {
	case !ok:
		return false
	case p.Exp == nil:
		return e.write(value)
	case p.Exp.Op != syntax.DefaultUnsetOrNull && p.Exp.Op != syntax.AlternateUnsetOrNull:
		return false
	case (value == "") != (p.Exp.Op == syntax.DefaultUnsetOrNull):
		return e.write(value)
	}
	return p.Exp.Word == nil || e.word(p.Exp.Word.Parts, quoted)
}
