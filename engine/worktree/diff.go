package worktree

import (
	"context"
	"maps"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/ledger"
	"github.com/luc-harness/luc/engine/session"
)

// Diff returns the worktree's work as patches for its base commit. Unlike a session's diff, it has what no call is charged with.
func (w Worktree) Diff(ctx context.Context, s *session.Session, p api.DiffParams) (api.Diff, error) {
	l, err := s.Changes.Ledger()
	if err != nil {
		return api.Diff{}, err
	}
	found, err := w.work(ctx, l)
	if err != nil {
		return api.Diff{}, err
	}
	changes, err := w.fromBase(ctx, l, found)
	if err != nil {
		return api.Diff{}, err
	}
	diff, err := w.Own.DiffOf(ctx, s, l, changes, p)
	diff.Base = found.base
	diff.Uncovered = found.difference.Uncovered
	diff.Ignored = w.ignoredWork(l, found)
	return diff, err
}

// fromBase returns some work and what was applied before it, measured from the base commit and not from the ledger's Start.
func (w Worktree) fromBase(ctx context.Context, l *ledger.Ledger, found work) ([]api.PathChange, error) {
	byPath := map[string]api.PathChange{}
	for _, apply := range l.Worktree.Applies {
		for _, given := range apply.Start {
			byPath[given.Path] = api.PathChange{Path: given.Path, After: l.Worktree.Start[given.Path]}
		}
	}
	for _, change := range found.rebased {
		if _, wasApplied := byPath[change.Path]; wasApplied {
			byPath[change.Path] = change
		}
	}
	for _, change := range found.changes {
		byPath[change.Path] = change
	}
	paths := slices.Sorted(maps.Keys(byPath))
	started := slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		_, inStart := l.Worktree.Start[name]
		return !inStart
	})
	if len(started) > 0 {
		committed, err := w.Git.StatesAt(ctx, w.From, found.base, started)
		if err != nil {
			return nil, err
		}
		for _, name := range started {
			byPath[name] = api.PathChange{Path: name, Before: committed[name], After: byPath[name].After}
		}
	}
	var changes []api.PathChange
	for _, name := range paths {
		if change := byPath[name]; !alike(change.Before, change.After) {
			changes = append(changes, change)
		}
	}
	return changes, nil
}
