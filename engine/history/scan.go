package history

import (
	"iter"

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
