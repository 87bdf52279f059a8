package analysis

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/luc-harness/luc/engine/tool"
)

// consequences tells what may come of the output and the status of a search. A search
// that leaves files out gives a partial result, which nothing may save or act on.
type consequences struct {
	// top are the outermost statements of the command.
	top     []*syntax.Stmt
	nesting int
	// changes counts what may change something, and changing holds the statements with any of that.
	changes  int
	changing map[*syntax.Stmt]bool
}

// watch notes the start of a statement's walk, and returns the function that notes its end.
func (a *analyzer) watch(n *syntax.Stmt) (done func()) {
	c := &a.consequences
	if c.nesting == 0 && a.source == a.out.Text {
		c.top = append(c.top, n)
	}
	c.nesting++
	before := c.changes
	return func() {
		c.nesting--
		if c.changes > before {
			c.changing[n] = true
		}
	}
}

func mayChange(call tool.Invocation) bool {
	writes := slices.ContainsFunc(call.Paths, func(a tool.Access) bool { return a.Use == tool.Write })
	return writes || !call.ReadOnly && !call.Wrapper
}

// settleSearches takes the place for further arguments from each search that must run whole.
func (a *analyzer) settleSearches() {
	c := &a.consequences
	if len(a.searches) == 0 {
		return
	}
	// These carry output or a status from one statement to any other.
	linked := containsAny(a.out.Text, "$?", "${?", "PIPESTATUS") || slices.ContainsFunc(a.out.Invocations, func(call tool.Invocation) bool {
		return among("set shopt trap exec", call.Words[0])
	})
	for _, search := range a.searches {
		if linked && c.changes > 0 || c.feedsChange(c.top, search.At) || c.isTested(search.At) {
			search.At = 0
		}
	}
}

// holds reports whether the word that ends at an offset is part of a node.
func holds(node syntax.Node, at int) bool {
	return int(node.Pos().Offset()) < at && at <= int(node.End().Offset())
}

// feedsChange reports whether the search at an offset may have a bearing on a change that the statements make.
func (c *consequences) feedsChange(list []*syntax.Stmt, at int) bool {
	changes := func(n *syntax.Stmt) bool { return c.changing[n] }
	// A here-document stretches its statement over the later ones on its line, so the last one counts.
	i := len(list) - 1
	for i >= 0 && !holds(list[i], at) {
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
		return c.feedsChange(command.Stmts, at)
	case *syntax.Subshell:
		return c.feedsChange(command.Stmts, at)
	case *syntax.BinaryCmd:
		if isPipe(command) {
			return true
		}
		if holds(command.Y, at) {
			return c.feedsChange([]*syntax.Stmt{command.Y}, at)
		}
		return changes(command.Y) || c.feedsChange([]*syntax.Stmt{command.X}, at)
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
		return isPipe(command) || holds(command.Y, at) && onlyPrints(command.Y, at)
	}
	return false
}

// isTested reports whether the command may take the search's finding nothing for an answer.
func (c *consequences) isTested(at int) bool {
	tested := false
	inAny := func(list []*syntax.Stmt) bool {
		return slices.ContainsFunc(list, func(n *syntax.Stmt) bool { return holds(n, at) })
	}
	visit := func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			if !holds(n, at) {
				return false
			}
			tested = tested || n.Negated
		case *syntax.BinaryCmd:
			tested = tested || n.Op == syntax.OrStmt && holds(n.X, at) && !doesNothing(n.Y)
		case *syntax.IfClause:
			tested = tested || inAny(n.Cond)
		case *syntax.WhileClause:
			tested = tested || inAny(n.Cond)
		case *syntax.FuncDecl: // any of its calls may be tested
			tested = true
		}
		return !tested
	}
	for _, n := range c.top {
		syntax.Walk(n, visit)
	}
	return tested
}

func doesNothing(n *syntax.Stmt) bool {
	call, isSimple := n.Cmd.(*syntax.CallExpr)
	return isSimple && len(call.Args) == 1 && slices.Contains([]string{"true", ":"}, call.Args[0].Lit())
}
