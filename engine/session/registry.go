package session

import (
	"cmp"
	"errors"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/luc-harness/luc/api"
)

// Hooks tell the registry's owner what happens. They must not block or call back.
type Hooks struct {
	// Changed gets every change of a session's summary, but for its LastSeq.
	Changed func(before, after api.Session)
	// Observed gets every event as clients do.
	Observed func(api.Event, api.Payload)
	Panicked func(cause any, stack []byte)
}

// Registry finds sessions and keeps those in use in memory.
type Registry struct {
	log   Log
	blobs Blobs
	hooks Hooks
	relay *relay
	// forking keeps a session's blobs from being deleted under a fork.
	forking sync.RWMutex
	// closed is closed once the last turn has stopped.
	closed chan struct{}
	// claimedIDs has the ids that clients have chosen for sessions which are not stored yet.
	claimedIDs sync.Map

	mu       sync.Mutex
	sessions map[string]*Session
	// removals counts how often sessions have left that map.
	removals int
	closing  bool
}

// NewRegistry returns a registry over the stored sessions. Recover comes next.
func NewRegistry(log Log, blobs Blobs, hooks Hooks) *Registry {
	r := &Registry{log: log, blobs: blobs, hooks: hooks, sessions: map[string]*Session{}, closed: make(chan struct{})}
	r.relay = &relay{contain: r.contain, queues: map[string][]func(){}}
	return r
}

// Recover ends the turns that the last daemon left open. A session that fails does
// not hold up the others.
func (r *Registry) Recover() error {
	active, err := r.log.Active()
	errs := make([]error, len(active))
	var group errgroup.Group
	group.SetLimit(64) // enough for their commits to share a sync
	for i, summary := range active {
		group.Go(func() error {
			if summary.Origin == api.OriginCopying {
				errs[i] = r.log.Delete(summary.ID)
			} else {
				r.contain(func() { errs[i] = r.With(summary.ID, (*Session).Sync) })
			}
			return nil
		})
	}
	_ = group.Wait() // errs has them all
	return errors.Join(append(errs, err)...)
}

// Create stores a new, empty session, unless one was made with the same key.
func (r *Registry) Create(created api.SessionCreated) (api.Session, error) {
	return r.CreateAs("", created)
}

// CreateAs is Create for a session whose id a client may have chosen.
func (r *Registry) CreateAs(id string, created api.SessionCreated) (api.Session, error) {
	earlier, err := r.CreatedWith(created.IdempotencyKey)
	if earlier.ID != "" || err != nil {
		return earlier, err
	}
	id, release, err := r.claimID(id)
	if err != nil {
		return api.Session{}, err
	}
	defer release()
	return r.create(id, created)
}

// claimID returns a new id, or the one that a client has chosen if that is free. Until release is
// called, nobody else can have it.
func (r *Registry) claimID(chosen string) (id string, release func(), err error) {
	if chosen == "" {
		return newID(), func() {}, nil
	}
	parsed, err := uuid.Parse(chosen)
	if err != nil || !strings.EqualFold(parsed.String(), chosen) {
		return "", nil, api.Errorf(api.CodeInvalidParams, "%.80q is no UUID, such as %s", chosen, newID())
	}
	taken := api.Errorf(api.CodeInvalidParams, "the id %s is in use; resume that session, or choose another id", chosen)
	if _, claimed := r.claimedIDs.LoadOrStore(chosen, true); claimed {
		return "", nil, taken
	}
	release = func() { r.claimedIDs.Delete(chosen) }
	if _, err := r.log.Find(chosen); api.CodeOf(err) != api.CodeNotFound {
		release()
		return "", nil, cmp.Or[error](err, taken)
	}
	return chosen, release, nil
}

// CreatedWith returns the session that was made with an idempotency key. It has no id if there is none.
func (r *Registry) CreatedWith(key string) (api.Session, error) {
	for _, ref := range api.Refs(api.SessionCreated{IdempotencyKey: key}) {
		owners, err := r.log.Owners(ref)
		if err != nil {
			return api.Session{}, err
		}
		if len(owners) > 0 {
			return r.log.Find(owners[0]) // the oldest: the others are forks
		}
	}
	return api.Session{}, nil
}

func (r *Registry) create(id string, created api.SessionCreated) (api.Session, error) {
	rec := newUnstored(r, newState(id, r.blobs)).recorder
	rec.record("", created)
	return rec.state.summary, rec.last.wait()
}

// With calls fn with the session that has the given id, name or id prefix.
func (r *Registry) With(ref string, fn func(*Session) error) error {
	s, err := r.acquire(ref)
	if err != nil {
		return err
	}
	defer r.release(s)
	return fn(s)
}

// Summary describes the session that has the given id, name or id prefix.
func (r *Registry) Summary(ref string) (api.Session, error) {
	return With(r, ref, func(s *Session) (api.Session, error) { return s.Summary(), nil })
}

// With is Registry.With for a function that has a result.
func With[T any](r *Registry, ref string, fn func(*Session) (T, error)) (result T, err error) {
	err = r.With(ref, func(s *Session) error {
		result, err = fn(s)
		return err
	})
	return result, err
}

func (r *Registry) acquire(ref string) (*Session, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for {
		if r.closing {
			return nil, errDaemonStopping()
		}
		if s := r.sessions[ref]; s != nil {
			s.users++
			return s, nil
		}
		removals := r.removals
		r.mu.Unlock()
		summary, err := r.log.Find(ref)
		r.mu.Lock()
		if err != nil {
			return nil, err
		}
		if summary.Origin == api.OriginCopying {
			return nil, api.Errorf(api.CodeNotFound, "there is no session %.80q", ref)
		}
		ref = summary.ID
		if r.sessions[ref] == nil && r.removals == removals { // else the summary may be out of date
			r.sessions[ref] = newSession(r, summary)
		}
	}
}

func (r *Registry) release(s *Session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.users--
	s.lastUsed = time.Now()
}

// pin keeps a session that is in use in memory until the result is called.
func (r *Registry) pin(s *Session) (release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.users++
	return sync.OnceFunc(func() { r.release(s) })
}

// List returns a page of the stored sessions.
func (r *Registry) List(p api.ListParams) (api.SessionPage, error) { return r.log.List(p) }

// Loaded reports whether a session is in memory.
func (r *Registry) Loaded(id string) bool { return r.inMemory(id) != nil }

func (r *Registry) inMemory(id string) *Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sessions[id]
}

func (r *Registry) loaded() []*Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.sessions))
}

// Unload frees the sessions that have been unused and inactive for a while,
// and returns how many.
func (r *Registry) Unload(unusedFor time.Duration) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := len(r.sessions)
	maps.DeleteFunc(r.sessions, func(_ string, s *Session) bool {
		return s.users == 0 && time.Since(s.lastUsed) >= unusedFor && !s.recorder.feed.active()
	})
	r.removals += before - len(r.sessions)
	return before - len(r.sessions)
}

// Delete stops a session and removes it. cleanUp runs in between.
func (r *Registry) Delete(s *Session, cleanUp func()) error {
	if err := s.Turns.CancelAll("its session was deleted"); err != nil {
		return err
	}
	gone := api.Errorf(api.CodeNotFound, "session %s was deleted", s.ID)
	s.close(gone, &End{Status: api.TurnCancelled, Message: gone.Error()})
	cleanUp()
	r.forking.Lock()
	defer r.forking.Unlock()
	if err := r.log.Delete(s.ID); err != nil {
		s.recorder.withLock(func() { s.recorder.closed = nil })
		return err
	}
	s.recorder.feed.emit("", api.SessionDeleted{})
	before := s.Summary()
	after := before
	after.Deleted = true
	r.hooks.Changed(before, after)
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.sessions, s.ID)
	r.removals++
	return nil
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
	end := &End{api.TurnInterrupted, api.ReasonStopped, "the daemon was stopped during this turn; resume it to go on"}
	var closing sync.WaitGroup
	for _, s := range r.loaded() {
		closing.Go(func() { s.close(errDaemonStopping(), end) })
	}
	closing.Wait()
}

// close refuses further requests, and stops the running turn with the given end.
func (s *Session) close(why error, end *End) {
	rec := s.recorder
	rec.withLock(func() {
		rec.closed = why
		s.runner.stop(end)
	})
	s.runner.awaitStopped()
	var last *commit
	var saved chan struct{}
	rec.withLock(func() {
		last = rec.last
		saved = rec.saved
	})
	_ = last.wait() // what could not be stored is recovered at the next start
	if saved != nil {
		<-saved
	}
}

func errDaemonStopping() error {
	return api.Errorf(api.CodeUnavailable, "the daemon is stopping; connect again")
}

// observe gets each event of a session under its feed's lock, often on the store's
// writer, so a panic must end here. It passes a subagent's events on to the parent.
func (r *Registry) observe(s api.Session, e api.Event, p api.Payload) {
	if r.contain(func() { r.hooks.Observed(e, p) }) {
		go r.contain(func() { r.failObservedTurn(e.SessionID, e.TurnID) })
	}
	if s.Subagent == nil {
		return
	}
	change := changeForParent(s, p)
	if change == nil {
		return
	}
	r.relay.add(rootOf(s.ID, s.Subagent.Above), func() {
		_ = r.With(s.ParentID, func(parent *Session) error { // a parent that is gone has no use for it
			parent.runner.stageThenStartNext(func() { change(parent) })
			return nil
		})
	})
}

// failObservedTurn ends a running turn on whose events an extension has panicked.
func (r *Registry) failObservedTurn(sessionID, turnID string) {
	const message = "luc failed while it told an extension of this turn; `luc daemon logs` has the details"
	_ = r.With(sessionID, func(s *Session) error { // a session that is gone runs no turn
		s.recorder.withLock(func() {
			if turn := s.runner.running; turn != nil && turn.ID == turnID {
				turn.cancel(&End{api.TurnFailed, api.ReasonInternal, message})
			}
		})
		return nil
	})
}

// contain runs fn, and reports whether it panicked.
func (r *Registry) contain(fn func()) (panicked bool) {
	defer func() {
		if cause := recover(); cause != nil {
			panicked = true
			r.hooks.Panicked(cause, debug.Stack())
		}
	}()
	fn()
	return false
}
