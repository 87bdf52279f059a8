package luc

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
	"strings"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// cause names the hook that caused an event. The zero value means that no hook did.
//
// What a hook causes reaches only the other hooks, and what those do about it, as a
// follow-up, reaches no hook. So hooks cannot loop.
type cause struct {
	hookID     string
	isFollowUp bool
}

// These start the name under which a hook performs an action.
const (
	hookPrefix     = "hook "
	followUpPrefix = "follow-up hook "
)

// reaches reports whether a hook is run for an event with this cause.
func (c cause) reaches(hookID string) bool { return !c.isFollowUp && c.hookID != hookID }

// next returns the cause of whatever a hook does about an event with this cause.
func (c cause) next(hookID string) cause { return cause{hookID: hookID, isFollowUp: c.hookID != ""} }

// String returns the name under which an action is logged. parseCause reads it back.
func (c cause) String() string {
	if c.isFollowUp {
		return followUpPrefix + c.hookID
	}
	return hookPrefix + c.hookID
}

func parseCause(by string) cause {
	if id, ok := strings.CutPrefix(by, followUpPrefix); ok {
		return cause{hookID: id, isFollowUp: true}
	}
	if id, ok := strings.CutPrefix(by, hookPrefix); ok {
		return cause{hookID: id}
	}
	return cause{}
}

// causeTracker finds the causes of a session's events. It must be given them in order.
type causeTracker struct {
	notes *noteCauses

	mu sync.Mutex
	// open has the causes of the calls and dialogs that have not ended, by id.
	open map[string]cause
}

func newCauseTracker(s hook.Session) *causeTracker {
	return &causeTracker{notes: noteCausesOf(s), open: map[string]cause{}}
}

func (t *causeTracker) causeOf(payload api.Payload) cause {
	t.mu.Lock()
	defer t.mu.Unlock()
	var c cause
	switch p := payload.(type) {
	case api.ToolRequested:
		c = parseCause(p.By)
		t.open[p.CallID] = c
	case api.ToolFinished:
		c = t.open[p.CallID]
		delete(t.open, p.CallID)
	case api.ActionRequested:
		c = parseCause(p.By)
		if p.Action.IsDialog() {
			t.open[p.ActionID] = c
		}
	case api.ActionResolved:
		c = t.open[p.ActionID]
		delete(t.open, p.ActionID)
	case api.Note:
		c = t.notes.find(noteKeyOf(p.Title, p.Text))
	}
	return c
}

// noteCauses remembers the latest notes that a session's hooks have written, because the
// log does not say who wrote a note.
type noteCauses struct {
	mu     sync.Mutex
	latest []noteCause
}

type noteCause struct {
	key   noteKey
	cause cause
}

// noteKey is the hash of a note's text.
type noteKey [sha256.Size]byte

func noteKeyOf(title, body string) noteKey {
	return sha256.Sum256([]byte(cmp.Or(strings.TrimSpace(body), strings.TrimSpace(title))))
}

func noteCausesOf(s hook.Session) *noteCauses {
	return s.Shared("luc.noteCauses", func() any { return new(noteCauses) }).(*noteCauses)
}

// recordingNotes returns a session that records c as the cause of each note written through it.
func recordingNotes(s hook.Session, c cause) hook.Session {
	act := s.Act
	notes := noteCausesOf(s)
	s.Act = func(ctx context.Context, by string, action api.ClientAction) (api.ActionResult, error) {
		if action.Kind == api.ActNote {
			notes.add(noteKeyOf(action.Title, action.Body), c)
		}
		return act(ctx, by, action)
	}
	return s
}

func (n *noteCauses) add(key noteKey, c cause) {
	const maxKept = 1024
	n.mu.Lock()
	defer n.mu.Unlock()
	n.latest = n.latest[max(0, len(n.latest)-maxKept):]
	n.latest = append(n.latest, noteCause{key: key, cause: c})
}

func (n *noteCauses) find(key noteKey) cause {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, note := range slices.Backward(n.latest) {
		if note.key == key {
			return note.cause
		}
	}
	return cause{}
}
