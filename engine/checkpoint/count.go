package checkpoint

import (
	"context"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/ledger"
	"github.com/luc-harness/luc/engine/session"
)

// Count records the size of what a session has changed, if that may be new.
func (w Workspace) Count(ctx context.Context, s *session.Session) error {
	if !s.Changes.Uncounted() {
		return nil
	}
	l, err := s.Changes.Ledger()
	if err != nil {
		return err
	}
	entries, err := w.entriesOf(ctx, l)
	if err != nil {
		return err
	}
	var total api.ChangeCount
	for _, change := range w.fileChanges(ledger.Live(entries, w.Root, 0), func(*ledger.Entry) bool { return true }) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		key := api.PathChange{Path: change.after.Path, Before: change.before.FileState, After: change.after.FileState}
		known, _ := s.Changes.Counts.Load(key)
		lines, isKnown := known.(api.ChangeCount)
		if !isKnown {
			file := w.diffFile(change, nil, false)
			lines = api.ChangeCount{Added: file.Added, Removed: file.Removed}
			s.Changes.Counts.Store(key, lines)
		}
		total.Files++
		total.Added += lines.Added
		total.Removed += lines.Removed
	}
	return s.Changes.RecordCount(total)
}
