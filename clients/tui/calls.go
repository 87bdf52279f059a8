package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// This file is the part of the transcript that shows tool calls.

// A toolCall is a call that has no result yet.
type toolCall struct {
	api.ToolCall
	running bool
	// byUser says that the user gave the command.
	byUser bool
	// output is the end of what the call has printed.
	output     string
	approvalID string
	// approvalNote says where the call was approved, if a person approved it.
	approvalNote string
}

// findCall returns a blank call for an unknown id, as when the call began before the replayed events.
func (t *transcript) findCall(id string) *toolCall {
	for _, call := range t.calls {
		if call.CallID == id {
			return call
		}
	}
	return &toolCall{}
}

// runsCommand reports whether a call waits for a command, which could go on in the background.
func (t *transcript) runsCommand() bool {
	return slices.ContainsFunc(t.calls, func(call *toolCall) bool {
		return call.running && slices.Contains([]string{"Bash", "TaskInput", "TaskOutput"}, call.Tool)
	})
}

func (t *transcript) observeCall(payload api.Payload) {
	switch p := payload.(type) {
	case api.ToolRequested:
		t.calls = append(t.calls, &toolCall{ToolCall: p.ToolCall, byUser: p.By == "/terminal"})
	case api.ApprovalRequested:
		t.findCall(p.CallID).approvalID = p.ApprovalID
	case api.ApprovalResolved:
		for _, call := range t.calls {
			if call.approvalID == p.ApprovalID && p.Decision == api.Allow {
				call.approvalNote = "approved in " + p.By
			}
		}
	case api.ToolStarted:
		call := t.findCall(p.CallID)
		call.running = true
		call.Tool = p.Tool
		if p.Input != nil {
			call.Input = p.Input
		}
	case api.ToolOutput:
		call := t.findCall(p.CallID)
		call.output = render.Suffix(call.output+p.Text, 2000)
	case api.ToolFinished:
		call := t.findCall(p.CallID)
		t.calls = slices.DeleteFunc(t.calls, func(other *toolCall) bool { return other == call })
		call.Tool = cmp.Or(gjson.GetBytes(p.Metadata, "ui_label").Str, p.Tool)
		t.printResult(call, p)
	}
}

// callTitle returns a call's tool and subject, in about so many characters.
func (t *transcript) callTitle(call *toolCall, width int) string {
	subject := strings.TrimPrefix(render.Subject(call.ToolCall), t.dir+"/")
	if call.Tool == render.PatchTool {
		subject = strings.ReplaceAll(subject, ", "+t.dir+"/", ", ")
	}
	if subject == "{}" || call.Tool == "TodoWrite" {
		subject = ""
	}
	return t.term.style.Bold(render.Line(call.Tool, 60)) + " " + render.Line(subject, max(width-len(call.Tool), 8))
}

// printResult prints one line and an excerpt, and keeps the whole result as a fold.
func (t *transcript) printResult(call *toolCall, result api.ToolFinished) {
	style := t.term.style
	mark := style.Paint(paint.Success, "● ")
	if result.Status != api.ToolOK || result.ExitCode != 0 {
		mark = style.Paint(paint.Error, "✗ ")
	}
	facts := []string{render.Line(resultSummary(result), 40), render.Line(call.approvalNote, 30)}
	if result.DurationMS >= 500 {
		facts = append(facts, render.Duration(result.DurationMS))
	}
	details := strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), " · ")
	line := mark + t.callTitle(call, t.term.width-len(details)-7) + "  " + style.Paint(paint.Muted, details)

	if !t.afterResult {
		t.out.gap()
	}
	t.out.print(clip(line, t.term.textWidth()))
	t.out.print(resultExcerpt(t.term, call.Tool, result)...)
	t.afterResult = result.Diff == ""
	if gjson.GetBytes(result.Metadata, "ui_hide_content").Bool() {
		return
	}
	t.addFold(render.Call(call.ToolCall), func(style *paint.Style, width int) []string {
		if result.Diff != "" {
			return style.Diff(result.Diff, paint.DiffOptions{Width: width})
		}
		subject := paintLines(style, paint.Muted, safeLines(render.Subject(call.ToolCall)))
		return append(subject, safeLines(strings.TrimSpace(result.Content))...)
	})
}

// resultSummary says in a few words how a call went. It may be "".
func resultSummary(result api.ToolFinished) string {
	summary := gjson.GetBytes(result.Metadata, "ui_collapsed_summary").Str
	lines := strings.Count(strings.TrimSpace(result.Content), "\n") + 1
	switch {
	case result.Status != api.ToolOK:
		return string(result.Status)
	case result.ExitCode != 0:
		return fmt.Sprint("exit code ", result.ExitCode)
	case summary == "" && result.Diff == "" && lines > 1:
		return plural(lines, "line")
	}
	return summary
}

// resultExcerpt returns what is worth seeing of a result without asking.
func resultExcerpt(term *terminal, tool string, result api.ToolFinished) []string {
	const maxLines = 16
	content := strings.TrimSpace(result.Content)
	var lines []string
	switch {
	case result.Diff != "":
		return term.style.Diff(result.Diff, paint.DiffOptions{Width: term.textWidth(), Titled: true, MaxRows: maxLines, More: " (ctrl+o)"})
	case result.Status != api.ToolOK:
		lastLine := content[strings.LastIndexByte(content, '\n')+1:]
		lines = []string{clip(term.style.Paint(paint.Muted, "  "+render.Line(lastLine, term.width)), term.textWidth())}
	case tool == "TodoWrite":
		_, items, _ := strings.Cut(content, "\n")
		lines = safeLines(strings.NewReplacer("- [pending]", "  ☐", "- [in_progress]", "  ▸", "- [completed]", "  ✓").Replace(items))
	}
	if len(lines) > maxLines {
		more := fmt.Sprintf("… %d more lines (ctrl+o)", len(lines)-maxLines+1)
		lines = append(lines[:maxLines-1], term.style.Paint(paint.Muted, more))
	}
	return lines
}

func (t *transcript) runningCallLines() []string {
	const outputLines = 3
	var lines []string
	for _, call := range t.calls {
		if !call.running {
			continue
		}
		if lines == nil && !t.afterResult {
			lines = []string{""}
		}
		lines = append(lines, t.term.style.Paint(paint.Accent, "○ ")+t.callTitle(call, t.term.width-5))
		if call.output == "" {
			continue
		}
		for _, line := range lastN(safeLines(call.output), outputLines) {
			lines = append(lines, t.term.style.Paint(paint.Muted, "  "+line))
		}
	}
	return lines
}
