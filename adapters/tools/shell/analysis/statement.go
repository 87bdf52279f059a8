package analysis

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// walker goes through statements in the order in which bash runs them.
type walker struct {
	report   *report
	budget   *budget
	shell    *shell
	source   *source
	secrets  *secretFlow
	files    *fileResolver
	searches *searchList
	discards *discardList
	words    *expander

	functions []function // those defined so far
	traps     []string   // the actions of the traps set so far
	// opensOrCopiesInput says that a descriptor may have been opened for reading or copied. A write
	// to a path such as /dev/stdout could then open that descriptor's file again.
	opensOrCopiesInput bool
}

// outcome is how a statement may end. After a statement is walked, the shell's
// state covers both success and failure.
type outcome struct {
	success, failure state
	output           *stream
}

// stream is what is known of the text that flows through a pipe.
type stream struct {
	lines    value   // what is known of each line
	oneLine  bool    // there is exactly one line
	document *string // the whole text, if it is known
	history  *Search // it is the output of this git log, a line or more for each commit
}

func (w *walker) stmts(list []*syntax.Stmt) outcome {
	end := w.shell.anyOutcome()
	for _, stmt := range list {
		end = w.stmt(stmt, nil)
	}
	if len(list) > 1 {
		end.output = nil
	}
	return end
}

// stmt walks a statement. input is what is known of its standard input, or nil.
func (w *walker) stmt(n *syntax.Stmt, input *stream) outcome {
	if n == nil || !w.budget.enter() {
		return w.shell.anyOutcome()
	}
	defer w.budget.leave()
	done := w.searches.watch(n)
	defer done()
	if n.Background {
		w.shell.subshell(func() { w.redirected(n, input) })
		return w.shell.anyOutcome()
	}
	end := w.redirected(n, input)
	if n.Negated {
		end.success, end.failure = end.failure, end.success
	}
	return end
}

// redirected walks a statement's command together with its redirections.
func (w *walker) redirected(n *syntax.Stmt, input *stream) outcome {
	if len(n.Redirs) == 0 {
		return w.command(n.Cmd, input)
	}
	simple, isSimple := n.Cmd.(*syntax.CallExpr)
	var words []argument
	if isSimple {
		if len(simple.Args) == 0 { // the assignments come before the redirections
			w.shell.maybe(func() { w.simpleCommand(simple, nil, nil) })
			w.redirections(n.Redirs, input)
			return w.shell.anyOutcome()
		}
		words = w.words.callArguments(simple.Args)
	}
	input, mayFail := w.redirections(n.Redirs, input)
	before := w.shell.state
	var end outcome
	if isSimple {
		end = w.simpleCommand(simple, words, input)
	} else {
		end = w.command(n.Cmd, input)
	}
	if mayFail {
		end.failure = w.shell.join(end.failure, before)
		w.shell.state = w.shell.join(w.shell.state, before)
	}
	if out := end.output; out != nil {
		// A command that is skipped prints nothing, which matters where its text was known.
		linesUncertain := out.lines.texts != nil && (mayFail || input != nil)
		documentUncertain := out.document != nil && (mayFail || len(n.Redirs) > 1)
		if linesUncertain || documentUncertain || slices.ContainsFunc(n.Redirs, divertsOutput) {
			end.output = nil
		}
	}
	return end
}

func (w *walker) command(node syntax.Command, input *stream) outcome {
	switch n := node.(type) {
	case nil:
	case *syntax.CallExpr:
		return w.simpleCommand(n, w.words.callArguments(n.Args), input)
	case *syntax.BinaryCmd:
		return w.binary(n, input)
	case *syntax.Block:
		return w.stmts(n.Stmts)
	case *syntax.Subshell:
		w.shell.subshell(func() { w.stmts(n.Stmts) })
	case *syntax.IfClause:
		w.conditional(n)
	case *syntax.CaseClause:
		w.cases(n)
	case *syntax.WhileClause:
		w.loop(func() {
			w.stmts(n.Cond)
			w.stmts(n.Do)
		})
	case *syntax.ForClause:
		w.forLoop(n)
	case *syntax.FuncDecl:
		w.define(n)
	case *syntax.DeclClause:
		w.declare(n)
	case *syntax.TestClause:
		w.test(n.X)
	case *syntax.ArithmCmd:
		w.words.arithmetic(n.X)
	case *syntax.LetClause:
		for _, expression := range n.Exprs {
			w.words.arithmetic(expression)
		}
		w.report.unknown("let evaluates its words after they are expanded")
	case *syntax.TimeClause:
		w.timed(n, input)
	case *syntax.CoprocClause:
		w.report.unknown("it starts a coprocess")
		w.shell.subshell(func() { w.stmt(n.Stmt, nil) })
	default:
		w.report.unknown("it uses syntax that is not understood")
	}
	return w.shell.anyOutcome()
}

func (w *walker) timed(n *syntax.TimeClause, input *stream) {
	first := len(w.report.script.Invocations)
	// After a pipe, time is a program and not a keyword, and then it leaves the shell as it was.
	w.shell.maybe(func() { w.stmt(n.Stmt, input) })
	for _, inner := range w.report.script.Invocations[first:] {
		if hasAnyPrefix(inner.Words[0], "-") {
			w.report.unknown("time has options that are not understood")
		}
	}
}

// binary walks a pipe, && or ||.
func (w *walker) binary(n *syntax.BinaryCmd, input *stream) outcome {
	if isPipe(n) {
		var flow *stream
		printed := len(w.secrets.printed)
		w.shell.subshell(func() { flow = w.stmt(n.X, input).output })
		if n.Op == syntax.PipeAll || flow == nil {
			flow = &stream{}
		}
		w.secrets.pipe(printed, n.Y, func() {
			w.shell.subshell(func() { flow = w.stmt(n.Y, flow).output })
		})
		return outcome{w.shell.state, w.shell.state, flow}
	}
	first := w.stmt(n.X, nil)
	var end outcome
	if n.Op == syntax.AndStmt {
		w.shell.state = first.success
		end = w.stmt(n.Y, nil)
		end.failure = w.shell.join(first.failure, end.failure)
	} else {
		w.shell.state = first.failure
		end = w.stmt(n.Y, nil)
		end.success = w.shell.join(first.success, end.success)
	}
	w.shell.state = w.shell.join(end.success, end.failure)
	end.output = nil
	return end
}
