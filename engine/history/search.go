package history

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
)

// Search returns a page of the sessions that hold a text, in any letter case.
// It reads the logs, newest first, until the page is full.
func Search(ctx context.Context, log session.Log, query string, p api.ListParams) (api.SessionPage, error) {
	query = strings.ToLower(query)
	found := api.SessionPage{Sessions: []api.Session{}, NextCursor: p.Cursor}
	for len(found.Sessions) < p.Limit {
		page, err := log.List(api.ListParams{Cwd: p.Cwd, Cursor: found.NextCursor, Limit: 1, Hidden: p.Hidden})
		if err != nil {
			return found, err
		}
		for _, s := range page.Sessions {
			hit, err := holds(ctx, log, s, query)
			if err != nil && api.CodeOf(err) != api.CodeNotFound { // deleted meanwhile
				return found, err
			}
			if hit {
				found.Sessions = append(found.Sessions, s)
			}
		}
		found.NextCursor = page.NextCursor
		if page.NextCursor == "" {
			break
		}
	}
	return found, nil
}

func holds(ctx context.Context, log session.Log, s api.Session, query string) (bool, error) {
	if strings.Contains(strings.ToLower(s.Name), query) {
		return true, nil
	}
	quoted, err := api.Encode(query)
	if err != nil {
		return false, err
	}
	escaped := quoted[1 : len(quoted)-1]
	for encoded, err := range session.ReadEncoded(log, s.ID, 0) {
		if err != nil {
			return false, err
		}
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		// Few events pass the first test, so few are decoded.
		if bytes.Contains(bytes.ToLower(encoded), escaped) && strings.Contains(strings.ToLower(spokenText(encoded)), query) {
			return true, nil
		}
	}
	return false, nil
}

// spokenText returns what the user, the model or a tool said in an event.
func spokenText(encoded []byte) string {
	var event api.Event
	if json.Unmarshal(encoded, &event) != nil {
		return ""
	}
	payload, _ := event.Payload() // one that does not decode says nothing
	switch p := payload.(type) {
	case api.UserMessage:
		return p.Text
	case api.InputQueued:
		return p.Message().Text
	case api.ToolFinished:
		return p.Content
	case api.AssistantMessage:
		parts := []string{p.Text}
		for _, call := range p.ToolCalls {
			var input map[string]any
			_ = json.Unmarshal(call.Input, &input)
			for _, value := range input {
				if text, ok := value.(string); ok {
					parts = append(parts, text)
				}
			}
		}
		return strings.Join(parts, "\n")
	}
	return ""
}
