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

// cause is the hook that an event comes of, if any. What a hook causes reaches only
// the others, and what they do about it reaches none. So hooks cannot loop.
type cause struct {
	hook  string
	final bool
}

const byHook, byFinalHook = "hook ", "follow-up hook "

func (c cause) reaches(id string) bool { return !c.final && c.hook != id }

// next returns the cause of what a hook does about an event with this one.
func (c cause) next(id string) cause { return cause{id, c.hook != ""} }

// String is what an action is performed by, and parseCause reads it back from the log.
func (c cause) String() string {
	if c.final {
		return byFinalHook + c.hook
	}
	return byHook + c.hook
}

func parseCause(by string) cause {
	if id, ok := strings.CutPrefix(by, byFinalHook); ok {
		return cause{id, true}
	}
	if id, ok := strings.CutPrefix(by, byHook); ok {
		return cause{hook: id}
	}
	return cause{}
}

// acting returns a session that remembers the cause of each note.
func (c cause) acting(s hook.Session) hook.Session {
	act, notes := s.Act, notesOf(s)
	s.Act = func(ctx context.Context, by string, action api.ClientAction) (api.ActionResult, error) {
		if action.Kind == api.ActNote {
			notes.add(noteKey(action.Title, action.Body), c)
		}
		return act(ctx, by, action)
	}
	return s
}

// tracer finds the causes of a session's events, which it is given in order.
type tracer struct {
	notes *notes
	mu    sync.Mutex
	open  map[string]cause // calls and dialogs, by id
}

func newTracer(s hook.Session) *tracer { return &tracer{notes: notesOf(s), open: map[string]cause{}} }

func (t *tracer) of(payload api.Payload) (c cause) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch p := payload.(type) {
	case api.ToolRequested:
		c = parseCause(p.By)
		t.open[p.CallID] = c
	case api.ToolFinished:
		c = t.open[p.CallID]
		delete(t.open, p.CallID)
	case api.ActionRequested:
		if c = parseCause(p.By); p.Action.IsDialog() {
			t.open[p.ActionID] = c
		}
	case api.ActionResolved:
		c = t.open[p.ActionID]
		delete(t.open, p.ActionID)
	case api.Note:
		c = t.notes.find(noteKey(p.Title, p.Text))
	}
	return c
}

// notes are the latest that hooks have written. The log does not say whose a note is.
type notes struct {
	mu     sync.Mutex
	latest []note
}

type note struct {
	key [sha256.Size]byte
	cause
}

func notesOf(s hook.Session) *notes {
	return s.Shared("lucformat.notes", func() any { return new(notes) }).(*notes)
}

func noteKey(title, body string) [sha256.Size]byte {
	return sha256.Sum256([]byte(cmp.Or(strings.TrimSpace(body), strings.TrimSpace(title))))
}

func (n *notes) add(key [sha256.Size]byte, c cause) {
	const kept = 1024
	n.mu.Lock()
	defer n.mu.Unlock()
	n.latest = append(n.latest[max(0, len(n.latest)-kept):], note{key, c})
}

func (n *notes) find(key [sha256.Size]byte) cause {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, known := range slices.Backward(n.latest) {
		if known.key == key {
			return known.cause
		}
	}
	return cause{}
}
