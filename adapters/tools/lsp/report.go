package lsp

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/engine/tool"
)

// What is shown of one result: entries, and bytes of a source line, a message and a hover.
const maxShown, maxLineText, maxMessageText, maxHoverText = 200, 200, 600, 8 << 10

// entry is one line of a result.
type entry struct {
	place
	// label comes before the source line.
	label string
}

// viewpoint is from where a session sees files.
type viewpoint struct {
	dir, workspace string
	hidden         func(path string) bool
}

// hides judges a file by where its path leads.
func (v viewpoint) hides(path string) bool {
	if v.hidden == nil || !filepath.IsAbs(path) {
		return false
	}
	resolved, err := disk.Resolve("/", "", path)
	return err != nil || v.hidden(resolved) || resolved != path && v.hidden(path)
}

func (v viewpoint) name(path string) string {
	if relative, err := filepath.Rel(v.dir, path); err == nil && tool.Within(path, v.workspace) {
		return relative
	}
	return path
}

// report turns a server's places into text.
type report struct {
	viewpoint
	server definition

	// path and lines are of the file that was last looked at.
	path  string
	lines []string
}

// list returns a line for each entry that may be shown, up to a limit.
func (r *report) list(entries []entry, limit int, withSource bool) (lines []string) {
	hides := map[string]bool{}
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		if _, known := hides[e.path]; !known {
			hides[e.path] = r.hides(e.path)
		}
		return hides[e.path]
	})
	entries = slices.Compact(entries)
	for _, e := range entries[:min(len(entries), limit)] {
		line, column := r.lineAt(e.place), e.Character+1
		if line != "" {
			column = columnOf(line, e.Character)
		}
		parts := []string{fmt.Sprintf("%s:%d:%d:", r.name(e.path), e.Line+1, column)}
		if e.label != "" {
			parts = append(parts, e.label)
		}
		if line = excerpt(line); withSource && line != "" && e.label != "" {
			parts = append(parts, "|", line)
		} else if withSource && line != "" {
			parts = append(parts, line)
		}
		lines = append(lines, strings.Join(parts, " "))
	}
	if len(entries) > limit {
		lines = append(lines, fmt.Sprintf("... and %d more", len(entries)-limit))
	}
	return lines
}

// lineAt returns "" for a line that is not there. Outside the workspace it reads
// only source code, since a repository can make a server name any file.
func (r *report) lineAt(p place) string {
	if p.path != r.path {
		r.path, r.lines = p.path, nil
		if resolved, err := disk.Resolve("/", "", p.path); err == nil && filepath.IsAbs(p.path) && (tool.Within(resolved, r.workspace) || r.server.serves(resolved)) {
			if s, err := load(resolved); err == nil {
				r.lines = s.lines()
			}
		}
	}
	if p.Line >= len(r.lines) {
		return ""
	}
	return r.lines[p.Line]
}

func byPlace(a, b entry) int {
	return cmp.Or(strings.Compare(a.path, b.path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Character, b.Character), strings.Compare(a.label, b.label))
}

func excerpt(line string) string { return clip(strings.TrimSpace(line), maxLineText) }

func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return string(text.Prefix([]byte(s[:limit+1]), limit)) + "…"
}
