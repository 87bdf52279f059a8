package exthost

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// syncEvent is an event of mode sync: a hook at which the turn waits for the host's decision.
type syncEvent struct {
	point hook.Point
	// timeout applies unless the subscription sets its own.
	timeout time.Duration
	// canBlock says that a subscription may have failure_mode: closed.
	canBlock bool
	// decisions lists what a host may answer, besides continue and noop.
	decisions []string
	payload   func(hook.Event) object
	outcome   func(hook.Event, decision) (hook.Outcome, error)
}

func syncEvents() map[string]syncEvent {
	return map[string]syncEvent{
		"input.transform": {
			point: hook.Input, timeout: 300 * time.Millisecond, canBlock: true,
			decisions: []string{"transform", "handled"},
			payload:   inputPayload, outcome: inputOutcome,
		},
		"prompt.context": {
			point: hook.Context, timeout: 500 * time.Millisecond,
			decisions: []string{"system_append", "append", "context", "hidden_context"},
			payload:   contextPayload, outcome: contextOutcome,
		},
		"tool.preflight": {
			point: hook.Preflight, timeout: 500 * time.Millisecond, canBlock: true,
			decisions: []string{"allow", "patch", "block"},
			payload:   preflightPayload, outcome: preflightOutcome,
		},
		"tool.result": {
			point: hook.Result, timeout: 750 * time.Millisecond,
			decisions: []string{"allow", "patch"},
			payload:   resultPayload, outcome: resultOutcome,
		},
	}
}

// decision is a host's answer to any event of mode sync.
type decision struct {
	Decision       string            `json:"decision"`
	Text           string            `json:"text"`
	Message        string            `json:"message"`
	Error          string            `json:"error"`
	SystemAppend   []string          `json:"system_append"`
	HiddenContext  []string          `json:"hidden_context"`
	Arguments      json.RawMessage   `json:"arguments"`
	Content        string            `json:"content"`
	Metadata       protocol.Metadata `json:"metadata"`
	Summary        string            `json:"collapsed_summary"`
	Classification string            `json:"error_classification"`
}

// hooks returns a hook for each subscription of mode sync.
func (h *host) hooks() []hook.Hook {
	var hooks []hook.Hook
	for _, sub := range h.manifest.Subscriptions {
		event, isSync := syncEvents()[sub.Event]
		if !isSync {
			continue
		}
		run := func(ctx context.Context, e hook.Event) (hook.Outcome, error) { return h.runHook(ctx, sub, event, e) }
		hooks = append(hooks, hook.Hook{Name: h.manifest.ID, Point: event.point, Chained: true, Closed: sub.failsClosed(), Run: run})
	}
	return hooks
}

func (h *host) runHook(ctx context.Context, sub subscription, event syncEvent, e hook.Event) (hook.Outcome, error) {
	p, err := h.currentProcess(ctx)
	if errors.Is(err, errNotRunning) && !sub.failsClosed() {
		return hook.Outcome{}, nil // The user was told when the host failed.
	}
	if err != nil {
		return hook.Outcome{}, err
	}
	var d decision
	message := withSession(h.session, object{"type": "event", "event": sub.Event, "at": time.Now().UTC(), "payload": event.payload(e)})
	err = p.ask(ctx, message, durationOr(sub.TimeoutMS, time.Millisecond, event.timeout), "decision", &d)
	if errors.Is(err, errNoAnswer) {
		err = fmt.Errorf("%w; if it needs longer for %s, raise timeout_ms in %s", err, sub.Event, h.manifest.path)
	}
	if err != nil {
		return hook.Outcome{}, err
	}
	return event.decide(e, d)
}

// durationOr returns count units, but a day at most. It returns fallback if count is not above 0.
func durationOr(count float64, unit, fallback time.Duration) time.Duration {
	if count > 0 {
		return time.Duration(min(count*float64(unit), float64(24*time.Hour)))
	}
	return fallback
}

// decide turns a host's decision into the outcome of the hook.
func (s syncEvent) decide(e hook.Event, d decision) (hook.Outcome, error) {
	d.Decision = keyword(d.Decision)
	if !slices.Contains(s.decisions, d.Decision) && !slices.Contains([]string{"", "continue", "noop"}, d.Decision) {
		known := strings.Join(s.decisions, ", ")
		return hook.Outcome{}, fmt.Errorf("the decision %.80q is not known here; use continue, %s", d.Decision, known)
	}
	return s.outcome(e, d)
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func inputPayload(e hook.Event) object {
	return object{"text": e.Prompt, "attachments": protocol.Attachments(e.Images)}
}

func inputOutcome(_ hook.Event, d decision) (hook.Outcome, error) {
	switch d.Decision {
	case "transform":
		return hook.Outcome{Prompt: &d.Text}, nil
	case "handled":
		return hook.Outcome{Block: true, Reason: cmp.Or(d.Message, d.Text)}, nil
	}
	return hook.Outcome{}, nil
}

func contextPayload(e hook.Event) object {
	return object{"input": inputPayload(e), "system_prompt": e.System}
}

func contextOutcome(_ hook.Event, d decision) (hook.Outcome, error) {
	texts := slices.DeleteFunc(slices.Concat(d.SystemAppend, d.HiddenContext), isBlank)
	return hook.Outcome{Context: strings.Join(texts, "\n\n")}, nil
}

func preflightPayload(e hook.Event) object {
	name, arguments := protocol.ExportCall(e.Call)
	return object{"tool_name": name, "arguments": arguments}
}

func preflightOutcome(e hook.Event, d decision) (hook.Outcome, error) {
	switch d.Decision {
	case "block":
		return hook.Outcome{Block: true, Reason: cmp.Or(d.Message, d.Error, d.Text, "An extension blocked this call.")}, nil
	case "patch":
		input, err := importPatch(e.Call.Tool, d.Arguments)
		return hook.Outcome{Input: input}, err
	}
	return hook.Outcome{}, nil
}

// importPatch returns a host's arguments as the input of the tool that was called.
func importPatch(called string, arguments json.RawMessage) (json.RawMessage, error) {
	if len(arguments) == 0 || string(arguments) == "null" {
		arguments = json.RawMessage("{}")
	}
	if arguments[0] != '{' {
		return nil, errors.New("the arguments of a patch must be a JSON object")
	}
	exported := toolnames.Dialect{}.ExportName(called)
	if exported == called {
		return arguments, nil
	}
	// To a host, Edit and MultiEdit are one tool, so the arguments decide which is meant.
	meant, input := toolnames.Dialect{}.Import(exported, arguments)
	switch {
	case meant == called:
		return input, nil
	case called == "MultiEdit":
		return asMultiEdit(input)
	}
	return nil, errors.New("a patch cannot turn one edit into several; block the call instead")
}

// asMultiEdit turns the input of Edit into the input of MultiEdit.
func asMultiEdit(edit json.RawMessage) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(edit, &fields); err != nil {
		return nil, err
	}
	path := fields["file_path"]
	delete(fields, "file_path")
	return api.Encode(object{"file_path": path, "edits": []any{fields}})
}

func resultPayload(e hook.Event) object {
	payload := preflightPayload(e)
	f := protocol.ExportFinished(e.Call, e.Finished)
	payload["result"] = object{"id": f.ID, "name": f.Name, "content": f.Content, "metadata": f.Metadata, "error": f.Error}
	return payload
}

func resultOutcome(e hook.Event, d decision) (hook.Outcome, error) {
	if d.Decision != "patch" {
		return hook.Outcome{}, nil
	}
	f := e.Finished
	if !isBlank(d.Content) {
		f.Content = d.Content
	}
	if !isBlank(d.Error) {
		if d.Error != f.Content { // A failed call is sent to the host with the same text in both fields.
			f.Content += "\nerror: " + d.Error
		}
		if f.Status == api.ToolOK {
			f.Status = api.ToolError
		}
	}
	var earlier protocol.Metadata
	_ = json.Unmarshal(f.Metadata, &earlier) // Most calls have no metadata.
	merged := protocol.Result{Metadata: protocol.Metadata{}, CollapsedSummary: d.Summary}
	maps.Copy(merged.Metadata, earlier)
	maps.Copy(merged.Metadata, d.Metadata)
	if !isBlank(d.Classification) {
		merged.Metadata["error_classification"] = d.Classification
	}
	f.Metadata = merged.Tool().Metadata
	return hook.Outcome{Finished: &f}, nil
}
