package protocol

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/luc-harness/luc/engine/hook"
)

// maxEarly is how many of a session's first events are kept for later subscribers.
const maxEarly = 256

// bus carries the events that extensions themselves cause, such as hook.started. They
// are not in the session's log.
type bus struct {
	mu          sync.Mutex
	early       []Event
	subscribers []*func(Event)
	// reloaded and version are set by Reloaded.
	reloaded bool
	version  int
}

func busOf(s hook.Session) *bus {
	return s.Shared("protocol.bus", func() any { return new(bus) }).(*bus)
}

// Publish tells the session's subscribers of an event, on the caller's goroutine.
// It drops the status of a hook that ran for a hook.* event, so that hooks cannot loop.
func Publish(s hook.Session, kind string, payload any) {
	if status, ok := payload.(HookStatus); ok && strings.HasPrefix(status.EventKind, "hook.") {
		return
	}
	e := Event{At: time.Now().UTC(), SessionID: s.ID, AgentID: AgentID(s), Kind: kind, Payload: payload}
	b := busOf(s)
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

// Subscribe calls receive with each published event until cancel is called. Extensions
// start one after another, so receive first gets the events that came before. It must be
// safe for concurrent use and must not block; it may publish.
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

// MarkReloaded records that the session's extensions start because of a reload, and publishes
// the reload events. Call it before any extension starts.
func MarkReloaded(s hook.Session, version int) {
	b := busOf(s)
	b.mu.Lock()
	b.reloaded = true
	b.version = version
	b.mu.Unlock()
	Publish(s, "reload.started", object{"version": version})
	Publish(s, "reload.finished", object{"version": version})
}

// ReloadVersion returns the version that Reloaded was given, and whether it was called.
func ReloadVersion(s hook.Session) (version int, reloaded bool) {
	b := busOf(s)
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.version, b.reloaded
}
