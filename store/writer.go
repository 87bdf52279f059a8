package store

import (
	"errors"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
)

// write is one change that waits for a commit.
type write struct {
	// check may refuse the change without harming the rest of its group.
	check func(*bolt.Tx) error
	apply func(*bolt.Tx) error
	// size, if set, is about how many bytes the change makes its commit write.
	size func(*bolt.Tx) int
	// alone, if set, runs between two commits, in place of the others.
	alone func() error
	done  func(error)
}

// commitDelay is how long a write that nobody waits for may be held. Its successor is
// often awaited, and would otherwise queue behind its sync.
const commitDelay = 4 * time.Millisecond

// maxCommitBytes ends a transaction, which holds a few copies of all that it writes.
const maxCommitBytes = 8 << 20

// writer commits whatever has queued up, as soon as any of it is due.
type writer struct {
	update  func(func(*bolt.Tx) error) error
	stopped chan struct{}

	mu     sync.Mutex
	wake   sync.Cond
	queue  []write
	due    bool // the queue is to be committed
	timer  *time.Timer
	closed bool
}

func startWriter(update func(func(*bolt.Tx) error) error) *writer {
	w := &writer{update: update, stopped: make(chan struct{})}
	w.wake.L = &w.mu
	w.timer = time.AfterFunc(commitDelay, w.flush)
	go w.run()
	return w
}

// submit never blocks. The done functions run in order on another goroutine.
func (w *writer) submit(job write) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		go job.done(errors.New("the session database is closed"))
		return
	}
	w.queue = append(w.queue, job)
	if len(w.queue) == 1 {
		w.timer.Reset(commitDelay)
	}
}

// flush makes what is queued due.
func (w *writer) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.due = len(w.queue) > 0
	if w.due {
		w.timer.Stop()
		w.wake.Signal()
	}
}

// await submits the job and waits for it.
func (w *writer) await(job write) error {
	result := make(chan error, 1)
	job.done = func(err error) { result <- err }
	w.submit(job)
	w.flush()
	return <-result
}

func (w *writer) close() {
	w.mu.Lock()
	w.closed = true
	w.wake.Signal()
	w.mu.Unlock()
	<-w.stopped
}

func (w *writer) run() {
	defer close(w.stopped)
	for group := w.nextGroup(); len(group) > 0; group = w.nextGroup() {
		if job := group[0]; job.alone != nil {
			job.done(job.alone())
			continue
		}
		for len(group) > 0 {
			group = w.commit(group)
		}
	}
}

func (w *writer) nextGroup() []write {
	w.mu.Lock()
	defer w.mu.Unlock()
	for !w.due && !w.closed {
		w.wake.Wait()
	}
	n := min(1, len(w.queue))
	for n < len(w.queue) && w.queue[0].alone == nil && w.queue[n].alone == nil {
		n++
	}
	group := w.queue[:n]
	w.queue = append([]write(nil), w.queue[n:]...)
	w.due = len(w.queue) > 0
	return group
}

// commit makes as many of the writes as fit one transaction, and returns the rest.
func (w *writer) commit(group []write) (rest []write) {
	refusals := make([]error, len(group))
	taken := len(group)
	err := w.update(func(tx *bolt.Tx) error {
		size := 0
		for i, job := range group {
			if size >= maxCommitBytes {
				taken = i
				break
			}
			refusals[i] = job.check(tx)
			if refusals[i] != nil {
				continue
			}
			if job.size != nil {
				size += job.size(tx)
			}
			if err := job.apply(tx); err != nil {
				return err
			}
		}
		return nil
	})
	for i, job := range group[:taken] {
		job.done(errors.Join(err, refusals[i]))
		group[i] = write{} // so that its events can be freed
	}
	return group[taken:]
}
