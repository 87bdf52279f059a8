package checkpoint

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
)

// Prompts returns the prompts of the turns that can be undone, the newest first.
func Prompts(s *session.Session, limit int) ([]api.Prompt, error) {
	l, err := s.Changes.Ledger()
	if err != nil {
		return nil, err
	}
	prompts := []api.Prompt{}
	for _, turn := range slices.Backward(l.Turns()) {
		if len(prompts) < limit {
			prompts = append(prompts, PromptAt(s, turn.PromptSeq))
		}
	}
	return prompts, nil
}

// PromptAt returns the prompt in an event of a session. It is empty if there is none.
func PromptAt(s *session.Session, seq uint64) api.Prompt {
	if seq == 0 {
		return api.Prompt{}
	}
	page, err := s.Events(seq-1, 1)
	if err != nil || len(page.Events) == 0 {
		return api.Prompt{}
	}
	return PromptOf(page.Events[0])
}

// PromptOf returns what a person typed, if an event holds that.
func PromptOf(e api.Event) api.Prompt {
	prompt := api.Prompt{SessionID: e.SessionID, TurnID: e.TurnID, Seq: e.Seq, Time: e.Time}
	switch payload, _ := e.Payload(); p := payload.(type) { // one that does not decode says nothing
	case api.UserMessage:
		if p.Origin == api.FromUser {
			prompt.Text = p.Text
		}
	case api.TurnStarted:
		if !p.Immediate && p.Input != nil && p.Input.Message().Origin == api.FromUser {
			prompt.Text = p.Input.Text
		}
	}
	if script, isScript := strings.CutPrefix(prompt.Text, "/terminal "); isScript {
		prompt.Text = "!" + script
	}
	return prompt
}
