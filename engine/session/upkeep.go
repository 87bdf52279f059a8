package session

import (
	"maps"
	"sync"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Count returns how many sessions are in memory, and how many of those have an
// open turn, queued input or running tasks.
func (r *Registry) Count() (loaded, active int) {
	for _, s := range r.loaded() {
		loaded++
		if s.active() {
			active++
		}
	}
	return loaded, active
}

// active is also true while a commit that may make it so is on its way.
func (s *Session) active() (active bool) {
	s.feed.locked(func() {
		summary := s.feed.view.summary
		active = summary.Status != api.StatusIdle || summary.Queued > 0 || summary.Tasks > 0 || len(s.feed.queue) > 0
	})
	return active
}

// WorkingIn returns a session, other than the given one, that is active or watched
// in a directory or below it, or "".
func (r *Registry) WorkingIn(dir, except string) string {
	for _, s := range r.loaded() {
		if s.id != except && tool.Within(s.Summary().Cwd, dir) && (s.active() || r.Watched(s.id)) {
			return s.id
		}
	}
	return ""
}

// Unload frees the sessions that have been unused and inactive for a while,
// and returns how many.
func (r *Registry) Unload(unusedFor time.Duration) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := len(r.sessions)
	maps.DeleteFunc(r.sessions, func(_ string, s *Session) bool {
		return s.users == 0 && time.Since(s.lastUsed) >= unusedFor && !s.active()
	})
	r.removals += before - len(r.sessions)
	return before - len(r.sessions)
}

// Close interrupts the running turns and returns once that is recorded. Those
// that wait for an approval stay open for the next daemon.
func (r *Registry) Close() {
	r.mu.Lock()
	again := r.closing
	r.closing = true
	r.mu.Unlock()
	if again {
		return
	}
	defer close(r.closed)
	var wg sync.WaitGroup
	for _, s := range r.loaded() {
		wg.Go(func() {
			s.shut(stopping(), &End{api.TurnInterrupted, api.ReasonStopped, "the daemon was stopped during this turn; resume it to go on"})
		})
	}
	wg.Wait()
}

func stopping() error {
	return api.Errorf(api.CodeUnavailable, "the daemon is stopping; connect again")
}
