package acp

import "sync"

// slot holds a session that the editor has named, and runs the jobs for that session
// one at a time, in the order in which they were queued.
type slot struct {
	sessionID string
	// session is nil while the session is not open. Only the slot's jobs may touch it.
	session *session

	mu sync.Mutex
	// lastDone is closed when the newest job has run.
	lastDone chan struct{}
}

// enqueue returns at once, with a channel that is closed when the job has run.
func (s *slot) enqueue(job func()) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	previousDone := s.lastDone
	done := make(chan struct{})
	s.lastDone = done
	go func() {
		defer close(done)
		if previousDone != nil {
			<-previousDone
		}
		job()
	}()
	return done
}
