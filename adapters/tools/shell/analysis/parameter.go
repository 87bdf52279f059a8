package analysis

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parameter expands $name or ${...}.
func (e *expander) parameter(n *syntax.ParamExp, quoted bool) piece {
	if n.Param == nil {
		e.report.unknown("it uses an expansion that is not understood")
		return piece{}
	}
	name := n.Param.Value
	e.secrets.expandParameter(n, quoted)
	p := piece{value: e.shell.variable(name), quoted: quoted, several: name == "@" || n.Excl}
	if n.Index != nil {
		e.subscript(n.Index)
		p.value = value{number: name == "PIPESTATUS"}
		p.several = strings.Contains(e.source.of(n), "@")
	}
	if n.Excl {
		e.evaluates(p.value, e.source.of(n))
		p.value = value{}
	}
	if n.Slice != nil {
		e.shell.maybe(func() {
			e.arithmetic(n.Slice.Offset)
			e.arithmetic(n.Slice.Length)
		})
		p.value = value{}
	}
	if n.Repl != nil {
		e.innerWord(n.Repl.Orig)
		e.innerWord(n.Repl.With)
		p.value = value{}
	}
	if n.Exp != nil {
		p.value = e.applyOperator(n, p.value)
		p.several = p.several || strings.Contains(e.source.of(n), "@")
	}
	if n.Length {
		p.value = value{number: true}
		p.several = false
	}
	return p
}

// applyOperator applies the operator of ${name:-word} and the like.
func (e *expander) applyOperator(n *syntax.ParamExp, v value) value {
	expanded := len(e.secrets.expanded)
	word := e.innerWord(n.Exp.Word)
	switch n.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull:
		if n.Exp.Word == nil || !strings.ContainsAny(e.source.of(n.Exp.Word), `'"\~`) {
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
		e.shell.mayAbort = true
		if len(e.secrets.expanded) > expanded {
			e.report.reveal(e.secrets.expanded[expanded], "it passes a variable on")
		}
		e.setVariable(n.Param.Value, value{}, false)
	case syntax.OtherParamOps:
		if n.Exp.Word == nil || !inList("Q U u L", n.Exp.Word.Lit()) {
			e.evaluates(v, e.source.of(n))
		}
	}
	return value{}
}

// innerWord walks a word inside ${...}, where single quotes do not always quote.
func (e *expander) innerWord(word *syntax.Word) (v value) {
	if word == nil {
		return exactValue("")
	}
	for _, part := range word.Parts {
		p, ok := part.(*syntax.SglQuoted)
		if !ok {
			continue
		}
		escapesMaySpellSpecial := p.Dollar && containsAny(p.Value, `\x`, `\0`, `\1`, `\4`, `\u`, `\U`, `\'`)
		if strings.ContainsAny(p.Value, "$`\"}") || escapesMaySpellSpecial {
			e.evaluates(exactValue(p.Value), e.source.of(p))
		}
	}
	e.shell.maybe(func() { v = e.text(word) })
	return v
}
