package agentsdk

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

// turn is the work that ends in one result. After a crash it goes on as another turn of the daemon's.
type turn struct {
	// prompt is nil if the end of a task has woken the session.
	prompt  *prompt
	began   time.Time
	outcome run.Outcome
	// key is the idempotency key of the request for the daemon's current turn, or "".
	key string
	// withoutReply counts the daemon's turns in a row that ended before the model had replied.
	withoutReply int
	interrupted  bool
}

// startNext starts the next prompt, unless a turn is under way. A prompt that is refused gets its result at once.
func (c *conversation) startNext(ctx context.Context) {
	for len(c.turns) == 0 && len(c.queue) > 0 {
		t := &turn{prompt: c.queue[0], began: time.Now(), outcome: run.Outcome{SessionID: c.sessionID}}
		c.queue[0] = nil
		c.queue = c.queue[1:]
		c.records.SetState(c.sessionID, "running")
		options := c.turnOptions()
		switch {
		case t.prompt.err != nil:
			c.printResult(t, t.prompt.err)
		case c.options.MaxCostUSD > 0 && options.MaxCostUSD <= 0:
			t.outcome.Status = api.TurnLimit
			t.outcome.Reason = api.ReasonMaxCost
			t.outcome.Error = fmt.Sprintf("the budget of $%g is used up", c.options.MaxCostUSD)
			c.printResult(t, nil)
		default:
			if err := c.start(ctx, t, options); err != nil {
				c.printResult(t, err)
			}
		}
	}
}

func (c *conversation) turnOptions() api.TurnOptions {
	options := c.options
	if options.MaxCostUSD > 0 {
		options.MaxCostUSD = api.Dollars(options.MaxCostUSD - c.records.Spent().Known())
	}
	nobodyToAsk := !c.config.AskProgram && options.Approvals == ""
	if nobodyToAsk || c.modes.dontAsk {
		options.Approvals = api.ApprovalsDeny
	} else if options.PermissionMode != "" { // The session's own mode may be dontAsk.
		options.Approvals = cmp.Or(options.Approvals, api.ApprovalsWait)
	}
	options.AppendSystemPrompt += c.hosting.instructions()
	return options
}

func (c *conversation) start(ctx context.Context, t *turn, options api.TurnOptions) error {
	// Closing the session drops the registration, and the same one again changes nothing.
	if err := c.register(ctx); err != nil {
		return err
	}
	t.key = run.PromptKey(t.prompt.uuid)
	params := api.StartParams{SessionRef: c.ref(), Attachments: t.prompt.images, Delivery: t.delivery(), TurnOptions: options}
	if t.prompt.verbatim {
		params.Data = t.prompt.text
	} else {
		params.Prompt = t.prompt.text
	}
	started, err := sdk.Call(ctx, c.client, api.TurnStart, params)
	if err != nil {
		return err
	}
	c.adopt(t, started.TurnID)
	return nil
}

func (t *turn) delivery() api.Delivery {
	return api.Delivery{IdempotencyKey: t.key, CancelOnDisconnect: true}
}

func (c *conversation) adopt(t *turn, turnID string) {
	t.outcome.TurnID = turnID
	c.ownTurns[turnID] = true
	c.turns = append(c.turns, t)
}

// turnOf returns the program's open turn that has an id, or nil.
func (c *conversation) turnOf(turnID string) *turn {
	for _, t := range c.turns {
		if t.outcome.TurnID == turnID {
			return t
		}
	}
	return nil
}

// reclaim repeats the key of each open turn. That starts nothing, but ties the turn to the
// current connection, and hands a new daemon this client's environment.
func (c *conversation) reclaim(ctx context.Context) {
	for _, t := range c.turns {
		params := api.ResumeParams{SessionRef: c.ref(), TurnID: t.outcome.TurnID, Delivery: t.delivery()}
		if t.key != "" {
			_, _ = sdk.Call(ctx, c.client, api.TurnResume, params) // The stream notices a lasting failure too.
		}
	}
}

// endTurn prints a turn's result or, if a crash has ended it, resumes it.
func (c *conversation) endTurn(ctx context.Context, t *turn, ended api.TurnEnded) {
	c.turns = slices.DeleteFunc(c.turns, func(other *turn) bool { return other == t })
	t.outcome.AddTurn(ended)
	t.withoutReply++
	if ended.Requests > 0 {
		t.withoutReply = 0
	}
	if !ended.Reason.Accident() || t.interrupted || t.withoutReply >= run.MaxCrashes {
		c.printResult(t, nil)
		return
	}
	t.key = rand.Text()
	params := api.ResumeParams{SessionRef: c.ref(), TurnID: t.outcome.TurnID, Delivery: t.delivery()}
	resumed, err := sdk.Call(ctx, c.client, api.TurnResume, params)
	if err != nil {
		c.printResult(t, fmt.Errorf("the daemon died, and the turn could not be resumed: %w", err))
		return
	}
	c.adopt(t, resumed.TurnID)
}

// cancelTurns returns once the program's open turns have ended. Their events follow.
func (c *conversation) cancelTurns(ctx context.Context) error {
	for _, t := range slices.Backward(c.turns) {
		t.interrupted = true
		if _, err := sdk.Call(ctx, c.client, api.TurnCancel, api.CancelParams{SessionRef: c.ref(), TurnID: t.outcome.TurnID}); err != nil {
			return err
		}
	}
	return nil
}

func (c *conversation) printResult(t *turn, err error) {
	if !t.began.IsZero() {
		t.outcome.Duration = time.Since(t.began)
	}
	c.speaking = t
	c.records.Result(t.outcome, err)
	c.speaking = nil
	c.lastFailed = err != nil || t.outcome.Status != api.TurnCompleted
}

// amend gives a record the meanings that the Agent SDK expects, where those of `luc -p` differ.
func (c *conversation) amend(r run.Record) {
	if t := c.speaking; t != nil && t.prompt != nil && t.prompt.uuid != "" && r["type"] != "system" && r["type"] != "user" {
		r["user_message_uuid"] = t.prompt.uuid
		r["user_message_uuids"] = []string{t.prompt.uuid}
	}
	switch {
	case r["subtype"] == "init":
		r["permissionMode"] = c.currentMode()
		servers, _ := r["mcp_servers"].([]run.Record)
		r["mcp_servers"] = append(c.hosting.statuses(false), servers...)
	case r["type"] == "result":
		c.amendResult(r)
	}
}

func (c *conversation) amendResult(r run.Record) {
	r["stop_reason"] = r["model_stop_reason"]
	r["queued_turn_count"] = len(c.queue)
	r["total_cost_usd"] = 0
	if spent := c.records.Spent(); spent.Usage != (api.Usage{}) {
		r["total_cost_usd"] = spent.CostUSD
	}
	if c.speaking.outcome.Reason == api.ReasonOutputSchema {
		r["subtype"] = "error_max_structured_output_retries"
	}
	if c.speaking.prompt == nil && c.speaking.outcome.TurnID != "" {
		r["origin"] = run.Record{"kind": "task-notification"}
	}
}
