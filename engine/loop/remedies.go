package loop

import (
	"context"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/session"
)

// DropImages lets a session go on after a provider has refused one of its images.
func DropImages(_ context.Context, t *session.Turn, refusal *model.Error) error {
	hasImages := func(m *model.Message) bool { return len(m.Images) > 0 }
	if refusal.Kind != model.BadImage || !slices.ContainsFunc(t.Conversation.Request().Messages, hasImages) {
		return nil
	}
	t.Record(api.ImagesDropped{Error: refusal.Message})
	return ErrAgain
}

// DropThinking lets a session go on after a provider has refused the signed thinking of
// an earlier reply, as it does when it finds the conversation changed.
func DropThinking(_ context.Context, t *session.Turn, refusal *model.Error) error {
	if refusal.Kind != model.StaleThinking || !slices.ContainsFunc(t.Conversation.Request().Messages, (*model.Message).Signed) {
		return nil
	}
	t.Record(api.ThinkingDropped{Error: refusal.Message})
	return ErrAgain
}

// Fallback goes on with another model, if advance can make the next round's one so.
func Fallback(from string, advance func() (to api.Route, ok bool)) Remedy {
	return func(_ context.Context, t *session.Turn, refusal *model.Error) error {
		to, ok := advance()
		if !ok {
			return nil
		}
		t.Record(api.ModelSwitched{From: from, Route: to, Error: refusal.Message})
		return ErrAgain
	}
}
