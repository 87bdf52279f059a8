package session

import (
	"github.com/luc-harness/luc/api"
)

// Watcher is one client's attachment to a session. It keeps the session in
// memory until Detach, which must be called.
type Watcher struct {
	// Presence, if set before Follow, has the client told how many clients there are.
	Presence bool

	feed    *feed
	log     Log
	sink    Sink
	release func()
	// seq is the last stored event that was sent. Once the watcher has joined, the feed's lock guards it.
	seq uint64
}

// Attach prepares to send the events after a seq, or only new ones if the log
// is shorter. Nothing is sent before Follow. If a restart has left a turn waiting for
// an approval, the turn gets the caller's environment.
func (s *Session) Attach(caller Caller, sink Sink, after uint64) (*Watcher, api.Attached) {
	rec := s.recorder
	if s.Summary().Status == api.StatusWaiting {
		_ = rec.changeWithPlans(caller, func(p *planner) error { // watching needs none of it to succeed
			s.runner.claims.lendToOpenTurn(p)
			return nil
		})
	}
	v := rec.feed.current()
	w := &Watcher{feed: rec.feed, log: rec.log, sink: sink, seq: min(after, v.summary.LastSeq), release: rec.pin()}
	return w, api.Attached{Session: v.summary, Approvals: v.pending.Approvals, Questions: v.pending.Questions, Actions: v.pending.Actions}
}

// Follow sends stored events at the client's pace until it has caught up, and
// then joins the live ones.
func (w *Watcher) Follow() {
	for w.sink.WaitForRoom() && !w.join() {
		behind := w.feed.current().summary.LastSeq - w.seq
		events, err := w.log.Read(w.feed.id, w.seq, int(min(behind, pageSize)))
		if err != nil || len(events) == 0 {
			w.tellLagged() // attaching again meets the error, or the repaired log
			return
		}
		for _, event := range events {
			for !w.sink.Send(event) {
				if !w.sink.WaitForRoom() {
					return
				}
			}
			w.seq++
		}
	}
}

// join adds the watcher to the audience if no stored event lies between them.
func (w *Watcher) join() bool {
	f := w.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	if w.seq < f.view.summary.LastSeq {
		return false
	}
	f.audience.watchers[w] = true
	for _, delta := range f.streamed {
		f.audience.send(w, f.audience.encode(delta.turnID, delta.payload()))
	}
	f.audience.tellPresence()
	return true
}

// Detach stops the events.
func (w *Watcher) Detach() {
	f := w.feed
	f.withLock(func() {
		if f.audience.watchers[w] {
			delete(f.audience.watchers, w)
			f.audience.notifyIfWaiting(f.view)
			f.audience.tellPresence()
		}
	})
	w.release()
}

func (w *Watcher) tellLagged() {
	w.sink.SendLast(w.feed.audience.encode("", api.StreamLagged{LastSeq: w.seq}))
}
