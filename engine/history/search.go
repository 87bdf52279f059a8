package history

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
)

// Search returns a page of the sessions that hold a text, in any letter case, the newest first.
// It tells behind of each session whose part of the index is out of date.
func Search(ctx context.Context, log session.Log, query string, p api.ListParams, behind func(id string)) (api.SessionPage, error) {
	s := search{log: log, query: strings.ToLower(query), behind: behind}
	quoted, err := api.Encode(s.query)
	if err != nil {
		return api.SessionPage{}, err
	}
	s.escaped = quoted[1 : len(quoted)-1]
	found := api.SessionPage{Sessions: []api.Session{}, NextCursor: p.Cursor}
	for wanted := p.Limit; len(found.Sessions) < wanted; {
		p.Cursor = found.NextCursor
		p.Limit = wanted - len(found.Sessions) // so that the cursor passes over none
		page, err := log.List(p)
		if err != nil {
			return found, err
		}
		hits, err := s.among(ctx, page.Sessions)
		if err != nil {
			return found, err
		}
		found.Sessions = append(found.Sessions, hits...)
		found.NextCursor = page.NextCursor
		if page.NextCursor == "" {
			break
		}
	}
	return found, nil
}

type search struct {
	log session.Log
	// query is in lower case, and escaped is that as the JSON of an event has it.
	query   string
	escaped []byte
	behind  func(id string)
}

// among returns those of some sessions that hold the text.
func (s search) among(ctx context.Context, sessions []api.Session) (hits []api.Session, err error) {
	holds := make([]bool, len(sessions))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, one := range sessions {
		group.Go(func() (err error) {
			holds[i], err = s.in(ctx, one)
			if api.CodeOf(err) == api.CodeNotFound { // deleted meanwhile
				return nil
			}
			return err
		})
	}
	err = group.Wait()
	for i, one := range sessions {
		if holds[i] {
			hits = append(hits, one)
		}
	}
	return hits, err
}

func (s search) in(ctx context.Context, one api.Session) (bool, error) {
	if strings.Contains(strings.ToLower(one.Name), s.query) {
		return true, nil
	}
	index := searchFold().kept(s.log, one.ID)
	if index.seq > 0 && !session.HasEvent(s.log, one.ID, index.seq, index.eventTime) {
		index = &folded[searchIndex]{}
	}
	if index.seq < one.LastSeq {
		s.behind(one.ID)
	}
	after := uint64(0)
	for _, c := range index.value.chunks {
		if c.mayHold(s.escaped) {
			if found, err := s.inEvents(ctx, one.ID, after, c.lastSeq); found || err != nil {
				return found, err
			}
		}
		after = c.lastSeq
	}
	return s.inEvents(ctx, one.ID, index.seq, one.LastSeq)
}

// inEvents reads the events after one seq, up to another.
func (s search) inEvents(ctx context.Context, id string, after, upTo uint64) (bool, error) {
	for after < upTo {
		page, err := s.log.Read(id, after, int(upTo-after))
		if err := cmp.Or(err, ctx.Err()); err != nil || len(page) == 0 {
			return false, err
		}
		for _, encoded := range page {
			// Few events pass the second test, so few are decoded.
			if isSpoken(typeOf(encoded)) && bytes.Contains(bytes.ToLower(encoded), s.escaped) &&
				strings.Contains(strings.ToLower(spokenText(encoded)), s.query) {
				return true, nil
			}
		}
		after += uint64(len(page))
	}
	return false, nil
}

// spokenText returns what the user, the model or a tool said in an event.
func spokenText(encoded []byte) string {
	event, err := api.DecodeEvent(encoded)
	if err != nil {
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
