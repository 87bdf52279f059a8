package hooks

import (
	"cmp"
	"context"
	"sync"

	"github.com/luc-harness/luc/adapters/system/rescue"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// deliver passes on what a run in the background has to say. Such a run cannot decide anything.
func (r *runner) deliver(resp response, err error) {
	defer rescue.To(r.report)
	if err != nil {
		r.report(err)
		return
	}
	out := parseOutput(resp.stdout)
	r.reportUnused(out)
	notice := out.systemMessage
	switch {
	case resp.blocks && bool(r.AsyncRewake) && !r.jobs.isSessionEnding():
		notice = joinLines(notice, cmp.Or(out.rewakeSummary, r.RewakeSummary))
		r.wokeModel.Store(true)
		heading := cmp.Or(r.RewakeMessage, "The "+r.title()+" reports:")
		body := cmp.Or(resp.stderr, out.reason, out.context, out.text)
		defer r.session.Wake(joinLines(heading, body)) // The user gets the notice first.
	case resp.blocks:
		notice = joinLines(notice, resp.stderr)
	case out.context != "" && !r.event.observed:
		mailboxOf(r.session).put(out.context)
		r.session.Extend(mailboxKey, mailboxExtension)
	}
	notice = joinLines(notice, missingProgramWarning(resp))
	if notice == "" {
		return
	}
	note := api.ClientAction{Kind: api.ActNote, Title: r.event.name + " hook", Body: notice}
	if _, err := r.session.Act(context.Background(), r.title(), note); err != nil {
		r.report(err)
	}
}

const mailboxKey = "claudehook.mailbox"

// mailbox holds context from runs in the background until something is next sent to the model.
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
	m.text = truncate(joinLines(m.text, text))
}

func (m *mailbox) hasText(hook.Event) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.text != ""
}

func (m *mailbox) take(context.Context, hook.Event) (hook.Outcome, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	out := hook.Outcome{Context: m.text}
	m.text = ""
	return out, nil
}

// mailboxExtension gives the mailbox's text to the model at the next prompt or tool result.
func mailboxExtension(s hook.Session) (instance hook.Instance) {
	m := mailboxOf(s)
	for _, point := range []hook.Point{hook.Input, hook.Result} {
		h := hook.Hook{Name: "context from background hooks", Point: point, Matches: m.hasText, Run: m.take}
		instance.Hooks = append(instance.Hooks, h)
	}
	return instance
}
