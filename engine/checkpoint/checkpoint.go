// Package checkpoint records what calls and hooks change in a workspace, and derives diff, undo
// and redo from those records.
package checkpoint

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/ledger"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/engine/workspace"
)

// Workspace is a session's workspace under one resolution of its settings. Its zero value
// records nothing.
type Workspace struct {
	Root     string
	Tracker  workspace.Tracker
	Contents workspace.Contents
	Differ   workspace.Differ
	// Commands says that what commands and hooks change is recorded. Edits always are.
	Commands bool
	// Guarded reports the absolute paths whose content a rule keeps from being shown.
	Guarded func(path string) bool
	// Sessions and Blobs are the daemon's.
	Sessions *session.Registry
	Blobs    session.Blobs
}

// maxChangesPerEvent keeps an event small enough for any client.
const maxChangesPerEvent = 2000

// Begin starts recording what a call with some effects, or else a run of hooks, changes. If it
// fails, the work must not run. end records the changes, with more that is not covered.
func (w Workspace) Begin(ctx context.Context, t *session.Turn, author api.Author, effects *tool.Effects) (end func(...api.Uncovered), err error) {
	work, outside := w.workOf(t.Session, author, effects)
	if w.Tracker == nil || !w.Commands && !work.OnlyPaths {
		return func(...api.Uncovered) {}, nil
	}
	recording, err := w.Tracker.Begin(ctx, work)
	if err != nil {
		return nil, fmt.Errorf("it was not run, because what it could destroy cannot be saved first: %w", err)
	}
	return func(more ...api.Uncovered) {
		err := t.Own().Changes.Record(func() []api.Payload {
			changes := recording.End()
			w.guardCopies(context.WithoutCancel(ctx), effects, changes.Changes)
			notes := firstNotes(t.Own(), changes.Uncovered)
			changes.Uncovered = slices.Concat(changes.Uncovered, outside, more)
			return append(notes, w.Events(author, changes)...)
		})
		if err == nil { // else the turn ends, and the next daemon finds the changes again
			recording.Forget()
		}
	}, nil
}

// workOf describes work to the tracker. It returns apart what a command writes outside the workspace.
func (w Workspace) workOf(s api.Session, author api.Author, effects *tool.Effects) (work workspace.Work, outside []api.Uncovered) {
	work = workspace.Work{SessionID: s.ID, Family: s.Family(), Author: author}
	if effects == nil {
		return work, nil
	}
	work.Paths = slices.Clone(effects.Writes)
	work.OnlyPaths = effects.Script == nil && effects.ServedBy == "" && len(effects.Writes) > 0
	for _, access := range effects.Accesses() {
		// A program that luc does not know may write an argument that looks like a file.
		names := access.Use == tool.Write || access.Use == tool.Mention && strings.Contains(path.Base(access.Path), ".")
		switch {
		case !names || access.Path == w.Root || slices.Contains(work.Paths, access.Path):
		case tool.Within(access.Path, w.Root):
			work.Paths = append(work.Paths, access.Path)
		case access.Use == tool.Write:
			outside = append(outside, api.Uncovered{Path: access.Path, Why: "a command wrote it outside the workspace"})
		}
	}
	return work, outside
}

// firstNotes tells the user, once in a session, of what keeps a whole workspace from being covered.
func firstNotes(s *session.Session, uncovered []api.Uncovered) (notes []api.Payload) {
	for _, problem := range uncovered {
		if problem.Path != "" {
			continue
		}
		l, _ := s.Changes.Ledger() // if it cannot be read, nothing is recorded either
		if !slices.ContainsFunc(l.Entries, func(e ledger.Entry) bool { return slices.Contains(e.Uncovered, problem) }) {
			notes = append(notes, api.Note{Title: "Undo", Text: problem.Why})
		}
	}
	return notes
}

// Events returns the events that record some changes, if there are any.
func (w Workspace) Events(author api.Author, changes api.Changes) []api.Payload {
	if len(changes.Changes) == 0 && len(changes.Uncovered) == 0 {
		return nil
	}
	for i, change := range changes.Changes {
		changes.Changes[i].Guarded = change.Guarded || w.Guarded(ledger.Absolute(w.Root, change.Path))
	}
	var events []api.Payload
	for len(changes.Changes) > maxChangesPerEvent {
		part := api.Changes{Changes: changes.Changes[:maxChangesPerEvent]}
		events = append(events, api.FilesChanged{Author: author, Workspace: w.Root, Changes: part})
		changes.Changes = changes.Changes[maxChangesPerEvent:]
	}
	return append(events, api.FilesChanged{Author: author, Workspace: w.Root, Changes: changes})
}

// RecordInterrupted records what work had changed when the last daemon ended.
func (w Workspace) RecordInterrupted(s *session.Session, work workspace.Interrupted) error {
	l, err := s.Changes.Ledger()
	if err != nil {
		return err
	}
	recorded := work.CallID != "" && slices.ContainsFunc(l.Entries, func(e ledger.Entry) bool { return e.CallID == work.CallID })
	if recorded { // the daemon ended just after
		return nil
	}
	w.Root = work.Workspace
	return s.Changes.Record(func() []api.Payload { return w.Events(work.Author, work.Changes) })
}

// uncovered returns, each once, what some entries could not cover, and what they changed in other workspaces.
func (w Workspace) uncovered(entries []ledger.Entry, chosen func(*ledger.Entry) bool) []api.Uncovered {
	const most = 200
	var all []api.Uncovered
	add := func(problem api.Uncovered) {
		if len(all) <= most && !slices.Contains(all, problem) {
			all = append(all, problem)
		}
	}
	if !w.Commands {
		add(api.Uncovered{Why: "checkpoints.enabled is off, so what commands and hooks change is not recorded"})
	}
	for i := range entries {
		entry := &entries[i]
		switch {
		case !chosen(entry):
		case entry.Workspace != w.Root && len(entry.Changes.Changes) > 0:
			add(api.Uncovered{Path: entry.Workspace, Why: "the session changed files there before it moved"})
		case entry.Saved != nil:
			add(api.Uncovered{Why: "an earlier release of luc ran this turn, and recorded only what Write and Edit changed"})
		default:
			for _, problem := range entry.Uncovered {
				add(problem)
			}
		}
	}
	if len(all) > most {
		all[most] = api.Uncovered{Why: "and more"}
	}
	return all
}
