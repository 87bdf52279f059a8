package ledger

import (
	"slices"
	"strconv"
	"strings"

	"github.com/luc-harness/luc/api"
)

// Step is a change at one path that has not been taken back.
type Step struct {
	api.PathChange
	// Entry is where it comes from.
	Entry *Entry
}

// Live returns, by path and from the oldest, the changes in a workspace after an event that
// are still in effect. A restore and the changes that it took back cancel out, so a path may
// have no steps. A restore of what came before that event is a change like any other.
func Live(entries []Entry, workspace string, after uint64) map[string][]Step {
	steps := map[string][]Step{}
	// takenBack says for a path that what was done after an event is cancelled.
	takenBack := map[string]uint64{}
	for i := len(entries) - 1; i >= 0 && entries[i].Seq > after; i-- {
		entry := &entries[i]
		if entry.Workspace != workspace {
			continue
		}
		for _, change := range slices.Backward(entry.Changes.Changes) {
			toSeq, isTakenBack := takenBack[change.Path]
			switch {
			case isTakenBack && entry.Seq > toSeq:
			case entry.Restore && entry.ToSeq >= after:
				takenBack[change.Path] = entry.ToSeq
				steps[change.Path] = slices.Clip(steps[change.Path])
			default:
				steps[change.Path] = append(steps[change.Path], Step{change, entry})
			}
		}
	}
	for _, list := range steps {
		slices.Reverse(list)
	}
	return steps
}

// Net joins the steps between which nobody else changed the path, and leaves out those that
// then change nothing.
func Net(steps []Step) (net []api.PathChange) {
	for _, step := range steps {
		last := len(net) - 1
		if last < 0 || net[last].After != step.Before {
			net = append(net, step.PathChange)
			continue
		}
		net[last].After = step.After
		net[last].Shared = net[last].Shared || step.Shared
	}
	return slices.DeleteFunc(net, func(c api.PathChange) bool { return c.Before == c.After })
}

// Authors returns the calls and hooks that made some steps, each once.
func Authors(steps []Step) []api.Author {
	authors := []api.Author{}
	for _, step := range steps {
		if !step.Entry.Restore && !slices.Contains(authors, step.Entry.Author) {
			authors = append(authors, step.Entry.Author)
		}
	}
	return authors
}

// Relative returns an absolute path as api.PathChange has it.
func Relative(workspace, path string) string {
	return strings.TrimPrefix(path, workspace+"/")
}

// Absolute undoes Relative, and the quoting of an odd name.
func Absolute(workspace, path string) string {
	if plain, err := strconv.Unquote(path); err == nil && strings.HasPrefix(path, `"`) {
		path = plain
	}
	if strings.HasPrefix(path, "/") {
		return path
	}
	return workspace + "/" + path
}
