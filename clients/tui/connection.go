package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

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
	r := &relay{ctx: ctx, conn: c, to: to}
	return func() tea.Msg {
		err := r.run(session)
		r.deliver(func() tea.Cmd { return to.fail(err) })
		return nil
	}
}

// eventsAfter waits for a session's stored events after a seq. With an error, it returns those that it got.
func (c *connection) eventsAfter(ctx context.Context, sessionID string, afterSeq uint64) (events []api.Event, err error) {
	params := api.EventsParams{SessionRef: api.SessionRef{SessionID: sessionID}, AfterSeq: afterSeq}
	for {
		page, err := sdk.Call(ctx, c.client, api.SessionEvents, params)
		events = append(events, page.Events...)
		if err != nil || !page.HasMore || len(page.Events) == 0 {
			return events, err
		}
		params.AfterSeq = events[len(events)-1].Seq
	}
}
