package methods

import (
	"slices"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/agent"
	"github.com/luc-harness/luc/engine/history"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
)

const maxNameBytes = 200

// Sessions makes, finds, changes and removes sessions.
type Sessions struct {
	Registry *session.Registry
	Log      session.Log
	Resolver *resolve.Resolver
	Agents   *agent.Builder
	Jobs     *task.Jobs
	Closer   *Closer
	Trees    *Worktrees
	// Reindex has a session's part of the search index brought up to date, later.
	Reindex func(id string)
}

// Route implements Group.
func (h *Sessions) Route(r Routes) {
	Handle(r, api.SessionCreate, h.create)
	Handle(r, api.SessionGet, h.get)
	Handle(r, api.SessionUpdate, h.update)
	Handle(r, api.SessionClose, h.close)
	Handle(r, api.SessionDelete, h.delete)
	Handle(r, api.SessionList, h.list)
	Handle(r, api.SessionSearch, h.search)
}

func (h *Sessions) create(call Call, p api.CreateParams) (api.Session, error) {
	created, resolved, err := newSession(h.Resolver, call.Client, p, api.OriginUser)
	if err != nil {
		return api.Session{}, err
	}
	if p.Worktree != nil {
		place, err := resolved.Config().System.Enter(call.Context, resolved.Session, *p.Worktree)
		if err != nil {
			return api.Session{}, err
		}
		created.Cwd = place.Cwd
		created.Workspace = place.Workspace
		created.Worktree = place.Worktree
	}
	summary, err := h.Registry.CreateAs(p.ID, created)
	if err != nil {
		return api.Session{}, err
	}
	return WithLikelyModel(h.Resolver, h.Agents, call.Client, summary), nil
}

// newSession completes and checks the settings that a session begins with.
func newSession(
	resolver *resolve.Resolver, client session.ClientEnv, p api.CreateParams, origin api.SessionOrigin,
) (api.SessionCreated, *resolve.Resolved, error) {
	if err := checkName(p.Name); err != nil {
		return api.SessionCreated{}, nil, err
	}
	s, err := resolve.Locate(client, p.Cwd)
	if err != nil {
		return api.SessionCreated{}, nil, err
	}
	resolved, err := resolver.ResolveQuickly(client, s, api.TurnOptions{Permissions: api.Permissions{Trust: p.Trust}, Extras: p.Extras})
	if err != nil {
		return api.SessionCreated{}, nil, err
	}
	created := api.SessionCreated{
		Name:           resolved.Secrets.Redact(p.Name),
		Cwd:            s.Cwd,
		Workspace:      s.Workspace,
		Model:          p.Model,
		PermissionMode: resolved.Settings.Permission.Mode,
		Approvals:      resolved.Settings.Approvals,
		Origin:         origin,
		IdempotencyKey: p.IdempotencyKey,
	}
	if p.PermissionMode != "" {
		created.PermissionMode, created.Approvals = p.PermissionMode.Canonical()
	}
	return created, resolved, nil
}

func checkName(name string) error {
	if len(name) > maxNameBytes || strings.ContainsFunc(name, unicode.IsControl) {
		return api.Errorf(api.CodeInvalidParams, "a name must be one line of at most %d bytes", maxNameBytes)
	}
	return nil
}

func (h *Sessions) get(call Call, p api.SessionRef) (api.Session, error) {
	summary, err := h.Registry.Summary(p.SessionID)
	if err != nil {
		return api.Session{}, err
	}
	return WithLikelyModel(h.Resolver, h.Agents, call.Client, summary), nil
}

func (h *Sessions) update(call Call, p api.UpdateParams) (api.Session, error) {
	update := api.SessionUpdated{Name: p.Name, Model: p.Model, Effort: p.Effort, MaxTurns: p.MaxTurns}
	update.PermissionMode, update.Approvals = p.PermissionMode.Canonical()
	if p.Name != nil {
		if err := checkName(*p.Name); err != nil {
			return api.Session{}, err
		}
	}
	if p.Cwd != "" {
		place, err := resolve.Locate(call.Client, p.Cwd)
		if err != nil {
			return api.Session{}, err
		}
		update.Cwd = place.Cwd
		update.Workspace = place.Workspace
	}
	return summaryAfter(h.Registry, p.SessionID, func(s *session.Session) error {
		if update.PermissionMode == api.ModeAuto {
			resolved, err := h.Resolver.ResolveQuickly(call.Client, s.Summary(), api.TurnOptions{})
			if err == nil && resolved.Settings.Restrictions.NoAuto != "" {
				return agent.Forbidden("the mode auto is", resolved.Settings.Restrictions.NoAuto)
			}
		}
		if p.Name != nil {
			h.Resolver.Conceal(call.Client, s)
		}
		if err := s.Update(update); err != nil || update.PermissionMode == "" {
			return err
		}
		return h.Jobs.PassModeDown(s, update.PermissionMode)
	})
}

func (h *Sessions) close(_ Call, p api.SessionRef) (api.Session, error) {
	return summaryAfter(h.Registry, p.SessionID, h.Closer.Close)
}

func (h *Sessions) delete(call Call, p api.SessionRef) (api.Session, error) {
	deleted, err := summaryAfter(h.Registry, p.SessionID, h.Closer.Delete)
	if err != nil || deleted.Worktree == nil || deleted.Worktree.Stage == api.StageDiscarded {
		return deleted, err
	}
	tree := *deleted.Worktree
	tree.Kept = h.Trees.removeIfEmpty(call.Context, call.Client, tree)
	deleted.Worktree = &tree
	return deleted, nil
}

func (h *Sessions) list(call Call, p api.ListParams) (api.SessionPage, error) {
	p, err := completeListParams(call.Client, p)
	if err != nil {
		return api.SessionPage{}, err
	}
	return h.Log.List(p)
}

func (h *Sessions) search(call Call, p api.SearchParams) (api.SessionPage, error) {
	list, err := completeListParams(call.Client, p.ListParams)
	if err != nil {
		return api.SessionPage{}, err
	}
	if err := call.Yield(); err != nil {
		return api.SessionPage{}, err
	}
	return history.Search(call.Context, h.Log, p.Query, list, h.Reindex)
}

// completeListParams makes Cwd the workspace to list the sessions of, which may no longer exist.
func completeListParams(client session.ClientEnv, p api.ListParams) (api.ListParams, error) {
	p.Limit = pageSize(p.Limit)
	for word := range strings.SplitSeq(p.Status, ",") {
		if known := api.ListStatuses(); p.Status != "" && !slices.Contains(known, word) {
			return p, api.Errorf(api.CodeInvalidParams, "there is no status %.40q; use some of: %s", word, strings.Join(known, ", "))
		}
	}
	if p.Cwd == "" {
		return p, nil
	}
	place, err := resolve.Locate(client, p.Cwd)
	if err == nil {
		p.Cwd = place.Workspace
		return p, nil
	}
	p.Cwd, err = resolve.Absolute(client, p.Cwd)
	return p, err
}
