package daemon

import (
	"cmp"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/rpc/server"
)

func (m historyMethods) collect(call *server.Call, _ api.Empty) (api.Collected, error) {
	settings, err := m.config.Load(config.Place{}, m.env.get)
	if err = cmp.Or(err, call.Yield()); err != nil {
		return api.Collected{}, err
	}
	var removed int
	if settings.RetentionDays > 0 {
		const maxDays = 100_000 // more would overflow
		if removed, err = m.removeUnusedSince(time.Now().AddDate(0, 0, -min(settings.RetentionDays, maxDays))); err != nil {
			return api.Collected{}, err
		}
	}
	report, err := m.store.Collect()
	report.SessionsRemoved = removed
	return report, err
}

func (s *services) removeUnusedSince(cutoff time.Time) (removed int, err error) {
	expired := func(s api.Session) bool {
		return s.UpdatedAt.Before(cutoff) && s.Status == api.StatusIdle && s.Queued == 0 && s.Tasks == 0
	}
	for page := (api.SessionPage{}); ; {
		if page, err = s.store.List(api.ListParams{Cursor: page.NextCursor, Limit: maxPage, Hidden: true}); err != nil {
			return removed, err
		}
		for _, listed := range page.Sessions {
			if !expired(listed) {
				continue
			}
			err := s.sessions.With(listed.ID, func(found *session.Session) error {
				if !expired(found.Summary()) { // it was used since the page was read
					return nil
				}
				removed++
				return s.remove(found)
			})
			if err != nil && api.CodeOf(err) != api.CodeNotFound { // a subagent goes with its parent
				return removed, err
			}
		}
		if page.NextCursor == "" {
			return removed, nil
		}
	}
}
