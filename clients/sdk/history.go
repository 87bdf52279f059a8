package sdk

import (
	"context"
	"iter"

	"github.com/luc-harness/luc/api"
)

// History yields the events that a session has stored so far.
func (c *Client) History(ctx context.Context, session string) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		s, err := c.Attach(ctx, session, 0) // much cheaper than pages of session/events
		if err != nil {
			yield(api.Event{}, err)
			return
		}
		defer s.Close()
		last := s.Session.LastSeq
		for event, err := range s.Events(ctx) {
			if (err != nil || event.Seq != 0) && (!yield(event, err) || event.Seq >= last) {
				return
			}
		}
	}
}
