package loop

import (
	"context"
	"fmt"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/window"
)

// LimitRequests ends a turn that has had so many replies.
func LimitRequests(limit int) Intervention {
	return func(_ context.Context, t *session.Turn) error {
		if t.Requests() >= limit {
			return limitReached(api.ReasonMaxTurns, "the turn reached its limit of %d model requests; resume it, or raise --max-turns", limit)
		}
		return nil
	}
}

// LimitRepeats ends a turn in which one call keeps failing in the same way.
func LimitRepeats(limit int) Intervention {
	return func(_ context.Context, t *session.Turn) error {
		if t.Calls.Repeats() >= limit {
			return limitReached(api.ReasonRepeatedCalls,
				"the same call failed in the same way %d times; say what to try instead, or raise max_repeats", t.Calls.Repeats())
		}
		return nil
	}
}

// LimitCost ends a turn that has cost as much as it may, or that works for one which has.
func LimitCost(_ context.Context, t *session.Turn) error {
	for _, s := range t.Limits() {
		if s.Unknown != nil {
			return failure(api.ReasonInternal, "%v", s.Unknown)
		}
		if s.MaxCostUSD > 0 && s.CostUSD >= s.MaxCostUSD {
			return limitReached(api.ReasonMaxCost, "the turn has cost $%.4f and reached its limit of $%g; resume it, or raise --max-cost",
				s.CostUSD, s.MaxCostUSD)
		}
	}
	return nil
}

// ReadMail gives the model what tasks and other agents have sent it.
func ReadMail(_ context.Context, t *session.Turn) error {
	t.Inbox.DeliverMail()
	return nil
}

// AwaitAgents is the conclusion of a turn that nothing will follow: it goes on
// until the model has had the reports of its subagents.
func AwaitAgents(ctx context.Context, t *session.Turn) error {
	if t.Now().Tasks > 0 {
		t.Emit(api.TurnPhase{Phase: api.PhaseTool})
	}
	if err := t.Inbox.AwaitSubagents(ctx); err != nil || !t.Inbox.NeedsAnswer() {
		return err
	}
	return ErrAgain
}

// Continue gives the model something to answer when a resumed history ends with
// its own words.
func Continue(_ context.Context, t *session.Turn) error {
	if history := t.Conversation.Request().Messages; len(history) > 0 && history[len(history)-1].Role == model.Assistant {
		t.Record(api.UserMessage{Text: "Your last reply was cut short. Go on from where it stopped.", Origin: api.FromHarness})
	}
	return nil
}

// WarnOfTruncation says, once, that a server counts far fewer tokens than it was
// sent: it is cutting the prompt without a word, as Ollama does.
func WarnOfTruncation(modelName string) Intervention {
	warned := false
	return func(_ context.Context, t *session.Turn) error {
		if read := session.ReadWindow(t, (*window.Window).Truncated); read > 0 && !warned {
			warned = true
			t.Record(api.Note{
				Text: fmt.Sprintf("%s read only %d tokens of a much longer prompt, so its server is cutting it. "+
					"Give the server a larger context, or set context_window to its real one.", modelName, read),
			})
		}
		return nil
	}
}
