package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// replayed is how many of a session's events are shown again when it is opened.
const replayed = 300

// link is the way to the daemon. Nothing that waits for it runs on the program's goroutine.
type link struct {
	ctx     context.Context
	client  *sdk.Client
	send    func(tea.Msg)
	notices <-chan string
	remote  bool
	command string // as in sdk.Options.Command

	// last is closed when the newest call that must keep its order has ended.
	last     chan struct{}
	unfollow context.CancelFunc
}

// step is a message that says itself what to do.
type step func(*model) tea.Cmd

// request makes a call, and hands then its outcome.
func request[P, R any](l *link, method api.Method[P, R], params P, then func(*model, R, error) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		result, err := sdk.Call(l.ctx, l.client, method, params)
		return step(func(m *model) tea.Cmd { return then(m, result, err) })
	}
}

// fetch is request for a call whose failure is only to be shown.
func fetch[P, R any](l *link, method api.Method[P, R], params P, then func(*model, R) tea.Cmd) tea.Cmd {
	return request(l, method, params, func(m *model, result R, err error) tea.Cmd {
		if err != nil || then == nil {
			m.complain(err)
			return nil
		}
		return then(m, result)
	})
}

// inOrder runs cmd after those that were passed before it.
func (l *link) inOrder(cmd tea.Cmd) tea.Cmd {
	before, done := l.last, make(chan struct{})
	l.last = done
	return func() tea.Msg {
		defer close(done)
		if before != nil {
			<-before
		}
		return cmd()
	}
}

func after(wait time.Duration, then step) tea.Cmd {
	return tea.Tick(wait, func(time.Time) tea.Msg { return then })
}

// awaitNotice shows what the sdk has to tell.
func (l *link) awaitNotice() tea.Msg {
	select {
	case text := <-l.notices:
		return step(func(m *model) tea.Cmd {
			m.transcript.note(text)
			return l.awaitNotice
		})
	case <-l.ctx.Done():
		return nil
	}
}

// follow passes a session's events to the program, in place of any other's.
func (l *link) follow(s api.Session) tea.Cmd {
	if l.unfollow != nil {
		l.unfollow()
	}
	ctx, cancel := context.WithCancel(l.ctx)
	l.unfollow = cancel
	tell := func(then step) {
		l.send(step(func(m *model) tea.Cmd {
			if ctx.Err() != nil {
				return nil
			}
			return then(m)
		}))
	}
	return func() tea.Msg {
		err := l.relay(ctx, s, tell)
		tell(func(m *model) tea.Cmd { return m.fail(err) })
		return nil
	}
}

func (l *link) relay(ctx context.Context, s api.Session, tell func(step)) error {
	from := s.LastSeq - min(s.LastSeq, replayed)
	stream, err := l.client.Attach(ctx, s.ID, from)
	if err != nil {
		return err
	}
	defer stream.Close()
	stream.Lost = func() { tell(func(m *model) tea.Cmd { m.offline = true; return m.waitFor("reconnecting") }) }
	stream.Reconnected = func(context.Context) error {
		tell(func(m *model) tea.Cmd { m.offline = false; return m.waitFor(m.turn.phaseOrIdle()) })
		return nil
	}
	attached := stream.Attached
	tell(func(m *model) tea.Cmd { return m.attached(attached, from > 0) })
	for event, err := range stream.Events(ctx) {
		if err != nil {
			return err
		}
		arrived := time.Now()
		payload, _ := event.Payload() // one that does not decode is not shown
		tell(func(m *model) tea.Cmd { return m.observe(event, payload, arrived) })
	}
	return api.Errorf(api.CodeNotFound, "the session was deleted")
}
