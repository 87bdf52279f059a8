package protocol

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/luc-harness/luc/engine/hook"
)

// maxEarly is how many events are kept for those that subscribe after them.
const maxEarly = 256

// bus carries the events that only extensions cause, which are not in the log.
type bus struct {
	mu          sync.Mutex
	early       []Event
	subscribers []*func(Event)
	reloaded    bool
	version     int
}

func busOf(s hook.Session) *bus {
	return s.Shared("lucwire.bus", func() any { return new(bus) }).(*bus)
}

// Publish tells the session's subscribers of an event, on the caller's goroutine.
// A HookStatus about a run for a hook.* event is dropped, so hooks cannot loop.
func Publish(s hook.Session, kind string, payload any) {
	if status, ok := payload.(HookStatus); ok && strings.HasPrefix(status.EventKind, "hook.") {
		return
	}
	b, e := busOf(s), Event{At: time.Now().UTC(), SessionID: s.ID, AgentID: AgentID(s), Kind: kind, Payload: payload}
	b.mu.Lock()
	if len(b.early) < maxEarly {
		b.early = append(b.early, e)
	}
	subscribers := slices.Clone(b.subscribers)
	b.mu.Unlock()
	for _, receive := range subscribers {
		(*receive)(e)
	}
}

// Subscribe passes on what is published until cancel is called. Instances start
// one after another, so it first passes on what came before. receive must be safe
// for concurrent use and must not block; it may publish.
func Subscribe(s hook.Session, receive func(Event)) (cancel func()) {
	b := busOf(s)
	b.mu.Lock()
	early := b.early
	b.subscribers = append(b.subscribers, &receive)
	b.mu.Unlock()
	for _, e := range early {
		receive(e)
	}
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.subscribers = slices.DeleteFunc(b.subscribers, func(other *func(Event)) bool { return other == &receive })
	}
}

// Reloaded says that s comes of a reload. Call it before any instance starts.
func Reloaded(s hook.Session, version int) {
	b := busOf(s)
	b.mu.Lock()
	b.reloaded, b.version = true, version
	b.mu.Unlock()
	Publish(s, "reload.started", object{"version": version})
	Publish(s, "reload.finished", object{"version": version})
}

// ReloadVersion returns what Reloaded was told, if it was called.
func ReloadVersion(s hook.Session) (version int, reloaded bool) {
	b := busOf(s)
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.version, b.reloaded
}
