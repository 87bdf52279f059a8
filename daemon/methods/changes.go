package methods

import (
	"cmp"
	"errors"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/checkpoint"
	"github.com/luc-harness/luc/engine/history"
	"github.com/luc-harness/luc/engine/session"
)

// Changes shows what sessions have changed, and takes it back.
type Changes struct {
	Registry *session.Registry
	Log      session.Log
	Resolver *resolve.Resolver
}

// Route implements Group.
func (h *Changes) Route(r Routes) {
	Handle(r, api.SessionDiff, h.diff)
	Handle(r, api.SessionUndo, h.undo)
	Handle(r, api.SessionRedo, h.redo)
	Handle(r, api.SessionRevert, func(call Call, p api.RevertParams) (api.Restore, error) {
		return inWorkspace(h, call, p.SessionRef, func(w checkpoint.Workspace, s *session.Session) (api.Restore, error) {
			return w.Revert(call.Context, s, p)
		})
	})
	Handle(r, api.SessionRewind, h.rewind)
	Handle(r, api.PromptList, h.prompts)
}

// ResolveForFiles returns what holds for a client that works on a session's files outside a turn.
func ResolveForFiles(resolver *resolve.Resolver, client session.ClientEnv, s *session.Session) (*resolve.Resolved, error) {
	own, err := s.Turns.Complete(api.TurnOptions{})
	if err != nil {
		return nil, err
	}
	resolved, err := resolver.ResolveQuickly(client, s.Summary(), api.TurnOptions{Permissions: api.Permissions{Trust: own.Trust}})
	if err != nil {
		return nil, err
	}
	s.Conceal(resolved.Secrets)
	return resolved, nil
}

// withResolved calls fn with a session, and what holds for the client of a call there.
func withResolved[R any](resolver *resolve.Resolver, call Call, ref api.SessionRef, fn func(*resolve.Resolved, *session.Session) (R, error)) (R, error) {
	return session.With(resolver.Sessions, ref.SessionID, func(s *session.Session) (R, error) {
		resolved, err := ResolveForFiles(resolver, call.Client, s)
		if err != nil {
			var none R
			return none, err
		}
		return fn(resolved, s)
	})
}

// inWorkspace calls fn with a session and its workspace, under the settings of a call's client.
func inWorkspace[R any](h *Changes, call Call, ref api.SessionRef, fn func(checkpoint.Workspace, *session.Session) (R, error)) (R, error) {
	return withResolved(h.Resolver, call, ref, func(resolved *resolve.Resolved, s *session.Session) (R, error) {
		return fn(resolved.Checkpoints(), s)
	})
}

func (h *Changes) diff(call Call, p api.DiffParams) (api.Diff, error) {
	if p.Worktree && p.TurnID+p.CallID != "" {
		return api.Diff{}, api.Errorf(api.CodeInvalidParams, "worktree is about all of the work; leave out turn_id and call_id")
	}
	return withResolved(h.Resolver, call, p.SessionRef, func(resolved *resolve.Resolved, s *session.Session) (api.Diff, error) {
		if !p.Worktree {
			return resolved.Checkpoints().Diff(call.Context, s, p)
		}
		tree, err := worktreeOf(resolved.Session)
		if err != nil {
			return api.Diff{}, err
		}
		return resolved.Worktree(tree).Diff(call.Context, s, p)
	})
}

// undo takes back an apply that has followed the last turn, and else that turn.
func (h *Changes) undo(call Call, p api.UndoParams) (api.Restore, error) {
	return withResolved(h.Resolver, call, p.SessionRef, func(resolved *resolve.Resolved, s *session.Session) (api.Restore, error) {
		if tree := resolved.Session.Worktree; tree != nil && p.TurnID == "" {
			restore, found, err := resolved.Worktree(*tree).Undo(call.Context, s, p.RestoreOptions)
			if found || err != nil {
				return restore, err
			}
		}
		return resolved.Checkpoints().Undo(call.Context, s, p)
	})
}

func (h *Changes) redo(call Call, p api.RedoParams) (api.Restore, error) {
	return withResolved(h.Resolver, call, p.SessionRef, func(resolved *resolve.Resolved, s *session.Session) (api.Restore, error) {
		if tree := resolved.Session.Worktree; tree != nil {
			restore, found, err := resolved.Worktree(*tree).Redo(call.Context, s, p.RestoreOptions)
			if found || err != nil {
				return restore, err
			}
		}
		return resolved.Checkpoints().Redo(call.Context, s, p.RestoreOptions)
	})
}

func (h *Changes) rewind(call Call, p api.RewindParams) (api.Session, error) {
	if !p.Files {
		return summaryAfter(h.Registry, p.SessionID, func(s *session.Session) error { return checkpoint.Rewind(s, p.ToSeq) })
	}
	return inWorkspace(h, call, p.SessionRef, func(w checkpoint.Workspace, s *session.Session) (api.Session, error) {
		restore, err := w.RewindFiles(call.Context, s, p)
		report := render.Restore(restore, false)
		switch {
		case err != nil:
			return api.Session{}, err
		case !restore.Done:
			return api.Session{}, api.Errorf(api.CodeInvalidParams,
				"%s\nRewind with --skip-conflicts to leave those files, with --force to overwrite them, or without files", report)
		case len(restore.Failed) > 0:
			return api.Session{}, errors.New("the conversation was rewound, but not every file. " + report)
		}
		err = s.Record(api.Note{Text: "The conversation was rewound. " + render.Shorten(report, 16<<10)})
		return s.Summary(), err
	})
}

func (h *Changes) prompts(call Call, p api.PromptFilter) (api.Prompts, error) {
	limit := min(cmp.Or(p.Limit, 200), maxPage)
	if p.SessionID != "" {
		return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.Prompts, error) {
			prompts, err := checkpoint.Prompts(s, limit)
			return api.Prompts{Prompts: prompts}, err
		})
	}
	place, err := resolve.Locate(call.Client, p.Cwd)
	if err == nil {
		err = call.Yield()
	}
	if err != nil {
		return api.Prompts{}, err
	}
	prompts, err := history.Prompts(call.Context, h.Log, place.Workspace, limit)
	return api.Prompts{Prompts: prompts}, err
}
