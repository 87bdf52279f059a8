package daemon

import (
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/methods"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/rpc/wire"
)

// subscriptions are the sessions that one connection watches. It is their session.Sink.
type subscriptions struct {
	services *services
	outbox   *wire.Outbox
	// presence says that the client wants to be told how many clients a session has.
	presence bool
	watchers map[string]*session.Watcher
}

// attach replays before the connection's next call starts, so that the answer
// to a later turn/wait cannot overtake the turn's events.
func (sub *subscriptions) attach(call methods.Call, p api.AttachParams) (api.Attached, error) {
	agents := sub.services.agents
	return session.With(sub.services.sessions, p.SessionID, func(s *session.Session) (api.Attached, error) {
		sub.remove(s.ID)
		w, attached := s.Attach(agents.Caller(call.Client), sub, p.AfterSeq)
		w.Presence = sub.presence
		sub.watchers[s.ID] = w
		attached.Session = methods.WithLikelyModel(sub.services.resolver, agents, call.Client, attached.Session)
		below := s.Family.PendingInSubagents()
		attached.Approvals = append(slices.Clip(attached.Approvals), below.Approvals...)
		attached.Questions = append(slices.Clip(attached.Questions), below.Questions...)
		call.After(w.Follow)
		return attached, nil
	})
}

func (sub *subscriptions) detach(_ methods.Call, p api.SessionRef) (api.Empty, error) {
	if sub.remove(p.SessionID) { // the session may have been deleted
		return api.Empty{}, nil
	}
	return api.Empty{}, sub.services.sessions.With(p.SessionID, func(s *session.Session) error {
		sub.remove(s.ID)
		return nil
	})
}

func (sub *subscriptions) remove(id string) bool {
	w, found := sub.watchers[id]
	if found {
		w.Detach()
		delete(sub.watchers, id)
	}
	return found
}

func (sub *subscriptions) close() {
	for id := range sub.watchers {
		sub.remove(id)
	}
}

func (sub *subscriptions) Send(event []byte) bool {
	return sub.outbox.Notify(api.EventNotice.Name, event)
}
func (sub *subscriptions) SendLast(event []byte) {
	sub.outbox.Push(wire.Notice(api.EventNotice.Name, event))
}
func (sub *subscriptions) WaitForRoom() bool { return sub.outbox.WaitForRoom() }
