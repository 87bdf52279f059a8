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

// seam is an event of mode sync.
type seam struct {
	point   hook.Point
	timeout time.Duration
	blocks  bool
	// decisions are those that it knows besides the ones that pass.
	decisions []string
	payload   func(hook.Event) object
	outcome   func(hook.Event, decision) (hook.Outcome, error)
}

func seams() map[string]seam {
	const ms = time.Millisecond
	return map[string]seam{
		"input.transform": {hook.Input, 300 * ms, true, []string{"transform", "handled"}, inputPayload, inputOutcome},
		"prompt.context":  {hook.Context, 500 * ms, false, []string{"system_append", "append", "context", "hidden_context"}, contextPayload, contextOutcome},
		"tool.preflight":  {hook.Preflight, 500 * ms, true, []string{"allow", "patch", "block"}, preflightPayload, preflightOutcome},
		"tool.result":     {hook.Result, 750 * ms, false, []string{"allow", "patch"}, resultPayload, resultOutcome},
	}
}

// decision is a host's answer at any seam.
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

func (h *host) hooks() (hooks []hook.Hook) {
	for _, sub := range h.Subscriptions {
		if seam, ok := seams()[sub.Event]; ok {
			run := func(ctx context.Context, e hook.Event) (hook.Outcome, error) { return h.consult(ctx, sub, seam, e) }
			hooks = append(hooks, hook.Hook{Name: h.ID, Point: seam.point, Chained: true, Closed: sub.closed(), Run: run})
		}
	}
	return hooks
}

func (h *host) consult(ctx context.Context, sub subscription, s seam, e hook.Event) (hook.Outcome, error) {
	p, err := h.running(ctx)
	if errors.Is(err, errDown) && !sub.closed() {
		return hook.Outcome{}, nil // the user has been told once
	}
	if err != nil {
		return hook.Outcome{}, err
	}
	var d decision
	message := p.located(object{"type": "event", "event": sub.Event, "at": time.Now().UTC(), "payload": s.payload(e)})
	err = p.ask(ctx, message, duration(sub.TimeoutMS, time.Millisecond, s.timeout), "decision", &d)
	if errors.Is(err, errLate) {
		err = fmt.Errorf("%w; if it needs longer for %s, raise timeout_ms in %s", err, sub.Event, h.path)
	}
	if err != nil {
		return hook.Outcome{}, err
	}
	return s.decide(e, d)
}

// duration returns so many units, a day at most, or the default if that is not above 0.
func duration(count float64, unit, fallback time.Duration) time.Duration {
	if count > 0 {
		return time.Duration(min(count*float64(unit), float64(24*time.Hour)))
	}
	return fallback
}

func (s seam) decide(e hook.Event, d decision) (hook.Outcome, error) {
	d.Decision = keyword(d.Decision)
	if !slices.Contains(s.decisions, d.Decision) && !slices.Contains([]string{"", "continue", "noop"}, d.Decision) {
		return hook.Outcome{}, fmt.Errorf("the decision %.80q is not known here; use continue, %s", d.Decision, strings.Join(s.decisions, ", "))
	}
	return s.outcome(e, d)
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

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
	return hook.Outcome{Context: strings.Join(slices.DeleteFunc(append(d.SystemAppend, d.HiddenContext...), blank), "\n\n")}, nil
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
	var d toolnames.Dialect
	if d.ExportName(called) == called {
		return arguments, nil
	}
	switch meant, input := d.Import(d.ExportName(called), arguments); {
	case meant == called:
		return input, nil
	case called == "MultiEdit":
		return asMultiEdit(input)
	}
	return nil, errors.New("a patch cannot turn one edit into several; block the call instead")
}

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
	payload, f := preflightPayload(e), protocol.ExportFinished(e.Call, e.Finished)
	payload["result"] = object{"id": f.ID, "name": f.Name, "content": f.Content, "metadata": f.Metadata, "error": f.Error}
	return payload
}

func resultOutcome(e hook.Event, d decision) (hook.Outcome, error) {
	if d.Decision != "patch" {
		return hook.Outcome{}, nil
	}
	f := e.Finished
	if !blank(d.Content) {
		f.Content = d.Content
	}
	if !blank(d.Error) {
		if d.Error != f.Content { // a failed call is shown with the same text in both
			f.Content += "\nerror: " + d.Error
		}
		if f.Status == api.ToolOK {
			f.Status = api.ToolError
		}
	}
	var earlier protocol.Metadata
	_ = json.Unmarshal(f.Metadata, &earlier) // most calls have none
	merged := protocol.Result{Metadata: protocol.Metadata{}, CollapsedSummary: d.Summary}
	maps.Copy(merged.Metadata, earlier)
	maps.Copy(merged.Metadata, d.Metadata)
	if !blank(d.Classification) {
		merged.Metadata["error_classification"] = d.Classification
	}
	f.Metadata = merged.Tool().Metadata
	return hook.Outcome{Finished: &f}, nil
}
