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
	Handle(r, api.SessionDiff, func(call Call, p api.DiffParams) (api.Diff, error) {
		return inWorkspace(h, call, p.SessionRef, func(w checkpoint.Workspace, s *session.Session) (api.Diff, error) {
			return w.Diff(call.Context, s, p)
		})
	})
	Handle(r, api.SessionUndo, func(call Call, p api.UndoParams) (api.Restore, error) {
		return inWorkspace(h, call, p.SessionRef, func(w checkpoint.Workspace, s *session.Session) (api.Restore, error) {
			return w.Undo(call.Context, s, p)
		})
	})
	Handle(r, api.SessionRedo, func(call Call, p api.RedoParams) (api.Restore, error) {
		return inWorkspace(h, call, p.SessionRef, func(w checkpoint.Workspace, s *session.Session) (api.Restore, error) {
			return w.Redo(call.Context, s, p.RestoreOptions)
		})
	})
	Handle(r, api.SessionRevert, func(call Call, p api.RevertParams) (api.Restore, error) {
		return inWorkspace(h, call, p.SessionRef, func(w checkpoint.Workspace, s *session.Session) (api.Restore, error) {
			return w.Revert(call.Context, s, p)
		})
	})
	Handle(r, api.SessionRewind, h.rewind)
	Handle(r, api.PromptList, h.prompts)
}

// inWorkspace calls fn with a session and its workspace, under the settings of a call's client.
func inWorkspace[R any](h *Changes, call Call, ref api.SessionRef, fn func(checkpoint.Workspace, *session.Session) (R, error)) (R, error) {
	return session.With(h.Registry, ref.SessionID, func(s *session.Session) (R, error) {
		var none R
		resolved, err := h.Resolver.ResolveQuickly(call.Client, s.Summary(), api.TurnOptions{})
		if err != nil {
			return none, err
		}
		s.Conceal(resolved.Secrets)
		return fn(resolved.Checkpoints(), s)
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
