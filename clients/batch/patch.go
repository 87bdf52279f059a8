package batch

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// redacted is what luc writes in place of a secret.
const redacted = "[redacted]"

// patchInfo describes changes.patch.
type patchInfo struct {
	// Base is the commit that the patch applies to.
	Base string `json:"base,omitempty"`
	api.ChangeCount
	// Missing is the task's work that the patch lacks.
	Missing []api.Uncovered `json:"missing,omitempty"`
	// Ignored are the files that the task changed, and that git ignores or that lie outside the repository.
	Ignored []string `json:"ignored,omitempty"`
	// Worktree is set if the worktree had to be kept.
	Worktree string `json:"worktree,omitempty"`
}

// work tells the files of a session's diff that belong in its patch from those that do not.
type work struct {
	// paths differ from the base commit, and git does not ignore them.
	paths map[string]bool
	// prepared were changed by the set-up command, so their diffs start from a text that no commit has.
	prepared map[string]bool
	// first and last are each path's states before and after the changes that the session has recorded.
	first, last map[string]api.FileState
	// unrecorded were also changed in a way that the session did not see, which their diffs leave out.
	unrecorded map[string]bool
}

func newWork() *work {
	return &work{
		paths: map[string]bool{}, prepared: map[string]bool{}, unrecorded: map[string]bool{},
		first: map[string]api.FileState{}, last: map[string]api.FileState{},
	}
}

// note learns from an event of the session.
func (w *work) note(payload api.Payload) {
	switch p := payload.(type) {
	case api.FilesChanged:
		w.follow(p.Changes.Changes)
	case api.FilesRestoring:
		w.follow(p.Changes)
	case api.WorktreeApplying: // a person has applied it already, so the discard does not list it
		for _, change := range p.Changes {
			w.add(change)
		}
	case api.WorktreeUpdated:
		for _, change := range p.Start {
			w.prepared[change.Path] = true
		}
		for _, change := range p.Work {
			if first, recorded := w.first[change.Path]; recorded && !w.paths[change.Path] && first != asInGit(change.Before) {
				w.unrecorded[change.Path] = true
			}
			w.add(change)
		}
		for _, path := range p.Ignored {
			delete(w.paths, path)
		}
	}
}

// follow checks that each change begins where the one before it has ended.
func (w *work) follow(changes []api.PathChange) {
	for _, change := range changes {
		last, known := w.last[change.Path]
		if !known {
			w.first[change.Path] = asInGit(change.Before)
		} else if last != asInGit(change.Before) {
			w.unrecorded[change.Path] = true
		}
		w.last[change.Path] = asInGit(change.After)
	}
}

func (w *work) add(change api.PathChange) {
	if asInGit(change.Before) != asInGit(change.After) {
		w.paths[change.Path] = true
	}
}

// asInGit returns what git keeps of a state: no folder, and of the permissions only whether a file can be run.
func asInGit(state api.FileState) api.FileState {
	if state.Kind == api.KindDirectory {
		return api.FileState{}
	}
	state.Mode &= 0o100
	return state
}

// whyLeftOut says why a file's diff would not apply or not be exact. It returns "" for a good one.
func (w *work) whyLeftOut(file api.FileDiff) string {
	switch {
	case file.Withheld != "":
		return file.Withheld
	case w.prepared[file.Path] || w.prepared[file.OldPath]:
		return "worktree.setup changed it too, so the task's change does not apply to the commit"
	case w.unrecorded[file.Path] || w.unrecorded[file.OldPath]:
		return "something that luc does not record changed it too, such as a background job"
	case strings.Contains(file.Patch, redacted):
		return "its diff holds " + redacted + ", which stands for a secret"
	}
	return ""
}

// writePatch writes the session's work, and adds to info what it has written and what not.
func (w *work) writePatch(ctx context.Context, client *sdk.Client, session api.SessionRef, out io.Writer, info *patchInfo) error {
	unseen := maps.Clone(w.paths)
	params := api.DiffParams{SessionRef: session}
	for more := true; more; more = params.Cursor != "" {
		page, err := sdk.Call(ctx, client, api.SessionDiff, params)
		if err != nil {
			return err
		}
		for _, file := range page.Files {
			delete(unseen, file.Path)
			delete(unseen, file.OldPath)
			if !w.paths[file.Path] && !w.paths[file.OldPath] {
				info.Ignored = append(info.Ignored, file.Path)
				continue
			}
			if why := w.whyLeftOut(file); why != "" {
				info.Missing = append(info.Missing, api.Uncovered{Path: file.Path, Why: why})
				continue
			}
			if _, err := io.WriteString(out, file.Patch); err != nil {
				return err
			}
			info.Files++
			info.Added += file.Added
			info.Removed += file.Removed
		}
		params.Cursor = page.NextCursor
	}
	for _, path := range slices.Sorted(maps.Keys(unseen)) {
		info.Missing = append(info.Missing, api.Uncovered{Path: path, Why: "the session has no record of its change"})
	}
	return nil
}
