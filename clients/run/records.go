package run

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/luc-harness/luc/api"
)

// records prints the JSON records that scripts written for Claude Code's
// headless mode expect: only the result, or with stream, every message first.
type records struct {
	out    io.Writer
	stream bool
	// init waits for the turn's equipment, and is printed first whatever comes.
	init    record
	started bool
	// aside are the calls that are not the model's.
	aside []string
}

type record = map[string]any

func (r *records) print(sessionID string, fields record) {
	if first := r.init; first != nil {
		r.init = nil
		r.print(sessionID, first)
	}
	fields["session_id"], fields["uuid"] = sessionID, uuid.Must(uuid.NewV7())
	line, _ := api.Encode(fields) // every value was decoded from JSON
	fmt.Fprintf(r.out, "%s\n", line)
}

func (r *records) Event(s api.Session, e api.Event) {
	if !r.stream || e.Seq == 0 && r.init == nil {
		return
	}
	switch p, _ := e.Payload(); p := p.(type) {
	case api.TurnStarted:
		if !r.started {
			r.started, r.init = true, initRecord(s, p)
		}
	case api.TurnEquipped:
		init := r.init
		r.init = nil
		r.print(s.ID, equipped(init, p))
	case api.ToolRequested:
		r.aside = append(r.aside, p.CallID)
	case api.AssistantMessage:
		r.print(s.ID, record{"type": "assistant", "parent_tool_use_id": nil, "message": assistantMessage(e, p)})
	case api.ContextCompacted:
		trigger := api.TriggerAuto
		if p.Trigger == api.TriggerManual {
			trigger = p.Trigger
		}
		r.print(s.ID, record{"type": "system", "subtype": "compact_boundary", "compact_metadata": record{"trigger": trigger, "pre_tokens": p.TokensBefore}})
	case api.ToolFinished:
		if slices.Contains(r.aside, p.CallID) {
			return
		}
		result := record{"type": "tool_result", "tool_use_id": p.CallID, "content": p.Content, "is_error": p.Status != api.ToolOK}
		r.print(s.ID, record{"type": "user", "parent_tool_use_id": nil, "message": record{"role": "user", "content": []record{result}}})
	}
}

func initRecord(s api.Session, p api.TurnStarted) record {
	none := []string{}
	return record{
		"type": "system", "subtype": "init", "cwd": s.Cwd, "model": p.Model, "tools": p.Tools,
		"permissionMode": cmp.Or(p.Options.PermissionMode, s.PermissionMode),
		"mcp_servers":    none, "slash_commands": none, "agents": none, "skills": none, "plugins": none,
	}
}

func equipped(init record, p api.TurnEquipped) record {
	servers, plugins := []record{}, []record{}
	for _, server := range p.Servers {
		servers = append(servers, record{"name": server.Name, "status": server.Status})
	}
	for _, plugin := range p.Plugins {
		plugins = append(plugins, record{"name": plugin.Name, "path": plugin.Source})
	}
	maps.Copy(init, record{"tools": p.Tools, "mcp_servers": servers, "slash_commands": p.Commands, "agents": p.Agents, "skills": p.Skills, "plugins": plugins})
	return init
}

func assistantMessage(e api.Event, p api.AssistantMessage) record {
	content := []record{}
	if p.Thinking != "" {
		content = append(content, record{"type": "thinking", "thinking": p.Thinking})
	}
	if p.Text != "" {
		content = append(content, record{"type": "text", "text": p.Text})
	}
	for _, call := range p.ToolCalls {
		content = append(content, record{"type": "tool_use", "id": call.CallID, "name": call.Tool, "input": call.Input})
	}
	return record{
		"id": fmt.Sprintf("msg_%s_%d", e.SessionID, e.Seq), "type": "message", "role": "assistant",
		"model": p.Model, "content": content, "stop_reason": p.StopReason, "usage": p.Usage,
	}
}

func (r *records) End(o Outcome, err error) {
	if err != nil {
		o.Status, o.Error = api.TurnFailed, err.Error()
		switch ExitCodeOf(err) {
		case ExitCancelled:
			o.Status = api.TurnCancelled
		case ExitLimit:
			o.Status, o.Reason = api.TurnLimit, api.ReasonTimeout
		}
	}
	denials := []record{}
	for _, call := range o.Denials {
		denials = append(denials, record{"tool_name": call.Tool, "tool_use_id": call.CallID, "tool_input": call.Input})
	}
	result := record{
		"type": "result", "subtype": "success", "is_error": false, "result": o.Text,
		"stop_reason": cmp.Or(string(o.Reason), string(o.Status)), "status": o.Status, "num_turns": o.Requests,
		"duration_ms": o.Duration.Milliseconds(), "duration_api_ms": int64(o.Timing.TransportMS + o.Timing.ModelMS),
		"total_cost_usd": o.CostUSD, "usage": o.Usage, "permission_denials": denials,
	}
	if o.Status != api.TurnCompleted {
		result["subtype"], result["is_error"], result["result"], result["errors"] = "error_during_execution", true, o.commandOutput(), []string{o.Error}
	}
	switch {
	case o.Reason == api.ReasonMaxTurns:
		result["subtype"] = "error_max_turns"
	case o.Reason == api.ReasonMaxCost:
		result["subtype"] = "error_max_budget_usd"
	case o.Output != nil && o.Status == api.TurnCompleted:
		result["structured_output"] = o.Output
	}
	r.print(o.SessionID, result)
}
