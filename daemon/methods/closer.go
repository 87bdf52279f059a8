package methods

import (
	"errors"
	"os"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
)

// Closer ends what the daemon holds for a session, and deletes sessions.
type Closer struct {
	Registry   *session.Registry
	Log        session.Log
	Extensions *extension.Runtimes
	Jobs       *task.Jobs
	// Release frees what lies outside the engine: processes, a sandbox and credentials.
	Release func(sessionID string)
	// SessionDir returns the private folder of a session's extensions.
	SessionDir func(sessionID string) string
}

// Close stops a session's turns, subagents, jobs and extensions, and removes the tools and hooks of
// its clients. Its history stays.
func (c *Closer) Close(s *session.Session) error {
	stopErr := errors.Join(s.Turns.CancelAll("its session was closed"), s.Family.StopSubagents("the session above it was closed"))
	c.release(s.ID)
	hosted, err := s.Hosted()
	for _, set := range hosted.Sets {
		err = errors.Join(err, s.Host(api.Hosting{Host: set.Host}))
		c.Extensions.Clients.Serve(s.ID, set.Host, nil)
	}
	return errors.Join(stopErr, err)
}

func (c *Closer) release(id string) {
	if runtime := c.Extensions.Find(id); runtime != nil {
		runtime.Close()
	}
	c.Jobs.StopJobs(id)
	c.Release(id)
}

// Delete removes a session with its subagents.
func (c *Closer) Delete(s *session.Session) error {
	if c.Close(s) == nil { // a session that cannot be read can still be removed
		_ = c.Jobs.EachChild(s, c.Delete) // a subagent that stays can be removed by itself
	}
	return c.Registry.Delete(s, func() {
		c.release(s.ID)
		_ = os.RemoveAll(c.SessionDir(s.ID)) // what is left is never read
	})
}

// DeleteUnusedSince removes the idle sessions that were last used before a time.
func (c *Closer) DeleteUnusedSince(cutoff time.Time) (removed int, err error) {
	expired := func(s api.Session) bool {
		return s.UpdatedAt.Before(cutoff) && s.Status == api.StatusIdle && s.Queued == 0 && s.Tasks == 0
	}
	for cursor := ""; ; {
		page, err := c.Log.List(api.ListParams{Cursor: cursor, Limit: maxPage, Hidden: true})
		if err != nil {
			return removed, err
		}
		for _, listed := range page.Sessions {
			if !expired(listed) {
				continue
			}
			err := c.Registry.With(listed.ID, func(s *session.Session) error {
				if !expired(s.Summary()) { // it was used since the page was read
					return nil
				}
				removed++
				return c.Delete(s)
			})
			if err != nil && api.CodeOf(err) != api.CodeNotFound { // a subagent goes with its parent
				return removed, err
			}
		}
		cursor = page.NextCursor
		if cursor == "" {
			return removed, nil
		}
	}
}
