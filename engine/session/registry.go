package session

import (
	"errors"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// Hooks tell the registry's owner what happens. They must not block or call back.
type Hooks struct {
	StatusChanged func(api.Session)
	// Observed gets every event as clients do.
	Observed func(api.Event, api.Payload)
	Panicked func(cause any, stack []byte)
}

// Registry finds sessions and keeps those in use in memory.
type Registry struct {
	log   Log
	blobs Blobs
	files Files
	hooks Hooks
	relay relay

	copying sync.RWMutex // keeps a session's blobs from being deleted under a fork

	mu       sync.Mutex
	sessions map[string]*Session
	removals int // how often sessions have left that map
	closing  bool
	closed   chan struct{} // once the last turn has stopped
}

// NewRegistry returns a registry over the stored sessions. Recover comes next.
func NewRegistry(log Log, blobs Blobs, files Files, hooks Hooks) *Registry {
	return &Registry{log: log, blobs: blobs, files: files, hooks: hooks, relay: relay{queues: map[string][]func(){}}, sessions: map[string]*Session{}, closed: make(chan struct{})}
}

// Recover settles the turns that the last daemon left open. A session that
// fails does not hold up the others.
func (r *Registry) Recover() error {
	active, err := r.log.Active()
	errs := make([]error, len(active))
	var wg sync.WaitGroup
	slots := make(chan struct{}, 64) // enough for their commits to share a sync
	for i, summary := range active {
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			if summary.Origin == api.OriginCopying {
				errs[i] = r.log.Delete(summary.ID)
				return
			}
			r.contain(func() { errs[i] = r.With(summary.ID, (*Session).Sync) })
		})
	}
	wg.Wait()
	return errors.Join(append(errs, err)...)
}

// Create stores a new, empty session, unless one was made with the same key.
func (r *Registry) Create(created api.SessionCreated) (api.Session, error) {
	for _, key := range api.Refs(created) {
		owners, err := r.log.Owners(key)
		if err != nil {
			return api.Session{}, err
		}
		if len(owners) > 0 {
			return r.log.Find(owners[0]) // the oldest: the others are forks
		}
	}
	return r.createEmpty(newID(), created)
}

func (r *Registry) createEmpty(id string, created api.SessionCreated) (api.Session, error) {
	s := r.unstored(id, nil)
	s.record("", created)
	return s.state.summary, s.last.wait()
}

// unstored returns a new session that nobody else can find, to be filled and stored.
func (r *Registry) unstored(id string, void []span) *Session {
	s := r.newSession(api.Session{ID: id})
	s.state = newState(id, r.blobs, void)
	s.shutdown = errors.New("the session was never stored") // so that a failed commit is not retried
	return s
}

func (r *Registry) newSession(summary api.Session) *Session {
	s := &Session{id: summary.ID, registry: r, claims: map[string]claim{}, dialogs: map[string]chan api.ActionResolved{}}
	s.secrets.Store(new(tool.Secrets))
	if summary.Subagent != nil {
		s.above = summary.Subagent.Above
	}
	s.feed = &feed{
		id: s.id, onStatus: r.hooks.StatusChanged, onEvent: r.observe, onFail: s.commitFailed,
		view:     view{summary, (*openTurn)(nil).pending(s.id)},
		watchers: map[*Watcher]bool{}, waiters: map[string][]chan api.TurnEnded{}, announced: map[string]api.TurnEnded{},
	}
	return s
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

func (r *Registry) acquire(ref string) (*Session, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for {
		if r.closing {
			return nil, stopping()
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
			r.sessions[ref] = r.newSession(summary)
		}
	}
}

// spawn runs fn on a goroutine of its own, where a panic costs only what fn was doing.
func (r *Registry) spawn(fn func()) { go r.contain(fn) }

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

func (r *Registry) release(s *Session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.users, s.lastUsed = s.users-1, time.Now()
}

// pin keeps a session that is in use in memory until the result is called.
func (r *Registry) pin(s *Session) (release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.users++
	return sync.OnceFunc(func() { r.release(s) })
}

// Loaded reports whether a session is in memory.
func (r *Registry) Loaded(id string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sessions[id] != nil
}

func (r *Registry) loaded() []*Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.sessions))
}

// Delete stops a session and removes it. cleanUp runs in between.
func (r *Registry) Delete(s *Session, cleanUp func()) error {
	if err := s.CancelAll("its session was deleted"); err != nil {
		return err
	}
	gone := api.Errorf(api.CodeNotFound, "session %s was deleted", s.id)
	s.shut(gone, &End{Status: api.TurnCancelled, Message: gone.Error()})
	cleanUp()
	r.copying.Lock()
	defer r.copying.Unlock()
	if err := r.log.Delete(s.id); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.shutdown = nil
		return err
	}
	s.feed.emit("", api.SessionDeleted{})
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.sessions, s.id)
	r.removals++
	return nil
}

// scan passes a session's encoded events to visit until that returns false.
func (r *Registry) scan(id string, visit func(encoded []byte) (more bool, err error)) error {
	for seq := uint64(0); ; {
		page, err := r.log.Read(id, seq, replayPage)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, encoded := range page {
			if more, err := visit(encoded); err != nil || !more {
				return err
			}
		}
		seq += uint64(len(page))
	}
}
