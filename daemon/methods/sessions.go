package daemon

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/rpc/server"
)

const (
	defaultPage, maxPage = 50, 1000
	maxNameBytes         = 200
)

// sessionMethods make, find and remove sessions.
type sessionMethods struct{ *caller }

func (s *services) summaryOf(ref string) (api.Session, error) {
	return s.summaryAfter(ref, func(*session.Session) error { return nil })
}

// summaryAfter runs fn on a session and describes it afterwards.
func (s *services) summaryAfter(ref string, fn func(*session.Session) error) (summary api.Session, err error) {
	err = s.sessions.With(ref, func(found *session.Session) error {
		err := fn(found)
		summary = found.Summary()
		return err
	})
	return summary, err
}

func (m sessionMethods) create(call *server.Call, p api.CreateParams) (api.Session, error) {
	created, err := m.newSession(p, api.OriginUser)
	if err == nil && p.Worktree != nil {
		err = m.isolate(call.Context, &created, p)
	}
	if err != nil {
		return api.Session{}, err
	}
	summary, err := m.sessions.Create(created)
	return m.withLikelyModel(summary), err
}

// isolate points a new session at a worktree.
func (m sessionMethods) isolate(ctx context.Context, created *api.SessionCreated, p api.CreateParams) (err error) {
	own := patron{caller: *m.caller, session: api.Session{Cwd: created.Cwd, Workspace: created.Workspace}}
	if own.terms, err = m.terms(own.session, api.TurnOptions{Permissions: api.Permissions{Trust: p.Trust}, Extras: p.Extras}, false); err != nil {
		return err
	}
	place, err := own.enterWorktree(ctx, own.session, *p.Worktree)
	created.Cwd, created.Workspace, created.Worktree = place.Cwd, place.Workspace, place.Worktree
	return err
}

// newSession completes and checks the settings that a session begins with.
func (c *caller) newSession(p api.CreateParams, origin api.SessionOrigin) (created api.SessionCreated, err error) {
	created = api.SessionCreated{Name: p.Name, Model: p.Model, Origin: origin, IdempotencyKey: p.IdempotencyKey}
	if err := checkName(p.Name); err != nil {
		return created, err
	}
	if created.Cwd, created.Workspace, err = c.locate(p.Cwd); err != nil {
		return created, err
	}
	t, err := c.terms(api.Session{Cwd: created.Cwd, Workspace: created.Workspace}, api.TurnOptions{Permissions: api.Permissions{Trust: p.Trust}, Extras: p.Extras}, false)
	if err != nil {
		return created, err
	}
	created.Name = t.secrets.Redact(created.Name)
	if created.PermissionMode, created.Approvals = p.PermissionMode.Canonical(); p.PermissionMode == "" {
		created.PermissionMode, created.Approvals = t.Permission.Mode, t.Approvals
	}
	return created, nil
}

func checkName(name string) error {
	if len(name) > maxNameBytes || strings.ContainsFunc(name, unicode.IsControl) {
		return api.Errorf(api.CodeInvalidParams, "a name must be one line of at most %d bytes", maxNameBytes)
	}
	return nil
}

// withLikelyModel names the model that this client's first turn would use.
func (c *caller) withLikelyModel(s api.Session) api.Session {
	if s.Model != "" {
		return s
	}
	if t, err := c.terms(s, api.TurnOptions{}, false); err == nil {
		if chosen, err := c.providers.choose(s.ID, t.modelName, t.setup); err == nil {
			s.Model = chosen.Route().Model
		}
	}
	return s
}

func (m sessionMethods) get(_ *server.Call, p api.SessionRef) (api.Session, error) {
	summary, err := m.summaryOf(p.SessionID)
	return m.withLikelyModel(summary), err
}

func (m sessionMethods) update(_ *server.Call, p api.UpdateParams) (_ api.Session, err error) {
	update := api.SessionUpdated{Name: p.Name, Model: p.Model, Effort: p.Effort, MaxTurns: p.MaxTurns}
	update.PermissionMode, update.Approvals = p.PermissionMode.Canonical()
	if p.Name != nil {
		err = checkName(*p.Name)
	}
	if err == nil && p.Cwd != "" {
		update.Cwd, update.Workspace, err = m.locate(p.Cwd)
	}
	if err != nil {
		return api.Session{}, err
	}
	return m.summaryAfter(p.SessionID, func(s *session.Session) error {
		if update.PermissionMode == api.ModeAuto {
			if t, err := m.terms(s.Summary(), api.TurnOptions{}, false); err == nil && t.Restrictions.NoAuto != "" {
				return forbidden("the mode auto is", t.Restrictions.NoAuto)
			}
		}
		if p.Name != nil {
			m.conceal(s)
		}
		if err := s.Update(update); err != nil || update.PermissionMode == "" {
			return err
		}
		return m.keeper.PassDown(s, update.PermissionMode)
	})
}

func (m sessionMethods) close(_ *server.Call, p api.SessionRef) (api.Session, error) {
	return m.summaryAfter(p.SessionID, m.closeSession)
}

func (s *services) closeSession(found *session.Session) error {
	defer s.releaseResources(found)
	return errors.Join(found.CancelAll("its session was closed"), found.StopBelow("the session above it was closed"))
}

func (m sessionMethods) delete(_ *server.Call, p api.SessionRef) (api.Session, error) {
	return m.summaryAfter(p.SessionID, m.remove)
}

// remove deletes a session with its subagents.
func (s *services) remove(found *session.Session) error {
	if s.closeSession(found) == nil { // one that cannot be read can still be removed
		_ = s.keeper.EachChild(found, s.remove) // any that stays can be removed by itself
	}
	return s.sessions.Delete(found, func() {
		s.releaseResources(found)
		_ = os.RemoveAll(s.sessionDir(found.Summary().ID)) // what is left is never read
	})
}

// releaseResources ends what the daemon holds for a session.
func (s *services) releaseResources(found *session.Session) {
	id := found.Summary().ID
	if at := s.attendants.find(id); at != nil {
		at.close()
	}
	s.keeper.StopJobs(id, "")
	s.processes.End(proc.Owner{Session: id})
	s.sandbox.EndSession(id)
	s.providers.forget(id)
}

func (m sessionMethods) list(_ *server.Call, p api.ListParams) (api.SessionPage, error) {
	workspace, err := m.filter(p.Cwd)
	if err != nil {
		return api.SessionPage{}, err
	}
	return m.store.List(pageOf(p, workspace))
}

func (m sessionMethods) search(call *server.Call, p api.SearchParams) (api.SessionPage, error) {
	workspace, err := m.filter(p.Cwd)
	if err = cmp.Or(err, call.Yield()); err != nil {
		return api.SessionPage{}, err
	}
	return m.sessions.Search(call.Context, p.Query, pageOf(p.ListParams, workspace))
}

func pageOf(p api.ListParams, workspace string) api.ListParams {
	p.Cwd, p.Limit = workspace, min(cmp.Or(p.Limit, defaultPage), maxPage)
	return p
}
