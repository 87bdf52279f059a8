package hooks

import (
	"context"
	"sync"

	"github.com/luc-harness/luc/engine/hook"
)

const mailboxKey = "claudehook.mailbox"

// mailbox holds context from the background until the model is next spoken to.
type mailbox struct {
	mu   sync.Mutex
	text string
}

func mailboxOf(s hook.Session) *mailbox {
	return s.Shared(mailboxKey, func() any { return &mailbox{} }).(*mailbox)
}

func (m *mailbox) put(text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.text = clip(lines(m.text, text))
}

func (m *mailbox) filled(hook.Event) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.text != ""
}

func (m *mailbox) take(context.Context, hook.Event) (out hook.Outcome, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	out.Context, m.text = m.text, ""
	return out, nil
}

// courier empties the mailbox at the next prompt or tool result.
func courier(s hook.Session) (instance hook.Instance) {
	m := mailboxOf(s)
	for _, point := range []hook.Point{hook.Input, hook.Result} {
		instance.Hooks = append(instance.Hooks, hook.Hook{Name: "context from background hooks", Point: point, Matches: m.filled, Run: m.take})
	}
	return instance
}
