package search

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/tool"
)

// notesRoom is kept free in a result for saying what it leaves out.
const notesRoom = 1536

// maxFailureBytes is how much of the first failure is shown.
const maxFailureBytes = 256

// report gathers the lines of a result until it is full.
type report struct {
	maxBytes int
	maxLines int // 0 means as many as fit
	dir      string
	failures failures
	skipped  skipped
	hidden   hiddenPaths

	text  strings.Builder
	lines int
	cut   string // the limit that was reached, if any
}

func newReport(env *tool.Env, maxLines int) *report {
	return &report{
		maxBytes: max(env.OutputLimit-notesRoom, env.OutputLimit/2),
		maxLines: maxLines,
		dir:      env.Dir,
		hidden:   hiddenPaths{isHidden: env.Hidden},
	}
}

// add appends a line, or reports that the result is full.
func (r *report) add(line string) bool {
	switch {
	case r.maxLines > 0 && r.lines == r.maxLines:
		r.cut = "head_limit"
	case r.text.Len()+len(line) >= r.maxBytes:
		r.cut = "the output limit"
	default:
		r.text.WriteString(line)
		r.text.WriteByte('\n')
		r.lines++
	}
	return r.cut == ""
}

// result returns the lines, or ifEmpty, and notes on what is missing.
func (r *report) result(ifEmpty string) tool.Result {
	out := r.text.String()
	truncated := r.cut != ""
	if truncated {
		// Failures and skipped files are left out, as they now depend on how far the workers got.
		out += fmt.Sprintf("[Truncated at %s; there is more. Narrow the search to see it.]\n", r.cut)
	} else {
		if out == "" {
			out = ifEmpty + "\n"
		}
		out += r.failures.note() + r.skipped.notes(r.dir)
	}
	out += r.hidden.note(truncated)
	return tool.Result{Text: strings.TrimSuffix(out, "\n")}
}

// failures records the paths that a search could not read in full. Many goroutines may add to it.
type failures struct {
	mu    sync.Mutex
	count int
	first string // the first in sorted order, so that it does not depend on timing
}

func (f *failures) add(path string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	failure := fmt.Sprintf("%s (%v)", printable(path), err)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.count++
	if f.count == 1 || failure < f.first {
		f.first = failure
	}
}

// note returns a line about the failures, or "" if there were none.
func (f *failures) note() string {
	if f.count == 0 {
		return ""
	}
	note := "[Not read in full: " + render.Prefix(f.first, maxFailureBytes)
	if f.count > 1 {
		note += fmt.Sprintf(", and %d more", f.count-1)
	}
	return note + ".]\n"
}

// printable quotes a path that could pass for several lines or is not UTF-8.
func printable(path string) string {
	if strings.ContainsFunc(path, unicode.IsControl) || !utf8.ValidString(path) {
		return strconv.Quote(path)
	}
	return path
}
