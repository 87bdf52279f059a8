package session

import (
	"slices"

	"github.com/luc-harness/luc/api"
)

// audience is all who hear of a session's events: the attached clients, the callers of
// Turns.Wait, and the user's notifier when there is nobody else. Its methods need the
// feed's lock held.
type audience struct {
	sessionID string
	onStatus  func(api.Session)
	watchers  map[*Watcher]bool
	// waiters has, by turn id, where that turn's end is awaited.
	waiters map[string][]chan api.TurnEnded
	// unstoredEnds has the ends that were sent without being stored, since the store had failed.
	unstoredEnds map[string]api.TurnEnded
	// unwatched is Plan.Unwatched, and notified the last approval or question that it was told of.
	unwatched func(api.Session, string)
	notified  string
}

func newAudience(sessionID string, onStatus func(api.Session)) *audience {
	return &audience{
		sessionID:    sessionID,
		onStatus:     onStatus,
		watchers:     map[*Watcher]bool{},
		waiters:      map[string][]chan api.TurnEnded{},
		unstoredEnds: map[string]api.TurnEnded{},
	}
}

func (a *audience) encode(turnID string, p api.Payload) []byte {
	event, _ := api.NewEvent(a.sessionID, turnID, p) // live events hold nothing that can fail to encode
	return event.Encode()
}

func (a *audience) sendStored(seq uint64, event []byte) {
	for w := range a.watchers {
		if seq != w.seq+1 { // a commit that was reported as failed reached the disk after all
			a.drop(w)
		} else if a.send(w, event) {
			w.seq = seq
		}
	}
}

func (a *audience) sendLive(turnID string, p api.Payload) {
	if len(a.watchers) == 0 {
		return
	}
	encoded := a.encode(turnID, p)
	for w := range a.watchers {
		a.send(w, encoded)
	}
}

// send drops a watcher that has no room, and then reports false.
func (a *audience) send(w *Watcher, event []byte) bool {
	sent := a.watchers[w] && w.sink.Send(event)
	if !sent {
		a.drop(w)
	}
	return sent
}

// drop detaches a watcher, and tells its client where to attach again.
func (a *audience) drop(w *Watcher) {
	if a.watchers[w] {
		delete(a.watchers, w)
		w.tellLagged()
	}
}

func (a *audience) tellPresence() {
	for w := range a.watchers {
		if w.Presence {
			a.send(w, a.encode("", api.Presence{Clients: len(a.watchers)}))
		}
	}
}

func (a *audience) statusChanged(v view) {
	a.onStatus(v.summary)
	a.notifyIfWaiting(v)
}

func (a *audience) turnEnded(s api.Session, turnID string, ended api.TurnEnded) {
	if len(a.watchers)+len(a.waiters[turnID]) == 0 && a.unwatched != nil {
		a.unwatched(s, "turn "+string(ended.Status))
	}
	for _, waiter := range a.waiters[turnID] {
		waiter <- ended
	}
	delete(a.waiters, turnID)
}

// notifyIfWaiting tells the user, once, of what waits for them while no client watches.
func (a *audience) notifyIfWaiting(v view) {
	if len(a.watchers) > 0 || a.unwatched == nil {
		return
	}
	var id, news string
	switch {
	case len(v.pending.Approvals) > 0:
		id = v.pending.Approvals[0].ApprovalID
		news = v.pending.Approvals[0].Tool + " needs approval"
	case len(v.pending.Questions) > 0:
		id = v.pending.Questions[0].QuestionID
		news = "a question needs an answer"
	case len(v.pending.Actions) > 0:
		id = v.pending.Actions[0].ActionID
		news = "a dialog needs an answer"
	}
	if id != "" && id != a.notified {
		a.notified = id
		a.unwatched(v.summary, news)
	}
}

// The feed's methods from here on take its lock on behalf of the audience.

func (f *feed) setUnwatched(notify func(api.Session, string)) {
	f.withLock(func() { f.audience.unwatched = notify })
}

func (f *feed) watched() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.audience.watchers) > 0
}

// addWaiter does nothing for a waiter that is there already.
func (f *feed) addWaiter(turnID string, waiter chan api.TurnEnded) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if waiters := f.audience.waiters; !slices.Contains(waiters[turnID], waiter) {
		waiters[turnID] = append(waiters[turnID], waiter)
	}
}

func (f *feed) removeWaiter(turnID string, waiter chan api.TurnEnded) {
	f.mu.Lock()
	defer f.mu.Unlock()
	waiters := f.audience.waiters
	waiters[turnID] = slices.DeleteFunc(waiters[turnID], func(w chan api.TurnEnded) bool { return w == waiter })
	if len(waiters[turnID]) == 0 {
		delete(waiters, turnID)
	}
}

func (f *feed) unstoredEnd(turnID string) (api.TurnEnded, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	ended, ok := f.audience.unstoredEnds[turnID]
	return ended, ok
}
