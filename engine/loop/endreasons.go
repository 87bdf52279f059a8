package loop

import (
	"context"
	"fmt"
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

// checkStop fails for a reply after which there is no use in asking again.
func checkStop(reply api.AssistantMessage) error {
	stop := model.Stop(reply.StopReason)
	known := stop == model.StopEnd || stop == model.StopToolUse || stop == model.StopMaxTokens
	switch {
	case stop == model.StopRefusal && reply.Explanation != "":
		return failure(api.ReasonRefusal, "the model refused, or the provider filtered its reply: %.1000s", reply.Explanation)
	case stop == model.StopRefusal:
		return failure(api.ReasonRefusal, "the model refused, or the provider filtered its reply")
	case !known && len(reply.ToolCalls) == 0:
		return failure(api.ReasonProvider, "the model stopped for a reason that luc does not know: %.80q", stop)
	}
	return nil
}

func failure(reason api.Reason, format string, args ...any) error {
	return &session.End{Status: api.TurnFailed, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func limitReached(reason api.Reason, format string, args ...any) error {
	return &session.End{Status: api.TurnLimit, Reason: reason, Message: fmt.Sprintf(format, args...)}
}
