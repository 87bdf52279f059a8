package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/session"
)

// The labels of the two sides between conflict markers.
const (
	checkoutLabel = "the user's checkout"
	worktreeLabel = "this worktree"
)

// withoutUnresolved sets apart the files that still have the markers of an earlier conflict.
func (w Worktree) withoutUnresolved(changes []api.PathChange) (clean []api.PathChange, unresolved []api.RestoredFile) {
	marker := []byte("\n<<<<<<< " + checkoutLabel)
	for _, change := range changes {
		text, _ := w.textOf(change.After) // a file that cannot be read is found out later
		if bytes.Contains(text, marker) || bytes.HasPrefix(text, marker[1:]) {
			unresolved = append(unresolved, api.RestoredFile{Path: change.Path, Status: api.FileModified, Why: "it still has conflict markers"})
		} else {
			clean = append(clean, change)
		}
	}
	return clean, unresolved
}

// textOf returns a file's content, or none if there is no file.
func (w Worktree) textOf(state api.FileState) ([]byte, error) {
	switch state.Kind {
	case "":
		return nil, nil
	case api.KindFile:
		return w.Own.Contents.Read(state.Content)
	}
	return nil, errors.New("it is no plain file")
}

// prepareResolution merges the checkout's side of each conflict into the worktree, with markers
// where both have changed a place, and returns the prompt that has those resolved.
func (w Worktree) prepareResolution(ctx context.Context, s *session.Session, changes []api.PathChange,
	conflicts []api.RestoredFile,
) (string, error) {
	if len(conflicts) == 0 {
		return "", nil
	}
	if w.NeedsFiles() {
		return "", api.Errorf(api.CodeInvalidParams, "the worktree is gone; send the session a prompt, which brings it back, and then apply again")
	}
	var paths []string
	for _, conflict := range conflicts {
		paths = append(paths, conflict.Path)
	}
	theirs, problems, err := w.Checkout.Tracker.States(ctx, paths)
	if err != nil {
		return "", err
	}
	if len(problems) > 0 {
		return "", cannotResolve(problems[0].Path, errors.New(problems[0].Why))
	}
	changes, _ = w.withoutUnresolved(changes) // those have both sides already
	marked := map[string]api.FileState{}
	var start []api.PathChange
	for _, change := range changes {
		if !slices.Contains(paths, change.Path) {
			continue
		}
		marked[change.Path], err = w.mark(change, theirs[change.Path])
		if err != nil {
			return "", cannotResolve(change.Path, err)
		}
		start = append(start, api.PathChange{Path: change.Path, Before: change.Before, After: theirs[change.Path]})
	}
	// The files come first. With the new start alone, the next apply would take the user's side back.
	if err := w.write(ctx, marked); err != nil {
		return "", err
	}
	return resolutionPrompt(conflicts), s.Record(api.WorktreeUpdated{Stage: w.Stage, Start: start})
}

// mark returns the worktree's file with the checkout's side of a conflict merged in.
func (w Worktree) mark(change api.PathChange, checkout api.FileState) (api.FileState, error) {
	change = w.Own.WithLineEndsOf(checkout, change)
	base, baseErr := w.textOf(change.Before)
	own, ownErr := w.textOf(change.After)
	users, usersErr := w.textOf(checkout)
	if err := errors.Join(baseErr, ownErr, usersErr); err != nil {
		return api.FileState{}, err
	}
	text, isText := w.Own.Differ.MergeMarked(base, users, own, checkoutLabel, worktreeLabel)
	if !isText {
		return api.FileState{}, errors.New("it is not text")
	}
	state := change.After
	if !state.Exists() {
		state = checkout
	}
	var err error
	state.Content, err = w.Own.Contents.Put(text)
	return state, err
}

func cannotResolve(name string, why error) error {
	return api.Errorf(api.CodeInvalidParams, "nothing was changed, since the session cannot resolve the conflict in %s: %v. "+
		"Apply with --skip-conflicts to keep your file, or with --force to take the session's", name, why)
}

func resolutionPrompt(conflicts []api.RestoredFile) string {
	var prompt strings.Builder
	prompt.WriteString("I want to merge your changes into my checkout, but I have changed the same files meanwhile. " +
		"In your worktree, these files now hold both sides, between conflict markers:\n\n")
	for _, conflict := range conflicts {
		fmt.Fprintf(&prompt, "- %s: %s\n", render.Line(conflict.Path, 300), conflict.Why)
	}
	prompt.WriteString("\nEdit each so that it keeps what both sides meant, and remove the markers. An empty side means that the file " +
		"was removed there. Git knows of no merge, so do not use its commands for this. Then check that your change still works.")
	return prompt.String()
}
