// Package analysis tells what a bash command would run, read and write,
// without running it.
//
// A walker goes through the statements of the syntax tree, and an expander works
// out what their words may be. Both keep a shell up to date, which holds every
// directory and every variable value that is possible at that point. For each
// program that the walker reaches it makes a call, which is filled in from what
// is known of that program: see call.describe. The findings go into a report.
//
// What cannot be told is reported as a tool.Unknown. After that the state is only
// a best guess, and the walk goes on so that rules still see what follows.
//
// A list of names, such as a program's options, is written as one string with
// spaces between the names: see inList.
package analysis

import (
	"mvdan.cc/sh/v3/syntax"

	"github.com/luc-harness/luc/engine/tool"
)

// Analyze describes a command that bash would run in dir, with the environment
// that getenv gives. It never returns nil.
func Analyze(command, dir string, getenv func(string) string) *tool.Script {
	script, _ := AnalyzeSearches(command, dir, getenv)
	return script
}

// AnalyzeSearches is Analyze for a caller that runs the command. That caller must
// keep guarded files out of the searches, which is what makes a read Screened.
func AnalyzeSearches(command, dir string, getenv func(string) string) (*tool.Script, []*Search) {
	w := newWalker(command, getenv)
	w.shell.start(dir)
	w.script(command)
	w.runTraps()
	if w.files.reopensOutput && w.opensOrCopiesInput {
		w.report.unknownPath("it reopens a descriptor that may stand for a file")
	}
	w.secrets.finish()
	w.searches.finish()
	script := w.report.script
	script.Invocations = dropRepeats(script.Invocations)
	return script, w.searches.found
}

// newWalker connects the parts that analyse one command.
func newWalker(command string, getenv func(string) string) *walker {
	w := &walker{
		report: &report{script: &tool.Script{Text: command}},
		shell:  &shell{getenv: getenv},
		source: &source{command: command},
	}
	w.budget = &budget{report: w.report}
	w.secrets = &secretFlow{
		report:       w.report,
		shell:        w.shell,
		source:       w.source,
		hasFunctions: func() bool { return len(w.functions) > 0 },
	}
	w.searches = &searchList{report: w.report, source: w.source, changing: map[*syntax.Stmt]bool{}}
	w.files = &fileResolver{report: w.report, budget: w.budget, shell: w.shell, searches: w.searches}
	w.discards = newDiscardList(w.report, w.shell)
	w.words = &expander{
		report:    w.report,
		budget:    w.budget,
		shell:     w.shell,
		source:    w.source,
		secrets:   w.secrets,
		files:     w.files,
		walkStmts: w.stmts,
	}
	return w
}
