package httpstream

import (
	"context"
	"errors"
	"io"
	"math"
	"time"
)

var errSilent = errors.New("idle timeout")

// watchdog cancels a request, with the cause errSilent, when its server says
// nothing for too long. It belongs to the request's goroutine.
type watchdog struct {
	limit  time.Duration
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

func watch(ctx context.Context, limit time.Duration) (context.Context, *watchdog) {
	if limit <= 0 {
		limit = math.MaxInt64
	}
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, &watchdog{limit: limit, cancel: cancel, timer: time.AfterFunc(limit, func() { cancel(errSilent) })}
}

// reader times each read of body, and not what the caller does in between.
func (w *watchdog) reader(body io.Reader) io.Reader { return watchedReader{w, body} }

// tighten lowers the limit of later reads.
func (w *watchdog) tighten(limit time.Duration) { w.limit = min(w.limit, limit) }

// expireIn sets a deadline for reads that do not go through reader.
func (w *watchdog) expireIn(d time.Duration) { w.timer.Reset(d) }

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

type watchedReader struct {
	dog  *watchdog
	body io.Reader
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.dog.timer.Reset(r.dog.limit)
	defer r.dog.timer.Stop()
	return r.body.Read(p)
}
