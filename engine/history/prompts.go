package history

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/checkpoint"
	"github.com/luc-harness/luc/engine/session"
)

// Prompts returns what people have typed in the recent sessions of a workspace, the newest
// first and each text once.
func Prompts(ctx context.Context, log session.Log, workspace string, limit int) ([]api.Prompt, error) {
	const mostSessions, longestEvent = 200, 64 << 10
	page, err := log.List(api.ListParams{Cwd: workspace, Limit: mostSessions})
	if err != nil {
		return nil, err
	}
	newest := map[string]api.Prompt{}
	for _, s := range page.Sessions {
		if len(newest) >= limit {
			break
		}
		for e, err := range eventsOfType(ctx, log, s.ID, api.UserMessage{}, api.TurnStarted{}) {
			if err != nil {
				return nil, err
			}
			if len(e.Data) > longestEvent {
				continue
			}
			if prompt := checkpoint.PromptOf(e); prompt.Text != "" && prompt.Time.After(newest[prompt.Text].Time) {
				newest[prompt.Text] = prompt
			}
		}
	}
	prompts := slices.SortedFunc(maps.Values(newest), func(a, b api.Prompt) int { return b.Time.Compare(a.Time) })
	return append([]api.Prompt{}, prompts[:min(len(prompts), limit)]...), nil
}

// Contents returns the ids of the content that each session's checkpoints need, for the most
// recently used session first.
func Contents(ctx context.Context, log session.Log) (groups [][]string, err error) {
	for s, err := range allSessions(log) {
		if err != nil {
			return nil, err
		}
		var ids []string
		withContent := []api.Payload{api.FilesChanged{}, api.FilesRestoring{}, api.WorktreeUpdated{}, api.WorktreeApplying{}}
		for e, err := range eventsOfType(ctx, log, s.ID, withContent...) {
			if err != nil {
				return nil, err
			}
			var data struct{ Changes, Start, Work []api.PathChange } // each has some of these
			if err := json.Unmarshal(e.Data, &data); err != nil {
				return nil, err
			}
			for _, change := range slices.Concat(data.Changes, data.Start, data.Work) {
				ids = append(ids, change.Before.Content, change.After.Content)
			}
		}
		groups = append(groups, slices.DeleteFunc(ids, func(id string) bool { return id == "" }))
	}
	return groups, nil
}
