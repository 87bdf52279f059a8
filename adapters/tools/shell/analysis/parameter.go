package analysis

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (a *analyzer) parameter(n *syntax.ParamExp, quoted bool) piece {
	if n.Param == nil {
		a.unknown("it uses an expansion that is not understood")
		return piece{}
	}
	name := n.Param.Value
	a.expandSecret(n, quoted)
	p := piece{value: a.variable(name), quoted: quoted, several: name == "@" || n.Excl}
	if n.Index != nil {
		a.subscript(n.Index)
		p.value, p.several = value{number: name == "PIPESTATUS"}, strings.Contains(a.sourceOf(n), "@")
	}
	if n.Excl {
		a.evaluates(p.value, a.sourceOf(n))
		p.value = value{}
	}
	if n.Slice != nil {
		a.perhaps(func() { a.arithmetic(n.Slice.Offset); a.arithmetic(n.Slice.Length) })
		p.value = value{}
	}
	if n.Repl != nil {
		a.nested(n.Repl.Orig)
		a.nested(n.Repl.With)
		p.value = value{}
	}
	if n.Exp != nil {
		p.value = a.operate(n, p.value)
		p.several = p.several || strings.Contains(a.sourceOf(n), "@")
	}
	if n.Length {
		p.value, p.several = value{number: true}, false
	}
	return p
}

// operate applies the operator of ${name:-word} and the like.
func (a *analyzer) operate(n *syntax.ParamExp, v value) value {
	expanded := len(a.secrets.expanded)
	word := a.nested(n.Exp.Word)
	switch n.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull:
		if n.Exp.Word == nil || !strings.ContainsAny(a.sourceOf(n.Exp.Word), `'"\~`) {
			if n.Exp.Op == syntax.DefaultUnsetOrNull && len(v.texts) == 1 {
				if v.texts[0] == "" {
					return word
				}
				return v
			}
			return v.or(word)
		}
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if !slices.Contains(v.texts, "") {
			return v
		}
	case syntax.AssignUnset, syntax.AssignUnsetOrNull:
		a.mayAbort = true
		if len(a.secrets.expanded) > expanded {
			a.reveal(a.secrets.expanded[expanded], "it passes a variable on")
		}
		a.set(n.Param.Value, value{}, false)
	case syntax.OtherParamOps:
		if n.Exp.Word == nil || !among("Q U u L", n.Exp.Word.Lit()) {
			a.evaluates(v, a.sourceOf(n))
		}
	}
	return value{}
}

// nested walks a word inside ${...}, where single quotes do not always quote.
func (a *analyzer) nested(word *syntax.Word) (v value) {
	if word == nil {
		return exactly("")
	}
	for _, part := range word.Parts {
		if p, ok := part.(*syntax.SglQuoted); ok && (strings.ContainsAny(p.Value, "$`\"}") || p.Dollar && containsAny(p.Value, `\x`, `\0`, `\1`, `\4`, `\u`, `\U`, `\'`)) {
			a.evaluates(exactly(p.Value), a.sourceOf(p))
		}
	}
	a.perhaps(func() { v = a.text(word) })
	return v
}
