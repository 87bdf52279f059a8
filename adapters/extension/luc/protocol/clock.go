package protocol

import (
	"context"
	"math"
	"sync"
	"time"
)

// Clock measures a child's time limits, and stands still while a person is asked.
// The zero value is running. It is safe for concurrent use.
type Clock struct {
	mu     sync.Mutex
	pauses int
	since  time.Time // of the last pause
	// limits has the moment of each timer, as it was before that pause.
	limits map[*time.Timer]time.Time
}

// WithTimeout returns a context that ends once the clock has run for d. Its
// context.Cause is then context.DeadlineExceeded.
func (c *Clock) WithTimeout(parent context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	c.mu.Lock()
	defer c.mu.Unlock()
	start, wait := time.Now(), d
	if c.pauses > 0 {
		start, wait = c.since, math.MaxInt64 // until resume sets it
	}
	timer := time.AfterFunc(wait, func() { cancel(context.DeadlineExceeded) })
	if c.limits == nil {
		c.limits = map[*time.Timer]time.Time{}
	}
	c.limits[timer] = start.Add(d)
	return ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		timer.Stop()
		delete(c.limits, timer)
		cancel(nil)
	}
}

// Pause stops the clock until resume is called. Pauses may overlap.
func (c *Clock) Pause() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses++; c.pauses == 1 {
		c.since = time.Now()
		for timer := range c.limits {
			timer.Stop()
		}
	}
	return sync.OnceFunc(c.resume)
}

func (c *Clock) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses--; c.pauses > 0 {
		return
	}
	for timer, end := range c.limits {
		left := end.Sub(c.since)
		c.limits[timer] = time.Now().Add(left)
		timer.Reset(left)
	}
}
