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
	const mostSessions = 200
	page, err := log.List(api.ListParams{Cwd: workspace, Limit: mostSessions})
	if err != nil {
		return nil, err
	}
	newest := map[string]api.Prompt{}
	for _, s := range page.Sessions {
		if len(newest) >= limit {
			break
		}
		prompts, err := fold[[]api.Prompt]{name: "prompts-1", step: addPrompt}.of(ctx, log, s)
		if err != nil {
			return nil, err
		}
		for _, prompt := range prompts {
			if prompt.Time.After(newest[prompt.Text].Time) {
				prompt.SessionID = s.ID // a fork begins with the list of its source
				newest[prompt.Text] = prompt
			}
		}
	}
	prompts := slices.SortedFunc(maps.Values(newest), func(a, b api.Prompt) int { return b.Time.Compare(a.Time) })
	return append([]api.Prompt{}, prompts[:min(len(prompts), limit)]...), nil
}

func addPrompt(prompts *[]api.Prompt, _ uint64, eventType string, encoded []byte) int {
	const longestEvent = 64 << 10
	var e api.Event
	if len(encoded) > longestEvent || !isOneOf(eventType, api.UserMessage{}, api.TurnStarted{}) || json.Unmarshal(encoded, &e) != nil {
		return skipped(encoded)
	}
	if prompt := checkpoint.PromptOf(e); prompt.Text != "" {
		*prompts = append(*prompts, prompt)
	}
	return len(encoded)
}
