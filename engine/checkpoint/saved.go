package checkpoint

import (
	"cmp"
	"context"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/ledger"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// Releases before checkpoints stored file.saved events: an absolute path, the SHA-256 of its
// content before and after, and a blob with the content before. This file reads those.

// entriesOf returns a ledger's entries, with each file.saved as a change of today's kind.
func (w Workspace) entriesOf(ctx context.Context, l *ledger.Ledger) ([]ledger.Entry, error) {
	var saved []api.FileChange
	for _, entry := range l.Entries {
		saved = append(saved, entry.Saved...)
	}
	if len(saved) == 0 {
		return l.Entries, nil
	}
	var paths []string
	// ids has the content's id for each digest whose content is still to be had.
	ids := map[string]string{}
	for _, change := range saved {
		paths = append(paths, ledger.Relative(w.Root, change.Path))
		if change.Blob == "" || ids[change.Before] != "" {
			continue
		}
		if content, err := session.ReadBlob(w.Blobs, change.Blob); err == nil && tool.Digest(content) == change.Before {
			ids[change.Before], _ = w.Contents.Put(content) // without an id, the file shows as a conflict
		}
	}
	present, _, err := w.Tracker.States(ctx, slices.Compact(slices.Sorted(slices.Values(paths))))
	if err != nil {
		return nil, err
	}
	for _, state := range present {
		if content, err := w.Contents.Read(state.Content); err == nil && state.Kind == api.KindFile {
			ids[tool.Digest(content)] = state.Content
		}
	}
	entries := slices.Clone(l.Entries)
	for i, entry := range entries {
		for _, change := range entry.Saved {
			name := ledger.Relative(entry.Workspace, change.Path)
			stateOf := func(digest string) api.FileState {
				if digest == "" {
					return api.FileState{}
				}
				return api.FileState{Kind: api.KindFile, Mode: cmp.Or(present[name].Mode, 0o644), Content: cmp.Or(ids[digest], digest)}
			}
			converted := api.PathChange{Path: name, Before: stateOf(change.Before), After: stateOf(change.After)}
			entries[i].Changes.Changes = append(entries[i].Changes.Changes, converted)
		}
	}
	return entries, nil
}
