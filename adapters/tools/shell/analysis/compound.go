package analysis

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/luc-harness/luc/engine/tool"
)

// function is a shell function, with the text that it was parsed from.
type function struct {
	declaration *syntax.FuncDecl
	source      string
}

// define records a function, and lists its body where it stands. Each call of the function walks the body again.
func (w *walker) define(n *syntax.FuncDecl) {
	if n.Name == nil || n.Name.Value == "command_not_found_handle" {
		w.report.unknown("it defines a function that bash calls by itself")
	}
	w.shell.subshell(func() { w.stmt(n.Body, nil) })
	f := function{n, w.source.text}
	if n.Name != nil && !slices.Contains(w.functions, f) {
		w.functions = append(w.functions, f)
	}
}

// callFunctions walks every function that name may stand for.
func (w *walker) callFunctions(name string) (found bool) {
	for _, f := range w.functions {
		if f.declaration.Name.Value == name {
			found = true
			restore := w.source.switchTo(f.source)
			w.shell.state = w.shell.track(func() { w.stmt(f.declaration.Body, nil) })
			restore()
		}
	}
	return found
}

// runTraps walks the traps, which may run at any point of the script.
func (w *walker) runTraps() {
	for walked := 0; walked != len(w.traps); walked++ { // a trap may set another trap
		w.shell.state = state{dirs: w.shell.state.dirs, flags: w.shell.everSet&^filesElsewhere | varsUnknown}
		before := w.shell.state
		w.script(w.traps[walked])
		if !w.shell.state.equal(before) {
			w.report.unknown("a trap changes the state of the shell")
		}
	}
}

// loop walks a round of a loop again and again, until a round finds nothing new.
func (w *walker) loop(round func()) {
	for w.budget.enter() {
		before := w.shell.state
		factsBefore := w.knownFacts()
		passed := w.shell.track(round)
		w.budget.leave()
		w.shell.state = w.shell.widen(before, passed)
		if w.shell.state.equal(before) && w.knownFacts() == factsBefore {
			return
		}
	}
}

// knownFacts counts what is known outside the shell's state. The count never falls.
func (w *walker) knownFacts() int {
	n := len(w.functions) + len(w.shell.readOnlyVars)
	if w.shell.hasArrays {
		n++
	}
	return n
}

func (w *walker) forLoop(n *syntax.ForClause) {
	switch loop := n.Loop.(type) {
	case *syntax.CStyleLoop:
		w.words.arithmetic(loop.Init)
		w.loop(func() {
			w.words.arithmetic(loop.Cond)
			w.stmts(n.Do)
			w.words.arithmetic(loop.Post)
		})
	case *syntax.WordIter:
		var each value
		for i, item := range w.words.arguments(loop.Items) {
			if i == 0 {
				each = item.value
			}
			each = each.or(item.value)
		}
		if n.Select {
			each = value{}
		}
		w.shell.maybe(func() {
			w.words.setVariable(loop.Name.Value, each, false)
			w.loop(func() {
				w.words.setVariable(loop.Name.Value, each, false)
				w.stmts(n.Do)
			})
		})
	}
}

func (w *walker) conditional(n *syntax.IfClause) {
	var ends []state
	for ; n != nil; n = n.Else {
		condition := w.stmts(n.Cond)
		w.shell.state = condition.success
		w.stmts(n.Then)
		if len(n.Cond) > 0 {
			ends = append(ends, w.shell.state)
			w.shell.state = condition.failure
		}
	}
	for _, end := range ends {
		w.shell.state = w.shell.join(w.shell.state, end)
	}
}

func (w *walker) cases(n *syntax.CaseClause) {
	w.words.text(n.Word)
	for _, item := range n.Items {
		w.shell.maybe(func() {
			for _, pattern := range item.Patterns {
				w.shell.maybe(func() { w.words.text(pattern) })
			}
			w.stmts(item.Stmts)
		})
	}
}

// test walks the inside of [[ ]].
func (w *walker) test(node syntax.TestExpr) {
	if !w.budget.enter() {
		return
	}
	defer w.budget.leave()
	switch n := node.(type) {
	case *syntax.Word:
		w.words.text(n)
	case *syntax.ParenTest:
		w.test(n.X)
	case *syntax.UnaryTest:
		word, isWord := n.X.(*syntax.Word)
		op := n.Op.String()
		switch {
		case isWord && inList("-v -R", op) && !isName(word.Lit()):
			w.words.evaluates(w.words.text(word), w.source.of(word))
		case isWord && inList(fileTests, op):
			inv := w.invocation([]argument{literalArgument("test"), literalArgument(op), {shown: w.source.of(word)}})
			inv.ReadOnly = true
			inv.Paths = w.files.access(nil, argument{value: w.words.text(word)}, tool.Access{Use: tool.List})
			w.report.script.Invocations = append(w.report.script.Invocations, inv)
		case inList("-n -z", op):
			w.secrets.print(w.secrets.take(func() { w.test(n.X) })) // set -x would print it
		default:
			w.test(n.X)
		}
	case *syntax.BinaryTest:
		for _, side := range []syntax.TestExpr{n.X, n.Y} {
			w.shell.maybe(func() {
				if word, ok := side.(*syntax.Word); ok && inList("-eq -ne -lt -le -gt -ge", n.Op.String()) {
					w.words.operand(word)
				} else {
					w.test(side)
				}
			})
		}
	}
}
