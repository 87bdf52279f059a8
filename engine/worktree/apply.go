package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/checkpoint"
	"github.com/luc-harness/luc/engine/ledger"
	"github.com/luc-harness/luc/engine/session"
)

// Apply merges the worktree's work into the checkout. If it has prepared conflicts for the
// session to resolve, it returns the prompt for that.
func (w Worktree) Apply(ctx context.Context, s *session.Session, p api.ApplyParams) (applied api.Applied, prompt string, err error) {
	unlock, err := w.Locks.lock(ctx, w.From)
	if err != nil {
		return api.Applied{}, "", err
	}
	defer unlock()
	l, release, err := w.hold(ctx, s)
	defer release()
	if err != nil {
		return api.Applied{}, "", err
	}
	if changes := s.Summary().Changes; changes != nil && changes.Files > 0 && !w.Applied && !w.Discarded() && w.Git.Missing(w.Worktree) {
		return api.Applied{}, "", api.Errorf(api.CodeInvalidParams, "the worktree %s is gone; `luc diff %s` has the session's changes, "+
			"as a patch for `git apply`", w.Path, render.Name(s.Summary()))
	}
	found, err := w.work(ctx, l)
	if err != nil {
		return api.Applied{}, "", err
	}
	if found.base != w.Base && !p.DryRun { // what is added to Start from here on has the newer commit in it
		if err := s.Record(api.WorktreeUpdated{Stage: w.Stage, Base: found.base, Start: found.rebased}); err != nil {
			return api.Applied{}, "", err
		}
		w.Base = found.base
	}
	found.changes, err = w.withThrownAway(ctx, l, found)
	if err != nil {
		return api.Applied{}, "", err
	}
	changes, unresolved := w.withoutUnresolved(found.changes)
	plan, err := w.Checkout.PlanMerge(ctx, changes, p.OnConflict == api.ConflictForce)
	if err != nil {
		return api.Applied{}, "", err
	}
	applied = api.Applied{
		Checkout:  w.From,
		Files:     plan.Files,
		Conflicts: slices.Concat(plan.Conflicts, unresolved),
		Uncovered: found.difference.Uncovered,
		Ignored:   w.ignoredWork(l, found),
	}
	blocked := len(applied.Conflicts)+len(applied.Uncovered) > 0 && p.OnConflict == ""
	if blocked && p.Resolve && !p.DryRun {
		prompt, err = w.prepareResolution(ctx, s, found.changes, applied.Conflicts)
		return applied, prompt, err
	}
	if blocked {
		return applied, "", nil
	}
	given := givenChanges(changes, plan)
	commit, err := w.planCommit(ctx, l, given, p)
	if err != nil || p.DryRun {
		return applied, "", err
	}
	if len(given) > 0 {
		partial := countFiles(given) < countFiles(found.changes) || len(applied.Uncovered) > 0
		applied.Failed, err = w.carryOut(ctx, s, api.WorktreeApplying{Checkout: w.From, Changes: plan.Changes, Start: given, Partial: partial})
		if err != nil {
			return api.Applied{}, "", err
		}
	}
	applied.Done = true
	applied.Files = checkpoint.WithoutFailed(applied.Files, applied.Failed)
	if len(commit) > 0 && len(applied.Failed) == 0 {
		applied.Commit, err = w.commit(ctx, s, commit, p.Message)
	}
	return applied, "", err
}

// hold keeps the session as it is, and returns its ledger once no earlier apply is unfinished.
func (w Worktree) hold(ctx context.Context, s *session.Session) (l *ledger.Ledger, release func(), err error) {
	release, err = s.Changes.Hold(session.HoldAll)
	if err == nil {
		_, err = w.finishApply(ctx, s) // one that a failed store has left
	}
	if err == nil {
		l, err = s.Changes.Ledger()
	}
	return l, release, err
}

// withThrownAway adds to some work the files of earlier applies that the checkout no longer has, as after
// `git restore` or `git stash`. Without them, an apply would bring only a part of what the session has built.
func (w Worktree) withThrownAway(ctx context.Context, l *ledger.Ledger, found work) ([]api.PathChange, error) {
	var paths []string
	for _, apply := range l.Worktree.Applies {
		for _, given := range apply.Start {
			paths = append(paths, given.Path)
		}
	}
	if len(paths) == 0 {
		return found.changes, nil
	}
	present, _, err := w.Checkout.Tracker.States(ctx, slices.Compact(slices.Sorted(slices.Values(paths))))
	if err != nil {
		return nil, err
	}
	from := map[string]api.FileState{}
	for _, apply := range l.Worktree.Applies {
		takenBack := map[string]bool{}
		for _, made := range apply.Changes {
			takenBack[made.Path] = made.Before != made.After && alike(present[made.Path], made.Before)
		}
		thrownAway := slices.DeleteFunc(slices.Clone(apply.Start), func(given api.PathChange) bool {
			return !takenBack[given.Path] && !alike(present[given.Path], given.Before)
		})
		for _, given := range thrownAway {
			// A new file that is gone while the rest of its apply stays was deleted on purpose.
			if checkpoint.IsContent(given.Before) || len(thrownAway) == len(apply.Start) {
				from[given.Path] = given.Before
			}
		}
	}
	own := map[string]api.FileState{}
	for name := range from {
		own[name] = l.Worktree.Start[name]
	}
	for _, change := range slices.Concat(found.rebased, found.changes) {
		own[change.Path] = change.After
	}
	changes := slices.DeleteFunc(slices.Clone(found.changes), func(c api.PathChange) bool {
		_, replaced := from[c.Path]
		return replaced
	})
	for name, before := range from {
		if alike(before, own[name]) && alike(before, l.Worktree.Start[name]) { // the session has taken it back itself
			continue
		}
		changes = append(changes, api.PathChange{Path: name, Before: before, After: own[name]})
	}
	slices.SortFunc(changes, func(a, b api.PathChange) int { return strings.Compare(a.Path, b.Path) })
	return changes, nil
}

// givenChanges returns those of some changes that a plan makes, or finds made already.
func givenChanges(changes []api.PathChange, plan checkpoint.Plan) []api.PathChange {
	planned := map[string]bool{}
	for _, change := range plan.Changes {
		planned[change.Path] = true
	}
	return slices.DeleteFunc(slices.Clone(changes), func(c api.PathChange) bool { return !planned[c.Path] })
}

// ignoredWork returns the files that the session has changed, and that git ignores.
func (w Worktree) ignoredWork(l *ledger.Ledger, found work) (names []string) {
	ignored := map[string]bool{}
	for _, name := range slices.Concat(found.difference.IgnoredFiles, found.difference.IgnoredFolders) {
		ignored[strings.TrimSuffix(name, "/")] = true
	}
	for name, steps := range ledger.Live(l.Entries, w.Path, 0) {
		net := ledger.Net(steps)
		isIgnored := slices.ContainsFunc(append(checkpoint.Parents(name), name), func(path string) bool { return ignored[path] })
		if isIgnored && len(net) > 0 && checkpoint.IsContent(net[len(net)-1].After) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// carryOut records what is about to be done to the checkout, does it, and records how that went.
func (w Worktree) carryOut(ctx context.Context, s *session.Session, intent api.WorktreeApplying) (failed []api.Uncovered, err error) {
	if err := s.Record(intent); err != nil {
		return nil, err
	}
	return w.finishApply(context.WithoutCancel(ctx), s)
}

// finishApply carries out the apply that the log has begun, if there is one.
func (w Worktree) finishApply(ctx context.Context, s *session.Session) (failed []api.Uncovered, err error) {
	l, err := s.Changes.Ledger()
	if err != nil || l.Worktree.Unfinished == nil {
		return nil, err
	}
	intent := l.Worktree.Unfinished
	exists := !w.Discarded() && !w.Git.Missing(w.Worktree)
	if exists { // first, so that no crash leaves it marked as applied when it is not
		if err := w.Git.MarkApplied(ctx, w.Worktree, false); err != nil {
			return nil, err
		}
	}
	restored, failed := w.Checkout.Write(ctx, intent.Changes)
	restored.Failed = failed
	if err := s.Record(api.WorktreeApplied{FilesRestored: restored, Undo: intent.Undo}); err != nil || !exists {
		return failed, err
	}
	l, err = s.Changes.Ledger()
	if err != nil || !l.Worktree.Applied {
		return failed, err
	}
	if left, err := w.work(ctx, l); err == nil && len(left.changes)+len(left.difference.Uncovered) == 0 {
		_ = w.Git.MarkApplied(ctx, w.Worktree, true) // without the mark, the worktree is only kept for longer
	}
	return failed, nil
}

// Undo takes back the last apply, if no turn has followed it. Otherwise found is false.
func (w Worktree) Undo(ctx context.Context, s *session.Session, options api.RestoreOptions) (r api.Restore, found bool, err error) {
	return w.invert(ctx, s, options, (*ledger.Ledger).ApplyToUndo)
}

// Redo takes back the undo of an apply, if nothing has followed it. Otherwise found is false.
func (w Worktree) Redo(ctx context.Context, s *session.Session, options api.RestoreOptions) (r api.Restore, found bool, err error) {
	return w.invert(ctx, s, options, (*ledger.Ledger).ApplyToRedo)
}

func (w Worktree) invert(ctx context.Context, s *session.Session, options api.RestoreOptions,
	choose func(*ledger.Ledger) (ledger.Apply, bool),
) (api.Restore, bool, error) {
	l, release, err := w.hold(ctx, s)
	defer release()
	if err != nil {
		return api.Restore{}, false, err
	}
	last, found := choose(l)
	if !found {
		return api.Restore{}, false, nil
	}
	unlock, err := w.Locks.lock(ctx, w.From)
	if err != nil {
		return api.Restore{}, true, err
	}
	defer unlock()
	changes := inverses(last.Changes)
	plan, err := w.Checkout.PlanMerge(ctx, changes, options.OnConflict == api.ConflictForce)
	if err != nil {
		return api.Restore{}, true, err
	}
	plan.Checkout = w.From
	plan.ToSeq = last.Seq - 1
	plan.Uncovered = w.committedSince(ctx, last)
	if options.DryRun || len(plan.Conflicts) > 0 && options.OnConflict == "" {
		return plan.Restore, true, nil
	}
	if !w.Discarded() && w.Git.Missing(w.Worktree) { // it was removed as applied, so its work must now be kept apart
		if err := s.Record(api.WorktreeUpdated{Stage: api.StageDiscarding}, api.WorktreeUpdated{Stage: api.StageDiscarded}); err != nil {
			return api.Restore{}, true, err
		}
	}
	intent := api.WorktreeApplying{
		Checkout: w.From,
		Changes:  plan.Changes,
		Start:    inverses(last.Start),
		Undo:     !last.Undo,
		Partial:  last.Partial || len(plan.Conflicts) > 0,
	}
	if last.Undo { // what a redo leaves out, the checkout has not been given
		intent.Start = givenChanges(intent.Start, plan)
	}
	plan.Failed, err = w.carryOut(ctx, s, intent)
	plan.Done = true
	plan.Files = checkpoint.WithoutFailed(plan.Files, plan.Failed)
	return plan.Restore, true, err
}

// committedSince says so if the checkout's last commit has a file as an apply has left it.
func (w Worktree) committedSince(ctx context.Context, apply ledger.Apply) []api.Uncovered {
	i := slices.IndexFunc(apply.Start, func(c api.PathChange) bool { return checkpoint.IsContent(c.After) })
	if apply.Undo || i < 0 {
		return nil
	}
	change := apply.Start[i]
	committed, err := w.Git.StatesAt(ctx, w.From, "HEAD", []string{change.Path})
	if err != nil || !alike(committed[change.Path], change.After) {
		return nil
	}
	return []api.Uncovered{{Path: ".git", Why: fmt.Sprintf("a commit in %s has these changes, and it stays", w.From)}}
}

// inverses returns what takes some changes back.
func inverses(changes []api.PathChange) (all []api.PathChange) {
	for _, change := range changes {
		all = append(all, checkpoint.Inverse(change))
	}
	return all
}
