package exthost

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// maxQueued is how many events are kept for a host that is starting or down.
const maxQueued = 1024

// observable lists the events of mode observe. session.shutdown is never sent.
func observable() []string {
	return []string{"session.start", "session.reload", "session.shutdown", "message.assistant.final", "tool.finished", "tool.error", "compaction.completed"}
}

// queue holds the events that a host is yet to be sent, across restarts.
type queue struct {
	wanted     []string
	translator *protocol.Translator
	events     chan protocol.Event
	wake       chan struct{}
	dropped    atomic.Int64
}

func newQueue(d *definition, s hook.Session) *queue {
	q := &queue{translator: protocol.NewTranslator(s), wake: make(chan struct{}, 1)}
	for _, sub := range d.Subscriptions {
		if sub.Mode == "observe" {
			q.wanted = append(q.wanted, sub.Event)
		}
	}
	if q.wanted != nil {
		q.events = make(chan protocol.Event, maxQueued)
	}
	first := protocol.Event{At: time.Now().UTC()}
	if version, reloaded := protocol.ReloadVersion(s); reloaded {
		first.Payload = object{"version": version}
		q.add("session.reload", first)
	} else {
		q.add("session.start", first)
	}
	return q
}

func (q *queue) observe(event api.Event, payload api.Payload) {
	if _, isDelta := payload.(api.MessageDelta); isDelta || q.wanted == nil {
		return
	}
	for _, e := range q.translator.Translate(event, payload) {
		if e.Kind == "session.compaction" {
			e.Kind = "compaction.completed"
		}
		q.add(e.Kind, e)
		if finished, ok := e.Payload.(protocol.Finished); ok && finished.Error != "" {
			q.add("tool.error", e)
		}
	}
}

func (q *queue) add(kind string, e protocol.Event) {
	if !slices.Contains(q.wanted, kind) {
		return
	}
	e.Kind = kind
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

func (q *queue) empty() bool { return len(q.events) == 0 }

// flush sends the queued events, and then the messages. A process that has failed
// leaves the events to the next.
func (p *process) flush(messages ...object) {
	p.order.Lock()
	defer p.order.Unlock()
	for e, ok := p.nextEvent(); ok; e, ok = p.nextEvent() {
		message := p.located(object{"type": "event", "event": e.Kind, "at": e.At})
		if e.Payload != nil {
			message["payload"] = e.Payload
		}
		if e.Seq != 0 {
			message["sequence"] = e.Seq
		}
		p.send(message)
	}
	for _, message := range messages {
		p.send(message)
	}
	if dropped := p.events.dropped.Swap(0); dropped > 0 {
		p.report(fmt.Sprintf("the host %s missed %d events, since %d were already waiting for it", p.ID, dropped, maxQueued))
	}
}

func (p *process) nextEvent() (e protocol.Event, ok bool) {
	if p.alive.Err() == nil {
		select {
		case e = <-p.events.events:
			return e, true
		default:
		}
	}
	return e, false
}
