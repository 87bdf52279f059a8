package session

import (
	"context"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
)

// Inbox is what waits for the model during a turn: the turn's own prompt, prompts
// that were sent to steer it, and mail.
type Inbox struct{ turn *Turn }

// Prompt returns the turn's own prompt if the session has left it to the turn, until
// it is recorded as a message. See Plan.Screens.
func (in *Inbox) Prompt() *api.Input {
	return read(in.turn, func(*state) *api.Input { return in.turn.open.started.Input })
}

// Undelivered returns the prompts of earlier turns that never became messages, oldest first.
func (in *Inbox) Undelivered() []UndeliveredPrompt {
	return read(in.turn, func(st *state) []UndeliveredPrompt { return slices.Clone(st.undelivered) })
}

// NextSteering returns the first prompt that was sent to steer this turn, or nil.
// The prompt stays until it is delivered or dropped.
func (in *Inbox) NextSteering() *api.InputQueued {
	return read(in.turn, func(st *state) *api.InputQueued {
		if i := slices.IndexFunc(st.queue, steers); i >= 0 {
			return new(st.queue[i])
		}
		return nil
	})
}

// DeliverSteering hands the model the message for a steering prompt. It reports false
// if the prompt was cancelled meanwhile.
func (in *Inbox) DeliverSteering(inputID string, message api.UserMessage) (delivered bool) {
	message.InputID = inputID
	_ = in.turn.write(func(rec *recorder) {
		delivered = rec.state.queueIndex(inputID) >= 0
		if delivered {
			rec.record(in.turn.ID, message)
			in.turn.runner.claims.drop(inputID)
		}
	})
	return delivered
}

// DropSteering gives up a steering prompt, and tells the user why.
func (in *Inbox) DropSteering(inputID, why string) {
	_ = in.turn.write(func(rec *recorder) {
		in.turn.runner.stageQueuedEnd(inputID, &End{api.TurnFailed, api.ReasonHook, why})
		rec.record(in.turn.ID, api.Note{Text: why})
	})
}

// DeliverMail hands the model all that is in the mailbox.
func (in *Inbox) DeliverMail() {
	_ = in.turn.write(func(rec *recorder) {
		for _, mail := range slices.Clone(rec.state.mail) {
			rec.stage(in.turn.ID, api.UserMessage{Text: mail.Text, Origin: api.FromHarness, InputID: mail.MailID})
		}
		in.turn.runner.mailbox.urgent = false
		rec.submitIfStaged()
	})
}

// AwaitAny returns once there is mail or steering for the model.
func (in *Inbox) AwaitAny(ctx context.Context) error {
	return in.turn.runner.recorder.await(ctx, func(st *state) bool {
		return len(st.mail) > 0 || slices.ContainsFunc(st.queue, steers)
	})
}

// AwaitSubagents returns once no subagent runs, or the turn has something new to answer.
func (in *Inbox) AwaitSubagents(ctx context.Context) error {
	runningAgent := func(task api.Task) bool { return task.Kind == api.TaskAgent && task.Running() }
	return in.turn.runner.recorder.await(ctx, func(st *state) bool {
		return needsAnswer(st) || !slices.ContainsFunc(st.tasks, runningAgent)
	})
}

// NeedsAnswer reports whether something waits that the turn must go on for.
func (in *Inbox) NeedsAnswer() bool { return read(in.turn, needsAnswer) }

// Seal reports whether the turn may complete, which it may not while steering
// or mail waits. From then on, steering is queued for a turn of its own.
func (in *Inbox) Seal() bool {
	return read(in.turn, func(st *state) bool {
		in.turn.sealed = !needsAnswer(st)
		return in.turn.sealed
	})
}

// needsAnswer leaves out the mail of jobs in a turn that ends its jobs anyway.
func needsAnswer(st *state) bool {
	return slices.ContainsFunc(st.queue, steers) || slices.ContainsFunc(st.mail, func(m api.MailReceived) bool {
		fromJob := strings.HasPrefix(m.From, string(api.TaskJob)+"-")
		return !fromJob || !st.turn.started.Options.EndProcesses
	})
}

func steers(in api.InputQueued) bool { return in.WhenBusy == api.BusySteer }

// UndeliveredPrompt is a prompt whose turn was cut off before the hooks had screened it.
// It waits to become a message with the user's next prompt.
type UndeliveredPrompt struct {
	// TurnID is the turn that was cut off, and Origin the turn that first had the prompt.
	TurnID, Origin string
	api.Input
}

// applyUndelivered must see a turn's end while the turn is still open.
func (st *state) applyUndelivered(e api.Event, p api.Payload) {
	forget := func(turnID string) {
		st.undelivered = slices.DeleteFunc(st.undelivered, func(in UndeliveredPrompt) bool { return in.TurnID == turnID })
	}
	switch p := p.(type) {
	case api.TurnEnded:
		wasCutOff := p.Status != api.TurnCompleted && p.Reason != api.ReasonHook && p.Reason != api.ReasonCommand
		if st.turn == nil || st.turn.id != e.TurnID || !wasCutOff {
			return
		}
		if in := st.turn.started.Input; in != nil && in.Message().Origin == api.FromUser {
			st.undelivered = append(st.undelivered, UndeliveredPrompt{e.TurnID, st.turn.progress.origin, *in})
		}
	case api.TurnStarted:
		forget(p.Resumes)
	case api.UserMessage:
		forget(p.InputID)
		if p.Origin == api.FromUser && p.InputID == "" && p.Pin == "" {
			st.undelivered = nil // the rest were commands, or were blocked
		}
	case api.SessionRewound, api.SessionCopied:
		st.undelivered = nil
	}
}
