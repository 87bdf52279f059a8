package batch

import (
	"context"
	"io"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// patchInfo describes changes.patch.
type patchInfo struct {
	// Base is the commit that the patch applies to.
	Base string `json:"base,omitempty"`
	api.ChangeCount
	// Missing is the task's work that the patch lacks.
	Missing []api.Uncovered `json:"missing,omitempty"`
	// Ignored are the files that the task changed, and that git ignores.
	Ignored []string `json:"ignored,omitempty"`
	// Worktree is set if the worktree had to be kept.
	Worktree string `json:"worktree,omitempty"`
}

// writePatch writes a session's work, and says what it has written and what not.
func writePatch(ctx context.Context, client *sdk.Client, session api.SessionRef, out io.Writer) (patchInfo, error) {
	var info patchInfo
	params := api.DiffParams{SessionRef: session, Worktree: true}
	for {
		page, err := sdk.Call(ctx, client, api.SessionDiff, params)
		if err != nil {
			return info, err
		}
		for _, file := range page.Files {
			if file.Redacted { // it would not apply, or would put the mark where the secret was
				file.Withheld = "its diff holds a secret"
			}
			if file.Withheld != "" {
				info.Missing = append(info.Missing, api.Uncovered{Path: file.Path, Why: file.Withheld})
				continue
			}
			if _, err := io.WriteString(out, file.Patch); err != nil {
				return info, err
			}
			info.Files++
			info.Added += file.Added
			info.Removed += file.Removed
		}
		if page.NextCursor == "" {
			info.Base = page.Base
			info.Ignored = page.Ignored
			info.Missing = append(info.Missing, page.Uncovered...)
			return info, nil
		}
		params.Cursor = page.NextCursor
	}
}
