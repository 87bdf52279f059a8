package acp

import (
	"encoding/json"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	acpsdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

const (
	// maxLiveOutputBytes is how much is shown of a running call's output. Each update
	// must repeat all of that.
	maxLiveOutputBytes = 4 << 10
	// maxLineNumber is the highest line that a location may name.
	maxLineNumber = math.MaxInt32
)

// openCall is a tool call that the editor has been told of, and that has not ended.
type openCall struct {
	input json.RawMessage
	// output is the end of what the call has printed so far.
	output string
	// changed is what the call has changed in the workspace.
	changed api.FilesChanged
}

func kindOf(tool string) acpsdk.ToolKind {
	switch tool {
	case "Read", "TaskOutput", "ListMcpResources", "ReadMcpResource":
		return acpsdk.ToolKindRead
	case "Write", "Edit", "MultiEdit", "NotebookEdit", render.PatchTool:
		return acpsdk.ToolKindEdit
	case "Glob", "Grep", "LSP":
		return acpsdk.ToolKindSearch
	case "Bash":
		return acpsdk.ToolKindExecute
	case "TodoWrite", "Agent":
		return acpsdk.ToolKindThink
	case "WebFetch", "WebSearch":
		return acpsdk.ToolKindFetch
	case "EnterPlanMode", "ExitPlanMode":
		return acpsdk.ToolKindSwitchMode
	}
	return acpsdk.ToolKindOther
}

// describeCall returns the fields that say what a call is.
func (t *thread) describeCall(call api.ToolCall, bySubagent bool) toolCallFields {
	input := gjson.ParseBytes(call.Input)
	patched := render.PatchFiles(call)
	subject := subjectOf(input)
	if len(patched) > 0 {
		subject = strings.ReplaceAll(strings.Join(patched, ", "), ", "+t.cwd+"/", ", ")
	}
	title := call.Tool + " " + strings.TrimPrefix(subject, t.cwd+"/")
	if bySubagent {
		title = "Subagent: " + title
	}
	fields := toolCallFields{
		ID:       call.CallID,
		Title:    new(render.Line(title, maxLabelWidth)),
		Kind:     kindOf(call.Tool),
		RawInput: call.Input,
	}
	if path := t.fileOf(input, bySubagent); path != "" && fields.Kind != acpsdk.ToolKindOther {
		fields.Locations = locationAt(path, input.Get("offset").Int())
	}
	for _, file := range patched {
		if path := t.absolute(file, bySubagent); path != "" {
			fields.Locations = append(fields.Locations, locationAt(path, 0)...)
		}
	}
	return fields
}

// subjectOf returns the part of a call's input that goes into the title, or "".
func subjectOf(input gjson.Result) string {
	fields := []string{"command", "pattern", "file_path", "notebook_path", "url", "query", "skill", "description", "questions.0.question"}
	for _, field := range fields {
		if subject := input.Get(field).Str; subject != "" {
			return subject
		}
	}
	return ""
}

// fileOf returns the absolute path that a call's input names, or "" if that is not known.
func (t *thread) fileOf(input gjson.Result, bySubagent bool) string {
	for _, field := range []string{"path", "notebook_path", "file_path"} {
		if path := t.absolute(input.Get(field).Str, bySubagent); path != "" {
			return path
		}
	}
	return ""
}

// absolute returns the absolute form of a call's path, or "" if that is not known.
func (t *thread) absolute(path string, bySubagent bool) string {
	if filepath.IsAbs(path) {
		return path
	}
	// A subagent may be in a worktree of its own, so its relative paths cannot be resolved.
	if path != "" && path[0] != '~' && !bySubagent {
		return filepath.Join(t.cwd, path)
	}
	return ""
}

// locationAt returns a list of one location. A line of 0 or less is left out.
func locationAt(path string, line int64) []acpsdk.ToolCallLocation {
	location := acpsdk.ToolCallLocation{Path: render.Safe(path)}
	if line > 0 {
		location.Line = new(min(line, maxLineNumber))
	}
	return []acpsdk.ToolCallLocation{location}
}

// announceCall tells the editor of a call, unless the editor knows it already. It
// returns the call's description.
func (t *thread) announceCall(call api.ToolCall, bySubagent bool) toolCallFields {
	description := t.describeCall(call, bySubagent)
	if t.openCalls[call.CallID] == nil {
		t.openCalls[call.CallID] = &openCall{input: call.Input}
		t.lastChunk = noChunk
		announcement := description
		announcement.Status = acpsdk.ToolCallStatusPending
		t.sendCall("tool_call", announcement)
	}
	return description
}

// updateCall changes a call. It does nothing if the call has ended.
func (t *thread) updateCall(change toolCallFields) {
	if t.openCalls[change.ID] == nil {
		return
	}
	if change.Status == acpsdk.ToolCallStatusCompleted || change.Status == acpsdk.ToolCallStatusFailed {
		delete(t.openCalls, change.ID)
	}
	t.sendCall("tool_call_update", change)
}

func (t *thread) setCallStatus(id string, status acpsdk.ToolCallStatus) {
	t.updateCall(toolCallFields{ID: id, Status: status})
}

func (t *thread) sendCall(sessionUpdate string, fields toolCallFields) {
	fields.SessionUpdate = sessionUpdate
	t.editor.notify(acpsdk.ClientMethodSessionUpdate, toolCallNotification{SessionID: t.sessionID, Update: fields})
}

func (t *thread) toolStarted(p api.ToolStarted) {
	description := t.announceCall(api.ToolCall{CallID: p.CallID, Tool: p.Tool, Input: p.Input}, false)
	if p.Input == nil {
		t.setCallStatus(p.CallID, acpsdk.ToolCallStatusInProgress)
		return
	}
	// The event has an input if a hook has changed the call, or the call was made through another tool.
	t.openCalls[p.CallID].input = p.Input
	description.Status = acpsdk.ToolCallStatusInProgress
	t.updateCall(description)
}

func (t *thread) toolOutput(p api.ToolOutput) {
	call := t.openCalls[p.CallID]
	if call == nil {
		return
	}
	call.output = render.Suffix(call.output+p.Text, maxLiveOutputBytes)
	t.updateCall(toolCallFields{ID: p.CallID, Content: []toolContent{textContent(fenced(call.output))}})
}

func (t *thread) toolFinished(p api.ToolFinished) {
	t.announceCall(api.ToolCall{CallID: p.CallID, Tool: p.Tool}, false) // The call may have begun before the editor came.
	input := t.openCalls[p.CallID].input

	change := toolCallFields{ID: p.CallID, Status: acpsdk.ToolCallStatusCompleted}
	if p.Status != api.ToolOK || p.ExitCode != 0 {
		change.Status = acpsdk.ToolCallStatusFailed
	}
	switch {
	case p.Diff != "":
		change.showDiff(p.Diff)
	case gjson.GetBytes(p.Metadata, "ui_hide_content").Bool():
		change.Content = []toolContent{} // An empty list clears the live output.
	default:
		change.Content = []toolContent{textContent(fenced(p.Content))}
	}
	if p.Diff == "" {
		t.addChanges(&change, t.openCalls[p.CallID].changed)
	}
	t.updateCall(change)

	if p.Tool == "TodoWrite" && p.Status == api.ToolOK && input != nil {
		t.showPlan(gjson.GetBytes(input, "todos").Array())
	}
}

func (t *thread) showPlan(todos []gjson.Result) {
	var entries []acpsdk.PlanEntry
	for _, todo := range todos {
		entries = append(entries, acpsdk.PlanEntry{
			Content:  render.Safe(todo.Get("content").Str),
			Priority: acpsdk.PlanEntryPriorityMedium,
			Status:   acpsdk.PlanEntryStatus(todo.Get("status").Str),
		})
	}
	t.send(acpsdk.UpdatePlan(entries...))
}

// failOpenCalls ends the calls whose results the editor will not see.
func (t *thread) failOpenCalls() {
	for _, id := range slices.Sorted(maps.Keys(t.openCalls)) {
		t.setCallStatus(id, acpsdk.ToolCallStatusFailed)
	}
}

func textContent(text string) toolContent {
	return toolContent{Type: "content", Content: new(textBlock(text))}
}

// fenced returns text as a Markdown block of code.
func fenced(text string) string { return strings.TrimSuffix(render.Fenced("", text), "\n") }
