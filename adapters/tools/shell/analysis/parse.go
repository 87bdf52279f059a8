package analysis

import (
	"errors"
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// script walks shell text in the current state.
func (a *analyzer) script(text string) {
	if !a.admit(text) || !a.enter() {
		return
	}
	defer a.leave()
	defer a.reading(text)()
	// Statements come one by one, as bash runs the lines before a syntax error.
	var stmts []*syntax.Stmt
	for stmt, err := range syntax.NewParser().StmtsSeq(&shallowReader{text: text}) {
		if err != nil {
			a.unknown("it cannot be parsed (" + brief(err.Error()) + ")")
		} else {
			stmts = append(stmts, stmt)
		}
	}
	if mayBeMisread(text, stmts) {
		a.unknown("bash may read a continued line or a # differently")
		// What the parser skipped is still worth listing.
		if repaired := strings.NewReplacer("$\\\n", "$", "\\\n", "\n", ")#", ")", "'#", "'", `"#`, `"`).Replace(text); repaired != text {
			defer a.script(repaired)
		}
	}
	a.track(func() {
		for i, stmt := range stmts {
			if i > 0 && startsLine(text, stmts[i-1], stmt) {
				if a.mayAbort {
					a.state, a.mayAbort = a.trail, false
				}
				a.trail = a.state
			}
			a.stmt(stmt, nil)
		}
	})
}

func startsLine(text string, previous, stmt *syntax.Stmt) bool {
	from, to := previous.End().Offset(), stmt.Pos().Offset()
	if from > to || to > uint(len(text)) {
		return false
	}
	return strings.Contains(strings.ReplaceAll(text[from:to], "\\\n", ""), "\n")
}

// expandedAgain lists the commands in text that bash may expand a second time.
func (a *analyzer) expandedAgain(text string) {
	if !strings.ContainsAny(text, "$`") || !a.admit(text) {
		return
	}
	defer a.reading(text)()
	if word, err := syntax.NewParser().Document(&shallowReader{text: text}); err == nil {
		a.text(word)
	}
}

func (a *analyzer) admit(text string) bool {
	if a.spent.bytes += len(text) + 64; a.spent.bytes > maxSize {
		a.unknown("it is too long")
		return false
	}
	if strings.IndexByte(text, 0) >= 0 || strings.IndexByte(text, '\r') >= 0 {
		a.unknown("it holds a NUL or a carriage return")
	}
	return true
}

func (a *analyzer) reading(text string) (restore func()) {
	outer := a.source
	a.source = text
	return func() { a.source = outer }
}

func (a *analyzer) sourceOf(node syntax.Node) string {
	from, to := int(node.Pos().Offset()), int(node.End().Offset())
	if from > to || to > len(a.source) {
		return "..."
	}
	return a.source[from:to]
}

// shallowReader stops the parser, which has no limit of its own, from recursing
// far. The parser asks for a kilobyte at a time, from wherever it is.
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
