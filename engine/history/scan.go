package history

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
)

// allSessions yields every session, those of subagents too, the most recently used first.
// An error is the last thing that it yields.
func allSessions(log session.Log) iter.Seq2[api.Session, error] {
	return func(yield func(api.Session, error) bool) {
		for cursor := ""; ; {
			page, err := log.List(api.ListParams{Cursor: cursor, Limit: 1000, Hidden: true})
			if err != nil {
				yield(api.Session{}, err)
				return
			}
			for _, s := range page.Sessions {
				if !yield(s, nil) {
					return
				}
			}
			cursor = page.NextCursor
			if cursor == "" {
				return
			}
		}
	}
}

// eventsOfType yields a session's events of some types, and decodes no other. A session that
// has been deleted meanwhile has none. An error is the last thing that it yields.
func eventsOfType(ctx context.Context, log session.Log, id string, types ...api.Payload) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		for encoded, err := range session.ReadEncoded(log, id, 0) {
			if api.CodeOf(err) == api.CodeNotFound {
				return
			}
			if err := cmp.Or(err, ctx.Err()); err != nil {
				yield(api.Event{}, err)
				return
			}
			eventType := gjson.GetBytes(encoded, "type").Str
			if !slices.ContainsFunc(types, func(p api.Payload) bool { return p.EventType() == eventType }) {
				continue
			}
			var event api.Event
			err = json.Unmarshal(encoded, &event)
			if !yield(event, err) || err != nil {
				return
			}
		}
	}
}
