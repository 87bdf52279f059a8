// Package loop runs one turn: it asks the model, runs the calls of the reply,
// and repeats. It keeps no history of its own, so it can pick up a turn wherever
// the log stands.
package loop

import (
	"cmp"
	"context"
	"errors"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/session"
)

// Step is what a round is made of. The loop only sequences; every policy arrives
// here as a value.
type Step struct {
	Model    Model
	Pipeline Pipeline
	// Precondition, if set, runs before the open calls.
	Precondition Intervention
	// Interventions run before each request, and Conclusions after a reply without calls.
	Interventions, Conclusions []Intervention
	Remedies                   []Remedy
}

// Intervention runs when no call is open. It may record events. ErrAgain starts
// the next round at once, and any other error ends the turn.
type Intervention func(context.Context, *session.Turn) error

// Remedy answers a request that has failed for good: with ErrAgain if it has
// changed something so that the next may pass, with nil if it has nothing to offer.
type Remedy func(context.Context, *session.Turn, *model.Error) error

// ErrAgain asks for another round. Whoever returns it must bound how often.
var ErrAgain = errors.New("again")

// Run does a turn's work. It calls next before each round, so that the model or
// the tools can change between two.
func Run(ctx context.Context, t *session.Turn, next func(context.Context) *Step) error {
	for {
		if err := next(ctx).round(ctx, t); !errors.Is(err, ErrAgain) {
			return err
		}
	}
}

func (s *Step) round(ctx context.Context, t *session.Turn) error {
	if s.Precondition != nil {
		if err := s.Precondition(ctx, t); err != nil {
			return err
		}
	}
	if err := s.Pipeline.run(ctx, t); err != nil {
		return err
	}
	reply, err := s.reply(ctx, t)
	if refusal, refused := errors.AsType[*model.Error](err); refused {
		return s.remedy(ctx, t, refusal)
	}
	if err == nil {
		err = checkStop(reply)
	}
	if err == nil && len(reply.ToolCalls) == 0 {
		err = intervene(ctx, t, s.Conclusions)
		if err == nil && t.Inbox.Seal() {
			return nil
		}
	}
	return cmp.Or(err, ErrAgain)
}

// reply returns the model's next reply, or its last if a crash came between that
// and the turn's end.
func (s *Step) reply(ctx context.Context, t *session.Turn) (api.AssistantMessage, error) {
	if final := t.Journal.TakeFinalReply(); final != nil {
		return *final, nil
	}
	if err := intervene(ctx, t, s.Interventions); err != nil {
		return api.AssistantMessage{}, err
	}
	return s.Model.ask(ctx, t)
}

func intervene(ctx context.Context, t *session.Turn, interventions []Intervention) error {
	for _, intervention := range interventions {
		if err := intervention(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

func (s *Step) remedy(ctx context.Context, t *session.Turn, refusal *model.Error) error {
	for _, remedy := range s.Remedies {
		if err := remedy(ctx, t, refusal); err != nil {
			return err
		}
	}
	return failure(api.ReasonProvider, "%s", refusal.Message)
}
