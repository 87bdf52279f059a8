package analysis

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/luc-harness/luc/engine/tool"
)

// evaluates notes that bash takes a value as an expression or as a variable's
// name, and so runs any command in a subscript of it.
func (a *analyzer) evaluates(v value, shown string) {
	a.unknown("bash evaluates " + brief(shown) + ", which could hold a command")
	for _, text := range v.texts {
		if !v.private {
			a.expandedAgain(text)
		}
	}
}

func (a *analyzer) arithmetic(node syntax.ArithmExpr) {
	if node == nil || !a.enter() {
		return
	}
	defer a.leave()
	a.mayAbort = true
	switch n := node.(type) {
	case *syntax.Word:
		a.operand(n)
	case *syntax.ParenArithm:
		a.arithmetic(n.X)
	case *syntax.UnaryArithm:
		a.arithmetic(n.X)
		if n.Op == syntax.Inc || n.Op == syntax.Dec {
			a.setNumber(n.X)
		}
	case *syntax.BinaryArithm:
		if n.Op != syntax.Assgn {
			a.arithmetic(n.X)
		}
		if op := n.Op.String(); strings.HasSuffix(op, "=") && !among("== != <= >=", op) {
			a.arithmetic(n.Y)
			a.setNumber(n.X)
		} else {
			a.perhaps(func() { a.arithmetic(n.Y) })
		}
	default:
		a.unknown("it uses arithmetic that is not understood")
	}
}

func (a *analyzer) operand(word *syntax.Word) {
	text := word.Lit()
	if text != "" && text[0] >= '0' && text[0] <= '9' && isName("_"+strings.Replace(text, "#", "", 1)) {
		return
	}
	v := a.text(word)
	if isName(text) {
		v = a.variable(text)
		if a.holdsSecret(text) {
			a.reveal("$"+text, "it calculates with a variable")
		}
	}
	if !v.number {
		a.evaluates(v, a.sourceOf(word))
	}
}

func (a *analyzer) setNumber(target syntax.ArithmExpr) {
	if word, ok := target.(*syntax.Word); ok && isName(word.Lit()) {
		// The assignment may fail or be skipped.
		a.set(word.Lit(), value{number: a.variable(word.Lit()).number}, false)
		return
	}
	a.arithmetic(target)
	a.unknown("it assigns to " + brief(a.sourceOf(target)) + " in arithmetic")
}

func (a *analyzer) subscript(index syntax.ArithmExpr) {
	if word, ok := index.(*syntax.Word); !ok || word.Lit() != "@" && word.Lit() != "*" {
		a.arithmetic(index)
	}
}

// test walks the inside of [[ ]].
func (a *analyzer) test(node syntax.TestExpr) {
	if !a.enter() {
		return
	}
	defer a.leave()
	switch n := node.(type) {
	case *syntax.Word:
		a.text(n)
	case *syntax.ParenTest:
		a.test(n.X)
	case *syntax.UnaryTest:
		word, isWord := n.X.(*syntax.Word)
		switch op := n.Op.String(); {
		case isWord && among("-v -R", op) && !isName(word.Lit()):
			a.evaluates(a.text(word), a.sourceOf(word))
		case isWord && among(fileTests, op):
			inv := a.invocation([]argument{literalArgument("test"), literalArgument(op), {shown: a.sourceOf(word)}})
			inv.ReadOnly = true
			inv.Paths = a.access(nil, argument{value: a.text(word)}, tool.Access{Use: tool.List})
			a.out.Invocations = append(a.out.Invocations, inv)
		case among("-n -z", op):
			a.printSecret(a.takeSecret(func() { a.test(n.X) })) // set -x would
		default:
			a.test(n.X)
		}
	case *syntax.BinaryTest:
		for _, side := range []syntax.TestExpr{n.X, n.Y} {
			a.perhaps(func() {
				if word, ok := side.(*syntax.Word); ok && among("-eq -ne -lt -le -gt -ge", n.Op.String()) {
					a.operand(word)
				} else {
					a.test(side)
				}
			})
		}
	}
}
