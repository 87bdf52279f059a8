package tui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// A toolCall is what is known of a call apart from its result.
type toolCall struct {
	api.ToolCall
	running bool
	// by names the command or the extension that made the call, if the model did not.
	by string
	// output is the end of what the call has printed.
	output     string
	approvalID string
	// approvalNote says how the call was allowed, if it had to wait for that.
	approvalNote string
	changes      api.Changes
}

// openCalls holds one session's calls that have no result yet, in the model's order.
type openCalls []*toolCall

// index returns -1 for an unknown id.
func (calls openCalls) index(id string) int {
	return slices.IndexFunc(calls, func(call *toolCall) bool { return call.CallID == id })
}

// find returns a blank call for an unknown id, as when the call began before the replayed events.
func (calls openCalls) find(id string) *toolCall {
	index := calls.index(id)
	if index < 0 {
		return &toolCall{}
	}
	return calls[index]
}

// runsCommand reports whether a call waits for a command, which could go on in the background.
func (calls openCalls) runsCommand() bool {
	return slices.ContainsFunc(calls, func(call *toolCall) bool { return call.running && isCommandTool(call.Tool) })
}

func isCommandTool(tool string) bool {
	return tool == "Bash" || tool == "TaskInput" || tool == "TaskOutput"
}

// observe keeps the calls current. It returns the result that an event brings, or nil.
func (calls *openCalls) observe(payload api.Payload) *result {
	switch p := payload.(type) {
	case api.AssistantMessage:
		for _, call := range p.ToolCalls {
			*calls = append(*calls, &toolCall{ToolCall: call})
		}
	case api.ToolRequested:
		*calls = append(*calls, &toolCall{ToolCall: p.ToolCall, by: p.By})
	case api.ApprovalRequested:
		if p.SubagentID == "" && p.Host == "" {
			calls.find(p.CallID).approvalID = p.ApprovalID
		}
	case api.ApprovalResolved:
		for _, call := range *calls {
			if call.approvalID == p.ApprovalID && p.Decision == api.Allow {
				call.approvalNote = approvalNote(p.By)
			}
		}
	case api.ToolStarted:
		call := calls.find(p.CallID)
		call.running = true
		call.Tool = p.Tool
		if p.Input != nil {
			call.Input = p.Input
		}
	case api.ToolOutput:
		call := calls.find(p.CallID)
		call.output = render.Suffix(call.output+p.Text, 2000)
	case api.FilesChanged:
		if p.SubagentID == "" {
			call := calls.find(p.CallID)
			call.changes.Changes = append(call.changes.Changes, p.Changes.Changes...)
			call.changes.Uncovered = append(call.changes.Uncovered, p.Uncovered...)
		}
	case api.ToolFinished:
		call := calls.find(p.CallID)
		*calls = slices.DeleteFunc(*calls, func(other *toolCall) bool { return other == call })
		call.Tool = cmp.Or(gjson.GetBytes(p.Metadata, "ui_label").Str, p.Tool)
		return &result{call: call, ToolFinished: p}
	case api.TurnEnded:
		if hasRun(p) {
			*calls = nil
		}
	}
	return nil
}

// approvalNote says who allowed a call that waited: a client, or a mode or a rule that came meanwhile.
func approvalNote(by string) string {
	if strings.ContainsAny(by, " (") {
		return "allowed by " + by
	}
	return "approved in " + by
}

// hasRun reports whether a turn ever ran. If it did not, another turn may be running.
func hasRun(ended api.TurnEnded) bool { return ended.Timing != (api.Timing{}) }

// runningLines shows a call that is running, with the end of its output.
func (call *toolCall) runningLines(style *paint.Style, dir string, width int) []string {
	const outputLines = 3
	lines := []string{style.Paint(paint.Accent, "○ ") + ui.CallTitle(style, call.Tool, call.subject(dir), width-4)}
	if call.output == "" {
		return lines
	}
	return append(lines, ui.AsOutput(style, paint.Muted, ui.LastN(ui.SafeLines(call.output), outputLines))...)
}

func (call *toolCall) subject(dir string) string { return ui.CallSubject(call.ToolCall, dir) }
