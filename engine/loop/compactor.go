package loop

import (
	"context"
	"errors"
	"fmt"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/window"
)

// maxIneffective is how many compactions in a row may leave the window too full.
const maxIneffective = 3

// Compactor keeps one turn's conversation within its model's window.
type Compactor struct {
	// Expired reports whether a pin is no longer worth keeping.
	Expired func(pin string) bool
	Hooks   Hooks

	ineffective int
	// counted is how many messages WhenTooManyMessages last left.
	counted int
	// refusals counts the overflows since the turn had so many replies.
	refusals, replies int
}

// WhenFull returns the intervention that compacts before a request would overflow.
// Where it cannot, it lets the provider judge all but a hopeless one: the size is
// only an estimate.
func (c *Compactor) WhenFull(m Model) Intervention {
	return func(ctx context.Context, t *session.Turn) error {
		if t.Conversation.Tokens() <= m.Budget.Limit() {
			c.ineffective = 0
			return nil
		}
		if c.ineffective == maxIneffective {
			return tooFull(m, fmt.Sprintf("%d compactions did not make it fit", maxIneffective))
		}
		// Clearing must buy many steps, since each compaction costs the provider's cache.
		err := c.compact(ctx, t, m, compaction{trigger: api.TriggerAuto, budget: m.Budget, enough: m.Budget.Limit() * 2 / 3})
		if tokens := t.Conversation.Tokens(); errors.Is(err, errNothingToCompact) && m.Info.Window > 0 && tokens > 2*m.Budget.Window {
			return tooFull(m, fmt.Sprintf("it has about %d", tokens))
		}
		if errors.Is(err, errNothingToCompact) {
			return nil
		}
		c.ineffective++
		return afterCompaction(ctx, t, err)
	}
}

// WhenTooManyMessages returns the intervention that summarises a history of more than so many
// messages, and keeps few enough of them that it is seldom needed; 0 is no limit.
func (c *Compactor) WhenTooManyMessages(m Model, limit int) Intervention {
	return func(ctx context.Context, t *session.Turn) error {
		messages := len(t.Conversation.Request().Messages)
		// what cannot be summarised must not be tried at each step
		if limit == 0 || messages <= limit || c.counted > 0 && messages <= c.counted+limit/4 {
			return nil
		}
		how := compaction{trigger: api.TriggerAuto, budget: m.Budget}
		for w := t.Conversation.Window(); how.budget.Recent > 0; how.budget.Recent /= 2 {
			if cut, _ := w.PlanSummary(how.budget, c.Expired); messages-len(cut.Old) <= limit/4 {
				break
			}
		}
		err := c.compact(ctx, t, m, how)
		c.counted = len(t.Conversation.Request().Messages)
		if errors.Is(err, errNothingToCompact) {
			return nil
		}
		return afterCompaction(ctx, t, err)
	}
}

// OnOverflow returns the remedy for a request that did not fit. The window is then
// smaller than it seemed, so each refusal in a row keeps less.
func (c *Compactor) OnOverflow(m Model) Remedy {
	return func(ctx context.Context, t *session.Turn, refusal *model.Error) error {
		if refusal.Kind != model.Overflow {
			return nil
		}
		if c.replies != t.Requests() {
			c.replies = t.Requests()
			c.refusals = 0
		}
		c.refusals++
		if c.refusals > maxIneffective {
			return nil
		}
		tokens := t.Conversation.Tokens()
		how := compaction{trigger: api.TriggerOverflow, budget: m.Budget, enough: min(tokens/2, m.Budget.Limit()*2/3)}
		learned := refusal.Window >= MinWindow && refusal.Window < m.Budget.Window
		if learned {
			t.Record(api.WindowLearned{Model: m.Name, Tokens: refusal.Window})
			how.budget.Window = refusal.Window
			how.enough = min(how.enough, refusal.Window/2)
		}
		how.budget = window.NewBudget(min(how.budget.Window, max(tokens, 8*MinWindow)), m.Budget.Reserve, m.Budget.Recent)
		if c.refusals > 1 {
			how.budget.Recent = 0
			how.enough = 0
		}
		m.Budget = how.budget
		switch err := c.compact(ctx, t, m, how); {
		case !errors.Is(err, errNothingToCompact):
			return afterCompaction(ctx, t, err)
		case learned: // the fixed prompt may yet shrink
			return ErrAgain
		}
		return nil
	}
}

// Now summarises all of the conversation, and says what that did.
func (c *Compactor) Now(ctx context.Context, t *session.Turn, m Model, instructions string) (string, error) {
	before := t.Conversation.Tokens()
	how := compaction{trigger: api.TriggerManual, budget: m.Budget, instructions: instructions}
	how.budget.Recent = 0
	if len(t.Conversation.Request().Messages) == 0 {
		return "There is nothing to compact.", nil
	}
	switch err := c.compact(ctx, t, m, how); {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case errors.Is(err, errNothingToCompact):
		return "There is nothing to compact.", nil
	case err != nil:
		return "", failure(api.ReasonContext, "the summary failed, so the conversation is kept as it was: %v", err)
	}
	return fmt.Sprintf("Compacted from %d to about %d tokens.", before, t.Conversation.Tokens()), nil
}

// GiveUp is the last remedy for an overflow: it says what the user can do.
func GiveUp(m Model) Remedy {
	return func(_ context.Context, _ *session.Turn, refusal *model.Error) error {
		if refusal.Kind != model.Overflow {
			return nil
		}
		return tooFull(m, refusal.Message)
	}
}

func tooFull(m Model, detail string) error {
	return failure(api.ReasonContext,
		"the conversation does not fit the window of %s, taken as %d tokens; "+
			"send a shorter prompt, compact or rewind the session, use a larger model, or correct context_window: %s", m.Name,
		m.Budget.Window, detail)
}

// afterCompaction goes on after a compaction, also one that failed and changed nothing.
func afterCompaction(ctx context.Context, t *session.Turn, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		t.Record(api.Note{Text: "The summary failed, so the conversation is kept as it was: " + err.Error()})
	}
	return ErrAgain
}
