package daemon

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
)

// attendant is one session's extensions, running. It outlasts turns, and ends when
// the session is closed or leaves memory.
type attendant struct {
	*services
	id       string
	faults   faults
	fixtures []hook.Instance
	// ctx ends when the attendant is closed.
	ctx    context.Context
	cancel context.CancelFunc
	// crew is read under the feed's lock, so it has none of its own.
	crew atomic.Pointer[crew]
	// lastTurn, once set, is the turn with whose end the attendant closes.
	lastTurn atomic.Pointer[string]
	// closed is closed once the extensions have ended.
	closed   chan struct{}
	swapping sync.Mutex // held while the crew is replaced

	mu   sync.Mutex
	last patron
	// owned says that last is a turn's, and not that of a client which only looked.
	owned bool
	// turn is the one that is using the extensions. Until it lets go, nobody else
	// changes their terms or closes them.
	turn    *session.Turn
	closing bool
	stage   *stage // nil between turns
	greeted bool   // the hooks of the session's start have run
}

// patron is the client on whose terms the extensions last worked.
type patron struct {
	caller  caller
	terms   terms
	options api.TurnOptions
	session api.Session
}

// stage is the running turn, as extensions may use it from their own goroutines.
type stage struct {
	ctx  context.Context
	turn *session.Turn
	step *loop.Step
	desk task.Desk
	// users keeps the turn from ending under them.
	users *sync.WaitGroup
}

// attendants finds the attendant of each session that has one.
type attendants struct{ bySession sync.Map }

func (as *attendants) find(id string) *attendant {
	found, _ := as.bySession.Load(id)
	at, _ := found.(*attendant)
	return at
}

// attend returns a session's attendant, for a turn to hold until letGo or, with a
// nil turn, for a look. That of a session without an id is the caller's to close.
func (s *services) attend(p patron, turn *session.Turn) *attendant {
	for {
		at := s.attendantFor(p)
		if at.hold(turn) {
			return at
		}
		_ = s.sessions.With(at.id, (*session.Session).Sync) // so that it has seen its last turn end
		at.close()
	}
}

func (s *services) attendantFor(p patron) *attendant {
	if at := s.attendants.find(p.session.ID); at != nil {
		return at
	}
	at := &attendant{services: s, id: p.session.ID, last: p, closed: make(chan struct{})}
	at.ctx, at.cancel = context.WithCancel(context.Background())
	at.fixtures = at.newFixtures(at.hookSession(p.session))
	if at.id != "" {
		stored, _ := s.attendants.bySession.LoadOrStore(at.id, at)
		at, _ = stored.(*attendant)
	}
	return at
}

// hold reports false if the attendant is on its way out. A turn must never use such
// a one: its guards would not run.
func (at *attendant) hold(turn *session.Turn) bool {
	at.mu.Lock()
	defer at.mu.Unlock()
	if turn == nil && at.turn != nil {
		return !at.closing
	}
	if at.closing || at.lastTurn.Load() != nil {
		return false
	}
	at.turn = turn
	return true
}

// letGo ends a turn's hold. With last, the attendant closes once it has seen that turn end.
func (at *attendant) letGo(turn *session.Turn, last bool) {
	at.mu.Lock()
	defer at.mu.Unlock()
	if last {
		at.lastTurn.Store(&turn.ID)
	}
	at.turn = nil
}

// serve takes over a patron's terms, and replaces the crew if they call for another.
// It does nothing unless turn is the one that holds the attendant, or nil while none does.
func (at *attendant) serve(p patron, turn *session.Turn) {
	at.swapping.Lock()
	defer at.swapping.Unlock()
	at.swap(p, turn)
}

// refresh is serve for a look, which never replaces the environment that a turn has left.
func (at *attendant) refresh(p patron) {
	at.swapping.Lock()
	defer at.swapping.Unlock()
	if owner, known := at.owner(); !known || maps.Equal(owner.env, p.caller.env) {
		at.swap(p, nil)
	}
}

func (at *attendant) swap(p patron, turn *session.Turn) {
	old := at.crew.Load()
	at.mu.Lock()
	if old != nil && (at.turn != turn || at.closing) {
		at.mu.Unlock()
		return
	}
	// What a look has started runs in that client's environment, which is not the turn's.
	borrowed := turn != nil && !at.owned && !maps.Equal(at.last.caller.env, p.caller.env)
	if at.turn == turn {
		at.last = p
		at.owned = at.owned || turn != nil
	}
	wanted := rosterOf(at.last)
	at.mu.Unlock()
	if old != nil && old.roster == wanted && !borrowed {
		return
	}
	if old != nil {
		old.close(hook.Reloading)
		at.faults.clear()
	}
	fresh := newCrew(at, wanted, old != nil && old.roster != wanted)
	if old != nil {
		for key, extension := range old.carried.Range {
			fresh.session.Extend(key.(string), extension.(hook.Extension))
		}
	}
	at.crew.Store(fresh)
}

func (at *attendant) patron() patron {
	at.mu.Lock()
	defer at.mu.Unlock()
	return at.last
}

// owner returns the client of the last turn, if there has been one.
func (at *attendant) owner() (c caller, known bool) {
	at.mu.Lock()
	defer at.mu.Unlock()
	return at.last.caller, at.owned
}

// show makes a step of the turn the one that extensions use; nil ends the turn's part.
func (at *attendant) show(turn *session.Turn, s *stage) {
	at.mu.Lock()
	defer at.mu.Unlock()
	if at.turn == turn {
		at.stage = s
	}
}

// enter returns the running turn, or nil. It lasts until leave, which ends the
// context that it has joined to ctx.
func (at *attendant) enter(ctx context.Context) (s *stage, leave func()) {
	at.mu.Lock()
	defer at.mu.Unlock()
	if at.stage == nil {
		return nil, func() {}
	}
	joined := *at.stage
	joined.users.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	turnCtx := joined.ctx
	stop := context.AfterFunc(turnCtx, func() { cancel(context.Cause(turnCtx)) })
	joined.ctx = ctx
	return &joined, func() { stop(); cancel(nil); joined.users.Done() }
}

// greet reports whether the hooks of the session's start are yet to run.
func (at *attendant) greet() (first bool) {
	at.mu.Lock()
	defer at.mu.Unlock()
	first, at.greeted = !at.greeted, true
	return first
}

// farewell runs the hooks of the session's end, if those of its start have run.
func (at *attendant) farewell(why string) {
	at.mu.Lock()
	greeted := at.greeted
	at.greeted = false
	at.mu.Unlock()
	if c := at.crew.Load(); greeted && c != nil {
		c.hooks().Run(context.Background(), nil, hook.Event{Point: hook.SessionEnd, Source: why})
	}
}

// observe runs under the feed's lock.
func (as *attendants) observe(e api.Event, p api.Payload) {
	at := as.find(e.SessionID)
	if at == nil {
		return
	}
	if c := at.crew.Load(); c != nil {
		c.observe(e, p)
	}
	if _, ended := p.(api.TurnEnded); ended {
		if last := at.lastTurn.Load(); last != nil && *last == e.TurnID {
			go at.contain(at.close)
		}
	}
}

// close returns when the extensions have ended, or at once if a turn holds them.
func (at *attendant) close() {
	at.mu.Lock()
	held, first := at.turn != nil, !at.closing
	at.closing = at.closing || !held
	at.mu.Unlock()
	if held {
		return
	}
	if first {
		at.end()
	}
	<-at.closed
}

func (at *attendant) end() {
	defer close(at.closed)
	defer at.attendants.bySession.CompareAndDelete(at.id, at)
	at.farewell("other")
	at.swapping.Lock()
	defer at.swapping.Unlock()
	at.cancel()
	if c := at.crew.Load(); c != nil {
		c.close(hook.Ending)
	}
	for _, fixture := range at.fixtures {
		if fixture.Close != nil {
			fixture.Close(hook.Ending)
		}
	}
}

// closeIf closes some attendants together, and returns the wait for that.
func (as *attendants) closeIf(chosen func(sessionID string) bool) (wait func()) {
	var closing sync.WaitGroup
	as.bySession.Range(func(_, value any) bool {
		if at, _ := value.(*attendant); chosen(at.id) {
			closing.Go(func() { at.contain(at.close) })
		}
		return true
	})
	return closing.Wait
}
