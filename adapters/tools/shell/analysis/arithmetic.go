package analysis

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// evaluates records that bash takes a value as an expression or as a variable's name.
// Bash then runs any command in a subscript inside that value.
func (e *expander) evaluates(v value, shown string) {
	e.report.unknown("bash evaluates " + shorten(shown) + ", which could hold a command")
	for _, text := range v.texts {
		if !v.private {
			e.expandedAgain(text)
		}
	}
}

// arithmetic walks an expression such as the inside of $(( )).
func (e *expander) arithmetic(node syntax.ArithmExpr) {
	if node == nil || !e.budget.enter() {
		return
	}
	defer e.budget.leave()
	e.shell.mayAbort = true
	switch n := node.(type) {
	case *syntax.Word:
		e.operand(n)
	case *syntax.ParenArithm:
		e.arithmetic(n.X)
	case *syntax.UnaryArithm:
		e.arithmetic(n.X)
		if n.Op == syntax.Inc || n.Op == syntax.Dec {
			e.setNumber(n.X)
		}
	case *syntax.BinaryArithm:
		if n.Op != syntax.Assgn {
			e.arithmetic(n.X)
		}
		op := n.Op.String()
		assigns := strings.HasSuffix(op, "=") && !inList("== != <= >=", op)
		if assigns {
			e.arithmetic(n.Y)
			e.setNumber(n.X)
		} else {
			e.shell.maybe(func() { e.arithmetic(n.Y) })
		}
	default:
		e.report.unknown("it uses arithmetic that is not understood")
	}
}

// operand walks a word in arithmetic, which is safe only if it is known to be a number.
func (e *expander) operand(word *syntax.Word) {
	text := word.Lit()
	startsWithDigit := text != "" && text[0] >= '0' && text[0] <= '9'
	if startsWithDigit && isName("_"+strings.Replace(text, "#", "", 1)) { // such as 12, 0x1f or 2#101
		return
	}
	v := e.text(word)
	if isName(text) {
		v = e.shell.variable(text)
		if e.secrets.holdsSecret(text) {
			e.report.reveal("$"+text, "it calculates with a variable")
		}
	}
	if !v.number {
		e.evaluates(v, e.source.of(word))
	}
}

// setNumber records an assignment in arithmetic.
func (e *expander) setNumber(target syntax.ArithmExpr) {
	if word, ok := target.(*syntax.Word); ok && isName(word.Lit()) {
		// The assignment may fail or be skipped.
		e.setVariable(word.Lit(), value{number: e.shell.variable(word.Lit()).number}, false)
		return
	}
	e.arithmetic(target)
	e.report.unknown("it assigns to " + shorten(e.source.of(target)) + " in arithmetic")
}

// subscript walks an array's index, which is arithmetic unless it is @ or *.
func (e *expander) subscript(index syntax.ArithmExpr) {
	if word, ok := index.(*syntax.Word); !ok || word.Lit() != "@" && word.Lit() != "*" {
		e.arithmetic(index)
	}
}
