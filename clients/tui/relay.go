package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
)

// replayedEvents is how many of a session's events are shown again when it is opened.
const replayedEvents = 300

// A relay hands the events of a session and of its subagents to the follower. It runs beside
// the program, so it can wait for the daemon between two events, and thereby keep things in order.
type relay struct {
	ctx  context.Context
	conn *ui.Connection
	to   *follower
	// opened is the time of the session's last event when it was opened. What a subagent did before that is old.
	opened time.Time
}

// deliver has the program run a callback, unless another session is followed by then.
func (r *relay) deliver(then ui.Callback) {
	r.conn.Send(ui.Callback(func() tea.Cmd {
		if r.ctx.Err() != nil {
			return nil
		}
		return then()
	}))
}

// run returns only when the session can no longer be followed, and says why.
func (r *relay) run(session api.Session) error {
	afterSeq := session.LastSeq - min(session.LastSeq, replayedEvents)
	stream, err := r.conn.Client.Attach(r.ctx, session.ID, afterSeq)
	if err != nil {
		return err
	}
	defer stream.Close()
	stream.Lost = func() { r.deliver(r.to.disconnected) }
	stream.Reconnected = func(context.Context) error {
		r.deliver(r.to.reconnected)
		return nil
	}
	attached := stream.Attached
	r.opened = attached.Session.UpdatedAt
	r.deliver(func() tea.Cmd { return r.to.attached(attached, afterSeq > 0) })
	subagents := subagentRelays{}
	subagents.startRunning(r, attached.Session)

	// changingTurn is the latest turn that may have changed files.
	changingTurn := ""
	if afterSeq > 0 {
		changingTurn = attached.Session.TurnID
	}
	for event, err := range stream.Events(r.ctx) {
		if err != nil {
			return err
		}
		arrived := time.Now()
		payload, _ := event.Payload() // An event that does not decode is not shown.
		isOld := event.Seq != 0 && event.Seq <= attached.Session.LastSeq
		subagents.around(r, payload, isOld, func() tea.Cmd { return r.to.observe(event, payload, arrived) })
		switch payload.(type) {
		case api.FilesChanged:
			if !isOld || event.TurnID == attached.Session.TurnID {
				changingTurn = event.TurnID
			}
		case api.TurnEnded:
			if event.TurnID == changingTurn {
				r.deliverChanges(session.ID, event.TurnID)
			}
		}
		if event.Seq == attached.Session.LastSeq { // Any sooner, word of a missing provider would land amid the history.
			r.deliver(r.to.status.measureContext)
		}
	}
	return api.Errorf(api.CodeNotFound, "the session was deleted")
}

// deliverChanges has what a turn changed shown before anything of the next turn.
func (r *relay) deliverChanges(sessionID, turnID string) {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(r.ctx, patience)
	defer cancel()
	params := api.DiffParams{SessionRef: api.SessionRef{SessionID: sessionID}, TurnID: turnID, Stat: true}
	diff, err := sdk.Call(ctx, r.conn.Client, api.SessionDiff, params)
	if err != nil && ctx.Err() == nil { // The daemon refuses, for one, a turn that has been undone.
		return
	}
	r.deliver(func() tea.Cmd {
		r.to.transcript.printTurnChanges(diff, err)
		return nil
	})
}

// subagentRelays holds the relays of one session's subagents, by their sessions.
type subagentRelays map[string]*subagentRelay

func (all subagentRelays) get(r *relay, sessionID string) *subagentRelay {
	if all[sessionID] == nil {
		all[sessionID] = &subagentRelay{relay: r, sessionID: sessionID, below: subagentRelays{}}
	}
	return all[sessionID]
}

// startRunning follows the subagents that were at work before their parent was attached to.
func (all subagentRelays) startRunning(r *relay, parent api.Session) {
	if parent.Tasks == 0 {
		return
	}
	list, _ := sdk.Call(r.ctx, r.conn.Client, api.TaskList, api.SessionRef{SessionID: parent.ID}) // Without it, they show once they end.
	for _, task := range list.Tasks {
		if task.SubagentID == "" || !task.Running() {
			continue
		}
		r.deliver(func() tea.Cmd {
			r.to.transcript.noteTask(parent.ID, task)
			return nil
		})
		all.get(r, task.SubagentID).start()
	}
}

// around delivers an event of the parent. All that a subagent does is delivered after the
// event that starts it, and before the event that ends it.
func (all subagentRelays) around(r *relay, payload api.Payload, isOld bool, observe ui.Callback) {
	updated, isTask := payload.(api.TaskUpdated)
	switch {
	case !isTask || isOld || updated.SubagentID == "":
		r.deliver(observe)
	case updated.Running():
		r.deliver(observe)
		all.get(r, updated.SubagentID).start()
	default:
		all.get(r, updated.SubagentID).finish()
		r.deliver(observe)
	}
}

// A subagentRelay follows one subagent while that is at work. If it cannot, the subagent
// shows less, which is no reason to end the interface.
type subagentRelay struct {
	relay     *relay
	sessionID string
	// stop ends the goroutine that follows, and waits for it. It is nil while there is none.
	stop func()

	// That goroutine owns these while it runs.
	lastSeq uint64
	below   subagentRelays
}

func (s *subagentRelay) start() {
	if s.stop != nil {
		return
	}
	ctx, cancel := context.WithCancel(s.relay.ctx)
	done := make(chan struct{})
	s.stop = func() {
		cancel()
		<-done
	}
	go func() {
		defer close(done)
		s.follow(ctx)
	}()
}

func (s *subagentRelay) follow(ctx context.Context) {
	const firstWait, lastWait = 10 * time.Millisecond, 10 * time.Second
	stream, err := s.relay.conn.Client.Attach(ctx, s.sessionID, s.lastSeq)
	// A subagent's task is announced just before its session is made.
	for wait := firstWait; api.CodeOf(err) == api.CodeNotFound && wait < lastWait; wait *= 2 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		stream, err = s.relay.conn.Client.Attach(ctx, s.sessionID, s.lastSeq)
	}
	if err != nil {
		return
	}
	defer stream.Close()
	s.below.startRunning(s.relay, stream.Session)
	for event, err := range stream.Events(ctx) {
		if err != nil {
			return
		}
		s.pass(event)
	}
}

// finish stops following, and delivers the events that had not arrived yet.
func (s *subagentRelay) finish() {
	if s.stop != nil {
		s.stop()
		s.stop = nil
	}
	missed, _ := s.relay.conn.EventsAfter(s.relay.ctx, s.sessionID, s.lastSeq)
	for _, event := range missed {
		s.pass(event)
	}
}

func (s *subagentRelay) pass(event api.Event) {
	s.lastSeq = max(s.lastSeq, event.Seq)
	payload, _ := event.Payload() // An event that does not decode is not shown.
	isOld := event.Seq != 0 && !event.Time.After(s.relay.opened)
	s.below.around(s.relay, payload, isOld, func() tea.Cmd { return s.relay.to.observeSubagent(event, payload, isOld) })
}
