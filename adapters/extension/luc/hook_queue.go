package luc

import (
	"sync"

	"time"

	"github.com/luc-harness/luc/engine/hook"
)

const (
	maxWaiting = 256
	// A hook gets only a part of the session's runs, so that a slow one leaves room for the others.
	maxRunsOfHook    = 4
	maxRunsOfSession = 16
)

// slotsKey is the key under which Session.Shared holds the session's slots.
const slotsKey = "luc.hookSlots"

// hookQueue holds the pending runs of one hook. It has goroutines only while it has work.
type hookQueue struct {
	// slots is the semaphore that all hooks of the session share.
	slots      chan struct{}
	unfinished *RunningHooks
	onDrop     func()

	mu       sync.Mutex
	waiting  []func()
	workers  int
	dropping bool
}

// newHookQueue returns a queue that calls onDrop for the first run that it drops since it
// was last empty.
func newHookQueue(s hook.Session, onDrop func()) *hookQueue {
	slots := s.Shared(slotsKey, func() any { return make(chan struct{}, maxRunsOfSession) })
	unfinished := s.Shared(RunningHooksKey, func() any { return new(RunningHooks) })
	return &hookQueue{slots: slots.(chan struct{}), unfinished: unfinished.(*RunningHooks), onDrop: onDrop}
}

// add never blocks. It drops the run if the queue is full.
func (q *hookQueue) add(run func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == maxWaiting {
		if !q.dropping {
			q.dropping = true
			go q.onDrop()
		}
		return
	}
	q.waiting = append(q.waiting, run)
	if q.workers < maxRunsOfHook {
		q.workers++
		q.unfinished.start(q.work)
	}
}

func (q *hookQueue) work() {
	for run := q.next(); run != nil; run = q.next() {
		q.slots <- struct{}{}
		run()
		<-q.slots
	}
}

// next returns the oldest run. If it returns nil, the calling worker must end.
func (q *hookQueue) next() func() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		q.waiting = nil
		q.dropping = false
		q.workers--
		return nil
	}
	run := q.waiting[0]
	q.waiting = q.waiting[1:]
	return run
}

// RunningHooksKey is the key under which Session.Shared holds the daemon's *Unfinished.
const RunningHooksKey = "luc.unfinishedHooks"

// RunningHooks counts the async hooks that are at work, which may outlast their
// sessions. The zero value is ready for concurrent use.
type RunningHooks struct {
	mu      sync.Mutex
	running int
	// idle is closed when running is back at 0.
	idle chan struct{}
}

func (u *RunningHooks) start(work func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.running == 0 {
		u.idle = make(chan struct{})
	}
	u.running++
	go func() {
		defer u.finish()
		work()
	}()
}

func (u *RunningHooks) finish() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.running--
	if u.running == 0 {
		close(u.idle)
	}
}

// Wait returns when no async hook is at work. It gives up after five seconds, so that a
// stopping daemon still has the time to end its processes.
func (u *RunningHooks) Wait() {
	u.mu.Lock()
	idle := u.idle
	u.mu.Unlock()
	if idle == nil {
		return
	}
	select {
	case <-idle:
	case <-time.After(5 * time.Second):
	}
}
