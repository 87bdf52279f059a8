package history

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
)

// Contents returns the ids of the content that each session's checkpoints need, for the most
// recently used session first.
func Contents(ctx context.Context, log session.Log) (groups [][]string, err error) {
	for s, err := range allSessions(log) {
		if err != nil {
			return nil, err
		}
		ids, err := fold[[]string]{name: "contents-1", step: addContents}.of(ctx, log, s)
		if err != nil {
			return nil, err
		}
		groups = append(groups, ids)
	}
	return groups, nil
}

func addContents(ids *[]string, _ uint64, eventType string, encoded []byte) int {
	if !isOneOf(eventType, api.FilesChanged{}, api.FilesRestoring{}, api.WorktreeUpdated{}, api.WorktreeApplying{}) {
		return skipped(encoded)
	}
	var e struct {
		Data struct{ Changes, Start, Work []api.PathChange } // each event has some of these
	}
	_ = json.Unmarshal(encoded, &e) // one that does not decode can restore nothing
	for _, change := range slices.Concat(e.Data.Changes, e.Data.Start, e.Data.Work) {
		for _, id := range []string{change.Before.Content, change.After.Content} {
			if id != "" {
				*ids = append(*ids, id)
			}
		}
	}
	return len(encoded)
}
