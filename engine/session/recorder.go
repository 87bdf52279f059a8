package session

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/engine/window"
)

// Session is one conversation. Its methods are safe for concurrent use, and
// those that change it return once the change is on disk.
//
// Locks are taken in the order Session.mu, feed.mu; Registry.mu is never held
// while waiting for either a Session.mu or the store. Under Session.mu nothing is
// waited for but the store: no other file, no program and no other session.
type Session struct {
	id       string
	above    []string // of a subagent
	registry *Registry
	feed     *feed
	secrets  atomic.Pointer[tool.Secrets]

	// Guarded by Registry.mu.
	users    int
	lastUsed time.Time

	mu        sync.Mutex
	state     *state  // nil until it is needed
	staged    *commit // applied to state, and not yet handed to the log
	last      *commit
	turn      *Turn                              // nil when idle, and while a recovered turn waits
	claims    map[string]claim                   // by turn id
	dialogs   map[string]chan api.ActionResolved // by action id
	held      bool                               // see awaitOwners
	changed   chan struct{}                      // closed at the next event, if anyone waits for one
	patron    *Request                           // on whose terms mail starts a turn
	budget    float64                            // the MaxCostUSD of the last plan
	maxAgents int                                // likewise
	stopping  int                                // calls of StopBelow
	stirred   bool                               // mail has come that should
	waking    chan struct{}                      // see wakeSoon
	wakeAgain bool                               // it was called while waking was set
	rewinding bool                               // files are being restored, so no turn may start
	doomed    *doom
	shutdown  error // why the session takes no more requests
}

// Summary describes the session as clients may know it.
func (s *Session) Summary() api.Session { return s.feed.current().summary }

// Pending lists what waits for a person.
func (s *Session) Pending() api.Pending { return s.feed.current().pending }

// Update changes the session's settings.
func (s *Session) Update(update api.SessionUpdated) error {
	return s.change(func() error {
		if update.Cwd != "" && (s.state.turn != nil || s.rewinding) {
			return s.busy("move it")
		}
		if update.PermissionMode != "" && s.patron != nil {
			s.patron = &Request{Caller: s.patron.Caller, Options: s.patron.Options}
			s.patron.Options.PermissionMode = ""
		}
		if update != (api.SessionUpdated{}) {
			s.record("", update)
		}
		return nil
	})
}

// Sync returns once all that has happened is on disk, with any turn that mail is starting.
func (s *Session) Sync() error {
	for {
		var waking chan struct{}
		err := s.change(func() error {
			waking = s.waking
			return nil
		})
		if err != nil || waking == nil {
			return err
		}
		<-waking
	}
}

// Conceal has secrets removed from all that the session records from now on. Since
// the model is shown only what is recorded, this is the redactor that all text passes.
func (s *Session) Conceal(secrets tool.Secrets) {
	for {
		known := s.secrets.Load()
		if s.secrets.CompareAndSwap(known, new(known.Plus(secrets))) {
			return
		}
	}
}

// Secrets returns all that the session conceals.
func (s *Session) Secrets() tool.Secrets { return *s.secrets.Load() }

// Events returns a page of the log.
func (s *Session) Events(after uint64, limit int) (api.EventPage, error) {
	last := s.Summary().LastSeq
	page := api.EventPage{Events: []api.Event{}}
	if after >= last {
		return page, nil
	}
	encoded, err := s.registry.log.Read(s.id, after, int(min(uint64(limit), last-after)))
	if err != nil {
		return page, err
	}
	page.Events, page.HasMore = make([]api.Event, len(encoded)), after+uint64(len(encoded)) < last
	for i := range encoded {
		if err := json.Unmarshal(encoded[i], &page.Events[i]); err != nil {
			return page, err
		}
	}
	return page, nil
}

// Outlook is what a next turn would start from.
type Outlook struct {
	// Window is a copy.
	Window *window.Window
	// Model is the one chosen for the session, if one is.
	Model string
	// Learned holds the windows that providers have named, by model.
	Learned map[string]int
}

// Outlook returns the session's.
func (s *Session) Outlook() (o Outlook, err error) {
	err = s.change(func() error {
		o = Outlook{s.state.window.Clone(), s.state.model, maps.Clone(s.state.windows)}
		return nil
	})
	return o, err
}

// change runs fn with the lock held and the state loaded. Even if fn fails, it
// then waits for all that is recorded, on which the failure may rest.
func (s *Session) change(fn func() error) error {
	last, err := s.locked(fn)
	return cmp.Or(last.wait(), err)
}

// locked runs fn with the lock held and the state loaded, and returns the last commit.
func (s *Session) locked(fn func() error) (*commit, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ready(); err != nil {
		return nil, err
	}
	err := fn()
	return s.last, err
}

// changeSoon is change for one who only stages events, and needs no word of them.
func (s *Session) changeSoon(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ready() != nil { // what is lost here is settled when the session next loads
		return
	}
	if fn(); s.staged != nil {
		s.submit()
		s.advance()
	}
}

// await returns once done, which runs under the lock, says so.
func (s *Session) await(ctx context.Context, done func(*state) bool) error {
	for {
		s.mu.Lock()
		if s.changed == nil {
			s.changed = make(chan struct{})
		}
		changed, found := s.changed, s.state != nil && done(s.state)
		s.mu.Unlock()
		if found {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// record applies events at once and has them committed, all or none. Clients
// see them after that; to wait for it, wait for s.last.
func (s *Session) record(turnID string, payloads ...api.Payload) {
	s.stage(turnID, payloads...)
	s.submit()
}

// stage applies events and holds them for the next submit.
func (s *Session) stage(turnID string, payloads ...api.Payload) {
	for _, p := range payloads {
		event, err := api.NewEvent(s.id, turnID, p)
		if err == nil {
			event.Data = s.Secrets().RedactEvent(event.Data)
			err = s.stageEvent(event)
		}
		if err != nil {
			panic(fmt.Errorf("cannot record %s: %w", p.EventType(), err))
		}
	}
}

// stageEvent applies the event as decoded from its own bytes, so that the live
// state cannot differ from the one that a restart would derive.
func (s *Session) stageEvent(event api.Event) error {
	payload, err := event.Payload()
	if err != nil {
		return err
	}
	event.SessionID, event.Seq = s.id, s.state.summary.LastSeq+1
	s.state.apply(event, payload)
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
	if s.staged == nil {
		s.staged = &commit{}
	}
	s.staged.events = append(s.staged.events, stored{event, payload, event.Encode()})
	return nil
}

// submit hands the staged events to the log. With none, it stores the summary.
func (s *Session) submit() {
	c := cmp.Or(s.staged, &commit{})
	c.view, c.log, c.done = view{s.state.summary, s.state.pending()}, s.registry.log, make(chan struct{})
	s.staged, s.last = nil, c
	encoded, refs := c.contents()
	if s.feed.add(c) {
		c.log.Append(c.view.summary, encoded, refs, func(err error) { s.feed.committed(c, err) })
	}
	if c.view.summary.Status != api.StatusRunning { // a client waits for this
		c.log.Flush()
	}
}

func (s *Session) busy(wish string) error {
	return api.Errorf(api.CodeBusy, "session %s has an open turn; to %s, wait for that or cancel it", s.id, wish)
}
