package checkpoint

import (
	"context"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/ledger"
	"github.com/luc-harness/luc/engine/session"
)

// target is where a restore goes.
type target struct {
	toSeq uint64
	// onlyFiles leaves the conversation as it is. paths, if set, are then the only files to restore.
	onlyFiles bool
	paths     []string
	// promptSeq is the event with the prompt that is taken back, if there is one.
	promptSeq uint64
	// tell, if set, is the start of what the model is told, before the names of the files.
	tell string
}

// Undo takes back a turn, and all after it: the files and the conversation.
func (w Workspace) Undo(ctx context.Context, s *session.Session, p api.UndoParams) (api.Restore, error) {
	return w.restore(ctx, s, session.HoldAll, p.RestoreOptions, func(l *ledger.Ledger) (target, error) {
		turn, _, found := l.Turn(p.TurnID)
		if !found {
			return target{}, noSuchTurn(p.TurnID, "undo")
		}
		return target{toSeq: turn.Seq - 1, promptSeq: turn.PromptSeq}, nil
	})
}

// Redo takes back the last undo, rewind or revert.
func (w Workspace) Redo(ctx context.Context, s *session.Session, options api.RestoreOptions) (api.Restore, error) {
	return w.restore(ctx, s, session.HoldAll, options, func(l *ledger.Ledger) (target, error) {
		undo, found := l.LastUndo()
		if !found {
			return target{}, api.Errorf(api.CodeInvalidParams, "there is nothing to redo: no undo has come after the last turn")
		}
		if undo.Revert {
			return target{toSeq: undo.Seq - 1, tell: "The user has brought back your changes to "}, nil
		}
		return target{toSeq: undo.Seq - 1}, nil
	})
}

// Revert takes back what the session did to some files.
func (w Workspace) Revert(ctx context.Context, s *session.Session, p api.RevertParams) (api.Restore, error) {
	if (len(p.Paths) == 0) != p.All {
		return api.Restore{}, api.Errorf(api.CodeInvalidParams, "give either paths, with the files to revert, or all")
	}
	if p.All {
		p.Paths = nil
	}
	return w.restore(ctx, s, session.HoldFiles, p.RestoreOptions, func(l *ledger.Ledger) (target, error) {
		to := target{onlyFiles: true, paths: p.Paths, tell: "The user has taken back your changes to "}
		if p.TurnID == "" {
			return to, nil
		}
		turn, _, found := l.Turn(p.TurnID)
		if !found {
			return to, noSuchTurn(p.TurnID, "revert")
		}
		to.toSeq = turn.Seq - 1
		return to, nil
	})
}

// RewindFiles takes the conversation and the files back to an event.
func (w Workspace) RewindFiles(ctx context.Context, s *session.Session, p api.RewindParams) (api.Restore, error) {
	return w.restore(ctx, s, session.HoldAll, api.RestoreOptions{OnConflict: p.OnConflict}, func(*ledger.Ledger) (target, error) {
		return target{toSeq: p.ToSeq}, s.Changes.CheckSeq(p.ToSeq)
	})
}

// Rewind takes only the conversation back to an event.
func Rewind(s *session.Session, toSeq uint64) error {
	release, err := s.Changes.Hold(session.HoldConversation)
	defer release()
	if err == nil {
		err = s.Changes.CheckSeq(toSeq)
	}
	if err != nil {
		return err
	}
	return s.Changes.RecordRewind(api.SessionRewound{ToSeq: toSeq}, api.Note{Text: "The conversation was rewound. Files were left as they are."})
}

func noSuchTurn(id, verb string) error {
	if id == "" || id == api.LastTurn {
		return api.Errorf(api.CodeInvalidParams, "the conversation has no turn to %s", verb)
	}
	return api.Errorf(api.CodeNotFound, "the conversation has no turn %.80q to %s; `luc trace --all` shows the ids", id, verb)
}

// restore saves the present, records what it is about to do, does it, and records how that went.
func (w Workspace) restore(ctx context.Context, s *session.Session, hold session.Hold, options api.RestoreOptions,
	choose func(*ledger.Ledger) (target, error),
) (api.Restore, error) {
	release, err := s.Changes.Hold(hold)
	defer release()
	if err != nil {
		return api.Restore{}, err
	}
	if s.Summary().Worktree.Discarded() {
		return api.Restore{}, api.Errorf(api.CodeInvalidParams, "the session's worktree is discarded; a prompt brings it back")
	}
	if _, err := w.finish(ctx, s); err != nil { // one that a failed store has left
		return api.Restore{}, err
	}
	l, err := s.Changes.Ledger()
	if err != nil {
		return api.Restore{}, err
	}
	to, err := choose(l)
	if err != nil {
		return api.Restore{}, err
	}
	if l.BaseCameAfter(to.toSeq) { // the files would lose those commits, and the next apply would revert them in the checkout
		return api.Restore{}, api.Errorf(api.CodeInvalidParams, "this could take newer commits of your checkout out of the task, "+
			"which was applied or discarded with them; take the change back with git, or ask the task to")
	}
	p, err := w.planRestore(ctx, l, to.toSeq, to.paths, options.OnConflict == api.ConflictForce)
	if err != nil {
		return api.Restore{}, err
	}
	p.Prompt = PromptAt(s, to.promptSeq).Text
	if options.DryRun || len(p.Conflicts) > 0 && options.OnConflict == "" {
		return p.Restore, nil
	}
	if err := w.recordIntent(s, to, p); err != nil {
		return api.Restore{}, err
	}
	failed, err := w.finish(context.WithoutCancel(ctx), s)
	if err != nil {
		return api.Restore{}, err
	}
	p.Done = true
	p.Failed = failed
	p.Files = WithoutFailed(p.Files, failed)
	if to.tell != "" && len(p.Files) > 0 {
		err = s.Changes.TellModel(to.tell + strings.Join(namesOf(p.Files), ", ") + ".")
	}
	return p.Restore, err
}

func (w Workspace) recordIntent(s *session.Session, to target, p Plan) error {
	restoring := api.FilesRestoring{Workspace: w.Root, ToSeq: to.toSeq, Changes: append([]api.PathChange{}, p.Changes...)}
	if to.onlyFiles {
		return s.Record(restoring)
	}
	return s.Changes.RecordRewind(api.SessionRewound{ToSeq: to.toSeq}, restoring)
}

// WithoutFailed returns the files of a plan that were written.
func WithoutFailed(files []api.RestoredFile, failed []api.Uncovered) []api.RestoredFile {
	return slices.DeleteFunc(files, func(file api.RestoredFile) bool {
		return slices.ContainsFunc(failed, func(problem api.Uncovered) bool { return problem.Path == file.Path })
	})
}

func namesOf(files []api.RestoredFile) (names []string) {
	const most = 50
	for _, file := range files[:min(len(files), most)] {
		names = append(names, render.Line(file.Path, 200))
	}
	return names
}

// Finish completes a restore that the end of the last daemon cut off.
func (w Workspace) Finish(ctx context.Context, s *session.Session) error {
	release, err := s.Changes.Hold(session.HoldFiles)
	defer release()
	if err == nil {
		_, err = w.finish(ctx, s)
	}
	return err
}

// finish carries out the restore that the log has begun, if there is one, and returns the
// files that it had to leave as they are.
func (w Workspace) finish(ctx context.Context, s *session.Session) (failed []api.Uncovered, err error) {
	l, err := s.Changes.Ledger()
	if err != nil || !l.Unfinished {
		return nil, err
	}
	restored, failed := w.Write(ctx, l.Entries[l.LastRestore()].Changes.Changes)
	if err := s.Record(restored); err != nil {
		return nil, err
	}
	_ = w.Count(ctx, s) // the next turn counts again
	return failed, nil
}

// Write makes the changes of a plan, and returns apart the files that it had to leave as they are.
func (w Workspace) Write(ctx context.Context, changes []api.PathChange) (restored api.FilesRestored, failed []api.Uncovered) {
	changes = slices.DeleteFunc(slices.Clone(changes), func(c api.PathChange) bool { return c.Before == c.After })
	if len(changes) > 0 {
		restored.Failed = w.Tracker.Restore(ctx, changes)
	}
	files := map[string]bool{}
	for _, change := range changes {
		if IsContent(change.Before) || IsContent(change.After) {
			files[change.Path] = true
		}
	}
	for _, problem := range restored.Failed {
		if files[problem.Path] { // a folder stays if it holds what is not the session's
			failed = append(failed, problem)
		}
	}
	restored.Files = len(files) - len(failed)
	return restored, failed
}
