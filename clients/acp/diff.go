package acp

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/luc-harness/luc/api/render"
)

// unifiedDiff is the parsed diff of one file. The daemon may cut a diff short and add
// remarks, so the lines of a hunk are not counted against its header.
type unifiedDiff struct {
	path    string
	created bool
	hunks   []hunk
	// remarks say what the hunks leave out.
	remarks []string
}

type hunk struct {
	// startLine is the number of the hunk's first line in the new text.
	startLine int64
	old, new  []byte
}

// showDiff makes a unified diff the call's content, and the diff's file its location.
// The daemon sends no whole files, so each hunk is shown as a diff of its own.
func (f *toolCallFields) showDiff(text string) {
	diff, ok := parseDiff(text)
	if !ok {
		f.Content = []toolContent{textContent(fenced(text))}
		return
	}
	if len(diff.hunks) == 0 && len(diff.remarks) == 0 { // The change makes an empty file.
		diff.hunks = []hunk{{}}
	}
	var content []toolContent
	for _, h := range diff.hunks {
		shown := &fileDiff{Path: render.Safe(diff.path), NewText: render.Safe(string(h.new))}
		if !diff.created {
			shown.OldText = new(render.Safe(string(h.old)))
		}
		content = append(content, toolContent{Type: "diff", fileDiff: shown})
	}
	for _, remark := range diff.remarks {
		content = append(content, textContent(remark))
	}
	var line int64
	if len(diff.hunks) > 0 {
		line = diff.hunks[0].firstChangedLine()
	}
	f.Content = content
	f.Locations = locationAt(diff.path, line)
}

func parseDiff(text string) (unifiedDiff, bool) {
	parts := strings.SplitN(text, "\n", 3)
	if len(parts) < 3 || !strings.HasPrefix(parts[0], "--- ") {
		return unifiedDiff{}, false
	}
	path, ok := strings.CutPrefix(parts[1], "+++ ")
	if unquoted, err := strconv.Unquote(path); err == nil {
		path = unquoted
	}
	if !ok || !filepath.IsAbs(path) {
		return unifiedDiff{}, false
	}
	diff := unifiedDiff{path: path, created: parts[0] == "--- /dev/null"}
	var previousMark byte
	for line := range strings.Lines(parts[2]) {
		if !diff.addLine(line, previousMark) {
			return unifiedDiff{}, false
		}
		previousMark = line[0]
	}
	return diff, true
}

// addLine parses a line that follows the two file names, and reports whether the line
// is valid. previousMark is the first character of the line before.
func (d *unifiedDiff) addLine(line string, previousMark byte) bool {
	mark := line[0]
	noNewline := strings.HasPrefix(line, `\ No newline`)
	switch {
	case mark == '@':
		_, newRange, _ := strings.Cut(line, " +")
		var start int32
		if _, err := fmt.Sscanf(newRange, "%d", &start); err != nil || start < 0 {
			return false
		}
		d.hunks = append(d.hunks, hunk{startLine: int64(start)})
		return true
	case mark == '\\' && !noNewline:
		d.remarks = append(d.remarks, strings.TrimSpace(line[1:]))
		return true
	case len(d.hunks) == 0:
		return false
	}
	if noNewline {
		mark = previousMark // The remark is about the line before.
	}
	sides := d.hunks[len(d.hunks)-1].sides(mark)
	for _, side := range sides {
		if noNewline {
			*side = bytes.TrimSuffix(*side, []byte("\n"))
		} else {
			*side = append(*side, line[1:]...)
		}
	}
	return len(sides) > 0
}

// sides returns the texts that a line with the given mark is part of.
func (h *hunk) sides(mark byte) []*[]byte {
	switch mark {
	case ' ':
		return []*[]byte{&h.old, &h.new}
	case '-':
		return []*[]byte{&h.old}
	case '+':
		return []*[]byte{&h.new}
	}
	return nil
}

// firstChangedLine returns the number, in the new text, of the first line that differs.
func (h *hunk) firstChangedLine() int64 {
	line := h.startLine
	for i := range min(len(h.old), len(h.new)) {
		if h.old[i] != h.new[i] {
			break
		}
		if h.old[i] == '\n' {
			line++
		}
	}
	return line
}
