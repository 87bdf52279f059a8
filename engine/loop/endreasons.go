package loop

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
	"github.com/luc-harness/luc/engine/session"
)

// WithTimeout returns a context that ends when the turn has lasted so long; 0 is no limit.
func WithTimeout(ctx context.Context, t *session.Turn, limitMS int64) (context.Context, context.CancelFunc) {
	const forever = 100 * 365 * 24 * time.Hour // more would overflow
	if limitMS == 0 {
		return ctx, func() {}
	}
	limit := time.Duration(min(limitMS, forever.Milliseconds())) * time.Millisecond
	return context.WithDeadlineCause(ctx, t.StartedAt.Add(limit),
		limitReached(api.ReasonTimeout, "the turn reached its time limit of %s", limit))
}

// checkReply names what is wrong with a reply that the turn cannot go on from.
func checkReply(reply api.AssistantMessage) error {
	switch stop := model.Stop(reply.StopReason); {
	case stop == model.StopRefusal:
		return failure(api.ReasonRefusal, "the model refused, or the provider filtered its reply")
	case len(reply.ToolCalls) > 0:
		return nil
	case stop == model.StopMaxTokens:
		return failure(api.ReasonMaxTokens, "the reply was cut off at the model's output limit; resume the turn, or raise max_tokens")
	case stop != model.StopEnd && stop != model.StopToolUse:
		return failure(api.ReasonProvider, "the model stopped for a reason that luc does not know: %.80q", stop)
	case strings.TrimSpace(reply.Text) == "":
		return failure(api.ReasonEmptyReply, "the model's reply was empty")
	}
	return nil
}

func failure(reason api.Reason, format string, args ...any) error {
	return &session.End{Status: api.TurnFailed, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func limitReached(reason api.Reason, format string, args ...any) error {
	return &session.End{Status: api.TurnLimit, Reason: reason, Message: fmt.Sprintf(format, args...)}
}
