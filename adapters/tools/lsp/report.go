package lsp

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	// maxShown is how many entries one result lists.
	maxShown = 200
	// These limits are the bytes that are shown of a source line, a message and a hover.
	maxLineText    = 200
	maxMessageText = 600
	maxHoverText   = 8 << 10
)

// entry is one line of a result.
type entry struct {
	location
	// label comes before the source line.
	label string
}

// view is how a session sees files: from its directory, and without the files that the user's rules hide.
type view struct {
	dir, workspace string
	hidden         func(path string) bool
}

// hides reports whether a path is hidden, or leads to a hidden file through a link.
func (v view) hides(path string) bool {
	if v.hidden == nil || !filepath.IsAbs(path) {
		return false
	}
	resolved, err := disk.Resolve("/", "", path)
	if err != nil || v.hidden(resolved) {
		return true
	}
	return resolved != path && v.hidden(path)
}

// displayPath makes a path in the workspace relative to the session's directory.
func (v view) displayPath(path string) string {
	if relative, err := filepath.Rel(v.dir, path); err == nil && tool.Within(path, v.workspace) {
		return relative
	}
	return path
}

// report turns a server's locations into text.
type report struct {
	view
	server definition

	// path and lines cache the file that was last read.
	path  string
	lines []string
}

// list returns a line for each entry that may be shown, up to a limit.
func (r *report) list(entries []entry, limit int, withSource bool) []string {
	hidden := map[string]bool{}
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		if _, known := hidden[e.path]; !known {
			hidden[e.path] = r.hides(e.path)
		}
		return hidden[e.path]
	})
	entries = slices.Compact(entries)
	var lines []string
	for _, e := range entries[:min(len(entries), limit)] {
		lines = append(lines, r.format(e, withSource))
	}
	if len(entries) > limit {
		lines = append(lines, fmt.Sprintf("... and %d more", len(entries)-limit))
	}
	return lines
}

// format returns an entry as "path:line:column: label | source".
func (r *report) format(e entry, withSource bool) string {
	source := r.lineAt(e.location)
	column := e.Character + 1
	if source != "" {
		column = columnOf(source, e.Character)
	}
	text := fmt.Sprintf("%s:%d:%d:", r.displayPath(e.path), e.Line+1, column)
	if e.label != "" {
		text += " " + e.label
	}
	source = excerpt(source)
	if !withSource || source == "" {
		return text
	}
	if e.label != "" {
		text += " |"
	}
	return text + " " + source
}

// lineAt returns the source line at a location, or "" if that cannot be read.
func (r *report) lineAt(at location) string {
	if at.path != r.path {
		r.path = at.path
		r.lines = r.readLines(at.path)
	}
	if at.Line >= len(r.lines) {
		return ""
	}
	return r.lines[at.Line]
}

// readLines returns the lines of a file, or nil. Outside the workspace it reads only
// source code, since a repository can make a server name any file.
func (r *report) readLines(path string) []string {
	resolved, err := disk.Resolve("/", "", path)
	if err != nil || !filepath.IsAbs(path) {
		return nil
	}
	if !tool.Within(resolved, r.workspace) && !r.server.serves(resolved) {
		return nil
	}
	s, err := loadSource(resolved)
	if err != nil {
		return nil
	}
	return s.lines()
}

func compareEntries(a, b entry) int {
	return cmp.Or(
		strings.Compare(a.path, b.path),
		cmp.Compare(a.Line, b.Line),
		cmp.Compare(a.Character, b.Character),
		strings.Compare(a.label, b.label),
	)
}

func excerpt(line string) string { return clip(strings.TrimSpace(line), maxLineText) }

// clip cuts a text to maxBytes, and marks the cut.
func clip(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return render.Prefix(text, maxBytes) + "…"
}
