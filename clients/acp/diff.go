package acp

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	acpsdk "github.com/coder/acp-go-sdk"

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

// showDiff makes a unified diff the call's content, and the diff's files its locations.
// The daemon sends no whole files, so each hunk is shown as a diff of its own.
func (f *toolCallFields) showDiff(text string) {
	var content []toolContent
	var locations []acpsdk.ToolCallLocation
	for _, part := range render.SplitDiff(text) {
		diff, ok := parseDiff(part)
		if !ok {
			f.Content = []toolContent{textContent(fenced(text))}
			return
		}
		content = append(content, diff.content()...)
		locations = append(locations, diff.location()...)
	}
	f.Content = content
	f.Locations = locations
}

func (d *unifiedDiff) location() []acpsdk.ToolCallLocation {
	if len(d.hunks) == 0 {
		return locationAt(d.path, 0)
	}
	return locationAt(d.path, d.hunks[0].firstChangedLine())
}

func (d *unifiedDiff) content() []toolContent {
	hunks := d.hunks
	if len(hunks) == 0 && len(d.remarks) == 0 { // The change makes an empty file.
		hunks = []hunk{{}}
	}
	var content []toolContent
	for _, h := range hunks {
		shown := &fileDiff{Path: render.Safe(d.path), NewText: render.Safe(string(h.new))}
		if !d.created {
			shown.OldText = new(render.Safe(string(h.old)))
		}
		content = append(content, toolContent{Type: "diff", fileDiff: shown})
	}
	for _, remark := range d.remarks {
		content = append(content, textContent(remark))
	}
	return content
}

const noFile = "/dev/null"

// pathIn returns the absolute path in a line that names a file of a diff.
func pathIn(line, prefix string) (string, bool) {
	path, ok := strings.CutPrefix(line, prefix)
	if unquoted, err := strconv.Unquote(path); err == nil {
		path = unquoted
	}
	return path, ok && filepath.IsAbs(path)
}

func parseDiff(text string) (unifiedDiff, bool) {
	parts := strings.SplitN(text, "\n", 3)
	if len(parts) < 3 || !strings.HasPrefix(parts[0], "--- ") {
		return unifiedDiff{}, false
	}
	oldPath, hasOldPath := pathIn(parts[0], "--- ")
	path, ok := pathIn(parts[1], "+++ ")
	if !ok {
		return unifiedDiff{}, false
	}
	diff := unifiedDiff{path: path, created: oldPath == noFile}
	switch {
	case !hasOldPath || diff.created:
	case path == noFile:
		diff.path = oldPath
		diff.remarks = []string{fenced("Deleted: " + oldPath)}
	case path != oldPath:
		diff.remarks = []string{fenced("Moved: " + oldPath + " → " + path)}
	}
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
