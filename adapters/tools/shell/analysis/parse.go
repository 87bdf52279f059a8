package analysis

import (
	"errors"
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// script walks shell text in the current state.
func (w *walker) script(text string) {
	if !w.budget.admitText(text) || !w.budget.enter() {
		return
	}
	defer w.budget.leave()
	restore := w.source.switchTo(text)
	defer restore()
	// Statements come one by one, as bash runs the lines before a syntax error.
	var stmts []*syntax.Stmt
	for stmt, err := range syntax.NewParser().StmtsSeq(&shallowReader{text: text}) {
		if err != nil {
			w.report.unknown("it cannot be parsed (" + shorten(err.Error()) + ")")
		} else {
			stmts = append(stmts, stmt)
		}
	}
	if mayBeMisread(text, stmts) {
		w.report.unknown("bash may read a continued line or a # differently")
		// What the parser skipped is still worth listing.
		repaired := strings.NewReplacer("$\\\n", "$", "\\\n", "\n", ")#", ")", "'#", "'", `"#`, `"`).Replace(text)
		if repaired != text {
			defer w.script(repaired)
		}
	}
	w.shell.track(func() {
		for i, stmt := range stmts {
			if i > 0 && startsLine(text, stmts[i-1], stmt) {
				if w.shell.mayAbort { // the last line may have stopped at any point
					w.shell.state = w.shell.visited
					w.shell.mayAbort = false
				}
				w.shell.visited = w.shell.state
			}
			w.stmt(stmt, nil)
		}
	})
}

// startsLine reports whether stmt is on a later line than the statement before it.
func startsLine(text string, previous, stmt *syntax.Stmt) bool {
	start, end := previous.End().Offset(), stmt.Pos().Offset()
	if start > end || end > uint(len(text)) {
		return false
	}
	return strings.Contains(strings.ReplaceAll(text[start:end], "\\\n", ""), "\n")
}

// expandedAgain lists the commands in text that bash may expand a second time.
func (e *expander) expandedAgain(text string) {
	if !strings.ContainsAny(text, "$`") || !e.budget.admitText(text) {
		return
	}
	restore := e.source.switchTo(text)
	defer restore()
	if word, err := syntax.NewParser().Document(&shallowReader{text: text}); err == nil {
		e.text(word)
	}
}

// shallowReader keeps the parser, which has no limit of its own, from recursing too deeply.
// The parser reads a kilobyte at a time, so each Read can measure the stack.
type shallowReader struct {
	text string
	read int
}

func (r *shallowReader) Read(p []byte) (int, error) {
	if r.read == len(r.text) {
		return 0, io.EOF
	}
	if r.read > 0 && runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errors.New("it is too deeply nested")
	}
	n := copy(p, r.text[r.read:])
	r.read += n
	return n, nil
}
