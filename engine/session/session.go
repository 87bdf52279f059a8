// Package session owns sessions: their log, the state that is derived from it, and the
// clients that watch them. It starts and ends turns, and leaves what happens in a turn
// to a Plan.
//
// The parts of a session share one lock, which is the recorder's. Locks are taken in the
// order recorder.mu, feed.mu. Registry.mu is never held while waiting for a recorder's
// lock or for the store. Under a recorder's lock nothing is waited for but the store:
// no other file, no program and no other session.
package session

import (
	"iter"
	"maps"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/engine/window"
)

// Session is one conversation. Each of its exported fields owns one part of the state.
// All methods are safe for concurrent use, and those that change the session return
// once the change is on disk.
type Session struct {
	ID        string
	Turns     *Turns
	Approvals *Approvals
	Tasks     *Tasks
	Mailbox   *Mailbox
	Family    *Family
	Changes   *Changes

	recorder *recorder
	runner   *runner
	recovery *recovery

	// users and lastUsed are guarded by Registry.mu.
	users    int
	lastUsed time.Time
}

// newSession connects the parts of a session. Its state is loaded when it is first needed.
func newSession(registry *Registry, summary api.Session) *Session {
	s := &Session{ID: summary.ID}
	pin := func() (release func()) { return registry.pin(s) }
	var ancestors []string
	if summary.Subagent != nil {
		ancestors = summary.Subagent.Above
	}

	feed := newFeed(summary, registry.hooks.Changed, registry.observe)
	rec := newRecorder(summary.ID, registry.log, registry.blobs, feed, pin)
	claims := &claims{recorder: rec, byTurn: map[string]claim{}}
	s.recorder = rec
	s.runner = &runner{recorder: rec, claims: claims, session: s, panicked: registry.hooks.Panicked}
	s.Turns = &Turns{recorder: rec, claims: claims, runner: s.runner, daemonStopped: registry.closed}
	s.Approvals = &Approvals{recorder: rec, claims: claims, runner: s.runner, dialogs: map[string]chan api.ActionResolved{}}
	s.Mailbox = &Mailbox{recorder: rec, runner: s.runner, contain: registry.contain, isSubagent: ancestors != nil}
	s.Tasks = &Tasks{recorder: rec, runner: s.runner, mailbox: s.Mailbox}
	s.Family = &Family{recorder: rec, tasks: s.Tasks, registry: registry, ancestors: ancestors}
	s.recovery = &recovery{recorder: rec, claims: claims, runner: s.runner, approvals: s.Approvals, tasks: s.Tasks}

	s.Changes = &Changes{recorder: rec, runner: s.runner, family: s.Family, mailbox: s.Mailbox}
	s.runner.mailbox = s.Mailbox
	claims.cancel = s.Turns.Cancel
	rec.prepare = s.recovery.prepare
	feed.onFail = s.recovery.commitFailed
	return s
}

// Summary describes the session as clients may know it.
func (s *Session) Summary() api.Session { return s.recorder.feed.current().summary }

// Update changes the session's settings.
func (s *Session) Update(update api.SessionUpdated) error {
	rec := s.recorder
	return rec.change(func() error {
		if update.Cwd != "" && (rec.state.turn != nil || s.runner.rewinding) {
			return rec.busyError("move it")
		}
		if update.PermissionMode != "" {
			s.Mailbox.followSessionMode()
		}
		if update != (api.SessionUpdated{}) {
			rec.record("", update)
		}
		return nil
	})
}

// Record adds events that need no turn, and returns once they are on disk.
func (s *Session) Record(events ...api.Payload) error { return s.recorder.commit(events...) }

// Sync returns once all that has happened is on disk, with any turn that mail is starting.
func (s *Session) Sync() error { return s.Mailbox.sync() }

// Conceal has secrets removed from all that the session records from now on. Since
// the model is shown only what is recorded, this is the redactor that all text passes.
func (s *Session) Conceal(secrets tool.Secrets) { s.recorder.conceal(secrets) }

// Secrets returns all the secrets that the session conceals.
func (s *Session) Secrets() tool.Secrets { return *s.recorder.secrets.Load() }

// Events returns a page of the log.
func (s *Session) Events(after uint64, limit int) (api.EventPage, error) {
	return s.recorder.page(after, limit)
}

// History yields the session's events up to a seq.
func (s *Session) History(upTo uint64) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		for event, err := range ReadEvents(s.recorder.log, s.ID, 0) {
			if !yield(event, err) || event.Seq >= upTo {
				return
			}
		}
	}
}

// NextContext is what the session's next turn would start from.
type NextContext struct {
	// Window is a copy of the conversation as the model sees it.
	Window *window.Window
	// Model is the model that was chosen for the session, if any.
	Model string
	// LearnedWindows holds the window sizes that providers have named, by model.
	LearnedWindows map[string]int
}

// NextContext returns what the next turn would start from.
func (s *Session) NextContext() (NextContext, error) {
	var next NextContext
	err := s.recorder.change(func() error {
		st := s.recorder.state
		next = NextContext{Window: st.window.Clone(), Model: st.model, LearnedWindows: maps.Clone(st.windows)}
		return nil
	})
	return next, err
}

// RefersTo reports whether the session's log refers to a blob.
func (s *Session) RefersTo(blob string) bool {
	refers := false
	_, _ = s.recorder.withState(func() error { // a log that cannot be read refers to nothing
		refers = s.recorder.state.blobs[blob]
		return nil
	})
	return refers
}
