package session

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/window"
)

// Calls is the tool calls of a running turn, and the way for them to ask a person.
type Calls struct {
	turn *Turn
	// trueInputs has, by call id, what the model sent where the log has it redacted.
	trueInputs sync.Map
}

// Open returns the calls of the last reply that have no result.
func (c *Calls) Open() []api.ToolCall {
	return read(c.turn, func(*state) []api.ToolCall {
		var calls []api.ToolCall
		for _, call := range c.turn.open.calls {
			if !call.aside {
				calls = append(calls, call.ToolCall)
			}
		}
		return calls
	})
}

// Repeats returns how often one call has failed in one way since any succeeded.
func (c *Calls) Repeats() int { return read(c.turn, func(*state) int { return c.turn.open.repeats }) }

// MessageFor returns the event for a reply, with call ids that are new to the session
// and without secrets. A call still runs on what the model sent: see TrueInput.
func (c *Calls) MessageFor(reply model.Reply) api.AssistantMessage {
	secrets := c.turn.Own().Secrets()
	reply.Blocks = slices.Clone(reply.Blocks)
	for i, block := range reply.Blocks { // redacted here, since the event counts the bytes of each block
		clean := secrets.Redact(block.Text)
		if clean != block.Text || secrets.Redact(block.Native) != block.Native {
			reply.Blocks[i].Text = clean
			reply.Blocks[i].Native = "" // a signature holds only for the text as it was
		}
	}
	message := window.Message(reply, func(id string) bool {
		return read(c.turn, func(st *state) bool { return st.callIDs[id] })
	})
	for i, call := range message.ToolCalls {
		if clean := secrets.RedactJSON(call.Input); !bytes.Equal(clean, call.Input) {
			message.ToolCalls[i].Input = clean
			message.ToolCalls[i].Redacted = true
			c.trueInputs.Store(call.CallID, call.Input)
		}
	}
	return message
}

// TrueInput returns a call's input with its secrets, which a restart loses.
func (c *Calls) TrueInput(call api.ToolCall) (input json.RawMessage, known bool) {
	if !call.Redacted {
		return call.Input, true
	}
	stored, _ := c.trueInputs.Load(call.CallID)
	input, known = stored.(json.RawMessage)
	return input, known
}

// StoredApproval returns the request that the log holds for a call, as it may after a restart.
func (c *Calls) StoredApproval(callID string) *api.ApprovalRequested {
	return read(c.turn, func(*state) *api.ApprovalRequested { return c.turn.open.call(callID).approval })
}

// Approve asks for a call's approval, unless the request has an id from before a
// restart, and waits for the answer. It calls allowedBy when the mode or the remembered rules
// may have changed. If that names what allows the call now, nobody need answer.
func (c *Calls) Approve(ctx context.Context, request api.ApprovalRequested, allowedBy func() string) (api.ApprovalResolved, error) {
	if request.ApprovalID == "" {
		request.ApprovalID = newID()
		c.ask(request, api.ApprovalResolved{ApprovalID: request.ApprovalID, Decision: api.Deny, By: api.ByPolicy})
	}
	for judgedAt := -1; ; {
		var decision *api.ApprovalResolved
		err := c.turn.runner.recorder.await(ctx, func(st *state) bool {
			decision = c.turn.open.call(request.CallID).decision
			changed := judgedAt != st.ruleChanges
			judgedAt = st.ruleChanges
			return decision != nil || changed
		})
		if err != nil {
			return api.ApprovalResolved{}, err
		}
		if decision != nil {
			return *decision, nil
		}
		if by := allowedBy(); by != "" {
			_ = c.turn.write(func(rec *recorder) {
				if c.turn.open.callAwaiting(request.ApprovalID) != nil {
					rec.record(c.turn.ID, api.ApprovalResolved{ApprovalID: request.ApprovalID, Decision: api.Allow, By: by})
				}
			})
		}
	}
}

// Ask puts a running call's questions to the user and waits for the answer.
func (c *Calls) Ask(ctx context.Context, callID string, questions []api.Question) (api.QuestionAnswered, error) {
	id := newID()
	c.ask(api.QuestionAsked{QuestionID: id, CallID: callID, Questions: questions}, api.QuestionAnswered{QuestionID: id, By: api.ByPolicy})
	return awaitAnswer(ctx, c.turn, func() *api.QuestionAnswered { return c.turn.open.call(callID).answer })
}

// ask records a request, and with it the refusal if nobody is there to answer.
func (c *Calls) ask(request, refusal api.Payload) {
	if c.turn.Unattended() {
		c.turn.Record(request, refusal)
		return
	}
	c.turn.Emit(api.TurnPhase{Phase: api.PhaseApproval})
	c.turn.Record(request)
}

// awaitAnswer returns the answer once find, which runs under the lock, has one.
func awaitAnswer[T any](ctx context.Context, t *Turn, find func() *T) (T, error) {
	var answer T
	err := t.runner.recorder.await(ctx, func(*state) bool {
		found := find()
		if found != nil {
			answer = *found
		}
		return found != nil
	})
	return answer, err
}
