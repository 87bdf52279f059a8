package run

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/google/uuid"

	"github.com/luc-harness/luc/api"
)

// recordFormat prints the JSON records that scripts written for Claude Code's
// headless mode expect. It is the format json, which prints only the result, or
// with stream the format stream-json, which prints every message first.
type recordFormat struct {
	out    io.Writer
	stream bool
	// turnStarted keeps a turn that is resumed after a crash from making a second init record.
	turnStarted bool
	// pendingInit is the init record while it waits for the tools and servers of
	// turn.equipped. If another record comes first, it is printed as it is.
	pendingInit record
	// hiddenCalls are the ids of the calls that the model did not make.
	hiddenCalls []string
}

// record is a JSON object.
type record = map[string]any

func (f *recordFormat) Event(session api.Session, e api.Event) {
	if !f.stream {
		return
	}
	// Of the events that are not stored, only turn.equipped matters, and only to the init record.
	if e.Seq == 0 && f.pendingInit == nil {
		return
	}
	payload, _ := e.Payload() // An event that does not decode is not shown.
	switch p := payload.(type) {
	case api.TurnStarted:
		if !f.turnStarted {
			f.turnStarted = true
			f.pendingInit = initRecord(session, p)
		}
	case api.TurnEquipped:
		addEquipment(f.pendingInit, p)
		f.flushInit(session.ID)
	case api.ToolRequested:
		f.hiddenCalls = append(f.hiddenCalls, p.CallID)
	case api.AssistantMessage:
		f.print(session.ID, assistantRecord(e, p))
	case api.ContextCompacted:
		f.print(session.ID, compactionRecord(p))
	case api.ToolFinished:
		if !slices.Contains(f.hiddenCalls, p.CallID) {
			f.print(session.ID, toolResultRecord(p))
		}
	}
}

func (f *recordFormat) End(o Outcome, err error) {
	if err != nil {
		o.Error = err.Error()
		switch ExitCodeOf(err) {
		case ExitCancelled:
			o.Status = api.TurnCancelled
		case ExitLimit:
			o.Status = api.TurnLimit
			o.Reason = api.ReasonTimeout
		default:
			o.Status = api.TurnFailed
		}
	}
	f.print(o.SessionID, resultRecord(o))
}

// print writes a record, after the init record if that is still pending.
func (f *recordFormat) print(sessionID string, r record) {
	f.flushInit(sessionID)
	f.write(sessionID, r)
}

func (f *recordFormat) flushInit(sessionID string) {
	if f.pendingInit != nil {
		f.write(sessionID, f.pendingInit)
		f.pendingInit = nil
	}
}

func (f *recordFormat) write(sessionID string, r record) {
	r["session_id"] = sessionID
	r["uuid"] = uuid.Must(uuid.NewV7())
	line, _ := api.Encode(r) // Every value was decoded from JSON, so it encodes.
	fmt.Fprintf(f.out, "%s\n", line)
}

func initRecord(session api.Session, p api.TurnStarted) record {
	none := []string{}
	return record{
		"type":           "system",
		"subtype":        "init",
		"cwd":            session.Cwd,
		"model":          p.Model,
		"tools":          p.Tools,
		"permissionMode": cmp.Or(p.Options.PermissionMode, session.PermissionMode),
		"mcp_servers":    none,
		"slash_commands": none,
		"agents":         none,
		"skills":         none,
		"plugins":        none,
	}
}

// addEquipment completes an init record.
func addEquipment(init record, p api.TurnEquipped) {
	servers := []record{}
	for _, server := range p.Servers {
		servers = append(servers, record{"name": server.Name, "status": server.Status})
	}
	plugins := []record{}
	for _, plugin := range p.Plugins {
		plugins = append(plugins, record{"name": plugin.Name, "path": plugin.Source})
	}
	init["tools"] = p.Tools
	init["mcp_servers"] = servers
	init["slash_commands"] = p.Commands
	init["agents"] = p.Agents
	init["skills"] = p.Skills
	init["plugins"] = plugins
}

func assistantRecord(e api.Event, p api.AssistantMessage) record {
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
	message := record{
		"id":          fmt.Sprintf("msg_%s_%d", e.SessionID, e.Seq),
		"type":        "message",
		"role":        "assistant",
		"model":       p.Model,
		"content":     content,
		"stop_reason": p.StopReason,
		"usage":       p.Usage,
	}
	return record{"type": "assistant", "parent_tool_use_id": nil, "message": message}
}

func toolResultRecord(p api.ToolFinished) record {
	result := record{"type": "tool_result", "tool_use_id": p.CallID, "content": p.Content, "is_error": p.Status != api.ToolOK}
	message := record{"role": "user", "content": []record{result}}
	return record{"type": "user", "parent_tool_use_id": nil, "message": message}
}

func compactionRecord(p api.ContextCompacted) record {
	trigger := api.TriggerAuto // The format knows only this trigger and the manual one.
	if p.Trigger == api.TriggerManual {
		trigger = api.TriggerManual
	}
	metadata := record{"trigger": trigger, "pre_tokens": p.TokensBefore}
	return record{"type": "system", "subtype": "compact_boundary", "compact_metadata": metadata}
}

func resultRecord(o Outcome) record {
	denials := []record{}
	for _, call := range o.Denials {
		denials = append(denials, record{"tool_name": call.Tool, "tool_use_id": call.CallID, "tool_input": call.Input})
	}
	result := record{
		"type":               "result",
		"subtype":            resultSubtype(o),
		"is_error":           o.Status != api.TurnCompleted,
		"result":             o.Text,
		"stop_reason":        cmp.Or(string(o.Reason), string(o.Status)),
		"status":             o.Status,
		"num_turns":          o.Requests,
		"duration_ms":        o.Duration.Milliseconds(),
		"duration_api_ms":    int64(o.Timing.TransportMS + o.Timing.ModelMS),
		"total_cost_usd":     o.CostUSD,
		"usage":              o.Usage,
		"permission_denials": denials,
	}
	if o.Status != api.TurnCompleted {
		result["result"] = o.commandOutput()
		result["errors"] = []string{o.Error}
	} else if o.Output != nil {
		result["structured_output"] = o.Output
	}
	return result
}

func resultSubtype(o Outcome) string {
	switch {
	case o.Reason == api.ReasonMaxTurns:
		return "error_max_turns"
	case o.Reason == api.ReasonMaxCost:
		return "error_max_budget_usd"
	case o.Status != api.TurnCompleted:
		return "error_during_execution"
	}
	return "success"
}
