package worktree

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/checkpoint"
	"github.com/luc-harness/luc/engine/ledger"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/workspace"
)

// planCommit returns the files of the commit that an apply is to make, if any: the checkout's last
// commit with the session's changes, and without the user's. If there is nothing new to apply,
// they are those of the last apply.
func (w Worktree) planCommit(ctx context.Context, l *ledger.Ledger, changes []api.PathChange, p api.ApplyParams) ([]workspace.Version, error) {
	if applies := l.Worktree.Applies; len(changes) == 0 && len(applies) > 0 {
		changes = applies[len(applies)-1].Start
	}
	var paths []string
	changes = slices.DeleteFunc(slices.Clone(changes), func(c api.PathChange) bool { return countFiles([]api.PathChange{c}) == 0 })
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	if !p.Commit || len(paths) == 0 {
		return nil, nil
	}
	if err := w.Git.CheckCommit(ctx, w.From, paths); err != nil {
		return nil, err
	}
	committed, err := w.Git.StatesAt(ctx, w.From, "HEAD", paths)
	if err != nil {
		return nil, err
	}
	var files []workspace.Version
	for _, change := range changes {
		file := workspace.Version{Path: change.Path}
		file.FileState, err = w.Checkout.MergeInto(committed[change.Path], change)
		if err != nil {
			return nil, api.Errorf(api.CodeInvalidParams, "nothing was changed: the change to %s cannot be committed without your "+
				"uncommitted one; commit yours first, or apply without a commit", change.Path)
		}
		if !checkpoint.IsContent(file.FileState) {
			file.FileState = api.FileState{}
		} else if file.Data, err = w.Checkout.Contents.Read(file.Content); err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (w Worktree) commit(ctx context.Context, s *session.Session, files []workspace.Version, message string) (string, error) {
	summary := s.Summary()
	id, err := w.Git.Commit(ctx, w.From, files, cmp.Or(message, summary.Title, summary.Name, w.Branch))
	if err != nil {
		return "", fmt.Errorf("the changes are applied, but not committed: %s", s.Secrets().Redact(err.Error()))
	}
	return id, nil
}
