package hooks

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/system/rescue"
	"github.com/luc-harness/luc/engine/hook"
)

const (
	// maxBackground is for one handler in one session. Runs that are waited for
	// do not count, or many calls at once would get past a guard.
	maxBackground = 64
	// closingGrace lets a short hook finish when its session ends.
	closingGrace = 2 * time.Second
)

// jobs are the runs of a handler that have not ended. The zero value is ready.
type jobs struct {
	mu      sync.Mutex
	running map[*job]struct{}
	closing hook.Closing
	all     sync.WaitGroup
}

// job is one run. It has a goroutine and a time limit of its own, since it may
// leave its caller and go on in the background.
type job struct {
	cancel context.CancelCauseFunc
	// ended is closed once answer and err are set, and left if it goes to the background.
	ended, left chan struct{}
	answer      reply
	err         error

	mu    sync.Mutex
	timer *time.Timer
}

// start runs work with the values of ctx. If the job is in the background by the
// time it ends, its result goes to deliver.
func (js *jobs) start(ctx context.Context, background bool, work func(context.Context, *job) (reply, error), deliver func(reply, error)) (*job, error) {
	js.mu.Lock()
	defer js.mu.Unlock()
	switch {
	case js.closing != "":
		return nil, errClosed(js.closing)
	case js.inBackground() >= maxBackground:
		return nil, cutShort{error: fmt.Errorf("it was not run, since %d earlier runs have not ended; give it a shorter timeout", maxBackground)}
	case js.running == nil:
		js.running = map[*job]struct{}{}
	}
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	j := &job{cancel: cancel, ended: make(chan struct{}), left: make(chan struct{})}
	if background {
		j.detach()
	}
	js.running[j] = struct{}{}
	js.all.Go(func() {
		j.err = rescue.Run(func() (err error) {
			j.answer, err = work(ctx, j)
			return err
		})
		if j.err != nil && ctx.Err() != nil {
			j.err = context.Cause(ctx)
		}
		j.limit(0)
		cancel(nil)
		js.mu.Lock()
		delete(js.running, j)
		js.mu.Unlock()
		close(j.ended)
		if j.detached() {
			deliver(j.answer, j.err)
		}
	})
	return j, nil
}

func (js *jobs) inBackground() (n int) {
	for j := range js.running {
		if j.detached() {
			n++
		}
	}
	return n
}

func errClosed(why hook.Closing) error {
	if why == hook.Reloading {
		return cutShort{error: errors.New("a reload ended it"), closed: true}
	}
	return cutShort{error: errors.New("the session ended before it did"), closed: true}
}

// ending reports whether the session is.
func (js *jobs) ending() bool {
	js.mu.Lock()
	defer js.mu.Unlock()
	return js.closing == hook.Ending
}

func (js *jobs) close(why hook.Closing) {
	js.mu.Lock()
	js.closing = why
	js.mu.Unlock()
	defer time.AfterFunc(closingGrace, func() {
		js.mu.Lock()
		defer js.mu.Unlock()
		for j := range js.running {
			j.cancel(errClosed(why))
		}
	}).Stop()
	js.all.Wait()
}

// limit gives the job so long from now, or with 0 lifts the limit.
func (j *job) limit(d time.Duration) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.timer != nil {
		j.timer.Stop()
	}
	if d > 0 {
		j.timer = time.AfterFunc(d, func() {
			j.cancel(fmt.Errorf("timed out after %v and was ended; if it needs longer, raise its timeout", d))
		})
	}
}

// detach moves the job to the background. Only start and the job's work call it.
func (j *job) detach() {
	if !j.detached() {
		close(j.left)
	}
}

func (j *job) detached() bool {
	select {
	case <-j.left:
		return true
	default:
		return false
	}
}

// wait returns the result, or an empty reply once the job is in the background.
// If ctx ends first, so does the job.
func (j *job) wait(ctx context.Context) (reply, error) {
	if j.detached() {
		return reply{}, nil
	}
	defer context.AfterFunc(ctx, func() { j.cancel(ctx.Err()) })()
	select {
	case <-j.ended:
	case <-j.left:
	}
	if j.detached() {
		return reply{}, nil
	}
	return j.answer, j.err
}
