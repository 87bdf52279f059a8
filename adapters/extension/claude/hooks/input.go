package hooks

import (
	"fmt"
	"maps"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// fields are a JSON object.
type fields = map[string]any

// encodeInput adds what every event has to an event's own fields, and brings the
// transcript up to date. The result is one line of JSON with a newline.
func (r *runner) encodeInput(own fields) ([]byte, error) {
	t := transcriptOf(r.session)
	if err := t.sync(); err != nil { // A guard must run all the same.
		r.report(fmt.Errorf("the transcript is out of date: %w", err))
	}
	in := fields{
		"session_id":      r.session.ID,
		"transcript_path": t.path,
		"cwd":             r.session.Dir,
		"permission_mode": modeName(r.session.Facts().Mode),
		"hook_event_name": r.event.name,
	}
	if agent := r.session.Agent; agent.ID != "" {
		in["agent_id"], in["agent_type"] = agent.ID, agent.Type
	}
	maps.Copy(in, own)
	line, err := api.Encode(in)
	return append(line, '\n'), err
}

// modeName returns the nearest of Claude Code's modes.
func modeName(mode api.PermissionMode) string {
	switch mode {
	case api.ModePlan:
		return "plan"
	case api.ModeAcceptEdits, api.ModeSandboxed:
		return "acceptEdits"
	case api.ModeAuto:
		return "bypassPermissions"
	}
	return "default"
}

// inputOf returns the fields that belong to the handler's event.
func (r *runner) inputOf(e hook.Event) (fields, error) {
	switch r.event.point {
	case hook.SessionStart:
		return fields{"source": e.Source}, nil
	case hook.Input:
		if r.event.name == promptExpansion {
			return expansionInput(e.Prompt), nil
		}
		return fields{"prompt": e.Prompt, "user_prompt": e.Prompt}, nil // Some plugins read user_prompt.
	case hook.Stop:
		return fields{"stop_hook_active": e.Prolonged, "last_assistant_message": e.Reply}, nil
	case hook.SubagentStart:
		return fields{"agent_id": e.Agent.ID, "agent_type": e.Agent.Type}, nil
	case hook.SubagentStop:
		path, err := agentTranscript(r.session, e.Agent, e.Reply)
		return fields{
			"agent_id": e.Agent.ID, "agent_type": e.Agent.Type, "agent_transcript_path": path,
			"stop_hook_active": e.Prolonged, "last_assistant_message": e.Reply,
		}, err
	case hook.BeforeCompact:
		return fields{"trigger": e.Source, "custom_instructions": e.Prompt}, nil
	case hook.AfterCompact:
		return fields{"trigger": e.Source, "compact_summary": e.Reply}, nil
	case hook.SessionEnd:
		return fields{"reason": e.Source}, nil
	}
	in := callFields(r.session, e.Call)
	switch r.event.name {
	case permissionRequest:
		delete(in, "tool_use_id")
		in["permission_suggestions"] = suggestions(e.Suggestions)
	case postToolUse:
		in["tool_response"] = toolResponse(e.Call.Tool, toolInput(r.session, e.Call), e.Finished.Content)
	case postToolUseFailure:
		in["error"] = e.Finished.Content
		in["is_interrupt"] = e.Finished.Status == api.ToolCancelled || e.Finished.Status == api.ToolInterrupted
	}
	return in, nil
}

// parseSlashCommand returns the name and arguments of a prompt that starts with a slash.
func parseSlashCommand(prompt string) (name, arguments string) {
	text, slashed := strings.CutPrefix(prompt, "/")
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	if !slashed || strings.Contains(text[:end], "/") {
		return "", ""
	}
	return text[:end], strings.TrimSpace(text[end:])
}

func expansionInput(prompt string) fields {
	name, arguments := parseSlashCommand(prompt)
	kind := "slash_command"
	if strings.HasPrefix(name, "mcp__") {
		kind = "mcp_prompt"
	}
	return fields{"expansion_type": kind, "command_name": name, "command_args": arguments, "prompt": prompt}
}

// suggestions turns luc's suggested rules into the value of permission_suggestions.
func suggestions(rules []string) []fields {
	if len(rules) == 0 {
		return []fields{}
	}
	var parsed []fields
	for _, rule := range rules {
		name, content, hasContent := strings.Cut(rule, "(")
		entry := fields{"toolName": name}
		if hasContent {
			entry["ruleContent"] = strings.TrimSuffix(content, ")")
		}
		parsed = append(parsed, entry)
	}
	return []fields{{"type": "addRules", "behavior": "allow", "destination": "localSettings", "rules": parsed}}
}
