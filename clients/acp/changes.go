package acp

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	acpsdk "github.com/coder/acp-go-sdk"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// These limit what is shown of one call's changes, since a formatter can change thousands of files.
const (
	maxChangedFiles = 50
	maxPatchBytes   = 1 << 20
)

// filesChanged keeps the changes of an open call for its result. Those of a subagent, a
// hook or a background job have no such call, and are shown as a call of their own.
func (t *thread) filesChanged(seq uint64, p api.FilesChanged) {
	call := t.openCalls[p.CallID]
	if call != nil && p.SubagentID == "" {
		call.changed.Author = p.Author
		call.changed.Workspace = p.Workspace
		call.changed.Changes.Changes = append(call.changed.Changes.Changes, p.Changes.Changes...)
		call.changed.Uncovered = append(call.changed.Uncovered, p.Uncovered...)
		return
	}
	title := "Changed by " + p.What
	if p.SubagentID != "" {
		title = "Subagent: changed by " + p.What
	}
	fields := toolCallFields{
		ID:     fmt.Sprint("changes-", seq),
		Title:  new(render.Line(title, maxLabelWidth)),
		Kind:   acpsdk.ToolKindEdit,
		Status: acpsdk.ToolCallStatusCompleted,
	}
	t.addChanges(&fields, p)
	t.lastChunk = noChunk
	t.sendCall("tool_call", fields)
}

// addChanges adds the diffs of what a call has changed to its content, and the files to its locations.
func (t *thread) addChanges(fields *toolCallFields, changed api.FilesChanged) {
	var diff api.Diff
	var remarks []string
	if changed.CallID != "" && len(changed.Changes.Changes) > 0 {
		var err error
		diff, err = t.diffOfCall(changed.CallID)
		if err != nil {
			remarks = append(remarks, "The diff could not be fetched: "+err.Error())
		}
	}

	shown := map[string]bool{}
	bytes := 0
	for _, file := range diff.Files[:min(len(diff.Files), maxChangedFiles)] {
		if bytes+len(file.Patch) > maxPatchBytes {
			continue
		}
		bytes += len(file.Patch)
		shown[file.Path] = true
		shown[file.OldPath] = true
		fields.addFile(diff.Workspace, file)
	}

	var others []string
	for _, change := range changed.Changes.Changes {
		if !shown[change.Path] && change.Before.Kind != api.KindDirectory && change.After.Kind != api.KindDirectory {
			shown[change.Path] = true
			others = append(others, "Changed, with no diff here: "+change.Path)
		}
	}
	for _, uncovered := range changed.Uncovered {
		others = append(others, "Undo does not cover "+strings.TrimPrefix(uncovered.Path+": "+uncovered.Why, ": "))
	}
	if len(others) > maxChangedFiles {
		others = append(others[:maxChangedFiles], fmt.Sprintf("and %d more", len(others)-maxChangedFiles))
	}
	remarks = append(remarks, others...)
	if len(remarks) > 0 {
		fields.Content = append(fields.Content, textContent(fenced(strings.Join(remarks, "\n"))))
	}
}

// addFile adds one file of a session's diff.
func (f *toolCallFields) addFile(workspace string, file api.FileDiff) {
	diff := unifiedDiff{path: inWorkspace(workspace, file.Path), created: file.Status == api.FileAdded}
	remark := func(text string) { diff.remarks = append(diff.remarks, fenced(text)) }
	switch file.Status {
	case api.FileDeleted:
		remark("Deleted: " + diff.path)
	case api.FileRenamed:
		remark("Moved: " + inWorkspace(workspace, file.OldPath) + " → " + diff.path)
	}
	switch {
	case file.Withheld != "":
		remark("Not shown: " + diff.path + ": " + file.Withheld)
	case file.Binary:
		remark("Binary content: " + diff.path)
	default:
		var previousMark byte
		inHunk := false
		for line := range strings.Lines(file.Patch) {
			// Git's headers come before the hunks. A file that became a link has two sets of them.
			inHunk = (inHunk || strings.HasPrefix(line, "@@ ")) && diff.addLine(line, previousMark)
			previousMark = line[0]
			mode, isMode := strings.CutPrefix(line, "new mode 100")
			if isMode {
				remark("New mode " + strings.TrimSpace(mode) + ": " + diff.path)
			}
		}
	}
	f.Content = append(f.Content, diff.content()...)
	f.Locations = append(f.Locations, diff.location()...)
}

// inWorkspace returns the absolute form of a path as session/diff names it.
func inWorkspace(workspace, path string) string {
	unquoted, err := strconv.Unquote(path)
	if err == nil && path[0] == '"' {
		path = unquoted
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(workspace, path)
}
