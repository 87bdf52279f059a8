package run

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/luc-harness/luc/api"
)

// ProtocolLevel is the version of Claude Code whose records luc follows. The Agent SDK reads it
// to learn what it may send.
const ProtocolLevel = "2.1.358"

// Record is a JSON object.
type Record = map[string]any

func initRecord(session api.Session, p api.TurnStarted) Record {
	none := []string{}
	return Record{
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

		"claude_code_version": ProtocolLevel,
	}
}

// addEquipment completes an init record.
func addEquipment(init Record, p api.TurnEquipped) {
	servers := []Record{}
	for _, server := range p.Servers {
		servers = append(servers, Record{"name": server.Name, "status": server.Status})
	}
	plugins := []Record{}
	for _, plugin := range p.Plugins {
		plugins = append(plugins, Record{"name": plugin.Name, "path": plugin.Source})
	}
	init["tools"] = p.Tools
	init["mcp_servers"] = servers
	init["slash_commands"] = p.Commands
	init["agents"] = p.Agents
	init["skills"] = p.Skills
	init["plugins"] = plugins
}

func messageID(e api.Event) string { return fmt.Sprintf("msg_%s_%d", e.SessionID, e.Seq) }

// assistantRecord is the record of a reply. parentCall is the id of the call that has started the subagent, or nil.
func assistantRecord(e api.Event, p api.AssistantMessage, id string, parentCall any, omitThinking bool) Record {
	content := []Record{}
	if p.Thinking != "" {
		if omitThinking {
			p.Thinking = ""
		}
		content = append(content, Record{"type": "thinking", "thinking": p.Thinking, "signature": signatureOf(p)})
	}
	if p.Text != "" {
		content = append(content, Record{"type": "text", "text": p.Text})
	}
	for _, call := range p.ToolCalls {
		content = append(content, Record{"type": "tool_use", "id": call.CallID, "name": call.Tool, "input": call.Input})
	}
	message := Record{
		"id":          id,
		"type":        "message",
		"role":        "assistant",
		"model":       p.Model,
		"content":     content,
		"stop_reason": p.StopReason,
		"usage":       p.Usage,
	}
	return Record{"type": "assistant", "uuid": eventUUID(e), "parent_tool_use_id": parentCall, "message": message}
}

func toolResultRecord(e api.Event, p api.ToolFinished, parentCall any) Record {
	result := Record{"type": "tool_result", "tool_use_id": p.CallID, "content": p.Content, "is_error": p.Status != api.ToolOK}
	message := Record{"role": "user", "content": []Record{result}}
	return Record{"type": "user", "uuid": eventUUID(e), "parent_tool_use_id": parentCall, "message": message}
}

func compactionRecord(p api.ContextCompacted) Record {
	trigger := api.TriggerAuto // The format knows only this trigger and the manual one.
	if p.Trigger == api.TriggerManual {
		trigger = api.TriggerManual
	}
	metadata := Record{"trigger": trigger, "pre_tokens": p.TokensBefore}
	return Record{"type": "system", "subtype": "compact_boundary", "compact_metadata": metadata}
}

func resultRecord(o Outcome) Record {
	denials := []Record{}
	for _, call := range o.Denials {
		denials = append(denials, Record{"tool_name": call.Tool, "tool_use_id": call.CallID, "tool_input": call.Input})
	}
	result := Record{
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
	if reason := terminalReason(o); reason != "" {
		result["terminal_reason"] = reason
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

// terminalReason returns Claude Code's word for how a turn ended, or "" if it has none.
func terminalReason(o Outcome) string {
	switch o.Status {
	case api.TurnCompleted:
		return "completed"
	case api.TurnCancelled:
		return "aborted_streaming"
	}
	return map[api.Reason]string{
		api.ReasonMaxTurns:     "max_turns",
		api.ReasonMaxCost:      "budget_exhausted",
		api.ReasonProvider:     "api_error",
		api.ReasonContext:      "prompt_too_long",
		api.ReasonOutputSchema: "structured_output_retry_exhausted",
		api.ReasonHook:         "hook_stopped",
	}[o.Reason]
}

func modelUsageRecord(bills map[string]api.Bill) Record {
	byModel := Record{}
	for model, bill := range bills {
		byModel[model] = Record{
			"inputTokens":              bill.Usage.InputTokens,
			"outputTokens":             bill.Usage.OutputTokens,
			"cacheReadInputTokens":     bill.Usage.CacheReadTokens,
			"cacheCreationInputTokens": bill.Usage.CacheWriteTokens,
			"webSearchRequests":        0, // luc uses no search that a provider bills.
			"costUSD":                  bill.CostUSD,
		}
	}
	return byModel
}

// signatureOf returns the signature of a reply's thinking. That is "" unless the thinking is one
// signed block, since the record joins the blocks.
func signatureOf(p api.AssistantMessage) string {
	var natives []string
	for _, block := range p.Blocks {
		if block.Type == api.BlockThinking {
			natives = append(natives, block.Native)
		}
	}
	var signature string
	if len(natives) != 1 || json.Unmarshal([]byte(natives[0]), &signature) != nil {
		return ""
	}
	if strings.HasPrefix(signature, "reasoning") { // Chat Completions keeps the name of a field there.
		return ""
	}
	return signature
}

func systemRecord(subtype string, fields Record) Record {
	fields["type"] = "system"
	fields["subtype"] = subtype
	return fields
}

// taskRecord reports that a job or a subagent has started or ended.
func taskRecord(task api.Task) Record {
	fields := Record{"task_id": task.ID, "tool_use_id": task.CallID, "task_type": "local_bash"}
	if task.Kind == api.TaskAgent {
		fields["task_type"] = "local_agent"
		fields["subagent_type"] = task.AgentType
	}
	if task.Running() {
		fields["description"] = task.Description
		fields["is_backgrounded"] = task.Background
		return systemRecord("task_started", fields)
	}
	fields["status"] = task.Status
	if task.Status == api.TaskInterrupted {
		fields["status"] = api.TaskStopped
	}
	fields["summary"] = task.Result
	fields["output_file"] = ""
	return systemRecord("task_notification", fields)
}

// hookRecords report one run of the hooks of a point. luc logs what they decided together, and not each one's output.
func hookRecords(e api.Event, p api.HookRan) (started, response Record) {
	event := map[string]string{
		"session_start":  "SessionStart",
		"input":          "UserPromptSubmit",
		"preflight":      "PreToolUse",
		"approval":       "PermissionRequest",
		"result":         "PostToolUse",
		"stop":           "Stop",
		"before_compact": "PreCompact",
		"after_compact":  "PostCompact",
		"subagent_start": "SubagentStart",
		"subagent_stop":  "SubagentStop",
		"session_end":    "SessionEnd",
	}[p.Point]
	event = cmp.Or(event, p.Point)
	started = Record{"hook_id": eventUUID(e), "hook_name": strings.Join(p.Hooks, ", "), "hook_event": event}
	response = Record{"output": cmp.Or(p.Blocked, p.Verdict.Context), "stdout": "", "stderr": "", "outcome": "success"}
	if p.Blocked != "" {
		response["outcome"] = "error"
	}
	maps.Copy(response, started)
	return systemRecord("hook_started", started), systemRecord("hook_response", response)
}
