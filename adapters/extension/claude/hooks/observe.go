package hooks

import (
	"context"
	"slices"

	"github.com/luc-harness/luc/api"
)

// observer fires the events that are derived from the session's log. Their hooks run in the background.
type observer struct {
	*runner
	// calls are the tool calls of the model's last reply.
	calls []api.ToolCall
}

func (o *observer) observe(_ api.Event, p api.Payload) {
	in := o.observedInput(p)
	if in == nil {
		return
	}
	subject, _ := in[o.event.subject].(string)
	if !o.filter.matches(subject, nil) {
		return
	}
	work := func(ctx context.Context, j *job) (response, error) { return o.runHandler(ctx, j, in) }
	if _, err := o.jobs.start(context.Background(), true, work, o.deliver); err != nil {
		go o.report(err) // An observer must not block.
	}
}

// observedInput returns the hook's input if the payload fires the handler's event, and otherwise nil.
func (o *observer) observedInput(p api.Payload) fields {
	switch o.event.name {
	case notification:
		return notificationInput(p)
	case stopFailure:
		return failureInput(p)
	}
	switch p := p.(type) {
	case api.AssistantMessage:
		o.calls = p.ToolCalls
	case api.ToolFinished:
		// Only the model's calls count, so that a call made by a hook cannot fire that hook again.
		i := slices.IndexFunc(o.calls, func(c api.ToolCall) bool { return c.CallID == p.CallID })
		if i >= 0 && p.Status == api.ToolDenied {
			in := callFields(o.session, o.calls[i])
			in["reason"] = p.Content
			return in
		}
	}
	return nil
}

func notificationInput(p api.Payload) fields {
	switch p := p.(type) {
	case api.ApprovalRequested:
		return fields{
			"notification_type": "permission_prompt",
			"title":             "Permission needed",
			"message":           "luc needs your permission to use " + p.Tool,
		}
	case api.QuestionAsked:
		message := "luc has a question"
		if len(p.Questions) > 0 {
			message += ": " + p.Questions[0].Question
		}
		return fields{"notification_type": "elicitation_dialog", "title": "Answer needed", "message": message}
	}
	return nil
}

func failureInput(p api.Payload) fields {
	ended, ok := p.(api.TurnEnded)
	if !ok || ended.Status != api.TurnFailed {
		return nil
	}
	kind := "unknown"
	if ended.Reason == api.ReasonMaxTokens {
		kind = "max_output_tokens"
	}
	return fields{"error": kind, "error_details": ended.Error, "last_assistant_message": ended.Text}
}
