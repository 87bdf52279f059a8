// Package ledger derives from a session's events what it has changed in its workspace, which of
// that has been taken back, and the turns that a user can take back.
package ledger

import (
	"slices"

	"github.com/luc-harness/luc/api"
)

// Ledger is derived from every event, also those that a rewind hides. Apply changes no slice
// in place, so a copy of a Ledger can be read while the original goes on.
type Ledger struct {
	// Workspace is the session's present one.
	Workspace string
	Entries   []Entry
	// Unfinished says that the last restore among the entries has no files.restored yet.
	Unfinished bool
	// Uncounted says that files have changed since the last files.counted.
	Uncounted bool
	Worktree  Worktree

	inWorktree bool
	prompts    []Turn
	// started is the running turn, until it turns out to be one that a person began.
	started Turn
	// turnIDs has every turn.
	turnIDs []string
	undos   []Undo
	lastSeq uint64
}

// Turn is a turn that a person began with a prompt or a shell command. It includes the turns
// that follow without a person, such as a resume.
type Turn struct {
	ID string
	// Seq is its turn.started, and PromptSeq the event with its text.
	Seq, PromptSeq uint64
}

// Entry is the changes of one call, one run of hooks or one restore.
type Entry struct {
	Seq       uint64
	TurnID    string
	Workspace string
	api.Author
	api.Changes
	// Saved takes the place of Changes in the log of a release before checkpoints.
	Saved []api.FileChange
	// Restore says that it takes back what was done at its paths after the event ToSeq.
	Restore bool
	ToSeq   uint64
}

// Undo is a rewind, or a revert of some files.
type Undo struct {
	Seq uint64
	// ToSeq is the last event of the conversation that stays.
	ToSeq  uint64
	Revert bool
	// redo says that it takes back another.
	redo bool
}

// Apply takes in the next event.
func (l *Ledger) Apply(e api.Event, payload api.Payload) {
	entry := Entry{Seq: e.Seq, TurnID: e.TurnID, Workspace: l.Workspace}
	entriesBefore := len(l.Entries)
	l.Worktree.apply(e, payload)
	switch p := payload.(type) {
	case api.ChangeCount:
		l.Uncounted = false
	case api.SessionCreated:
		l.begin(p)
	case api.SessionCopied:
		l.begin(p.SessionCreated)
	case api.SessionUpdated:
		l.move(p)
	case api.FilesChanged:
		entry.Workspace = p.Workspace
		entry.Author = p.Author
		entry.Changes = p.Changes
		l.Entries = append(l.Entries, entry)
	case api.FileSaved:
		entry.Author = api.Author{CallID: p.CallID, What: "Write or Edit"}
		entry.Saved = []api.FileChange{p.FileChange}
		l.Entries = append(l.Entries, entry)
	case api.SessionRewound:
		redo := slices.ContainsFunc(l.undos, func(u Undo) bool { return u.Seq == p.ToSeq+1 })
		l.undos = append(l.undos, Undo{Seq: e.Seq, ToSeq: p.ToSeq, redo: redo})
		if len(p.Restored) > 0 {
			l.addRestore(entry, p.ToSeq, nil, p.Restored)
		}
	case api.FilesRestoring:
		followsRewind := len(l.undos) > 0 && l.undos[len(l.undos)-1].Seq == e.Seq-1
		if !followsRewind {
			l.undos = append(l.undos, Undo{Seq: e.Seq, ToSeq: e.Seq - 1, Revert: true})
		}
		entry.Workspace = p.Workspace
		l.addRestore(entry, p.ToSeq, p.Changes, nil)
		l.Unfinished = true
	case api.FilesRestored:
		l.finishRestore(p.Failed)
	default:
		l.applyTurns(e, payload)
	}
	l.Uncounted = l.Uncounted || len(l.Entries) != entriesBefore
	l.lastSeq = e.Seq
}

func (l *Ledger) begin(p api.SessionCreated) {
	if p.Worktree == nil || p.Workspace != l.Workspace {
		l.Worktree = Worktree{}
	}
	l.Worktree.Unfinished = nil
	l.Workspace = p.Workspace
	l.inWorktree = p.Worktree != nil
	l.Unfinished = false // a copy leaves that to its source
	if p.Origin == api.OriginImport {
		l.Entries = nil // they are about another machine's files
	}
}

// move follows a session to another folder. The user moves a session after its files, so its
// changes go along. Those made before it entered a worktree stay where they are.
func (l *Ledger) move(p api.SessionUpdated) {
	if p.Cwd == "" {
		return
	}
	if p.Worktree == nil && !l.inWorktree {
		l.Entries = slices.Clone(l.Entries)
		for i := range l.Entries {
			l.Entries[i].move(l.Workspace, p.Workspace)
		}
	}
	if p.Workspace != l.Workspace {
		l.Worktree = Worktree{}
		l.Uncounted = len(l.Entries) > 0
	}
	l.Workspace = p.Workspace
	l.inWorktree = p.Worktree != nil
}

func (e *Entry) move(from, to string) {
	if e.Workspace != from {
		return
	}
	e.Workspace = to
	e.Saved = slices.Clone(e.Saved)
	for i, change := range e.Saved {
		if relative := Relative(from, change.Path); relative != change.Path {
			e.Saved[i].Path = to + "/" + relative
		}
	}
}

func (l *Ledger) addRestore(entry Entry, toSeq uint64, changes []api.PathChange, saved []api.FileChange) {
	entry.Restore = true
	entry.ToSeq = toSeq
	entry.Changes.Changes = changes
	entry.Saved = saved
	l.Entries = append(l.Entries, entry)
}

// LastRestore returns the index of the newest restore among the entries, or -1.
func (l *Ledger) LastRestore() int {
	for i, entry := range slices.Backward(l.Entries) {
		if entry.Restore {
			return i
		}
	}
	return -1
}

// finishRestore forgets the paths that the last restore has left as they were.
func (l *Ledger) finishRestore(failed []api.Uncovered) {
	l.Unfinished = false
	i := l.LastRestore()
	if i < 0 || len(failed) == 0 {
		return
	}
	left := map[string]bool{}
	for _, problem := range failed {
		left[problem.Path] = true
	}
	l.Entries = slices.Clone(l.Entries)
	changes := &l.Entries[i].Changes.Changes
	*changes = slices.DeleteFunc(slices.Clone(*changes), func(c api.PathChange) bool { return left[c.Path] })
}

func (l *Ledger) applyTurns(e api.Event, payload api.Payload) {
	byPerson := false
	switch p := payload.(type) {
	case api.TurnStarted:
		l.turnIDs = append(l.turnIDs, e.TurnID)
		if p.Immediate || p.Resumes != "" {
			return
		}
		l.started = Turn{ID: e.TurnID, Seq: e.Seq}
		if p.Input != nil {
			l.started.PromptSeq = e.Seq
		}
	case api.UserMessage:
		byPerson = p.Origin == api.FromUser
	case api.ToolRequested:
		byPerson = p.By == "/shell" || p.By == "/terminal"
	}
	if !byPerson || l.started.ID == "" {
		return
	}
	if l.started.PromptSeq == 0 {
		l.started.PromptSeq = e.Seq
	}
	l.prompts = append(l.prompts, l.started)
	l.started = Turn{}
}

// standingUndos returns the undos that no later one has gone back past, the newest first.
func (l *Ledger) standingUndos() (standing []Undo) {
	reach := l.lastSeq
	for _, u := range slices.Backward(l.undos) {
		if u.Seq <= reach {
			standing = append(standing, u)
			reach = u.ToSeq
		}
	}
	return standing
}

// Turns returns the turns that no rewind hides, the oldest first.
func (l *Ledger) Turns() []Turn {
	turns := slices.Clone(l.prompts)
	for _, u := range l.standingUndos() {
		turns = slices.DeleteFunc(turns, func(t Turn) bool { return u.ToSeq < t.PromptSeq && t.PromptSeq < u.Seq })
	}
	return turns
}

// Turn finds a turn that no rewind hides by its id, or the last for api.LastTurn or "". end is
// the event at which the next begins.
func (l *Ledger) Turn(id string) (turn Turn, end uint64, found bool) {
	end = l.lastSeq + 1
	for _, t := range slices.Backward(l.Turns()) {
		if t.ID == id || id == api.LastTurn || id == "" {
			return t, end, true
		}
		end = t.Seq
	}
	return Turn{}, 0, false
}

// HasTurn reports whether the session has had a turn, whoever began it.
func (l *Ledger) HasTurn(id string) bool { return slices.Contains(l.turnIDs, id) }

// LastUndo returns the undo that a redo takes back. There is none once a person has begun a turn since.
func (l *Ledger) LastUndo() (undo Undo, found bool) {
	last, _, _ := l.Turn(api.LastTurn)
	for _, u := range l.standingUndos() {
		if !u.redo {
			return u, last.Seq < u.Seq
		}
	}
	return Undo{}, false
}
