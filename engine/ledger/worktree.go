package ledger

import (
	"maps"
	"slices"

	"github.com/luc-harness/luc/api"
)

// Worktree is what the log says of the session's present worktree.
type Worktree struct {
	// Start has the files from which the session's work is measured, where those are not as in
	// the worktree's base commit: what it began with, and what the checkout has been given.
	Start map[string]api.FileState
	// Saved is the event that began its discard, until it is checked out again.
	Saved api.WorktreeUpdated
	// SavedFiles is what it held then, where that was not as in its base commit.
	SavedFiles map[string]api.FileState
	// Applies are those that have not been undone, the oldest first.
	Applies []Apply
	// Undone is the undo of an apply, if no apply has followed it.
	Undone *Apply
	// Unfinished is an apply, or the undo of one, that has no worktree.applied yet.
	Unfinished *Apply
	// Applied says that the checkout has all of the session's work.
	Applied bool
	// BaseMovedAt is the last event that made a newer commit the base of the work, or 0.
	BaseMovedAt uint64
}

// Apply is an apply, or the undo of one.
type Apply struct {
	Seq uint64
	api.WorktreeApplying
}

func (w *Worktree) apply(e api.Event, payload api.Payload) {
	switch p := payload.(type) {
	case api.WorktreeUpdated:
		w.moveStart(p.Start)
		if p.Base != "" {
			w.BaseMovedAt = e.Seq
		}
		switch p.Stage {
		case api.StageDiscarding:
			w.Saved = p
			if w.SavedFiles == nil { // else it was discarded again on its way back
				w.SavedFiles = withChanges(w.Start, p.Work)
			}
		case api.StageCheckedOut, "":
			w.Saved = api.WorktreeUpdated{}
			w.SavedFiles = nil
		}
	case api.WorktreeApplying:
		w.Unfinished = &Apply{e.Seq, p}
	case api.WorktreeApplied:
		if w.Unfinished != nil {
			w.finish(*w.Unfinished, p.Failed)
		}
	case api.FilesChanged:
		w.Applied = w.Applied && (len(p.Changes.Changes) == 0 || p.What == ByHand)
	case api.FilesRestoring:
		w.Applied = w.Applied && len(p.Changes) == 0
	}
}

// ByHand is the author of the changes that a discard finds in a worktree, and no call has made.
const ByHand = "someone else, in the worktree"

// finish takes in an apply, without the paths that it has left as they were.
func (w *Worktree) finish(done Apply, failed []api.Uncovered) {
	left := map[string]bool{}
	for _, problem := range failed {
		left[problem.Path] = true
	}
	wasLeft := func(c api.PathChange) bool { return left[c.Path] }
	done.Changes = slices.DeleteFunc(slices.Clone(done.Changes), wasLeft)
	done.Start = slices.DeleteFunc(slices.Clone(done.Start), wasLeft)
	w.moveStart(done.Start)
	w.Unfinished = nil
	w.Applied = !done.Undo && !done.Partial && len(failed) == 0
	w.Undone = nil
	if done.Undo {
		w.Undone = &done
		w.Applies = w.Applies[:max(len(w.Applies)-1, 0)]
		return
	}
	w.Applies = append(slices.Clip(w.Applies), done)
}

func (w *Worktree) moveStart(changes []api.PathChange) {
	if len(changes) > 0 {
		w.Start = withChanges(w.Start, changes)
	}
}

// withChanges returns a copy of some states, after some changes.
func withChanges(states map[string]api.FileState, changes []api.PathChange) map[string]api.FileState {
	changed := map[string]api.FileState{}
	maps.Copy(changed, states)
	for _, change := range changes {
		changed[change.Path] = change.After
	}
	return changed
}

// ApplyToUndo returns the apply that an undo takes back, if it has come after the last turn.
func (l *Ledger) ApplyToUndo() (apply Apply, found bool) {
	applies := l.Worktree.Applies
	if len(applies) == 0 {
		return Apply{}, false
	}
	last, _, _ := l.Turn(api.LastTurn)
	apply = applies[len(applies)-1]
	return apply, last.Seq < apply.Seq
}

// ApplyToRedo returns the undo of an apply that a redo takes back, if no turn and no other undo has come after it.
func (l *Ledger) ApplyToRedo() (undone Apply, found bool) {
	if l.Worktree.Undone == nil {
		return Apply{}, false
	}
	last, _, _ := l.Turn(api.LastTurn)
	undo, _ := l.LastUndo()
	undone = *l.Worktree.Undone
	return undone, max(last.Seq, undo.Seq) < undone.Seq
}

// BaseCameAfter reports whether the commit that the work is measured from may have come into
// the worktree after an event: a call changed git's refs, and later the base was moved.
func (l *Ledger) BaseCameAfter(seq uint64) bool {
	isGit := func(u api.Uncovered) bool { return u.Path == ".git" }
	return slices.ContainsFunc(l.Entries, func(e Entry) bool {
		return seq < e.Seq && e.Seq < l.Worktree.BaseMovedAt && slices.ContainsFunc(e.Uncovered, isGit)
	})
}
