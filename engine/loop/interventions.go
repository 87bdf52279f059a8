package loop

import (
	"context"
	"reflect"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/session"
)

// Intervention runs before each model request, when no call is open. It may
// record events; an error ends the turn.
type Intervention func(context.Context, *session.Turn) error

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
		if t.Repeats() >= limit {
			return limitReached(api.ReasonRepeatedCalls, "the same call failed in the same way %d times; say what to try instead, or raise max_repeats", t.Repeats())
		}
		return nil
	}
}

// SetContext records the system prompt and tools if the log holds others.
func SetContext(want api.ContextSet) Intervention {
	return func(_ context.Context, t *session.Turn) error {
		if have := t.Request(); have.System != want.System || !reflect.DeepEqual(have.Tools, want.Tools) {
			t.Record(want)
		}
		return nil
	}
}

// Steer delivers the prompts that were sent to the running turn.
func Steer(_ context.Context, t *session.Turn) error {
	t.TakeSteering()
	return nil
}

// Continue gives the model something to answer when a resumed history ends with
// its own words.
func Continue(_ context.Context, t *session.Turn) error {
	if history := t.Request().Messages; len(history) > 0 && history[len(history)-1].Role == model.Assistant {
		t.Record(api.UserMessage{Text: "Your last reply was cut short. Go on from where it stopped.", Origin: api.FromHarness})
	}
	return nil
}
