// Package worktree is the life of a session's worktree: it is prepared for work, and in the end its
// changes are applied to the checkout that it came from, or it is discarded.
//
// The work in a worktree is how its files differ from the commit that it began at, whoever changed
// them. The ledger's Start has the exceptions: files that it began with, and those that were applied.
package worktree

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/checkpoint"
	"github.com/luc-harness/luc/engine/ledger"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/workspace"
)

// Git is git, as it works on worktrees and their checkouts. It keeps the content that its results name.
type Git interface {
	// Missing reports whether a worktree has no folder, or one whose checkout was cut short.
	Missing(w api.Worktree) bool
	// CheckOut makes a worktree with its submodules and the ignored files that the settings name.
	CheckOut(ctx context.Context, w api.Worktree) error
	// Remove removes a worktree and its branch, whatever they hold. It may be repeated.
	Remove(ctx context.Context, w api.Worktree) error
	// MergeBase returns w.Base, or a newer commit of the checkout that the worktree has merged.
	MergeBase(ctx context.Context, w api.Worktree) (string, error)
	// Leave removes what is left of a worktree if nothing would be lost. Otherwise kept says what is there.
	Leave(ctx context.Context, w api.Worktree) (kept string, err error)
	Compare(ctx context.Context, dir, commit string) (workspace.Difference, error)
	StatesAt(ctx context.Context, dir, commit string, paths []string) (map[string]api.FileState, error)
	// CheckCommit says why some paths cannot be committed by themselves, and Commit commits just those.
	CheckCommit(ctx context.Context, dir string, paths []string) error
	Commit(ctx context.Context, dir string, files []workspace.Version, message string) (id string, err error)
	// MarkPrepared and MarkApplied note that what a worktree holds now exists elsewhere too, so that it
	// does not keep the worktree from being removed.
	MarkPrepared(ctx context.Context, w api.Worktree) error
	MarkApplied(ctx context.Context, w api.Worktree, applied bool) error
}

// Worktree is a session's worktree under one resolution of its settings.
type Worktree struct {
	api.Worktree
	Git Git
	// Own is the worktree's files, and Checkout those of the checkout that it came from.
	Own, Checkout checkpoint.Workspace
	// Locks is shared by all worktrees.
	Locks *Locks
	// Setup is the command that makes a new worktree ready, if there is one.
	Setup string
}

// work is what a worktree holds that its checkout has not been given.
type work struct {
	// changes are ordered by path. They include the folders that are gone.
	changes []api.PathChange
	// base is the commit that they are measured from.
	base string
	// rebased is how the ledger's Start changes with that, if it is not the worktree's Base.
	rebased    []api.PathChange
	difference workspace.Difference
}

// work looks at the worktree's files. Of a discarded worktree it returns what was saved.
func (w Worktree) work(ctx context.Context, l *ledger.Ledger) (work, error) {
	if l.Worktree.Saved.Stage != "" {
		return w.savedWork(l), nil
	}
	if w.Git.Missing(w.Worktree) { // it was never made, or was removed for holding nothing
		return work{base: w.Base}, nil
	}
	base, err := w.Git.MergeBase(ctx, w.Worktree)
	if err != nil {
		return work{}, err
	}
	found, err := w.workFrom(ctx, l, base)
	if err != nil || base == w.Base || l.LastRestore() < 0 {
		return found, err
	}
	// An undo takes a merge out of the files, but not out of git. The files then seem to revert its commits.
	older, err := w.workFrom(ctx, l, w.Base)
	if err == nil && len(older.changes) <= len(found.changes) {
		return older, nil
	}
	return found, err
}

// workFrom returns the work as measured from a commit.
func (w Worktree) workFrom(ctx context.Context, l *ledger.Ledger, base string) (work, error) {
	difference, err := w.Git.Compare(ctx, w.Path, base)
	if err != nil {
		return work{}, err
	}
	rebased, err := w.rebaseStart(ctx, l.Worktree.Start, base)
	if err != nil {
		return work{}, err
	}
	before := map[string]api.FileState{}
	maps.Copy(before, difference.Before)
	maps.Copy(before, l.Worktree.Start)
	for _, change := range rebased {
		before[change.Path] = change.After
	}
	changes, problems, err := changesFrom(ctx, w.Own, before)
	difference.Uncovered = append(difference.Uncovered, problems...)
	return work{changes, base, rebased, difference}, err
}

// rebaseStart returns how the files that the work is measured from change once the worktree has taken in
// a newer commit. What that commit brings is not the session's work in those files either.
func (w Worktree) rebaseStart(ctx context.Context, start map[string]api.FileState, base string) ([]api.PathChange, error) {
	if base == w.Base || len(start) == 0 {
		return nil, nil
	}
	paths := slices.Sorted(maps.Keys(start))
	older, err := w.Git.StatesAt(ctx, w.Path, w.Base, paths)
	if err != nil {
		return nil, err
	}
	newer, err := w.Git.StatesAt(ctx, w.Path, base, paths)
	if err != nil {
		return nil, err
	}
	var rebased []api.PathChange
	for _, name := range paths {
		if older[name] == newer[name] {
			continue
		}
		merged, err := w.Own.MergeInto(newer[name], api.PathChange{Path: name, Before: older[name], After: start[name]})
		if err != nil { // the commit has the checkout's later version of that place
			merged = newer[name]
		}
		rebased = append(rebased, api.PathChange{Path: name, Before: start[name], After: merged})
	}
	return rebased, nil
}

// savedWork returns what a discard has saved and the checkout does not have, after any apply or undo since.
func (w Worktree) savedWork(l *ledger.Ledger) work {
	saved := l.Worktree.Saved
	before := map[string]api.FileState{}
	for _, change := range saved.Work {
		before[change.Path] = change.Before
	}
	maps.Copy(before, l.Worktree.Start)
	found := work{base: w.Base, difference: workspace.Difference{IgnoredFiles: saved.Ignored}}
	for _, name := range slices.Sorted(maps.Keys(l.Worktree.SavedFiles)) {
		change := api.PathChange{Path: name, Before: before[name], After: l.Worktree.SavedFiles[name]}
		if _, ignored := slices.BinarySearch(saved.Ignored, name); !ignored && change.Before != change.After {
			found.changes = append(found.changes, change)
		}
	}
	return found
}

// changesFrom returns how some paths of a workspace differ from earlier states, and keeps their content.
func changesFrom(ctx context.Context, files checkpoint.Workspace, before map[string]api.FileState) ([]api.PathChange, []api.Uncovered, error) {
	if len(before) == 0 {
		return nil, nil, nil
	}
	before = maps.Clone(before)
	folders := map[string]bool{}
	for name, state := range before {
		for _, folder := range checkpoint.Parents(name) {
			folders[folder] = folders[folder] || state.Exists()
		}
	}
	paths := slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(folders))))))
	present, problems, err := files.Tracker.States(ctx, paths)
	if err != nil {
		return nil, nil, fmt.Errorf("the files in %s cannot be saved: %w", files.Root, err)
	}
	unreadable := map[string]bool{}
	for _, problem := range problems {
		unreadable[problem.Path] = true
	}
	var changes []api.PathChange
	for _, name := range paths {
		change := api.PathChange{Path: name, After: present[name]}
		state, known := before[name]
		switch {
		case unreadable[name]:
		case known && !alike(state, change.After):
			change.Before = state
			changes = append(changes, change)
		case !known && folders[name] && !change.After.Exists():
			change.Before = api.FileState{Kind: api.KindDirectory, Mode: 0o755}
			changes = append(changes, change)
		}
	}
	return changes, problems, nil
}

// alike reports whether git would take two states for the same.
func alike(a, b api.FileState) bool {
	const executable = 0o100
	return a.Kind == b.Kind && a.Content == b.Content && a.Mode&executable == b.Mode&executable
}

// Uncommitted returns the uncommitted changes of a checkout, for a new worktree to begin with.
func Uncommitted(ctx context.Context, git Git, checkout checkpoint.Workspace) ([]api.PathChange, error) {
	difference, err := git.Compare(ctx, checkout.Root, "HEAD")
	if err != nil {
		return nil, err
	}
	changes, problems, err := changesFrom(ctx, checkout, difference.Before)
	if problems = append(problems, difference.Uncovered...); err == nil && len(problems) > 0 {
		return nil, api.Errorf(api.CodeInvalidParams, "the change to %s cannot be taken along: %s; commit or ignore it, or start without the changes",
			problems[0].Path, problems[0].Why)
	}
	return changes, err
}

// Finish completes an apply or a discard that the end of the last daemon cut off.
func (w Worktree) Finish(ctx context.Context, s *session.Session) error {
	release, err := s.Changes.Hold(session.HoldFiles)
	defer release()
	if err == nil {
		_, err = w.finishApply(ctx, s)
	}
	if err == nil && w.Stage == api.StageDiscarding {
		err = w.finishDiscard(ctx, s)
	}
	return err
}

func countFiles(changes []api.PathChange) (n int) {
	for _, change := range changes {
		if checkpoint.IsContent(change.Before) || checkpoint.IsContent(change.After) {
			n++
		}
	}
	return n
}
