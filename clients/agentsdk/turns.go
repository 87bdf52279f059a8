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

// turns runs the program's prompts as turns of the session, and prints their results.
type turns struct {
	session *session
	modes   *modeState
	hosting *hosting
	records *run.Records
	// askProgram says that the program answers approvals.
	askProgram bool

	// queue has the prompts that the daemon has not been sent. They go one at a time, so that
	// each has the model, the mode and the budget that are left by the one before.
	queue []*prompt
	// open are the program's turns that have not ended.
	open []*turn
	// speaking is the turn whose records are being printed, or nil.
	speaking *turn
	// own has the id of each turn of the program's. Those of other clients are not its business.
	own        map[string]bool
	lastFailed bool
}

// startNext starts the next prompt, unless a turn is under way. A prompt that is refused gets its result at once.
func (ts *turns) startNext(ctx context.Context) {
	for len(ts.open) == 0 && len(ts.queue) > 0 {
		t := &turn{prompt: ts.queue[0], began: time.Now(), outcome: run.Outcome{SessionID: ts.session.id}}
		ts.queue[0] = nil
		ts.queue = ts.queue[1:]
		ts.records.SetState(ts.session.id, "running")
		options := ts.nextOptions()
		switch {
		case t.prompt.err != nil:
			ts.printResult(t, t.prompt.err)
		case ts.session.options.MaxCostUSD > 0 && options.MaxCostUSD <= 0:
			t.outcome.Status = api.TurnLimit
			t.outcome.Reason = api.ReasonMaxCost
			t.outcome.Error = fmt.Sprintf("the budget of $%g is used up", ts.session.options.MaxCostUSD)
			ts.printResult(t, nil)
		default:
			if err := ts.start(ctx, t, options); err != nil {
				ts.printResult(t, err)
			}
		}
	}
}

func (ts *turns) nextOptions() api.TurnOptions {
	options := ts.session.options
	if options.MaxCostUSD > 0 {
		options.MaxCostUSD = api.Dollars(options.MaxCostUSD - ts.records.Spent().Known())
	}
	nobodyToAsk := !ts.askProgram && options.Approvals == ""
	if nobodyToAsk || ts.modes.dontAsk {
		options.Approvals = api.ApprovalsDeny
	} else if options.PermissionMode != "" { // The session's own mode may be dontAsk.
		options.Approvals = cmp.Or(options.Approvals, api.ApprovalsWait)
	}
	options.AppendSystemPrompt += ts.hosting.instructions()
	return options
}

func (ts *turns) start(ctx context.Context, t *turn, options api.TurnOptions) error {
	// Closing the session drops the registration, and the same one again changes nothing.
	if err := ts.hosting.register(ctx); err != nil {
		return err
	}
	t.key = run.PromptKey(t.prompt.uuid)
	params := api.StartParams{SessionRef: ts.session.ref(), Attachments: t.prompt.images, Delivery: t.delivery(), TurnOptions: options}
	if t.prompt.verbatim {
		params.Data = t.prompt.text
	} else {
		params.Prompt = t.prompt.text
	}
	started, err := sdk.Call(ctx, ts.session.client, api.TurnStart, params)
	if err != nil {
		return err
	}
	ts.adopt(t, started.TurnID)
	return nil
}

func (t *turn) delivery() api.Delivery {
	return api.Delivery{IdempotencyKey: t.key, CancelOnDisconnect: true}
}

func (ts *turns) adopt(t *turn, turnID string) {
	t.outcome.TurnID = turnID
	ts.own[turnID] = true
	ts.open = append(ts.open, t)
}

// find returns the program's open turn that has an id, or nil.
func (ts *turns) find(turnID string) *turn {
	for _, t := range ts.open {
		if t.outcome.TurnID == turnID {
			return t
		}
	}
	return nil
}

// reclaim repeats the key of each open turn. That starts nothing, but ties the turn to the
// current connection, and hands a new daemon this client's environment.
func (ts *turns) reclaim(ctx context.Context) {
	for _, t := range ts.open {
		params := api.ResumeParams{SessionRef: ts.session.ref(), TurnID: t.outcome.TurnID, Delivery: t.delivery()}
		if t.key != "" {
			_, _ = sdk.Call(ctx, ts.session.client, api.TurnResume, params) // The stream notices a lasting failure too.
		}
	}
}

// end prints a turn's result or, if a crash has ended it, resumes it.
func (ts *turns) end(ctx context.Context, t *turn, ended api.TurnEnded) {
	ts.open = slices.DeleteFunc(ts.open, func(other *turn) bool { return other == t })
	t.outcome.AddTurn(ended)
	t.withoutReply++
	if ended.Requests > 0 {
		t.withoutReply = 0
	}
	if !ended.Reason.Accident() || t.interrupted || t.withoutReply >= run.MaxCrashes {
		ts.printResult(t, nil)
		return
	}
	t.key = rand.Text()
	params := api.ResumeParams{SessionRef: ts.session.ref(), TurnID: t.outcome.TurnID, Delivery: t.delivery()}
	resumed, err := sdk.Call(ctx, ts.session.client, api.TurnResume, params)
	if err != nil {
		ts.printResult(t, fmt.Errorf("the daemon died, and the turn could not be resumed: %w", err))
		return
	}
	ts.adopt(t, resumed.TurnID)
}

// cancel returns once the program's open turns have ended. Their events follow.
func (ts *turns) cancel(ctx context.Context) error {
	for _, t := range slices.Backward(ts.open) {
		t.interrupted = true
		params := api.CancelParams{SessionRef: ts.session.ref(), TurnID: t.outcome.TurnID}
		if _, err := sdk.Call(ctx, ts.session.client, api.TurnCancel, params); err != nil {
			return err
		}
	}
	return nil
}

// printEvent prints an event's records, and returns the program's open turn that it belongs to, or nil.
func (ts *turns) printEvent(e api.Event) *turn {
	t := ts.find(e.TurnID)
	ts.speaking = t
	ts.records.Event(ts.session.opened.Session, e)
	ts.speaking = nil
	return t
}

func (ts *turns) printResult(t *turn, err error) {
	if !t.began.IsZero() {
		t.outcome.Duration = time.Since(t.began)
	}
	ts.speaking = t
	ts.records.Result(t.outcome, err)
	ts.speaking = nil
	ts.lastFailed = err != nil || t.outcome.Status != api.TurnCompleted
}

// amend gives a record the meanings that the Agent SDK expects, where those of `luc -p` differ.
func (ts *turns) amend(r run.Record) {
	if t := ts.speaking; t != nil && t.prompt != nil && t.prompt.uuid != "" && r["type"] != "system" && r["type"] != "user" {
		r["user_message_uuid"] = t.prompt.uuid
		r["user_message_uuids"] = []string{t.prompt.uuid}
	}
	switch {
	case r["subtype"] == "init":
		r["permissionMode"] = ts.modes.current()
		servers, _ := r["mcp_servers"].([]run.Record)
		r["mcp_servers"] = append(ts.hosting.statuses(false), servers...)
	case r["type"] == "result":
		ts.amendResult(r)
	}
}

func (ts *turns) amendResult(r run.Record) {
	r["stop_reason"] = r["model_stop_reason"]
	r["queued_turn_count"] = len(ts.queue)
	r["total_cost_usd"] = 0
	if spent := ts.records.Spent(); spent.Usage != (api.Usage{}) {
		r["total_cost_usd"] = spent.CostUSD
	}
	if ts.speaking.outcome.Reason == api.ReasonOutputSchema {
		r["subtype"] = "error_max_structured_output_retries"
	}
	if ts.speaking.prompt == nil && ts.speaking.outcome.TurnID != "" {
		r["origin"] = run.Record{"kind": "task-notification"}
	}
}
