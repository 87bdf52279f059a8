package batch

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// RemoveClones removes the Clones of a Runner whose process has died, after discarding the sessions
// that work in them. It stops at a worktree that holds something which luc cannot save.
func RemoveClones(ctx context.Context, client *sdk.Client, dir string) error {
	dir, err := filepath.EvalSymlinks(dir) // as the daemon names it
	if err != nil {
		return err
	}
	attempts, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range attempts {
		parent := filepath.Join(dir, entry.Name())
		clones, _ := os.ReadDir(parent) // what cannot be read has no session
		for _, clone := range clones {
			if err := discardSessionsOf(ctx, client, filepath.Join(parent, clone.Name()), dir); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(dir)
}

func discardSessionsOf(ctx context.Context, client *sdk.Client, clone, within string) error {
	page, err := sdk.Call(ctx, client, api.SessionList, api.ListParams{Cwd: clone})
	if err != nil {
		return err
	}
	for _, session := range page.Sessions {
		// A clone that was cut short is no repository, and then the list is of whatever repository lies above it.
		if session.Worktree == nil || session.Worktree.Discarded() || !strings.HasPrefix(session.Worktree.From, within+"/") {
			continue
		}
		params := api.DiscardParams{SessionRef: api.SessionRef{SessionID: session.ID}}
		if _, err := sdk.Call(ctx, client, api.SessionDiscard, params); err != nil {
			return err
		}
	}
	return nil
}
