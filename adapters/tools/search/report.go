package search

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/tool"
)

// notesRoom is kept free in a result for saying what it leaves out.
const notesRoom = 1664

// maxFailureBytes is how much of the first failure is shown.
const maxFailureBytes = 256

const (
	// A search whose result is full goes on, to give the total, but only for so many more files
	// and up to so many matches.
	maxCountedFiles   = 10_000
	maxCountedMatches = 100_000
	// maxOffset bounds the lines that a search holds only to skip them.
	maxOffset = 10_000
)

// paging selects the lines of a result.
type paging struct {
	// offset is how many lines to skip.
	offset int
	// limit is the most lines to show after those. 0 means as many as fit.
	limit int
}

func (p paging) check() error {
	switch {
	case p.offset < 0 || p.limit < 0:
		return errors.New("offset and head_limit cannot be negative")
	case p.offset > maxOffset:
		return fmt.Errorf("offset can be at most %d; narrow the search instead", maxOffset)
	}
	return nil
}

// report gathers the lines of a result until it is full.
type report struct {
	paging
	maxBytes int
	dir      string
	failures failures
	skipped  skipped
	hidden   hiddenPaths

	text strings.Builder
	// lines counts those that were skipped or shown.
	lines int
	cut   string // the limit that was reached, if any
	// full is set along with cut, for other goroutines.
	full atomic.Bool
	// unfinished means that the search gave up counting.
	unfinished bool
}

func newReport(env *tool.Env, p paging) *report {
	return &report{
		paging:   p,
		maxBytes: max(env.OutputLimit-notesRoom, env.OutputLimit/2),
		dir:      env.Dir,
		hidden:   hiddenPaths{isHidden: env.Hidden},
	}
}

// add appends a line, or reports that the result is full.
func (r *report) add(line string) bool {
	switch {
	case r.cut != "":
	case r.lines < r.offset:
		r.lines++
	case r.limit > 0 && r.lines-r.offset == r.limit:
		r.cut = "head_limit"
	case r.text.Len()+len(line) >= r.maxBytes:
		r.cut = "the output limit"
	default:
		r.text.WriteString(line)
		r.text.WriteByte('\n')
		r.lines++
	}
	r.full.Store(r.cut != "")
	return r.cut == ""
}

// result returns the lines, or ifEmpty, and notes on what is missing. total says how much was found.
func (r *report) result(ifEmpty, total string) tool.Result {
	out := r.text.String()
	if r.unfinished {
		total = "at least " + total
	}
	switch {
	case r.cut != "" && r.lines > maxOffset:
		out += fmt.Sprintf("[Truncated at %s: found %s. Narrow the search to see the rest.]\n", r.cut, total)
	case r.cut != "":
		out += fmt.Sprintf("[Truncated at %s: found %s. Narrow the search, or continue with offset=%d.]\n", r.cut, total, r.lines)
	case out == "" && r.lines > 0:
		out = fmt.Sprintf("offset %d is past the end: found %s.\n", r.offset, total)
	case out == "":
		out = ifEmpty + "\n"
	}
	if !r.unfinished { // otherwise these depend on how far the workers got
		out += r.failures.note() + r.skipped.notes(r.dir)
	}
	out += r.hidden.note(r.unfinished)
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
