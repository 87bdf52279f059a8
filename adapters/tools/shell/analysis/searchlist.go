package analysis

import (
	"reflect"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/luc-harness/luc/engine/tool"
)

// searchList gathers the searches of a command, and tells what may come of their results.
// A search that leaves files out gives a partial result, which nothing may save or act on.
type searchList struct {
	report *report
	source *source

	found []*Search
	// top holds the outermost statements of the command.
	top []*syntax.Stmt
	// nesting is how many statements the walk is inside.
	nesting int
	// changing holds the statements that may change something.
	changing map[*syntax.Stmt]bool
}

// add adds a search, unless it repeats a recent search, as happens in a loop.
func (l *searchList) add(s *Search) {
	const window = 64
	recent := l.found[max(0, len(l.found)-window):]
	if !slices.ContainsFunc(recent, func(other *Search) bool { return other == s || reflect.DeepEqual(other, s) }) {
		l.found = append(l.found, s)
	}
}

// watch notes the start of a statement's walk, and returns the function that notes its end.
func (l *searchList) watch(n *syntax.Stmt) (done func()) {
	if l.nesting == 0 && l.source.isCommand() {
		l.top = append(l.top, n)
	}
	l.nesting++
	before := l.report.changes
	return func() {
		l.nesting--
		if l.report.changes > before {
			l.changing[n] = true
		}
	}
}

// mayChange reports whether an invocation may change anything.
func mayChange(call tool.Invocation) bool {
	writes := slices.ContainsFunc(call.Paths, func(a tool.Access) bool { return a.Use == tool.Write })
	return writes || !call.ReadOnly && !call.Wrapper
}

// finish clears the At of each search whose result is saved or acted on, so that the search runs whole.
func (l *searchList) finish() {
	if len(l.found) == 0 {
		return
	}
	// These carry output or a status from one statement to any other.
	readsStatus := containsAny(l.report.script.Text, "$?", "${?", "PIPESTATUS")
	linked := readsStatus || slices.ContainsFunc(l.report.script.Invocations, func(call tool.Invocation) bool {
		return inList("set shopt trap exec", call.Words[0])
	})
	for _, search := range l.found {
		if linked && l.report.changes > 0 || l.feedsChange(l.top, search.At) || l.isTested(search.At) {
			search.At = 0
		}
	}
}

// containsOffset reports whether the word that ends at an offset is part of a node.
func containsOffset(node syntax.Node, at int) bool {
	return int(node.Pos().Offset()) < at && at <= int(node.End().Offset())
}

// feedsChange reports whether the search at an offset may have a bearing on a change that the statements make.
func (l *searchList) feedsChange(list []*syntax.Stmt, at int) bool {
	changes := func(n *syntax.Stmt) bool { return l.changing[n] }
	// A here-document stretches its statement over the later statements on its line, so the last that fits counts.
	i := len(list) - 1
	for i >= 0 && !containsOffset(list[i], at) {
		i--
	}
	if i < 0 {
		return slices.ContainsFunc(list, changes)
	}
	n := list[i]
	if slices.ContainsFunc(list[i+1:], changes) && !onlyPrints(n, at) {
		return true
	}
	if !changes(n) || len(n.Redirs) > 0 {
		return changes(n)
	}
	switch command := n.Cmd.(type) {
	case *syntax.Block:
		return l.feedsChange(command.Stmts, at)
	case *syntax.Subshell:
		return l.feedsChange(command.Stmts, at)
	case *syntax.BinaryCmd:
		if isPipe(command) {
			return true
		}
		if containsOffset(command.Y, at) {
			return l.feedsChange([]*syntax.Stmt{command.Y}, at)
		}
		return changes(command.Y) || l.feedsChange([]*syntax.Stmt{command.X}, at)
	}
	return true
}

func isPipe(n *syntax.BinaryCmd) bool { return n.Op == syntax.Pipe || n.Op == syntax.PipeAll }

// onlyPrints reports whether the search at an offset leaves nothing in the shell for later statements.
func onlyPrints(n *syntax.Stmt, at int) bool {
	switch command := n.Cmd.(type) {
	case *syntax.CallExpr:
		return slices.ContainsFunc(command.Args, func(word *syntax.Word) bool { return int(word.End().Offset()) == at })
	case *syntax.BinaryCmd:
		return isPipe(command) || containsOffset(command.Y, at) && onlyPrints(command.Y, at)
	}
	return false
}

// isTested reports whether the command may branch on whether the search at an offset found anything.
func (l *searchList) isTested(at int) bool {
	tested := false
	inAny := func(list []*syntax.Stmt) bool {
		return slices.ContainsFunc(list, func(n *syntax.Stmt) bool { return containsOffset(n, at) })
	}
	visit := func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			if !containsOffset(n, at) {
				return false
			}
			tested = tested || n.Negated
		case *syntax.BinaryCmd:
			tested = tested || n.Op == syntax.OrStmt && containsOffset(n.X, at) && !doesNothing(n.Y)
		case *syntax.IfClause:
			tested = tested || inAny(n.Cond)
		case *syntax.WhileClause:
			tested = tested || inAny(n.Cond)
		case *syntax.FuncDecl: // any of its calls may be tested
			tested = true
		}
		return !tested
	}
	for _, n := range l.top {
		syntax.Walk(n, visit)
	}
	return tested
}

func doesNothing(n *syntax.Stmt) bool {
	call, isSimple := n.Cmd.(*syntax.CallExpr)
	return isSimple && len(call.Args) == 1 && slices.Contains([]string{"true", ":"}, call.Args[0].Lit())
}
