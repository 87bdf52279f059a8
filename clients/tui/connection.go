package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// replayedEvents is how many of a session's events are shown again when it is opened.
const replayedEvents = 300

// A callback is a message that the model runs, on the program's goroutine.
type callback func() tea.Cmd

// after runs a callback once some time has passed.
func after(wait time.Duration, then callback) tea.Cmd {
	return tea.Tick(wait, func(time.Time) tea.Msg { return then })
}

// connection talks to the daemon. Nothing that waits for the daemon runs on the program's goroutine.
type connection struct {
	ctx    context.Context
	client *sdk.Client
	// send hands a message to the program from another goroutine.
	send    func(tea.Msg)
	notices <-chan string
	remote  bool
	// lucCommand is how a suggested command begins, as in sdk.Options.Command.
	lucCommand string
	onError    func(text string)

	// lastInOrder is closed when the newest command that was given to inOrder has ended.
	lastInOrder chan struct{}
	unfollow    context.CancelFunc
}

// showError shows an error, unless it is nil or the interface is ending anyway.
func (c *connection) showError(err error) {
	if err != nil && c.ctx.Err() == nil {
		c.onError(err.Error())
	}
}

// request makes a call, and hands its outcome to then.
func request[P, R any](c *connection, method api.Method[P, R], params P, then func(R, error) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		result, err := sdk.Call(c.ctx, c.client, method, params)
		return callback(func() tea.Cmd { return then(result, err) })
	}
}

// fetch is request for a call whose failure only needs to be shown. then may be nil.
func fetch[P, R any](c *connection, method api.Method[P, R], params P, then func(R) tea.Cmd) tea.Cmd {
	return request(c, method, params, func(result R, err error) tea.Cmd {
		c.showError(err)
		if err != nil || then == nil {
			return nil
		}
		return then(result)
	})
}

// inOrder runs cmd after the commands that were given to inOrder before it.
func (c *connection) inOrder(cmd tea.Cmd) tea.Cmd {
	previous := c.lastInOrder
	done := make(chan struct{})
	c.lastInOrder = done
	return func() tea.Msg {
		defer close(done)
		if previous != nil {
			<-previous
		}
		return cmd()
	}
}

// relayNotices hands each notice of the sdk to show.
func (c *connection) relayNotices(show func(text string)) tea.Cmd {
	return func() tea.Msg {
		select {
		case text := <-c.notices:
			return callback(func() tea.Cmd {
				show(text)
				return c.relayNotices(show)
			})
		case <-c.ctx.Done():
			return nil
		}
	}
}

// follow passes a session's events to a follower, and stops following any other session.
func (c *connection) follow(session api.Session, to *follower) tea.Cmd {
	if c.unfollow != nil {
		c.unfollow()
	}
	ctx, cancel := context.WithCancel(c.ctx)
	c.unfollow = cancel
	return func() tea.Msg {
		err := c.relayEvents(ctx, session, to)
		c.deliver(ctx, func() tea.Cmd { return to.fail(err) })
		return nil
	}
}

// deliver has the program run a callback, unless ctx is done by then.
func (c *connection) deliver(ctx context.Context, then callback) {
	c.send(callback(func() tea.Cmd {
		if ctx.Err() != nil {
			return nil
		}
		return then()
	}))
}

// relayEvents returns only when the session can no longer be followed, and says why.
func (c *connection) relayEvents(ctx context.Context, session api.Session, to *follower) error {
	afterSeq := session.LastSeq - min(session.LastSeq, replayedEvents)
	stream, err := c.client.Attach(ctx, session.ID, afterSeq)
	if err != nil {
		return err
	}
	defer stream.Close()
	stream.Lost = func() { c.deliver(ctx, to.disconnected) }
	stream.Reconnected = func(context.Context) error {
		c.deliver(ctx, to.reconnected)
		return nil
	}
	attached := stream.Attached
	c.deliver(ctx, func() tea.Cmd { return to.attached(attached, afterSeq > 0) })
	for event, err := range stream.Events(ctx) {
		if err != nil {
			return err
		}
		arrived := time.Now()
		payload, _ := event.Payload() // An event that does not decode is not shown.
		c.deliver(ctx, func() tea.Cmd { return to.observe(event, payload, arrived) })
	}
	return api.Errorf(api.CodeNotFound, "the session was deleted")
}
