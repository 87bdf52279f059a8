package worktree

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/ledger"
	"github.com/luc-harness/luc/engine/session"
)

// NeedsFiles reports whether the worktree must be checked out before a turn can work in it.
func (w Worktree) NeedsFiles() bool {
	return w.Stage == api.StageReserved || w.Discarded() || w.Git.Missing(w.Worktree)
}

// CheckOut makes the worktree's files: those of its commit, those that it is to start with, and
// any work that a discard has saved. Every step may be repeated after a crash.
func (w Worktree) CheckOut(ctx context.Context, t *session.Turn) error {
	err := w.checkOut(ctx, t)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return setupFailure("the worktree could not be made: %v", err)
	}
	return nil
}

func (w Worktree) checkOut(ctx context.Context, t *session.Turn) error {
	if w.Stage == api.StageDiscarding {
		if err := w.Git.Remove(ctx, w.Worktree); err != nil {
			return err
		}
	}
	if w.Stage == api.StageDiscarded && !w.Git.Missing(w.Worktree) {
		return fmt.Errorf("another worktree has taken its place at %s; discard that first", w.Path)
	}
	if w.Stage != api.StageReserved {
		if err := t.Commit(api.WorktreeUpdated{Stage: api.StageReserved}); err != nil {
			return err
		}
	}
	if err := w.Git.CheckOut(ctx, w.Worktree); err != nil {
		return err
	}
	l, err := t.Own().Changes.Ledger()
	if err != nil {
		return err
	}
	if len(l.Worktree.Start) > 0 {
		if err := w.write(ctx, l.Worktree.Start); err != nil {
			return err
		}
		if err := w.Git.MarkPrepared(ctx, w.Worktree); err != nil {
			return err
		}
	}
	if err := w.write(ctx, l.Worktree.SavedFiles); err != nil {
		return err
	}
	return t.Commit(api.WorktreeUpdated{Stage: api.StageCheckedOut})
}

// write brings some of the worktree's files to their states.
func (w Worktree) write(ctx context.Context, states map[string]api.FileState) error {
	if len(states) == 0 {
		return nil
	}
	plan, err := w.Own.PlanOverwrite(ctx, states)
	if err != nil {
		return err
	}
	if len(plan.Conflicts) > 0 {
		return fmt.Errorf("%s: %s", plan.Conflicts[0].Path, plan.Conflicts[0].Why)
	}
	if _, failed := w.Own.Write(ctx, plan.Changes); len(failed) > 0 {
		return fmt.Errorf("%s: %s", failed[0].Path, failed[0].Why)
	}
	return nil
}

// SetUp makes a worktree that is checked out ready for work. run runs the set-up command, whose
// changes do not count as the session's work.
func (w Worktree) SetUp(ctx context.Context, t *session.Turn, run func(command string) (api.ToolFinished, error)) error {
	if w.Setup == "" {
		return t.Commit(api.WorktreeUpdated{})
	}
	l, err := t.Own().Changes.Ledger()
	if err != nil {
		return err
	}
	before, err := w.work(ctx, l)
	if err != nil {
		return err
	}
	if t.Journal.HasResultBy(session.BySetup) { // it ran before a crash, so only the ledger tells its files from the session's
		own := ledger.Live(l.Entries, w.Path, 0)
		before.changes = slices.DeleteFunc(before.changes, func(c api.PathChange) bool { return len(own[c.Path]) == 0 })
	}
	result, err := run(w.Setup)
	var failure error
	switch {
	case ctx.Err() != nil:
		failure = context.Cause(ctx)
	case err != nil:
		return err
	case result.Status == api.ToolInterrupted:
		failure = setupFailure("the set-up command `%s` was cut off; `luc resume %s` runs it again", w.Setup, t.Session.ID)
	case result.Status != api.ToolOK || result.ExitCode != 0:
		failure = setupFailure("the set-up command `%s` failed:\n%s", w.Setup, render.Shorten(result.Content, 4<<10))
	default:
		return w.recordSetUp(ctx, t, l, before, "")
	}
	// What it has left is not the session's work either. A cancel is not kept waiting long for that.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = w.recordSetUp(ctx, t, l, before, api.StageCheckedOut) // the command's failure says more
	return failure
}

// recordSetUp records the worktree's next stage, with what the set-up command has added to the work from before it.
func (w Worktree) recordSetUp(ctx context.Context, t *session.Turn, l *ledger.Ledger, before work, stage api.WorktreeStage) error {
	after, err := w.work(ctx, l)
	if err != nil {
		return err
	}
	made := map[string]api.PathChange{}
	for _, change := range after.changes {
		made[change.Path] = change
	}
	for _, change := range before.changes { // from a discard, or by hand after a failure
		delete(made, change.Path)
	}
	if len(before.changes) == 0 {
		if err := w.Git.MarkPrepared(ctx, w.Worktree); err != nil {
			return err
		}
	}
	return t.Commit(api.WorktreeUpdated{Stage: stage, Start: slices.Collect(maps.Values(made))})
}

func setupFailure(format string, args ...any) error {
	return &session.End{Status: api.TurnFailed, Reason: api.ReasonSetup, Message: fmt.Sprintf(format, args...)}
}
