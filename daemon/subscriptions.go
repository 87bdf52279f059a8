package daemon

import (
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/rpc/server"
	"github.com/luc-harness/luc/rpc/wire"
)

// attachments are the sessions that one connection watches. It is their
// session.Sink.
type attachments struct {
	caller   *caller
	outbox   *wire.Outbox
	presence bool
	watchers map[string]*session.Watcher
}

func newAttachments(c *caller, outbox *wire.Outbox) *attachments {
	return &attachments{caller: c, outbox: outbox, watchers: map[string]*session.Watcher{}}
}

// attach replays before the connection's next call starts, so that the answer
// to a later turn/wait cannot overtake the turn's events.
func (a *attachments) attach(call *server.Call, p api.AttachParams) (attached api.Attached, err error) {
	err = a.caller.sessions.With(p.SessionID, func(s *session.Session) error {
		a.remove(s.Summary().ID)
		var w *session.Watcher
		w, attached = s.Attach(a.caller, a, p.AfterSeq)
		w.Presence, a.watchers[attached.Session.ID] = a.presence, w
		attached.Session = a.caller.withLikelyModel(attached.Session)
		below := a.caller.sessions.PendingBelow(attached.Session.ID)
		attached.Approvals, attached.Questions = append(slices.Clip(attached.Approvals), below.Approvals...), append(slices.Clip(attached.Questions), below.Questions...)
		call.After(w.Follow)
		return nil
	})
	return attached, err
}

func (a *attachments) detach(_ *server.Call, p api.SessionRef) (api.Empty, error) {
	if a.remove(p.SessionID) { // it may have been deleted
		return api.Empty{}, nil
	}
	return api.Empty{}, a.caller.sessions.With(p.SessionID, func(s *session.Session) error {
		a.remove(s.Summary().ID)
		return nil
	})
}

func (a *attachments) remove(id string) bool {
	w, found := a.watchers[id]
	if found {
		w.Detach()
		delete(a.watchers, id)
	}
	return found
}

func (a *attachments) close() {
	for id := range a.watchers {
		a.remove(id)
	}
}

func (a *attachments) Send(event []byte) bool { return a.outbox.Notify(api.EventNotice.Name, event) }
func (a *attachments) SendLast(event []byte)  { a.outbox.Push(wire.Notice(api.EventNotice.Name, event)) }
func (a *attachments) WaitForRoom() bool      { return a.outbox.WaitForRoom() }
