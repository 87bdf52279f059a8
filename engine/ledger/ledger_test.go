package ledger

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/api"
)

// log gives a Ledger the events of a session in /work.
type log struct {
	Ledger
	seq    uint64
	turnID string
}

func newLog() *log {
	l := &log{}
	l.add(api.SessionCreated{Workspace: "/work"})
	return l
}

func (l *log) add(payloads ...api.Payload) {
	for _, payload := range payloads {
		l.seq++
		l.Apply(api.Event{Seq: l.seq, TurnID: l.turnID}, payload)
	}
}

// turn adds a person's turn with changes written as "path before after", and returns the last event before it.
func (l *log) turn(id string, changes ...string) uint64 {
	before := l.seq
	l.turnID = id
	l.add(api.TurnStarted{}, api.UserMessage{Origin: api.FromUser})
	for _, change := range changes {
		l.add(api.FilesChanged{Author: api.Author{What: id}, Workspace: l.Workspace, Changes: api.Changes{Changes: parse(change)}})
	}
	l.turnID = ""
	return before
}

// undo adds a rewind with its restore, and returns the last event before it, to which a redo goes.
func (l *log) undo(toSeq uint64, changes ...string) uint64 {
	before := l.seq
	l.add(api.SessionRewound{ToSeq: toSeq}, l.restoring(toSeq, changes...), api.FilesRestored{})
	return before
}

func (l *log) restoring(toSeq uint64, changes ...string) api.FilesRestoring {
	return api.FilesRestoring{Workspace: l.Workspace, ToSeq: toSeq, Changes: parse(changes...)}
}

func parse(lines ...string) (changes []api.PathChange) {
	for _, line := range lines {
		words := strings.Fields(line)
		changes = append(changes, api.PathChange{
			Path:   words[0],
			Before: api.FileState{Kind: api.KindFile, Content: words[1]},
			After:  api.FileState{Kind: api.KindFile, Content: words[2]},
		})
	}
	return changes
}

// live returns the net changes that are in effect in a workspace after an event.
func (l *log) live(workspace string, after uint64) (lines []string) {
	steps := Live(l.Entries, workspace, after)
	for _, path := range slices.Sorted(maps.Keys(steps)) {
		for _, c := range Net(steps[path]) {
			lines = append(lines, fmt.Sprint(c.Path, " ", c.Before.Content, " ", c.After.Content))
		}
	}
	return lines
}

func (l *log) turnsLeft() (ids []string) {
	for _, turn := range l.Turns() {
		ids = append(ids, turn.ID)
	}
	return ids
}

// redoSeq returns the event to which a redo would go, or 0 if there is nothing to redo.
func (l *log) redoSeq() uint64 {
	undo, found := l.LastUndo()
	if !found {
		return 0
	}
	return undo.Seq - 1
}

func same(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestChangesAreJoinedUnlessSomeoneElsesLiesBetween(t *testing.T) {
	l := newLog()
	l.turn("one", "joined 1 2", "apart 1 2", "back 1 2")
	second := l.turn("two", "joined 2 3", "apart user 3", "back 2 1")
	same(t, "the session", l.live("/work", 0), "apart 1 2", "apart user 3", "joined 1 3")
	same(t, "the second turn", l.live("/work", second), "apart user 3", "back 2 1", "joined 2 3")
	same(t, "another workspace", l.live("/other", 0))
}

func TestAJoinedChangeIsSharedIfAnyPartIs(t *testing.T) {
	for shared := range 2 {
		changes := parse("f 1 2", "f 2 3")
		changes[shared].Shared = true
		net := Net([]Step{{PathChange: changes[0]}, {PathChange: changes[1]}})
		equal(t, "shared", len(net) == 1 && net[0].Shared, true)
	}
}

func TestAuthorsAreListedOnceAndInOrder(t *testing.T) {
	l := newLog()
	l.turn("one", "f 1 2", "f 2 3")
	l.turn("two", "f 3 4")
	equal(t, "authors", slices.Equal(Authors(Live(l.Entries, "/work", 0)["f"]), []api.Author{{What: "one"}, {What: "two"}}), true)
}

func TestUndosAreRedoneFromTheNewest(t *testing.T) {
	l := newLog()
	first := l.turn("one", "f 1 2")
	second := l.turn("two", "f 2 3")
	equal(t, "redo before any undo", l.redoSeq(), 0)

	older := l.undo(second, "f 3 2")
	same(t, "turns after one undo", l.turnsLeft(), "one")
	same(t, "changes after one undo", l.live("/work", 0), "f 1 2")
	newer := l.undo(first, "f 2 1")
	same(t, "turns after two", l.turnsLeft())
	same(t, "changes after two", l.live("/work", 0))

	equal(t, "the first redo", l.redoSeq(), newer)
	same(t, "what it takes back", l.live("/work", newer), "f 2 1")
	l.undo(newer, "f 1 2")
	equal(t, "the second redo", l.redoSeq(), older)
	same(t, "what it takes back", l.live("/work", older), "f 3 2")
	l.undo(older, "f 2 3")
	equal(t, "a third redo", l.redoSeq(), 0)
	same(t, "turns at the end", l.turnsLeft(), "one", "two")
	same(t, "changes at the end", l.live("/work", 0), "f 1 3")
}

func TestANewTurnEndsRedo(t *testing.T) {
	l := newLog()
	l.undo(l.turn("one", "f 1 2"), "f 2 1")
	l.turn("instead", "f 1 9")
	equal(t, "redo", l.redoSeq(), 0)
	same(t, "turns", l.turnsLeft(), "instead")
	same(t, "changes", l.live("/work", 0), "f 1 9")
	_, _, found := l.Turn("one")
	equal(t, "the hidden turn can be undone", found, false)
	equal(t, "the session has had it", l.HasTurn("one"), true)
}

func TestARewindWithoutFilesLeavesTheChangesInEffect(t *testing.T) {
	l := newLog()
	l.add(api.SessionRewound{ToSeq: l.turn("one", "f 1 2")})
	same(t, "turns", l.turnsLeft())
	same(t, "changes", l.live("/work", 0), "f 1 2")
}

func TestARevertKeepsTheTurnAndItsOtherFiles(t *testing.T) {
	l := newLog()
	l.turn("one", "f 1 2", "g 1 2")
	before := l.seq
	l.add(l.restoring(0, "f 2 1"), api.FilesRestored{})
	same(t, "turns", l.turnsLeft(), "one")
	same(t, "changes", l.live("/work", 0), "g 1 2")
	undo, found := l.LastUndo()
	equal(t, "a revert to redo", found && undo.Revert && undo.Seq == before+1, true)
}

func TestWhatARestoreCouldNotWriteStaysInEffect(t *testing.T) {
	l := newLog()
	first := l.turn("one", "f 1 2", "g 1 2")
	equal(t, "the last restore", l.LastRestore(), -1)
	l.add(api.SessionRewound{ToSeq: first}, l.restoring(first, "f 2 1", "g 2 1"))
	equal(t, "unfinished", l.Unfinished, true)
	copied := *l
	l.add(api.FilesRestored{Failed: []api.Uncovered{{Path: "g"}}})
	equal(t, "unfinished at its end", l.Unfinished, false)
	same(t, "changes", l.live("/work", 0), "g 1 2")
	same(t, "changes in an earlier copy", copied.live("/work", 0))
}

func TestOnlyAPersonBeginsATurn(t *testing.T) {
	l := newLog()
	l.turn("prompt")
	for _, turn := range []struct {
		id     string
		events []api.Payload
	}{
		{"resumed", []api.Payload{api.TurnStarted{Resumes: "prompt"}, api.UserMessage{Origin: api.FromUser}}},
		{"immediate", []api.Payload{api.TurnStarted{Immediate: true}}},
		{"woken", []api.Payload{api.TurnStarted{}, api.ToolRequested{}}},
		{"shell", []api.Payload{api.TurnStarted{}, api.ToolRequested{By: "/shell"}, api.UserMessage{Origin: api.FromUser}}},
	} {
		l.turnID = turn.id
		l.add(turn.events...)
		equal(t, "the session has had "+turn.id, l.HasTurn(turn.id), true)
	}
	same(t, "turns", l.turnsLeft(), "prompt", "shell")
	last, end, _ := l.Turn(api.LastTurn)
	equal(t, "the last", last.ID, "shell")
	equal(t, "its end", end, l.seq+1)
	_, end, _ = l.Turn("prompt")
	equal(t, "the end of the first", end, last.Seq)
}

func TestChangesFollowAMovedSession(t *testing.T) {
	l := newLog()
	l.turn("one", "f 1 2")
	l.add(api.FileSaved{FileChange: api.FileChange{Path: "/work/old"}}, api.FileSaved{FileChange: api.FileChange{Path: "/workshop/old"}})
	copied := *l
	l.add(api.SessionUpdated{Cwd: "/moved", Workspace: "/moved"})
	same(t, "the new folder", l.live("/moved", 0), "f 1 2")
	same(t, "the old folder", l.live("/work", 0))
	same(t, "the first format's paths", []string{l.Entries[1].Saved[0].Path, l.Entries[2].Saved[0].Path}, "/moved/old", "/workshop/old")
	same(t, "an earlier copy", append(copied.live("/work", 0), copied.Entries[1].Saved[0].Path), "f 1 2", "/work/old")
}

func TestChangesStayBehindWhenASessionEntersOrLeavesAWorktree(t *testing.T) {
	l := newLog()
	l.turn("one", "f 1 2")
	l.add(api.SessionUpdated{Cwd: "/tree", Workspace: "/tree", Worktree: &api.Worktree{}})
	l.turn("two", "g 1 2")
	l.add(api.SessionUpdated{Cwd: "/work", Workspace: "/work"})
	same(t, "the checkout", l.live("/work", 0), "f 1 2")
	same(t, "the worktree", l.live("/tree", 0), "g 1 2")
}

func TestACopyFinishesNoRestoreAndAnImportHasNoChanges(t *testing.T) {
	l := newLog()
	l.turn("one", "f 1 2", "g 1 2")
	l.add(l.restoring(0, "g 2 1"), api.SessionCopied{SessionCreated: api.SessionCreated{Workspace: "/work"}})
	equal(t, "unfinished", l.Unfinished, false)
	same(t, "a copy", l.live("/work", 0), "f 1 2")
	l.add(api.SessionCopied{SessionCreated: api.SessionCreated{Workspace: "/work", Origin: api.OriginImport}})
	same(t, "an import", l.live("/work", 0))
}

func TestPaths(t *testing.T) {
	same(t, "relative", []string{Relative("/work", "/work/a/b"), Relative("/work", "/workshop/a")}, "a/b", "/workshop/a")
	for path, want := range map[string]string{
		"a/b": "/work/a/b", "/other": "/other", `"caf\xe9"`: "/work/caf\xe9", `"/other/\xe9"`: "/other/\xe9", "`a`": "/work/`a`",
	} {
		equal(t, path, Absolute("/work", path), want)
	}
}
