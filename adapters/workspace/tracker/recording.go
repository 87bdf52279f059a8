package tracker

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/luc-harness/luc/adapters/workspace/pathname"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/workspace"
)

// maxUncovered is how many paths one work names as uncovered. The rest are counted.
const maxUncovered = 20

// recording is open work. All of it is guarded by its folder's lock.
type recording struct {
	marker
	folder *folder
	file   *markerFile
	// unsaved says that the marker has changed since it was written.
	unsaved bool
}

// charge is a change, with its place among all that were found in the workspace.
type charge struct {
	api.PathChange
	Order uint64
}

func newRecording(f *folder, work workspace.Work) *recording {
	r := &recording{folder: f, marker: marker{Root: f.root, Work: work}}
	r.makeMaps()
	return r
}

// start writes the marker.
func (r *recording) start() error {
	r.Started = time.Now()
	v := r.folder.view
	if v != nil && !r.Work.OnlyPaths {
		r.Ledger = v.ledger.version
		r.GitMarks = v.gitMarks
	}
	var err error
	r.file, err = createMarker(r.folder.pool.markerDir(), &r.marker)
	r.unsaved = false
	return err
}

func (r *recording) save() error {
	if !r.unsaved {
		return nil
	}
	err := r.file.write(&r.marker)
	r.unsaved = err != nil
	return err
}

func (r *recording) End() api.Changes {
	f := r.folder
	f.mu.Lock()
	defer f.mu.Unlock()
	if r.Ended {
		return r.Result
	}
	if f.ctx.Err() != nil {
		return api.Changes{Uncovered: []api.Uncovered{{Why: errClosed.Error()}}}
	}
	defer f.pool.release(f)
	f.ending = r
	_ = f.catchUpFor(r) // each path that could not be saved is among the uncovered
	f.ending = nil
	f.finish(r)
	// If these fail, the next Begin tries again, and fails in turn.
	_ = r.save()
	r.file.close()
	f.unpin(r)
	_ = f.save()
	return r.Result
}

func (r *recording) Forget() {
	r.folder.mu.Lock()
	ended := r.Ended
	r.folder.mu.Unlock()
	if ended {
		r.folder.pool.forget(r.file.path)
	}
}

// finish takes work off the open ones, and gives it its result.
func (f *folder) finish(r *recording) {
	f.uncoverGit(r)
	f.uncoverNamed(r)
	f.open = slices.DeleteFunc(f.open, func(other *recording) bool { return other == r })
	for _, path := range slices.Sorted(maps.Keys(r.Charges)) {
		r.Result.Changes = append(r.Result.Changes, merge(f.withEarlier(r, path))...)
	}
	for i, path := range slices.Sorted(maps.Keys(r.Uncovered)) {
		if i == maxUncovered {
			rest := fmt.Sprintf("%d more paths are not covered either", len(r.Uncovered)-i)
			r.Result.Uncovered = append(r.Result.Uncovered, api.Uncovered{Why: rest})
			break
		}
		r.Result.Uncovered = append(r.Result.Uncovered, api.Uncovered{Path: pathname.Quote(path), Why: r.Uncovered[path]})
	}
	r.Charges = nil
	r.Uncovered = nil
	r.Ended = true
	r.EndedAt = time.Now()
	r.unsaved = true
	f.pool.hold(r.file.path, r.Result)
}

// withEarlier returns r's charges at a path, and takes over the earlier ones there from its family's
// open work. Those would reach the log after r's, and so out of order.
func (f *folder) withEarlier(r *recording, path string) []charge {
	charges := r.Charges[path]
	last := charges[len(charges)-1].Order
	for _, other := range f.open {
		theirs := other.Charges[path]
		if other.Work.Family != r.Work.Family || len(theirs) == 0 || theirs[0].Order > last {
			continue
		}
		for len(theirs) > 0 && theirs[0].Order < last {
			charges = append(charges, theirs[0])
			theirs = theirs[1:]
		}
		other.Charges[path] = theirs
		if len(theirs) == 0 {
			delete(other.Charges, path)
		}
		other.unsaved = true
	}
	slices.SortFunc(charges, func(a, b charge) int { return cmp.Compare(a.Order, b.Order) })
	return charges
}

// merge joins the changes of one path, unless someone else's lies between them.
func merge(charges []charge) []api.PathChange {
	var merged []api.PathChange
	for _, c := range charges {
		last := len(merged) - 1
		if last < 0 || merged[last].After != c.Before {
			merged = append(merged, c.PathChange)
			continue
		}
		merged[last].After = c.After
		merged[last].Shared = merged[last].Shared || c.Shared
	}
	return slices.DeleteFunc(merged, func(c api.PathChange) bool { return c.Before == c.After })
}

// takers returns the work that a change at a path is charged to: at most one of each family.
func (f *folder) takers(path string) []*recording {
	if f.restored[path] {
		return nil
	}
	var owners, namers, others []*recording
	for _, r := range f.open {
		switch {
		case r.Work.OnlyPaths && r.covers(path):
			owners = append(owners, r)
		case r.Work.OnlyPaths:
		case r.names(path):
			namers = append(namers, r)
		default:
			others = append(others, r)
		}
	}
	if len(owners) > 0 {
		return f.oneOfEachFamily(owners)
	}
	namers = f.oneOfEachFamily(namers)
	if len(namers) == 1 {
		return namers
	}
	for _, r := range f.oneOfEachFamily(others) {
		if !slices.ContainsFunc(namers, r.isKin) {
			namers = append(namers, r)
		}
	}
	return namers
}

func (r *recording) isKin(other *recording) bool { return r.Work.Family == other.Work.Family }

// oneOfEachFamily prefers the work that is ending, and then the oldest.
func (f *folder) oneOfEachFamily(candidates []*recording) []*recording {
	var chosen []*recording
	if slices.Contains(candidates, f.ending) {
		chosen = append(chosen, f.ending)
	}
	for _, r := range candidates {
		if !slices.ContainsFunc(chosen, r.isKin) {
			chosen = append(chosen, r)
		}
	}
	return chosen
}

// charge gives the takers the difference between two entries, if there is one.
func (f *folder) charge(takers []*recording, path string, old, now entry) {
	old = old.withoutPlaceholder()
	now = now.withoutPlaceholder()
	why := cmp.Or(now.Why, old.Why)
	if (why != "" && old.Stamp == now.Stamp) || (why == "" && old.FileState == now.FileState) {
		return
	}
	f.charges++
	change := api.PathChange{Path: pathname.Quote(path), Before: old.FileState, After: now.FileState, Shared: len(takers) > 1}
	for _, r := range takers {
		earlier := r.Charges[path]
		switch {
		case why != "":
			r.uncover(path, why)
		case len(earlier) > 0 && earlier[len(earlier)-1].PathChange == change:
			// A crash came between the writing of the marker and of the ledger.
		default:
			r.Charges[path] = append(earlier, charge{PathChange: change, Order: f.charges})
			r.unsaved = true
		}
	}
}

// uncover tells the work that a change at a path is charged to that it cannot be taken back.
func (f *folder) uncover(path, why string) {
	for _, r := range f.takers(path) {
		r.uncover(path, why)
	}
}

// uncover keeps the first reason for a path. The path "" stands for the workspace as a whole.
func (r *recording) uncover(path, why string) {
	if r.Uncovered[path] == "" {
		r.Uncovered[path] = why
		r.unsaved = true
	}
}
