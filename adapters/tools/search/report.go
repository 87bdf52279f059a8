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

	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/engine/tool"
)

// notesRoom is kept free in a result for saying what it leaves out.
const notesRoom = 1536

// maxGapBytes of the first gap are shown.
const maxGapBytes = 256

// report gathers the lines of a result until it is full.
type report struct {
	maxBytes int
	maxLines int // 0: as many as fit
	dir      string
	gaps     gaps
	skipped  skipped
	screen   screen

	text  strings.Builder
	lines int
	cut   string // why a line was turned away
}

func newReport(env *tool.Env, maxLines int) *report {
	return &report{maxBytes: max(env.OutputLimit-notesRoom, env.OutputLimit/2), maxLines: maxLines, dir: env.Dir, screen: screen{hidden: env.Hidden}}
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
	switch {
	case r.cut != "":
		// The gaps are left out, as they now depend on how far the readers got.
		out += fmt.Sprintf("[Truncated at %s; there is more. Narrow the search to see it.]\n", r.cut)
	case out == "":
		out = ifEmpty + "\n"
	}
	if r.cut == "" && r.gaps.count > 0 {
		out += fmt.Sprintf("[Not read in full: %s", text.Prefix([]byte(r.gaps.first), maxGapBytes))
		if r.gaps.count > 1 {
			out += fmt.Sprintf(", and %d more", r.gaps.count-1)
		}
		out += ".]\n"
	}
	if r.cut == "" {
		out += r.skipped.notes(r.dir)
	}
	out += r.screen.note(r.cut != "")
	return tool.Result{Text: strings.TrimSuffix(out, "\n")}
}

// gaps records what a search could not cover. Many goroutines may add to it.
type gaps struct {
	mu    sync.Mutex
	count int
	first string // the least, so that it does not depend on timing
}

func (g *gaps) add(path string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	gap := fmt.Sprintf("%s (%v)", printable(path), err)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.count++; g.count == 1 || gap < g.first {
		g.first = gap
	}
}

// printable quotes a path that could pass for several lines or is not UTF-8.
func printable(path string) string {
	if strings.ContainsFunc(path, unicode.IsControl) || !utf8.ValidString(path) {
		return strconv.Quote(path)
	}
	return path
}
