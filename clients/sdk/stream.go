package sdk

import (
	"context"
	"errors"
	"iter"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/wire"
)

// Stream follows one session on a connection of its own, so reading it slowly
// holds up no call. It is for one goroutine.
type Stream struct {
	// Attached is the session as of the last attachment.
	api.Attached
	// Lost, if set, runs when the stream has lost the daemon or the link to it.
	// Like Reconnected, it runs on the goroutine that ranges over Events.
	Lost func()
	// Reconnected, if set, runs when the stream has reached a daemon again. Its
	// error ends the stream.
	Reconnected func(context.Context) error

	options Options
	socket  *Socket
	lastSeq uint64
	// streamingTurn is the id of the turn whose reply has been streamed in part, or "".
	streamingTurn string
	// daemonStopped is set once the daemon has said that it is stopping on purpose.
	daemonStopped bool
}

// Attach subscribes to the events of a session after a seq; 0 is all of them.
func (c *Client) Attach(ctx context.Context, session string, afterSeq uint64) (*Stream, error) {
	s := &Stream{options: c.options, lastSeq: afterSeq}
	s.Session.ID = session
	if err := s.attach(ctx, c.takeSpare(), nothingLost); err != nil {
		return nil, err
	}
	return s, nil
}

// History yields the events that a session has stored so far.
func (c *Client) History(ctx context.Context, session string) iter.Seq2[api.Event, error] {
	return c.HistoryAfter(ctx, session, 0)
}

// HistoryAfter is History without the events up to a seq.
func (c *Client) HistoryAfter(ctx context.Context, session string, afterSeq uint64) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		// Attaching is much cheaper than reading pages of session/events.
		s, err := c.Attach(ctx, session, afterSeq)
		if err != nil {
			yield(api.Event{}, err)
			return
		}
		defer s.Close()
		last := s.Session.LastSeq
		if last <= afterSeq {
			return
		}
		for event, err := range s.Events(ctx) {
			if err == nil && event.Seq == 0 {
				continue // The event is live, not stored.
			}
			if !yield(event, err) || event.Seq >= last {
				return
			}
		}
	}
}

// Close ends the stream.
func (s *Stream) Close() error { return s.socket.Close() }

// Events yields the events with no gap or repeat, until ctx is done, the session
// is deleted or there is an error. When the daemon dies, the link drops or this
// client falls behind, it attaches again, and yields message.discarded if a reply
// was under way. It may be ranged over again after a break.
func (s *Stream) Events(ctx context.Context) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		for {
			event, err := s.next(ctx)
			if !yield(event, err) || err != nil || event.Type == (api.SessionDeleted{}).EventType() {
				return
			}
		}
	}
}

// errMissedEvents says that the daemon is still there, but the stream has a gap.
var errMissedEvents = errors.New("the stream has missed events")

// next returns the next event, and attaches again as often as that takes.
func (s *Stream) next(ctx context.Context) (api.Event, error) {
	for {
		event, err := s.receiveEvent(ctx)
		if err == nil {
			return event, nil
		}
		reason := connectionDropped
		if errors.Is(err, errMissedEvents) {
			reason = nothingLost
		}
		if err := s.reattach(ctx, reason); err != nil {
			return api.Event{}, err
		}
		if turnID := s.streamingTurn; turnID != "" {
			s.streamingTurn = ""
			return api.NewEvent(s.Session.ID, turnID, api.MessageDiscarded{})
		}
	}
}

// receiveEvent reads the next event from the current socket. After any error the stream must attach again.
func (s *Stream) receiveEvent(ctx context.Context) (api.Event, error) {
	socket := s.socket
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	defer stop()
	for {
		message, err := socket.Receive()
		if err != nil {
			return api.Event{}, err
		}
		method, params, _ := wire.ParseNotice(message)
		switch method {
		case api.StoppingNotice.Name:
			s.daemonStopped = true
		case api.EventNotice.Name:
			event, err := api.DecodeEvent(params)
			if err != nil {
				return api.Event{}, errMissedEvents
			}
			s.track(event)
			if event.Type == (api.StreamLagged{}).EventType() {
				return api.Event{}, errMissedEvents
			}
			return event, nil
		}
	}
}

// track notes how far the stream has come.
func (s *Stream) track(event api.Event) {
	s.lastSeq = max(s.lastSeq, event.Seq)
	switch event.Type {
	case api.MessageDelta{}.EventType():
		s.streamingTurn = event.TurnID
	case api.AssistantMessage{}.EventType(), api.MessageDiscarded{}.EventType(), api.TurnEnded{}.EventType():
		if s.streamingTurn == event.TurnID {
			s.streamingTurn = ""
		}
	}
}

// reattach replaces the socket. If the connection was dropped, it runs Lost before and Reconnected after.
func (s *Stream) reattach(ctx context.Context, reason reconnectReason) error {
	_ = s.socket.Close()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	dropped := reason == connectionDropped
	if dropped && s.Lost != nil {
		s.Lost()
	}
	if s.daemonStopped {
		reason = daemonStopped
	}
	if err := s.attach(ctx, nil, reason); err != nil {
		return err
	}
	if dropped && s.Reconnected != nil {
		return s.Reconnected(ctx)
	}
	return nil
}

// attach subscribes to the events after lastSeq. The first attempt uses socket, if
// that is not nil. Every other attempt opens a new connection.
func (s *Stream) attach(ctx context.Context, socket *Socket, reason reconnectReason) error {
	var err error
	for attempt := range maxAttempts {
		if err := backOff(ctx, attempt); err != nil {
			return err
		}
		if socket == nil || attempt > 0 {
			socket, err = connectAgain(ctx, s.options, reason)
			if err != nil {
				return err
			}
		}
		err = s.subscribe(ctx, socket)
		if err == nil {
			return nil
		}
		_ = socket.Close()
		if api.CodeOf(err) != api.CodeUnavailable {
			break
		}
	}
	return causeOr(ctx, err)
}

// subscribe calls session/attach on socket, and makes it the stream's socket if that succeeds.
func (s *Stream) subscribe(ctx context.Context, socket *Socket) error {
	params := api.AttachParams{SessionRef: api.SessionRef{SessionID: s.Session.ID}, AfterSeq: s.lastSeq}
	attached, err := roundTrip(ctx, socket, api.SessionAttach, params)
	if err != nil {
		return err
	}
	s.Attached = attached
	s.socket = socket
	s.daemonStopped = false
	s.lastSeq = min(s.lastSeq, attached.Session.LastSeq)
	return nil
}
