package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/session"
)

// Intake makes messages of prompts.
type Intake struct {
	Hooks Hooks
	// Command returns what runs an input that is a command or an action, or nil.
	Command func(context.Context, api.Input) func(context.Context) (hook.Expansion, error)
	// Hint returns what luc adds to a prompt, or "".
	Hint func(prompt string) string
}

// Admit is the Intervention that deals with the turn's own prompt, if the session
// has not. A command may change what the turn is made of, so another round follows.
func (i Intake) Admit(ctx context.Context, t *session.Turn) error {
	in := t.Inbox.Prompt()
	if in == nil {
		return nil
	}
	run := i.Command(ctx, *in)
	message, v := i.screen(ctx, t, *in, t.Journal.Origin(), run != nil)
	switch err := v.endOfTurn(ctx); {
	case err != nil:
		return err
	case v.Block && v.Handled:
		t.Record(api.Note{Text: v.why()})
		return complete(t, v.Reason)
	case v.Block:
		return failure(api.ReasonHook, "the prompt was blocked: %s", v.why())
	}
	if run != nil {
		expansion, err := run(ctx)
		if _, named := errors.AsType[*session.End](err); err != nil && !named {
			t.SetResult(expansion.Output, nil)
			err = failure(api.ReasonCommand, "%s", boundedText(t, err.Error()))
		}
		err = cmp.Or(context.Cause(ctx), err)
		if err != nil {
			return err
		}
		if expansion.Prompt == "" && in.Data != "" {
			t.SetResult(expansion.Output, nil)
			return failure(api.ReasonCommand,
				"the command ran without the piped input, which it does not take; give it as an argument, or name a file")
		}
		if expansion.Prompt == "" {
			return complete(t, expansion.Output)
		}
		message = api.Input{Text: expansion.Prompt, Data: in.Data, Images: in.Images}.Message()
	}
	earlier, err := i.deliverEarlier(ctx, t)
	if err != nil {
		return err
	}
	t.Record(slices.Concat(earlier, []api.Payload{message}, i.annotations(message, v))...)
	return ErrAgain
}

// deliverEarlier returns the events for earlier prompts that never became messages.
// A command among them is not run so late.
func (i Intake) deliverEarlier(ctx context.Context, t *session.Turn) (events []api.Payload, err error) {
	for _, in := range t.Inbox.Undelivered() {
		if i.Command(ctx, in.Input) != nil {
			continue
		}
		message, v := i.screen(ctx, t, in.Input, in.Origin, false)
		message.InputID = in.TurnID
		if v.Block || v.Halt {
			events = append(events, api.Note{Text: fmt.Sprintf("The earlier prompt %.60q was not sent: %s", in.Text, v.why())})
		} else {
			events = append(append(events, message), i.annotations(message, v)...)
		}
	}
	return events, context.Cause(ctx)
}

// Steer is the Intervention that delivers the prompts that were sent to the running turn.
func (i Intake) Steer(ctx context.Context, t *session.Turn) error {
	for in := t.Inbox.NextSteering(); in != nil; in = t.Inbox.NextSteering() {
		message, v := i.screen(ctx, t, in.Input, in.InputID, false)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case v.Block || v.Halt:
			t.Inbox.DropSteering(in.InputID, "the prompt was blocked: "+v.why())
		case t.Inbox.DeliverSteering(in.InputID, message):
			for _, annotation := range i.annotations(message, v) {
				t.Record(annotation)
			}
		}
	}
	return nil
}

// screen shows a user's prompt to the hooks. A command is not theirs to rewrite.
func (i Intake) screen(ctx context.Context, t *session.Turn, in api.Input, id string, isCommand bool) (api.UserMessage, Verdict) {
	message, hooks := in.Message(), i.Hooks
	if message.Origin != api.FromUser || in.Action != nil {
		return message, Verdict{}
	}
	if isCommand {
		hooks.List = slices.DeleteFunc(slices.Clone(hooks.List), func(k hook.Hook) bool { return k.Chained })
	}
	v := hooks.RunOnce(ctx, t, hook.Event{Point: hook.Input, Prompt: message.Text, Images: in.Images}, id)
	if strings.TrimSpace(v.Prompt) != "" {
		message.Text = v.Prompt
	}
	return message, v
}

// annotations are what the hooks and luc add after a prompt.
func (i Intake) annotations(message api.UserMessage, v Verdict) (events []api.Payload) {
	if v.Context != "" {
		events = append(events, api.UserMessage{Text: v.Context, Origin: api.FromHook})
	}
	if hint := i.Hint(message.Text); hint != "" && message.Origin == api.FromUser {
		events = append(events, api.UserMessage{Text: hint, Origin: api.FromHarness})
	}
	return events
}

// complete ends a turn that needs no reply.
func complete(t *session.Turn, text string) error {
	t.SetResult(text, nil)
	return &session.End{Status: api.TurnCompleted}
}
