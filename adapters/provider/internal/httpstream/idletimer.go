package httpstream

import (
	"context"
	"errors"
	"io"
	"math"
	"time"
)

var errIdle = errors.New("idle timeout")

// idleTimer cancels a request, with the cause errIdle, when its server says
// nothing for too long. It belongs to the request's goroutine.
type idleTimer struct {
	limit  time.Duration
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

// startIdleTimer returns the context for a request, and the timer that cancels it. A limit of 0 allows any silence.
func startIdleTimer(ctx context.Context, limit time.Duration) (context.Context, *idleTimer) {
	if limit <= 0 {
		limit = math.MaxInt64
	}
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(limit, func() { cancel(errIdle) })
	return ctx, &idleTimer{limit: limit, timer: timer, cancel: cancel}
}

// reader times each read of body, and not what the caller does in between.
func (t *idleTimer) reader(body io.Reader) io.Reader { return timedReader{t, body} }

// shorten lowers the limit of later reads.
func (t *idleTimer) shorten(limit time.Duration) { t.limit = min(t.limit, limit) }

// expireIn sets a deadline for reads that do not go through reader.
func (t *idleTimer) expireIn(d time.Duration) { t.timer.Reset(d) }

func (t *idleTimer) stop() {
	t.timer.Stop()
	t.cancel(nil)
}

type timedReader struct {
	idle *idleTimer
	body io.Reader
}

func (r timedReader) Read(p []byte) (int, error) {
	r.idle.timer.Reset(r.idle.limit)
	defer r.idle.timer.Stop()
	return r.body.Read(p)
}
