package acp

import "sync"

// lane runs jobs one at a time, in the order given.
type lane struct {
	mu   sync.Mutex
	last chan struct{}
}

// do returns at once, with a channel that is closed when the job has run.
func (l *lane) do(job func()) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	before, done := l.last, make(chan struct{})
	l.last = done
	go func() {
		defer close(done)
		if before != nil {
			<-before
		}
		job()
	}()
	return done
}
