package luc

import (
	"sync"
	"time"
)

// UnfinishedKey is where Session.Shared has an *Unfinished.
const UnfinishedKey = "lucformat.unfinished"

// Unfinished counts the async hooks that are at work, which may outlast their
// sessions. The zero value is ready for concurrent use.
type Unfinished struct {
	mu      sync.Mutex
	running int
	// idle is closed when running is back at 0.
	idle chan struct{}
}

func (u *Unfinished) start(work func()) {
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

func (u *Unfinished) finish() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.running--
	if u.running == 0 {
		close(u.idle)
	}
}

// longestWait leaves a daemon that stops the time to end its processes.
const longestWait = 5 * time.Second

// Wait returns when no async hook is at work, or after longestWait.
func (u *Unfinished) Wait() {
	u.mu.Lock()
	idle := u.idle
	u.mu.Unlock()
	if idle == nil {
		return
	}
	select {
	case <-idle:
	case <-time.After(longestWait):
	}
}
