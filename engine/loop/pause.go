package loop

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/session"
)

// A provider that names no end of its rate limit is asked again after these, doubling in between.
const (
	firstPause   = 30 * time.Second
	longestPause = 15 * time.Minute
)

// pauseFor returns how long to wait for the end of a rate limit, or 0 if a refusal is to be treated
// as in any session.
func (m Model) pauseFor(refusal *model.Error, retry int) time.Duration {
	const tooManyRequests = 429
	if !m.WaitsOutLimits || refusal.Kind != model.Transient || refusal.Status != tooManyRequests {
		return 0
	}
	stated := cmp.Or(refusal.RetryAfter, refusal.LimitReset)
	if retry <= m.MaxRetries {
		return stated
	}
	const mostDoublings = 8
	pause := min(firstPause<<min(retry-m.MaxRetries-1, mostDoublings), longestPause)
	if stated > 0 && retry <= m.MaxRetries+mostDoublings { // after that, its word is no longer believed
		return stated
	}
	return max(pause, stated)
}

// pause waits until a time. The log has that time, so a turn that goes on after a restart waits for it too.
func pause(ctx context.Context, t *session.Turn, until time.Time, why string) error {
	until = until.Round(0) // by the wall clock, which goes on while the machine sleeps
	if err := t.Commit(api.TurnPaused{Until: until.UTC(), Error: strings.TrimSpace(why)}); err != nil {
		return failure(api.ReasonStore, "%v", err)
	}
	t.Emit(api.TurnPhase{Phase: api.PhaseRetrying})
	for time.Now().Before(until) {
		select {
		case <-time.After(min(time.Until(until), time.Minute)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// KeepPausing is the intervention that waits for what is left of a pause from before a restart.
func KeepPausing(ctx context.Context, t *session.Turn) error {
	until := t.Session.PausedUntil
	if until.IsZero() || time.Now().After(until) {
		return nil
	}
	return pause(ctx, t, until, "the rate limit from before the restart has not ended")
}
