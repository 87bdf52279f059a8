package loop

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/session"
)

const (
	maxBackoff = 30 * time.Second
	// maxRetryAfter is the longest wait that a provider may ask for before the
	// user is better served by an error.
	maxRetryAfter = 5 * time.Minute
)

// Model is how a turn gets its replies.
type Model struct {
	Provider model.Provider
	// ID is the provider's own name for the model, and Name is "provider/model".
	ID, Name                  string
	MaxTokens, ThinkingBudget int
	MaxRetries                int
	// RetryDelay is the wait before the first retry; it doubles from there.
	RetryDelay time.Duration
	Remedies   []Remedy
}

// Remedy changes the history so that a refused request can pass, and reports
// whether it did. It must not report that twice for one fault.
type Remedy func(context.Context, *session.Turn, *model.Error) bool

// DropImages lets a session go on after a provider has refused one of its images.
func DropImages(_ context.Context, t *session.Turn, refusal *model.Error) bool {
	hasImages := func(m *model.Message) bool { return len(m.Images) > 0 }
	if refusal.Kind != model.BadImage || !slices.ContainsFunc(t.Request().Messages, hasImages) {
		return false
	}
	t.Record(api.ImagesDropped{Error: refusal.Message})
	return true
}

// ask gets the next reply and records it.
func (m Model) ask(ctx context.Context, t *session.Turn) (api.AssistantMessage, error) {
	x := &exchange{turn: t, start: time.Now()}
	for retries := 0; ctx.Err() == nil; {
		request := t.Request()
		request.Model, request.Source, request.MaxTokens, request.ThinkingBudget = m.ID, m.Name, m.MaxTokens, m.ThinkingBudget
		reply, err := x.attempt(ctx, m.Provider, request)
		if err == nil {
			return x.record(request, reply), nil
		}
		if ctx.Err() != nil {
			x.recordPartial(request)
			return api.AssistantMessage{}, context.Cause(ctx)
		}
		x.discard()
		refusal, classified := errors.AsType[*model.Error](err)
		if classified && slices.ContainsFunc(m.Remedies, func(cure Remedy) bool { return cure(ctx, t, refusal) }) {
			continue
		}
		if retries++; classified {
			err = m.backOff(ctx, t, refusal, retries)
		}
		if err != nil {
			x.book()
			return api.AssistantMessage{}, err
		}
	}
	x.book()
	return api.AssistantMessage{}, context.Cause(ctx)
}

// backOff waits before a retry, or returns why there is to be none.
func (m Model) backOff(ctx context.Context, t *session.Turn, refusal *model.Error, retry int) error {
	switch {
	case refusal.Kind == model.Overflow:
		return failure(api.ReasonProvider, "the conversation no longer fits the model's window; rewind it, use a larger model or start a new session: %s", refusal.Message)
	case refusal.Kind != model.Transient || m.MaxRetries == 0:
		return failure(api.ReasonProvider, "%s", refusal.Message)
	case retry > m.MaxRetries:
		return failure(api.ReasonProvider, "%s (gave up after %d retries)", refusal.Message, m.MaxRetries)
	case refusal.RetryAfter > maxRetryAfter:
		return failure(api.ReasonProvider, "%s (the provider asks for a wait of %s; resume the turn after that)", refusal.Message, refusal.RetryAfter.Round(time.Second))
	}
	delay := refusal.RetryAfter
	if delay <= 0 {
		delay = min(min(m.RetryDelay, maxBackoff)<<min(retry-1, 16), maxBackoff)
		delay -= rand.N(delay/4 + 1) // so that sessions which failed together do not return together
	}
	t.Record(api.ProviderRetried{Attempt: retry, MaxRetries: m.MaxRetries, DelayMS: delay.Milliseconds(), Error: strings.TrimSpace(refusal.Message)})
	t.Emit(api.TurnPhase{Phase: api.PhaseRetrying})
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
