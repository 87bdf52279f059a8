package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/wire"
)

// SessionNews is what WatchSessions yields.
type SessionNews struct {
	// Sessions replace what was known of them. One with Deleted set is gone, or is no longer in the lists.
	Sessions []api.Session
	// Listed says that the lists have been yielded to their ends, so what is known is right.
	Listed bool
	// Lost says that the daemon or the link to it is gone. Listed follows once it is back.
	Lost bool
}

// errWatchEnded says that the caller wants no more news.
var errWatchEnded = errors.New("the watch has ended")

// WatchSessions yields the sessions of some lists, a page at a time, and then each change of any
// session, in the lists or not. When the daemon dies, the link drops or the caller falls behind,
// it connects and lists again. It ends with an error, or when ctx is done.
func (c *Client) WatchSessions(ctx context.Context, lists ...api.ListParams) iter.Seq2[SessionNews, error] {
	return func(yield func(SessionNews, error) bool) {
		w := &watch{options: c.options, client: c, lists: lists, yield: yield, known: map[string]bool{}}
		w.options.Capabilities = append(slices.Clip(w.options.Capabilities), api.CapabilitySessionChanges)
		err := w.run(ctx)
		if !errors.Is(err, errWatchEnded) {
			yield(SessionNews{}, causeOr(ctx, err))
		}
	}
}

type watch struct {
	options Options
	client  *Client
	lists   []api.ListParams
	yield   func(SessionNews, error) bool
	// known holds the sessions that have been yielded, and not as deleted.
	known map[string]bool
}

func (w *watch) run(ctx context.Context) error {
	reason := nothingLost
	for {
		socket, err := w.subscribe(ctx, reason)
		if err != nil {
			return err
		}
		// The list comes after the subscription, so that no change falls between them.
		err = w.list(ctx)
		if err == nil {
			reason, err = w.relay(ctx, socket)
		}
		_ = socket.Close()
		if err != nil {
			return err
		}
		if err := w.tell(SessionNews{Lost: true}); err != nil {
			return err
		}
	}
}

// subscribe returns a new connection on which daemon/subscribe has been called.
func (w *watch) subscribe(ctx context.Context, reason reconnectReason) (*Socket, error) {
	for attempt := 0; ; attempt++ {
		if err := backOff(ctx, attempt); err != nil {
			return nil, err
		}
		socket, err := connectAgain(ctx, w.options, reason)
		if err != nil {
			return nil, err
		}
		_, err = roundTrip(ctx, socket, api.DaemonSubscribe, api.Empty{})
		if err == nil {
			return socket, nil
		}
		_ = socket.Close()
		if api.CodeOf(err) != api.CodeUnavailable || attempt == maxAttempts {
			return nil, err
		}
	}
}

// list yields the lists, and then the sessions that were known and are not in them.
func (w *watch) list(ctx context.Context) error {
	listed := map[string]bool{}
	for _, params := range w.lists {
		for more := true; more; more = params.Cursor != "" {
			page, err := Call(ctx, w.client, api.SessionList, params)
			if err != nil {
				return err
			}
			for _, session := range page.Sessions {
				listed[session.ID] = true
			}
			if err := w.tell(SessionNews{Sessions: page.Sessions}); err != nil {
				return err
			}
			params.Cursor = page.NextCursor
		}
	}
	var gone []api.Session
	for id := range w.known {
		if !listed[id] {
			gone = append(gone, api.Session{ID: id, Deleted: true})
		}
	}
	return w.tell(SessionNews{Sessions: gone, Listed: true})
}

// relay yields the changes until the connection ends, and says how it has ended.
func (w *watch) relay(ctx context.Context, socket *Socket) (reconnectReason, error) {
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	defer stop()
	reason := connectionDropped
	for {
		message, err := socket.Receive()
		if err != nil {
			return reason, context.Cause(ctx)
		}
		method, params, _ := wire.ParseNotice(message)
		switch method {
		case api.StoppingNotice.Name:
			reason = daemonStopped
		case api.SessionNotice.Name:
			var session api.Session
			if err := json.Unmarshal(params, &session); err != nil {
				return reason, err
			}
			if err := w.tell(SessionNews{Sessions: []api.Session{session}}); err != nil {
				return reason, err
			}
		}
	}
}

func (w *watch) tell(news SessionNews) error {
	for _, session := range news.Sessions {
		if session.Deleted {
			delete(w.known, session.ID)
		} else {
			w.known[session.ID] = true
		}
	}
	if !w.yield(news, nil) {
		return errWatchEnded
	}
	return nil
}
