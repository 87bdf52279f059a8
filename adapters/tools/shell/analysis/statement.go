package analysis

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// outcome is how a statement may end. After the walk of one, the analyzer's
// state covers both success and failure.
type outcome struct {
	success, failure state
	output           *stream
}

// stream is what is known of the text that flows through a pipe.
type stream struct {
	lines    value   // each of them
	oneLine  bool    // there is exactly one
	document *string // the whole text
	history  *Search // it is the output of this git log, a line or more for each commit
}

func (a *analyzer) either() outcome { return outcome{success: a.state, failure: a.state} }

func (a *analyzer) stmts(list []*syntax.Stmt) outcome {
	end := a.either()
	for _, stmt := range list {
		end = a.stmt(stmt, nil)
	}
	if len(list) > 1 {
		end.output = nil
	}
	return end
}

func (a *analyzer) stmt(n *syntax.Stmt, input *stream) (end outcome) {
	if n == nil || !a.enter() {
		return a.either()
	}
	defer a.leave()
	done := a.watch(n)
	defer done()
	if n.Background {
		a.subshell(func() { a.redirected(n, input) })
		return a.either()
	}
	if end = a.redirected(n, input); n.Negated {
		end.success, end.failure = end.failure, end.success
	}
	return end
}

func (a *analyzer) redirected(n *syntax.Stmt, input *stream) outcome {
	if len(n.Redirs) == 0 {
		return a.command(n.Cmd, input)
	}
	simple, isSimple := n.Cmd.(*syntax.CallExpr)
	var words []argument
	if isSimple {
		if len(simple.Args) == 0 { // the assignments come before the redirections
			a.perhaps(func() { a.simple(simple, nil, nil) })
			a.redirections(n.Redirs, input)
			return a.either()
		}
		words = a.callArguments(simple.Args)
	}
	input, mayFail := a.redirections(n.Redirs, input)
	before := a.state
	var end outcome
	if isSimple {
		end = a.simple(simple, words, input)
	} else {
		end = a.command(n.Cmd, input)
	}
	if mayFail {
		end.failure, a.state = a.join(end.failure, before), a.join(a.state, before)
	}
	// A command that is skipped prints nothing, which matters where its text was known.
	if out := end.output; out != nil && (slices.ContainsFunc(n.Redirs, divertsOutput) ||
		out.lines.texts != nil && (mayFail || input != nil) || out.document != nil && (mayFail || len(n.Redirs) > 1)) {
		end.output = nil
	}
	return end
}

func (a *analyzer) command(node syntax.Command, input *stream) outcome {
	switch n := node.(type) {
	case nil:
	case *syntax.CallExpr:
		return a.simple(n, a.callArguments(n.Args), input)
	case *syntax.BinaryCmd:
		return a.binary(n, input)
	case *syntax.Block:
		return a.stmts(n.Stmts)
	case *syntax.Subshell:
		a.subshell(func() { a.stmts(n.Stmts) })
	case *syntax.IfClause:
		a.conditional(n)
	case *syntax.CaseClause:
		a.cases(n)
	case *syntax.WhileClause:
		a.loop(func() { a.stmts(n.Cond); a.stmts(n.Do) })
	case *syntax.ForClause:
		a.forLoop(n)
	case *syntax.FuncDecl:
		a.define(n)
	case *syntax.DeclClause:
		a.declare(n)
	case *syntax.TestClause:
		a.test(n.X)
	case *syntax.ArithmCmd:
		a.arithmetic(n.X)
	case *syntax.LetClause:
		for _, expression := range n.Exprs {
			a.arithmetic(expression)
		}
		a.unknown("let evaluates its words after they are expanded")
	case *syntax.TimeClause:
		a.timed(n, input)
	case *syntax.CoprocClause:
		a.unknown("it starts a coprocess")
		a.subshell(func() { a.stmt(n.Stmt, nil) })
	default:
		a.unknown("it uses syntax that is not understood")
	}
	return a.either()
}

func (a *analyzer) timed(n *syntax.TimeClause, input *stream) {
	first := len(a.out.Invocations)
	// After a pipe it is a program, which leaves the shell as it was.
	a.perhaps(func() { a.stmt(n.Stmt, input) })
	for _, inner := range a.out.Invocations[first:] {
		if hasAnyPrefix(inner.Words[0], "-") {
			a.unknown("time has options that are not understood")
		}
	}
}

func (a *analyzer) binary(n *syntax.BinaryCmd, input *stream) outcome {
	if n.Op == syntax.Pipe || n.Op == syntax.PipeAll {
		var flow *stream
		printed := len(a.secrets.printed)
		a.subshell(func() { flow = a.stmt(n.X, input).output })
		if n.Op == syntax.PipeAll || flow == nil {
			flow = &stream{}
		}
		a.pipeSecrets(printed, n.Y, func() {
			a.subshell(func() { flow = a.stmt(n.Y, flow).output })
		})
		return outcome{a.state, a.state, flow}
	}
	first := a.stmt(n.X, nil)
	var end outcome
	if n.Op == syntax.AndStmt {
		a.state = first.success
		end = a.stmt(n.Y, nil)
		end.failure = a.join(first.failure, end.failure)
	} else {
		a.state = first.failure
		end = a.stmt(n.Y, nil)
		end.success = a.join(first.success, end.success)
	}
	a.state, end.output = a.join(end.success, end.failure), nil
	return end
}

func (a *analyzer) conditional(n *syntax.IfClause) {
	var ends []state
	for ; n != nil; n = n.Else {
		condition := a.stmts(n.Cond)
		a.state = condition.success
		a.stmts(n.Then)
		if len(n.Cond) > 0 {
			ends, a.state = append(ends, a.state), condition.failure
		}
	}
	for _, end := range ends {
		a.state = a.join(a.state, end)
	}
}

func (a *analyzer) cases(n *syntax.CaseClause) {
	a.text(n.Word)
	for _, item := range n.Items {
		a.perhaps(func() {
			for _, pattern := range item.Patterns {
				a.perhaps(func() { a.text(pattern) })
			}
			a.stmts(item.Stmts)
		})
	}
}
