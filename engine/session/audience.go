package session

import (
	"fmt"
	"slices"

	"github.com/luc-harness/luc/api"
)

// audience is all who hear of a session's events: the attached clients, the callers of
// Turns.Wait, and the user's notifier when there is nobody else. Its methods need the
// feed's lock held.
type audience struct {
	sessionID string
	onChange  func(before, after api.Session)
	watchers  map[*Watcher]bool
	// waiters has, by turn id, where that turn's end is awaited.
	waiters map[string][]chan api.TurnEnded
	// unstoredEnds has the ends that were sent without being stored, since the store had failed.
	unstoredEnds map[string]api.TurnEnded
	// unwatched is Plan.Unwatched, and notified the last approval or question that it was told of.
	unwatched func(api.Session, string)
	notified  string
}

func newAudience(sessionID string, onChange func(before, after api.Session)) *audience {
	return &audience{
		sessionID:    sessionID,
		onChange:     onChange,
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

func (a *audience) changed(before api.Session, v view) {
	a.onChange(before, v.summary)
	a.notifyIfWaiting(v)
}

func (a *audience) turnEnded(s api.Session, turnID string, ended api.TurnEnded) {
	if len(a.watchers)+len(a.waiters[turnID]) == 0 && a.unwatched != nil {
		a.unwatched(s, newsOfEnd(s, turnID, ended))
	}
	for _, waiter := range a.waiters[turnID] {
		waiter <- ended
	}
	delete(a.waiters, turnID)
}

// newsOfEnd says how a turn has ended. One that could not do all it tried is no plain success.
func newsOfEnd(s api.Session, turnID string, ended api.TurnEnded) string {
	switch {
	case ended.Status != api.TurnCompleted || turnID != s.TurnID || s.LastTurnDenials == 0:
		return "turn " + string(ended.Status)
	case s.LastTurnDenials == 1:
		return "turn ended with a call denied"
	}
	return fmt.Sprintf("turn ended with %d calls denied", s.LastTurnDenials)
}

// notifyIfWaiting tells the user, once, of what waits for them while no client watches. A subagent
// tells of its own waits.
func (a *audience) notifyIfWaiting(v view) {
	waiting := v.summary.Waiting
	if len(a.watchers) > 0 || a.unwatched == nil || waiting == nil || waiting.ID == a.notified {
		return
	}
	var news string
	switch {
	case len(v.pending.Approvals) > 0:
		news = v.pending.Approvals[0].Tool + " needs approval"
	case len(v.pending.Questions) > 0:
		news = "a question needs an answer"
	case len(v.pending.Actions) > 0:
		news = "a dialog needs an answer"
	default:
		return
	}
	a.notified = waiting.ID
	a.unwatched(v.summary, news)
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
