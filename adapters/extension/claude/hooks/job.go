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
	// maxBackground limits the background runs of one handler in one session. Runs that are waited for
	// do not count, or many calls at once would get past a guard.
	maxBackground = 64
	// closeGrace lets a short hook finish when its session ends.
	closeGrace = 2 * time.Second
)

// jobs are the runs of a handler that have not ended. The zero value is ready.
type jobs struct {
	mu      sync.Mutex
	running map[*job]struct{}
	closing hook.Closing
	wg      sync.WaitGroup
}

// job is one run of a handler. It has a goroutine and a time limit of its own, since it may
// leave its caller and go on in the background.
type job struct {
	cancel context.CancelCauseFunc
	// detached is closed when the job goes to the background.
	detached chan struct{}
	// ended is closed once resp and err are set.
	ended chan struct{}
	resp  response
	err   error

	mu    sync.Mutex
	timer *time.Timer
}

// jobFunc is what a job does.
type jobFunc func(context.Context, *job) (response, error)

// start runs work with the values of ctx. If the job is in the background by the
// time it ends, its result goes to deliver.
func (js *jobs) start(ctx context.Context, background bool, work jobFunc, deliver func(response, error)) (*job, error) {
	js.mu.Lock()
	defer js.mu.Unlock()
	switch {
	case js.closing != "":
		return nil, errClosed(js.closing)
	case js.countDetached() >= maxBackground:
		err := fmt.Errorf("it was not run, since %d earlier runs have not ended; give it a shorter timeout", maxBackground)
		return nil, interruptedError{error: err}
	}
	if js.running == nil {
		js.running = map[*job]struct{}{}
	}
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	j := &job{cancel: cancel, ended: make(chan struct{}), detached: make(chan struct{})}
	if background {
		j.detach()
	}
	js.running[j] = struct{}{}
	js.wg.Go(func() {
		j.err = rescue.Run(func() (err error) {
			j.resp, err = work(ctx, j)
			return err
		})
		if j.err != nil && ctx.Err() != nil {
			j.err = context.Cause(ctx)
		}
		j.setTimeout(0)
		cancel(nil)
		js.mu.Lock()
		delete(js.running, j)
		js.mu.Unlock()
		close(j.ended)
		if j.isDetached() {
			deliver(j.resp, j.err)
		}
	})
	return j, nil
}

func (js *jobs) countDetached() (n int) {
	for j := range js.running {
		if j.isDetached() {
			n++
		}
	}
	return n
}

func errClosed(why hook.Closing) error {
	if why == hook.Reloading {
		return interruptedError{error: errors.New("a reload ended it"), closed: true}
	}
	return interruptedError{error: errors.New("the session ended before it did"), closed: true}
}

// isSessionEnding reports whether the jobs were closed because the session ends.
func (js *jobs) isSessionEnding() bool {
	js.mu.Lock()
	defer js.mu.Unlock()
	return js.closing == hook.Ending
}

// close refuses new jobs and waits for those that are running. After closeGrace it cancels them.
func (js *jobs) close(why hook.Closing) {
	js.mu.Lock()
	js.closing = why
	js.mu.Unlock()
	timer := time.AfterFunc(closeGrace, func() {
		js.mu.Lock()
		defer js.mu.Unlock()
		for j := range js.running {
			j.cancel(errClosed(why))
		}
	})
	defer timer.Stop()
	js.wg.Wait()
}

// setTimeout cancels the job after d from now, in place of any earlier timeout. Zero means no timeout.
func (j *job) setTimeout(d time.Duration) {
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
	if !j.isDetached() {
		close(j.detached)
	}
}

func (j *job) isDetached() bool {
	select {
	case <-j.detached:
		return true
	default:
		return false
	}
}

// wait returns the result, or an empty response once the job is in the background.
// If ctx ends first, so does the job.
func (j *job) wait(ctx context.Context) (response, error) {
	if j.isDetached() {
		return response{}, nil
	}
	stop := context.AfterFunc(ctx, func() { j.cancel(ctx.Err()) })
	defer stop()
	select {
	case <-j.ended:
	case <-j.detached:
	}
	if j.isDetached() {
		return response{}, nil
	}
	return j.resp, j.err
}
