package exthost

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// maxQueued is how many events are kept for a host that is starting or down.
const maxQueued = 1024

// observedEvents lists the events of mode observe. A manifest may name session.shutdown,
// but that event is never sent.
func observedEvents() []string {
	return []string{
		"session.start", "session.reload", "session.shutdown",
		"message.assistant.final", "tool.finished", "tool.error", "compaction.completed",
	}
}

// eventQueue holds the events that a host is yet to be sent. It outlasts restarts.
type eventQueue struct {
	subscribed []string
	translator *protocol.Translator
	events     chan protocol.Event
	// wake gets a value when an event was added or dropped.
	wake    chan struct{}
	dropped atomic.Int64
}

// newEventQueue returns a queue that starts with session.start or session.reload.
func newEventQueue(m *manifest, s hook.Session) *eventQueue {
	q := &eventQueue{translator: protocol.NewTranslator(s), wake: make(chan struct{}, 1)}
	for _, sub := range m.Subscriptions {
		if sub.Mode == "observe" {
			q.subscribed = append(q.subscribed, sub.Event)
		}
	}
	if len(q.subscribed) > 0 {
		q.events = make(chan protocol.Event, maxQueued)
	}
	first := protocol.Event{At: time.Now().UTC(), Kind: "session.start"}
	if version, reloaded := protocol.ReloadVersion(s); reloaded {
		first.Kind = "session.reload"
		first.Payload = object{"version": version}
	}
	q.add(first)
	return q
}

// observe queues what the host has subscribed to of an event of the session.
func (q *eventQueue) observe(event api.Event, payload api.Payload) {
	if _, isDelta := payload.(api.MessageDelta); isDelta || len(q.subscribed) == 0 {
		return
	}
	for _, e := range q.translator.Translate(event, payload) {
		if e.Kind == "session.compaction" {
			e.Kind = "compaction.completed"
		}
		q.add(e)
		if finished, ok := e.Payload.(protocol.Finished); ok && finished.Error != "" {
			e.Kind = "tool.error"
			q.add(e)
		}
	}
}

// add never blocks. It drops the event if the queue is full.
func (q *eventQueue) add(e protocol.Event) {
	if !slices.Contains(q.subscribed, e.Kind) {
		return
	}
	select {
	case q.events <- e:
	default:
		q.dropped.Add(1)
	}
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// take returns the oldest event, if there is one.
func (q *eventQueue) take() (protocol.Event, bool) {
	select {
	case e := <-q.events:
		return e, true
	default:
		return protocol.Event{}, false
	}
}

func (q *eventQueue) isEmpty() bool { return len(q.events) == 0 }

func eventMessage(e protocol.Event) object {
	message := object{"type": "event", "event": e.Kind, "at": e.At}
	if e.Payload != nil {
		message["payload"] = e.Payload
	}
	if e.Seq != 0 {
		message["sequence"] = e.Seq
	}
	return message
}
