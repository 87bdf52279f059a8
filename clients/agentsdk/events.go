package agentsdk

import (
	"context"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
)

// handleEvent takes each event of the session, in order.
func (c *conversation) handleEvent(ctx context.Context, e api.Event) error {
	c.lastSeq = max(c.lastSeq, e.Seq)
	var payload api.Payload
	if e.Seq > 0 || e.Type != (api.MessageDelta{}).EventType() && e.Type != (api.ToolOutput{}).EventType() {
		payload, _ = e.Payload() // An event that does not decode is passed over.
	}
	if started, ok := payload.(api.TurnStarted); ok && !started.Immediate {
		if c.mail[e.TurnID] && c.promptedLast {
			c.turns.adopt(&turn{began: time.Now(), outcome: run.Outcome{SessionID: c.session.id}}, e.TurnID)
		}
		c.promptedLast = c.turns.own[e.TurnID]
	}
	own := c.owns(e, payload)
	if own {
		if err := c.show(ctx, e, payload); err != nil {
			return err
		}
	}
	switch p := payload.(type) {
	case api.TurnEnded:
		if t := c.turns.find(e.TurnID); t != nil {
			c.turns.end(ctx, t, p)
		}
	case api.MailReceived:
		c.mail[p.MailID] = true
		c.mayWake = true
	case api.TaskUpdated:
		c.tasks.byID[p.ID] = task{Task: p.Task, own: own}
		c.mayWake = c.mayWake || p.Background
	case api.SessionUpdated:
		c.modes.follow(p)
	case api.ApprovalRequested:
		if own && c.config.AskProgram {
			c.asker.askApproval(ctx, p)
		}
	case api.QuestionAsked:
		if own && c.config.AskProgram {
			c.asker.askQuestions(ctx, p)
		}
	case api.ActionRequested:
		if own && c.config.AskProgram && p.Action.IsDialog() && !c.otherClients {
			c.asker.dismissDialog(ctx, p)
		}
	case api.ApprovalResolved:
		c.asker.withdrawRequest(p.ApprovalID)
	case api.QuestionAnswered:
		c.asker.withdrawRequest(p.QuestionID)
	case api.Presence:
		c.otherClients = p.Clients > 1
	case api.SessionDeleted:
		return run.ErrDeleted
	}
	return nil
}

// owns reports whether an event is about the program's work, and not that of another client.
func (c *conversation) owns(e api.Event, payload api.Payload) bool {
	subagentID := ""
	switch p := payload.(type) {
	case api.TaskUpdated:
		if known := c.tasks.byID[p.ID]; known.Running() {
			return known.own
		}
		return c.turns.own[e.TurnID]
	case api.ApprovalResolved, api.QuestionAnswered:
		return true // They only end what has been shown.
	case api.ApprovalRequested:
		subagentID = p.SubagentID
	case api.QuestionAsked:
		subagentID = p.SubagentID
	}
	if t, found := c.tasks.ofSubagent(subagentID); found {
		return t.own
	}
	return e.TurnID == "" || c.turns.own[e.TurnID]
}

// show prints an event's records, and passes it on for standard error.
func (c *conversation) show(ctx context.Context, e api.Event, payload api.Payload) error {
	if err := c.subagents.CatchUp(ctx, e); err != nil {
		return err
	}
	t := c.turns.printEvent(e)

	switch p := payload.(type) {
	case api.ApprovalRequested, api.QuestionAsked, api.ActionRequested, api.ApprovalResolved, api.QuestionAnswered:
		if c.config.AskProgram {
			return nil
		}
	case api.UserMessage:
		if c.config.Replay && p.Origin == api.FromUser && t != nil && t.prompt != nil && t.prompt.message != nil {
			c.records.Print(run.Record{
				"type": "user", "uuid": t.prompt.uuid, "message": t.prompt.message, "parent_tool_use_id": nil, "isReplay": true,
			})
			t.prompt.message = nil
		}
	}
	c.config.Observe(e)
	return nil
}
