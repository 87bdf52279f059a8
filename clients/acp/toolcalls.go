package acp

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// liveOutputBytes is how much is shown of a running call's output. Each update
// must repeat all of it.
const liveOutputBytes = 4 << 10

// call is a tool call that the editor has been told of.
type call struct {
	api.ToolCall
	output string
}

func kindOf(tool string) string {
	switch tool {
	case "Read", "TaskOutput", "ListMcpResources", "ReadMcpResource":
		return "read"
	case "Write", "Edit", "MultiEdit", "NotebookEdit":
		return "edit"
	case "Glob", "Grep", "LSP":
		return "search"
	case "Bash":
		return "execute"
	case "TodoWrite", "Agent":
		return "think"
	case "WebFetch", "WebSearch":
		return "fetch"
	case "EnterPlanMode", "ExitPlanMode":
		return "switch_mode"
	}
	return "other"
}

// describe returns the fields that say what a call is.
func (s *screen) describe(c api.ToolCall, bySubagent bool) object {
	input, subject := gjson.ParseBytes(c.Input), ""
	for _, field := range []string{"command", "pattern", "file_path", "notebook_path", "url", "query", "skill", "description", "questions.0.question"} {
		if subject = input.Get(field).Str; subject != "" {
			break
		}
	}
	title := c.Tool + " " + strings.TrimPrefix(subject, s.cwd+"/")
	if bySubagent {
		title = "Subagent: " + title
	}
	fields := object{"toolCallId": c.CallID, "title": render.Line(title, 200), "kind": kindOf(c.Tool)}
	if c.Input != nil {
		fields["rawInput"] = c.Input
	}
	for _, field := range []string{"file_path", "notebook_path", "path"} {
		// A subagent may be in a worktree of its own.
		if path := input.Get(field).Str; path != "" && kindOf(c.Tool) != "other" && (filepath.IsAbs(path) || !bySubagent && path[0] != '~') {
			if !filepath.IsAbs(path) {
				path = filepath.Join(s.cwd, path)
			}
			fields["locations"] = []location{{render.Safe(path), int(max(0, min(input.Get("offset").Int(), maxLine)))}}
		}
	}
	return fields
}

// announce tells the editor of a call, unless it knows it, and returns its description.
func (s *screen) announce(c api.ToolCall, bySubagent bool) object {
	fields := s.describe(c, bySubagent)
	if s.calls[c.CallID] == nil {
		s.calls[c.CallID], s.trailing = &call{ToolCall: c}, ""
		announcement := maps.Clone(fields)
		announcement["status"] = "pending"
		s.update("tool_call", announcement)
	}
	return fields
}

// amend changes a call that has not ended.
func (s *screen) amend(id string, fields object) {
	if s.calls[id] == nil {
		return
	}
	if status := fields["status"]; status == "completed" || status == "failed" {
		delete(s.calls, id)
	}
	fields["toolCallId"] = id
	s.update("tool_call_update", fields)
}

func (s *screen) started(p api.ToolStarted) {
	c := api.ToolCall{CallID: p.CallID, Tool: p.Tool, Input: p.Input}
	fields := s.announce(c, false)
	if p.Input == nil {
		fields = object{}
	} else { // a hook has changed it, or it was made through another tool
		s.calls[p.CallID].ToolCall = c
	}
	fields["status"] = "in_progress"
	s.amend(p.CallID, fields)
}

func (s *screen) output(p api.ToolOutput) {
	if c := s.calls[p.CallID]; c != nil {
		c.output += p.Text
		c.output = strings.ToValidUTF8(c.output[max(0, len(c.output)-liveOutputBytes):], "")
		s.amend(p.CallID, object{"content": []object{textContent(fenced(c.output))}})
	}
}

func (s *screen) finished(p api.ToolFinished) {
	s.announce(api.ToolCall{CallID: p.CallID, Tool: p.Tool}, false) // it may have begun before the editor came
	input, fields := s.calls[p.CallID].Input, object{"status": "completed"}
	if p.Status != api.ToolOK || p.ExitCode != 0 {
		fields["status"] = "failed"
	}
	content := []object{textContent(fenced(p.Content))}
	switch {
	case p.Diff != "":
		content = addDiff(fields, p.Diff)
	case gjson.GetBytes(p.Metadata, "ui_hide_content").Bool():
		content = []object{}
	}
	fields["content"] = content
	s.amend(p.CallID, fields)
	if p.Tool == "TodoWrite" && p.Status == api.ToolOK && input != nil {
		s.plan(gjson.GetBytes(input, "todos").Array())
	}
}

func (s *screen) plan(todos []gjson.Result) {
	entries := []object{}
	for _, todo := range todos {
		entries = append(entries, object{"content": render.Safe(todo.Get("content").Str), "priority": "medium", "status": todo.Get("status").Str})
	}
	s.update("plan", object{"entries": entries})
}

// failCalls ends the calls whose result the editor will not see.
func (s *screen) failCalls() {
	for _, id := range slices.Sorted(maps.Keys(s.calls)) {
		s.amend(id, object{"status": "failed"})
	}
}

func textContent(text string) object { return object{"type": "content", "content": textBlock(text)} }
