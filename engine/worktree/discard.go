package worktree

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/ledger"
	"github.com/luc-harness/luc/engine/session"
)

// Discard saves the work in the worktree with the session, and removes the worktree and its branch.
func (w Worktree) Discard(ctx context.Context, s *session.Session, force bool) (api.Discarded, error) {
	l, release, err := w.hold(ctx, s)
	defer release()
	if err != nil {
		return api.Discarded{}, err
	}
	var result api.Discarded
	if !w.Discarded() {
		result.Ignored, err = w.save(ctx, s, l, force)
	}
	if err == nil && w.Stage != api.StageDiscarded {
		err = w.finishDiscard(context.WithoutCancel(ctx), s)
	}
	if err == nil {
		l, err = s.Changes.Ledger()
	}
	if err != nil {
		return api.Discarded{}, err
	}
	result.Files = countFiles(w.savedWork(l).changes)
	result.Head = l.Worktree.Saved.Head
	result.Session = s.Summary()
	return result, nil
}

// Save begins a discard, and leaves the worktree for another session that works in it to remove.
func (w Worktree) Save(ctx context.Context, s *session.Session, force bool) error {
	l, release, err := w.hold(ctx, s)
	defer release()
	if err == nil && !w.Discarded() {
		_, err = w.save(ctx, s, l, force)
	}
	return err
}

// save records all that the worktree holds, and returns the ignored paths that it leaves out.
func (w Worktree) save(ctx context.Context, s *session.Session, l *ledger.Ledger, force bool) (leftOut []string, err error) {
	saved := api.WorktreeUpdated{Stage: api.StageDiscarding}
	if earlier := l.Worktree.Saved; earlier.Stage != "" && w.Stage == api.StageReserved { // it was on its way back
		return nil, s.Record(earlier)
	}
	if w.NeedsFiles() {
		if w.Stage != api.StageReserved && !force { // the folder was deleted, and its branch may have commits
			kept, _ := w.Git.Leave(ctx, w.Worktree) // without a repository there are none
			if kept != "" {
				return nil, api.Errorf(api.CodeInvalidParams, "%s A prompt brings it back, and a discard with --force loses that", kept)
			}
		}
		return nil, s.Record(saved)
	}
	found, err := w.work(ctx, l)
	if api.CodeOf(err) == api.CodeInvalidParams { // as when the repository has gone
		if force {
			return nil, s.Record(saved)
		}
		return nil, api.Errorf(api.CodeInvalidParams, "the worktree is kept, since its work cannot be saved first: %v. "+
			"Run `git worktree repair` in a repository that was moved, or discard with --force to lose the work", err)
	}
	if err != nil {
		return nil, err
	}
	ignored, tooLarge, err := w.ownIgnoredFiles(ctx, l, found)
	if err != nil {
		return nil, err
	}
	if problems := found.difference.Uncovered; len(problems) > 0 && !force {
		return nil, api.Errorf(api.CodeInvalidParams, "the worktree %s is kept, since %s cannot be saved first: %s; "+
			"move that out, or discard with --force to lose it", w.Path, problems[0].Path, problems[0].Why)
	}
	for _, change := range ignored {
		saved.Ignored = append(saved.Ignored, change.Path)
	}
	saved.Work = slices.Concat(found.changes, ignored)
	slices.SortFunc(saved.Work, func(a, b api.PathChange) int { return strings.Compare(a.Path, b.Path) })
	if found.base != w.Base {
		saved.Base = found.base
		saved.Start = found.rebased
	}
	if found.difference.Head != found.base {
		saved.Head = found.difference.Head
	}
	if err := w.Own.Contents.Sync(); err != nil {
		return nil, err
	}
	events := w.Own.Events(api.Author{What: ledger.ByHand}, api.Changes{Changes: unrecorded(l, w.Path, saved.Work)})
	if err := s.Record(append(events, saved)...); err != nil {
		return nil, err
	}
	return slices.Concat(found.difference.IgnoredFolders, tooLarge), w.Own.Count(ctx, s)
}

// ownIgnoredFiles returns the ignored files that the checkout does not have alike: those outside
// ignored folders, and those that the session has changed.
func (w Worktree) ownIgnoredFiles(ctx context.Context, l *ledger.Ledger, found work) (own []api.PathChange, unsaved []string, err error) {
	names := slices.Concat(found.difference.IgnoredFiles, w.ignoredWork(l, found))
	if len(names) == 0 {
		return nil, nil, nil
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	before, _, _ := w.Checkout.Tracker.States(ctx, names) // what it cannot tell of counts as absent
	states := map[string]api.FileState{}
	for _, name := range names {
		states[name] = before[name]
	}
	own, problems, err := changesFrom(ctx, w.Own, states)
	for _, problem := range problems {
		unsaved = append(unsaved, problem.Path)
	}
	return own, unsaved, err
}

// unrecorded returns what is missing from the ledger of some work, so that the session's diff has all of it.
func unrecorded(l *ledger.Ledger, root string, work []api.PathChange) (missing []api.PathChange) {
	live := ledger.Live(l.Entries, root, 0)
	byPath := map[string]api.PathChange{}
	for _, change := range work {
		if steps := live[change.Path]; len(steps) > 0 {
			change.Before = steps[len(steps)-1].After
		}
		if !alike(change.Before, change.After) && countFiles([]api.PathChange{change}) > 0 {
			byPath[change.Path] = change
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byPath)) {
		missing = append(missing, byPath[name])
	}
	return missing
}

func (w Worktree) finishDiscard(ctx context.Context, s *session.Session) error {
	if err := w.Git.Remove(ctx, w.Worktree); err != nil {
		return err
	}
	return s.Record(api.WorktreeUpdated{Stage: api.StageDiscarded})
}
