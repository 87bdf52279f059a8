package run

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// eventUUID returns the uuid of a stored event's record. It leaves out the session's id,
// so that it holds in a fork too.
func eventUUID(e api.Event) string {
	return uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%d %d", e.Seq, e.Time.UnixNano())).String()
}

// PromptKey returns a new idempotency key for a prompt whose record has the given uuid. The log
// keeps the key, which is how FindMessage knows a uuid that a program has chosen.
func PromptKey(promptUUID string) string { return promptUUID + " " + rand.Text() }

// Message is the place in a session's log of a record with a uuid.
type Message struct {
	TurnID   string
	IsPrompt bool
	// Seq is the last event to keep for the conversation to end with the message.
	Seq uint64
}

// FindMessage finds the prompt, reply or tool result whose record has a uuid.
func FindMessage(ctx context.Context, client *sdk.Client, sessionID, messageUUID string) (Message, error) {
	var found Message
	promptPending := false
	for event, err := range client.History(ctx, sessionID) {
		if err != nil {
			return Message{}, err
		}
		if found.Seq == 0 {
			isPrompt := startsPrompt(event, messageUUID)
			if isPrompt || strings.EqualFold(eventUUID(event), messageUUID) {
				found = Message{TurnID: event.TurnID, IsPrompt: isPrompt, Seq: event.Seq}
				promptPending = isPrompt
			}
			continue
		}
		if event.TurnID != found.TurnID {
			continue
		}
		switch event.Type {
		case api.TurnEnded{}.EventType(): // A cut just before the end would leave the turn unfinished.
			found.Seq = event.Seq
			return found, nil
		case api.UserMessage{}.EventType():
			if !promptPending {
				return found, nil
			}
			promptPending = false
			found.Seq = event.Seq
		case api.AssistantMessage{}.EventType(), api.ToolFinished{}.EventType():
			return found, nil
		}
	}
	if found.Seq == 0 {
		return Message{}, api.Errorf(api.CodeNotFound,
			"session %s has no message with the uuid %.40q; use that of one of its user or assistant records", sessionID, messageUUID)
	}
	return found, nil
}

func startsPrompt(e api.Event, promptUUID string) bool {
	var started api.TurnStarted
	if e.Type != started.EventType() || json.Unmarshal(e.Data, &started) != nil {
		return false
	}
	return strings.HasPrefix(started.IdempotencyKey, promptUUID+" ")
}
