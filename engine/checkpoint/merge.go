package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/luc-harness/luc/api"
)

// This file brings changes that were made in another place into a workspace. To make a change
// is to take back its inverse, so a merge is planned as a restore is.

// PlanMerge works out how to make some changes in the workspace, keeping what is there.
// With force, the files in conflict are overwritten.
func (w Workspace) PlanMerge(ctx context.Context, changes []api.PathChange, force bool) (Plan, error) {
	changes = slices.SortedFunc(slices.Values(changes), func(a, b api.PathChange) int { return comparePaths(a.Path, b.Path) })
	p, err := w.plannerAt(ctx, changes, force)
	if err != nil {
		return Plan{}, err
	}
	for _, change := range changes {
		present := p.present[change.Path]
		inverse := Inverse(withModeOf(present, w.WithLineEndsOf(present, change)))
		if !change.Before.Exists() && present.Kind == api.KindDirectory && IsContent(change.After) && hasChangeBelow(changes, change.Path) {
			inverse.After = present // a folder has become a file
		}
		if change.Before.Kind == api.KindDirectory && !change.After.Exists() && present.Kind != api.KindDirectory {
			continue // a folder that was emptied there is something else here
		}
		conflicts := len(p.Conflicts)
		p.addChanges(api.RestoredFile{Path: change.Path}, []api.PathChange{inverse})
		if len(p.Conflicts) > conflicts && p.obstacle(change.Path, present, change.After) == nil {
			p.Conflicts[conflicts].Why = whyNoMerge(present, change)
		}
	}
	return p.Plan, nil
}

// PlanOverwrite works out how to bring some paths to their states, whatever is there now.
func (w Workspace) PlanOverwrite(ctx context.Context, states map[string]api.FileState) (Plan, error) {
	var changes []api.PathChange
	for _, name := range slices.SortedFunc(maps.Keys(states), comparePaths) {
		changes = append(changes, api.PathChange{Path: name, After: states[name]})
	}
	p, err := w.plannerAt(ctx, changes, true)
	if err != nil {
		return Plan{}, err
	}
	for _, change := range changes {
		change.Before = p.present[change.Path]
		p.addChanges(api.RestoredFile{Path: change.Path}, []api.PathChange{Inverse(change)})
	}
	return p.Plan, nil
}

func (w Workspace) plannerAt(ctx context.Context, changes []api.PathChange, force bool) (*planner, error) {
	p := &planner{Workspace: w, force: force, planned: map[string]api.FileState{}}
	p.Files = []api.RestoredFile{}
	var paths []string
	inverses := map[string][]api.PathChange{}
	for _, change := range changes {
		paths = append(paths, change.Path)
		inverses[change.Path] = []api.PathChange{Inverse(change)}
	}
	p.takenBack = func(name string) []api.PathChange { return inverses[name] }
	if err := p.look(ctx, paths); err != nil {
		return nil, fmt.Errorf("nothing was changed, because the files as they are cannot be saved first: %w", err)
	}
	return p, nil
}

// MergeInto returns what a change makes of a state that is not on the disk, such as a commit's.
func (w Workspace) MergeInto(state api.FileState, change api.PathChange) (api.FileState, error) {
	merged, _, err := w.takeBack(state, []api.PathChange{Inverse(withModeOf(state, w.WithLineEndsOf(state, change)))})
	if err != nil {
		return state, errors.New(whyNoMerge(state, change))
	}
	return merged, nil
}

// Inverse returns the change that takes another back.
func Inverse(change api.PathChange) api.PathChange {
	change.Before, change.After = change.After, change.Before
	return change
}

// withModeOf returns a change as if it had begun with the mode that a file has here. Git knows only
// whether a file is executable, so two checkouts may differ in the rest.
func withModeOf(present api.FileState, change api.PathChange) api.PathChange {
	const executable = 0o100
	if present.Kind == api.KindFile && !change.Before.Exists() && present.Content == change.After.Content {
		change.After.Mode = present.Mode // both sides have made the same file
	}
	if present.Kind != api.KindFile || change.Before.Kind != api.KindFile || (present.Mode^change.Before.Mode)&executable != 0 {
		return change
	}
	if change.After.Kind == api.KindFile && change.After.Mode == change.Before.Mode {
		change.After.Mode = present.Mode
	}
	change.Before.Mode = present.Mode
	return change
}

func hasChangeBelow(changes []api.PathChange, folder string) bool {
	return slices.ContainsFunc(changes, func(c api.PathChange) bool { return slices.Contains(Parents(c.Path), folder) })
}

func whyNoMerge(present api.FileState, change api.PathChange) string {
	switch {
	case !present.Exists():
		return "one side has changed it, and the other has removed it"
	case !change.After.Exists():
		return "one side has removed it, and the other has changed it"
	case !change.Before.Exists():
		return "both sides have made it"
	}
	return "both sides have changed it in the same place"
}
