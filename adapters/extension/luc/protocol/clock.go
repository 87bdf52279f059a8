package protocol

import (
	"context"
	"math"
	"sync"
	"time"
)

// Clock measures a program's time limits, and can be paused while a person is asked.
// The zero value is running. It is safe for concurrent use.
type Clock struct {
	mu       sync.Mutex
	pauses   int
	pausedAt time.Time
	// deadlines says when each timer fires. A pause moves them only when it ends.
	deadlines map[*time.Timer]time.Time
}

// WithTimeout returns a context that ends once the clock has run for d. Its
// context.Cause is then context.DeadlineExceeded.
func (c *Clock) WithTimeout(parent context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	c.mu.Lock()
	defer c.mu.Unlock()
	start := time.Now()
	wait := d
	if c.pauses > 0 {
		start = c.pausedAt
		wait = math.MaxInt64 // The timer is set when the clock resumes.
	}
	timer := time.AfterFunc(wait, func() { cancel(context.DeadlineExceeded) })
	if c.deadlines == nil {
		c.deadlines = map[*time.Timer]time.Time{}
	}
	c.deadlines[timer] = start.Add(d)
	return ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		timer.Stop()
		delete(c.deadlines, timer)
		cancel(nil)
	}
}

// Pause stops the clock until resume is called. Pauses may overlap.
func (c *Clock) Pause() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses++
	if c.pauses == 1 {
		c.pausedAt = time.Now()
		for timer := range c.deadlines {
			timer.Stop()
		}
	}
	return sync.OnceFunc(c.resume)
}

func (c *Clock) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses--
	if c.pauses > 0 {
		return
	}
	for timer, deadline := range c.deadlines {
		left := deadline.Sub(c.pausedAt)
		c.deadlines[timer] = time.Now().Add(left)
		timer.Reset(left)
	}
}
