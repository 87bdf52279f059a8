package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/engine/window"
)

const (
	maxBackoff = 30 * time.Second
	// maxRetryAfter is the longest wait that a provider may ask for before the
	// user is better served by an error.
	maxRetryAfter = 5 * time.Minute
	// deepThinkingTokens is the least room that Anthropic asks for at the two highest efforts.
	deepThinkingTokens = 64_000
)

// Model is how a turn gets its replies.
type Model struct {
	Provider model.Provider
	// ID is the provider's own name for the model, and Name is "provider/model".
	ID, Name                  string
	Info                      model.Info
	Budget                    window.Budget
	MaxTokens, ThinkingBudget int
	Effort                    api.Effort
	NoThinking                bool
	Temperature               *float64
	MaxRetries                int
	// RetryDelay is the wait before the first retry; it doubles from there.
	RetryDelay time.Duration
	// WaitsOutLimits has a request wait for the end of a rate limit, however long that takes.
	WaitsOutLimits bool
	Memory         *tool.MemoryBudget
}

// ask gets the next reply and records it.
func (m Model) ask(ctx context.Context, t *session.Turn) (api.AssistantMessage, error) {
	request := t.Conversation.Request()
	request.NoThinking = m.NoThinking
	if !m.NoThinking {
		request.ThinkingBudget = m.ThinkingBudget
		request.Effort = m.Effort
	}
	request.CacheKey = t.Session.ID
	request.LongCache = t.Conversation.Cache().WantsLongLife(m.Info.Price, time.Now())
	x := &modelRequest{turn: t, model: m, start: time.Now(), request: m.prepareRequest(request, t.Conversation.Tokens())}
	defer x.memory.done()
	reply, err := m.sendWithRetries(ctx, x)
	switch {
	case err == nil:
		message := x.record(reply)
		if x.memory.holdsReply() {
			_ = t.Commit() // a failure ends the turn anyway
		}
		return message, nil
	case ctx.Err() != nil:
		x.recordPartial()
	default:
		x.addTime()
	}
	return api.AssistantMessage{}, err
}

// Consult makes a request of the harness's own: without tools, unseen by
// clients, and billed to the turn. It returns the text of a whole answer.
func (m Model) Consult(ctx context.Context, t *session.Turn, purpose, system, prompt string) (string, error) {
	request := model.Request{System: system, Messages: []*model.Message{{Role: model.User, Text: prompt}}}
	x := &modelRequest{turn: t, model: m, start: time.Now(), request: m.prepareRequest(request, 0), hidden: true}
	defer x.memory.done()
	reply, err := m.sendWithRetries(ctx, x)
	if err != nil {
		x.billFailure()
		x.addTime()
		return "", err
	}
	answer := x.message(reply)
	t.Record(api.UsageAdded{Purpose: purpose, Model: m.Name, Bill: answer.Bill, TransportMS: answer.TransportMS, ModelMS: answer.ModelMS})
	answer.ToolCalls = nil
	if err := cmp.Or(checkStop(answer), checkAnswer(answer)); err != nil {
		return "", errors.New(err.Error()) // it does not end the turn
	}
	return strings.TrimSpace(answer.Text), nil
}

// Ping sends one small request, outside any turn. It offers a tool, as every turn does.
func (m Model) Ping(ctx context.Context) error {
	request := model.Request{Messages: []*model.Message{{Role: model.User, Text: "Reply with the one word: ready"}}}
	request.Tools = []api.ToolSpec{{Name: "Unused", Description: "Do not call it.", InputSchema: []byte(`{"type":"object","properties":{}}`)}}
	_, err := m.Provider.Stream(ctx, m.prepareRequest(request, 0), noProgress{})
	return err
}

type noProgress struct{}

func (noProgress) Sent()                       {}
func (noProgress) Arguments(string)            {}
func (noProgress) Delta(api.DeltaKind, string) {}

// prepareRequest makes a request of so many tokens one for this model.
func (m Model) prepareRequest(request model.Request, tokens int) model.Request {
	request.Model = m.ID
	request.Source = m.Name
	request.MaxTokens = m.MaxTokens
	request.MaxOutput = m.Budget.Reserve
	request.Temperature = m.Temperature
	wanted := max(m.MaxTokens, 2*m.ThinkingBudget)
	if request.Effort == api.EffortXHigh || request.Effort == api.EffortMax {
		wanted = max(wanted, deepThinkingTokens)
	}
	if wanted > request.MaxOutput { // more than is kept free, for as long as there is room
		request.MaxOutput = max(request.MaxOutput, min(wanted, m.Budget.Limit()+m.Budget.Reserve-tokens))
	}
	if m.Info.MaxOutput > 0 && m.MaxTokens <= m.Info.MaxOutput {
		request.MaxOutput = min(request.MaxOutput, m.Info.MaxOutput)
	}
	if m.Info.TextOnly {
		request.Messages = slices.Clone(request.Messages)
		for i, message := range request.Messages {
			request.Messages[i] = message.WithoutImages()
		}
	}
	return request
}

// sendWithRetries sends a request until it is answered or fails for good.
func (m Model) sendWithRetries(ctx context.Context, x *modelRequest) (model.Reply, error) {
	for retry := 1; ctx.Err() == nil; retry++ {
		reply, err := x.attempt(ctx)
		if err == nil {
			return reply, nil
		}
		if ctx.Err() != nil {
			break
		}
		x.discard()
		x.billFailure()
		x.memory.done()
		if refusal, classified := errors.AsType[*model.Error](err); classified {
			err = m.backOff(ctx, x.turn, refusal, retry)
		}
		if err != nil {
			return model.Reply{}, err
		}
	}
	return model.Reply{}, context.Cause(ctx)
}

// backOff waits before a retry, or returns why there is to be none.
func (m Model) backOff(ctx context.Context, t *session.Turn, refusal *model.Error, retry int) error {
	if wait := m.pauseFor(refusal, retry); wait > 0 {
		return pause(ctx, t, time.Now().Add(wait), refusal.Message)
	}
	switch {
	case refusal.Kind != model.Transient || m.MaxRetries == 0:
		return refusal
	case retry > m.MaxRetries:
		return &model.Error{Message: fmt.Sprintf("%s (gave up after %d retries)", refusal.Message, m.MaxRetries)}
	case refusal.RetryAfter > maxRetryAfter:
		return &model.Error{
			Message: fmt.Sprintf("%s (the provider asks for a wait of %s; resume the turn after that)",
				refusal.Message, refusal.RetryAfter.Round(time.Second)),
		}
	}
	if err := LimitCost(ctx, t); err != nil {
		return err
	}
	delay := refusal.RetryAfter
	if delay <= 0 {
		delay = min(min(m.RetryDelay, maxBackoff)<<min(retry-1, 16), maxBackoff)
		delay -= rand.N(delay/4 + 1) // so that sessions which failed together do not return together
	}
	t.Record(api.ProviderRetried{
		Attempt:    retry,
		MaxRetries: m.MaxRetries,
		DelayMS:    delay.Milliseconds(),
		Error:      strings.TrimSpace(refusal.Message),
	})
	t.Emit(api.TurnPhase{Phase: api.PhaseRetrying})
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
