package batch

import (
	"context"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// Watch passes the changes of sessions to the tasks that they belong to, all over one connection.
type Watch struct {
	mu        sync.Mutex
	followers map[string]chan api.Session
}

// StartWatch returns once no change can be missed. It watches until ctx ends, and then or after
// an error it calls ended.
func StartWatch(ctx context.Context, client *sdk.Client, ended func(error)) (*Watch, error) {
	w := &Watch{followers: map[string]chan api.Session{}}
	started := make(chan error, 1)
	report := sync.OnceFunc(func() { close(started) })
	go func() {
		listed := false
		for news, err := range client.WatchSessions(ctx) {
			if err != nil && !listed {
				started <- err
			}
			if err != nil {
				ended(err)
				return
			}
			if news.Listed {
				listed = true
				report()
			}
			for _, session := range news.Sessions {
				w.pass(session)
			}
		}
	}()
	return w, <-started
}

// pass never waits: a follower that is behind gets only the newest state.
func (w *Watch) pass(session api.Session) {
	w.mu.Lock()
	defer w.mu.Unlock()
	follower, followed := w.followers[session.ID]
	if !followed || session.Deleted {
		return
	}
	select {
	case <-follower:
	default:
	}
	follower <- session
}

// follow returns the changes of a session, until stop is called.
func (w *Watch) follow(sessionID string) (changes <-chan api.Session, stop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	follower := make(chan api.Session, 1)
	w.followers[sessionID] = follower
	return follower, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.followers, sessionID)
	}
}
