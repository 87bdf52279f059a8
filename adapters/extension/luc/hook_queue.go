package luc

import (
	"sync"

	"github.com/luc-harness/luc/engine/hook"
)

const (
	maxWaiting = 256
	// One slow hook leaves room for the others.
	maxRunsOfHook, maxRunsOfSession = 4, 16
)

// queue holds the runs of one hook. It has goroutines only while it has work.
type queue struct {
	slots  chan struct{} // the session's
	onDrop func()
	// unfinished is the daemon's.
	unfinished *Unfinished

	mu       sync.Mutex
	waiting  []func()
	workers  int
	dropping bool
}

// newQueue calls onDrop at the first loss since the queue was last empty.
func newQueue(s hook.Session, onDrop func()) *queue {
	slots := s.Shared("lucformat.slots", func() any { return make(chan struct{}, maxRunsOfSession) })
	unfinished := s.Shared(UnfinishedKey, func() any { return new(Unfinished) })
	return &queue{slots: slots.(chan struct{}), onDrop: onDrop, unfinished: unfinished.(*Unfinished)}
}

// add never blocks.
func (q *queue) add(run func()) {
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

func (q *queue) work() {
	for run := q.next(); run != nil; run = q.next() {
		q.slots <- struct{}{}
		run()
		<-q.slots
	}
}

func (q *queue) next() (run func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		q.waiting, q.dropping = nil, false
		q.workers--
		return nil
	}
	run, q.waiting = q.waiting[0], q.waiting[1:]
	return run
}
