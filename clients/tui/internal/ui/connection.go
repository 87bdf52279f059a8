// Package ui holds what the interface of a session and the board have in common: the
// connection, the terminal, the editor, and the dialogs for what a session asks.
package ui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// A Callback is a message that the model runs, on the program's goroutine.
type Callback func() tea.Cmd

// After runs a callback once some time has passed.
func After(wait time.Duration, then Callback) tea.Cmd {
	return tea.Tick(wait, func(time.Time) tea.Msg { return then })
}

// Connection talks to the daemon. Nothing that waits for the daemon runs on the program's goroutine.
type Connection struct {
	Ctx    context.Context
	Client *sdk.Client
	// Send hands a message to the program from another goroutine.
	Send    func(tea.Msg)
	notices <-chan string
	Remote  bool
	// LucCommand is how a suggested command begins, as in sdk.Options.Command.
	LucCommand string
	OnError    func(text string)

	// lastInOrder is closed when the newest command that was given to InOrder has ended.
	lastInOrder chan struct{}
}

// Dial connects to the daemon. The connection lasts until its client is closed.
func Dial(ctx context.Context, options sdk.Options) (*Connection, error) {
	notices := make(chan string, 16)
	options.Notice = func(text string) {
		select {
		case notices <- text:
		default:
		}
	}
	client, err := sdk.Dial(ctx, options)
	if err != nil {
		return nil, err
	}
	return &Connection{Ctx: ctx, Client: client, notices: notices, Remote: options.Remote != "", LucCommand: options.Command()}, nil
}

// ShowError shows an error, unless it is nil or the interface is ending anyway.
func (c *Connection) ShowError(err error) {
	if err != nil && c.Ctx.Err() == nil {
		c.OnError(err.Error())
	}
}

// Request makes a call, and hands its outcome to then.
func Request[P, R any](c *Connection, method api.Method[P, R], params P, then func(R, error) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		result, err := sdk.Call(c.Ctx, c.Client, method, params)
		return Callback(func() tea.Cmd { return then(result, err) })
	}
}

// Fetch is Request for a call whose failure only needs to be shown. then may be nil.
func Fetch[P, R any](c *Connection, method api.Method[P, R], params P, then func(R) tea.Cmd) tea.Cmd {
	return Request(c, method, params, func(result R, err error) tea.Cmd {
		c.ShowError(err)
		if err != nil || then == nil {
			return nil
		}
		return then(result)
	})
}

// InOrder runs cmd after the commands that were given to InOrder before it.
func (c *Connection) InOrder(cmd tea.Cmd) tea.Cmd {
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

// RelayNotices hands each notice of the sdk to show, until ctx ends.
func (c *Connection) RelayNotices(ctx context.Context, show func(text string)) tea.Cmd {
	return func() tea.Msg {
		select {
		case text := <-c.notices:
			return Callback(func() tea.Cmd {
				show(text)
				return c.RelayNotices(ctx, show)
			})
		case <-ctx.Done():
			return nil
		}
	}
}

// Watch hands the news of the sessions to then, until ctx ends or there is an error. News that
// comes faster than it is shown is handed over together, so that it costs one frame.
func (c *Connection) Watch(ctx context.Context, lists []api.ListParams, then func([]sdk.SessionNews, error) tea.Cmd) tea.Cmd {
	const backlog = 1024
	queue := make(chan sdk.SessionNews, backlog)
	var failure error // It is read only once the queue is closed.
	fill := func() tea.Msg {
		defer close(queue)
		for news, err := range c.Client.WatchSessions(ctx, lists...) {
			failure = err
			select {
			case queue <- news:
			case <-ctx.Done():
				return nil
			}
		}
		return nil
	}
	var drain tea.Cmd
	drain = func() tea.Msg {
		first, open := <-queue
		batch := []sdk.SessionNews{first}
		for range len(queue) {
			batch = append(batch, <-queue)
		}
		return Callback(func() tea.Cmd {
			switch {
			case ctx.Err() != nil:
				return nil
			case !open:
				return then(nil, failure)
			}
			return tea.Batch(then(batch, nil), drain)
		})
	}
	return tea.Batch(fill, drain)
}

// EventsAfter waits for a session's stored events after a seq. With an error, it returns those that it got.
func (c *Connection) EventsAfter(ctx context.Context, sessionID string, afterSeq uint64) (events []api.Event, err error) {
	params := api.EventsParams{SessionRef: api.SessionRef{SessionID: sessionID}, AfterSeq: afterSeq}
	for {
		page, err := sdk.Call(ctx, c.Client, api.SessionEvents, params)
		events = append(events, page.Events...)
		if err != nil || !page.HasMore || len(page.Events) == 0 {
			return events, err
		}
		params.AfterSeq = events[len(events)-1].Seq
	}
}

// DoNothing is the callback that has no effect.
func DoNothing() tea.Cmd { return nil }
