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
}

// note learns from an event of the session.
func (w *work) note(payload api.Payload) {
	switch p := payload.(type) {
	case api.WorktreeApplying: // a person has applied it already, so the discard does not list it
		w.add(p.Changes)
	case api.WorktreeUpdated:
		for _, change := range p.Start {
			w.prepared[change.Path] = true
		}
		w.add(p.Work)
		for _, path := range p.Ignored {
			delete(w.paths, path)
		}
	}
}

func (w *work) add(changes []api.PathChange) {
	isContent := func(s api.FileState) bool { return s.Exists() && s.Kind != api.KindDirectory }
	for _, change := range changes {
		if isContent(change.Before) || isContent(change.After) {
			w.paths[change.Path] = true
		}
	}
}

// whyLeftOut says why a file's diff would not apply or not be exact. It returns "" for a good one.
func (w *work) whyLeftOut(file api.FileDiff) string {
	switch {
	case file.Withheld != "":
		return file.Withheld
	case w.prepared[file.Path] || w.prepared[file.OldPath]:
		return "worktree.setup changed it too, so the task's change does not apply to the commit"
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
