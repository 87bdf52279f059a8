package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	// It decodes as encoding/json does, but three times as fast, which counts in a long history.
	quickjson "github.com/go-json-experiment/json/v1"
)

// Event is one thing that happened in a session.
type Event struct {
	SessionID string          `json:"session_id"`
	TurnID    string          `json:"turn_id,omitempty"`
	Seq       uint64          `json:"seq,omitempty" doc:"Position in the session's log, from 1, without gaps. Live events have none."`
	Time      time.Time       `json:"time"`
	Type      string          `json:"type"`
	Data      json.RawMessage `json:"data" doc:"An object whose fields depend on the type."`
}

// Payload is the data of an event; each event type has one Go type.
type Payload interface {
	EventType() string
}

// EventDoc describes one event type.
type EventDoc struct {
	Payload Payload
	Stored  bool
	Doc     string
}

// EventDocs lists every event type.
func EventDocs() []EventDoc {
	return []EventDoc{
		{SessionCreated{}, true, "The first event of every session."},
		{SessionUpdated{}, true, "Settings of the session changed; absent fields did not."},
		{SessionCopied{}, true, "The events before this one were copied from another session by a fork or an import."},
		{SessionRewound{}, true, "The conversation went back: the model no longer sees what lies between `to_seq` and this event."},
		{InputQueued{}, true, "A prompt arrived while the session was busy."},
		{TurnStarted{}, true, "A turn began."},
		{ContextSet{}, true, "The system prompt or the tools changed. They hold for every later request."},
		{ImagesDropped{}, true, "The provider refused an image, so earlier images are sent as placeholders from here on."},
		{ThinkingDropped{}, true, "The provider refused the signed thinking of earlier replies, so that is left out from here on."},
		{ContextCompacted{}, true, "The model is shown less of the conversation from here on. The log keeps all of it."},
		{WindowLearned{}, true, "A provider said that a model's window is smaller than luc took it to be. It holds for the session."},
		{UserMessage{}, true, "A message to the model."},
		{AssistantMessage{}, true, "A finished reply. It replaces the deltas streamed before it."},
		{ApprovalRequested{}, true, "A tool call waits for `approval/answer`."},
		{ApprovalResolved{}, true, "An approval was answered."},
		{QuestionAsked{}, true, "A tool call waits for `question/answer`."},
		{QuestionAnswered{}, true, "A question was answered or dismissed."},
		{ToolStarted{}, true, "A tool call began to run. A call that is refused or invalid never starts."},
		{FileSaved{}, true, "What a file held just before a tool changed it. Only releases before checkpoints stored this."},
		{FilesChanged{}, true, "A call or some hooks changed files. It comes before the call's `tool.finished`, or after a crash."},
		{FilesRestoring{}, true, "An undo, a redo or a revert is about to change files. After a crash, the next daemon finishes it."},
		{FilesRestored{}, true, "The restore is over."},
		{Hosting{}, true, "A client has registered, replaced or removed tools and hooks of its own."},
		{ChangeCount{}, true, "The size of what the session has changed is now this."},
		{WorktreeUpdated{}, true, "The session's worktree has reached another stage."},
		{WorktreeApplying{}, true, "An apply, or its undo, is about to change the checkout. After a crash, the next daemon finishes it."},
		{WorktreeApplied{}, true, "The apply is over."},
		{ToolFinished{}, true, "The result of a tool call. Every call gets exactly one."},
		{ProviderRetried{}, true, "A model request failed and will be sent again."},
		{TurnPaused{}, true, "A background session has met a rate limit, and waits for its end, also across restarts."},
		{ModelSwitched{}, true, "A model failed for good, and the turn goes on with the next of `fallback_models`."},
		{UsageAdded{}, true, "luc or a subagent made a model request. It counts toward the turn's cost."},
		{ToolRequested{}, true, "A command or an extension made a tool call. It takes the same way as the model's, who does not see it."},
		{Granted{}, true, "A command or a skill added rules for the rest of the turn."},
		{
			CommandStarted{}, true,
			"A slash command that needs no turn is about to rewind or fork the session. A repeat of its key does not do that again.",
		},
		{
			HookStarted{}, true,
			"Hooks are about to run for a prompt, a call or a reply. They never run for it again, even if no `hook.ran` follows.",
		},
		{HookRan{}, true, "Hooks ran at one point of a turn."},
		{ActionRequested{}, true, "An extension asks something of the clients. A dialog waits for `action/answer`."},
		{ActionResolved{}, true, "A dialog was answered or dismissed."},
		{TaskUpdated{}, true, "A job, a subagent, a team or an item of its list began or changed. The event holds all of it."},
		{
			MailReceived{}, true,
			"A task has ended or an agent has written. The model reads it at its next step, for which an idle session is woken.",
		},
		{Note{}, true, "Something the user should know. The model does not see it."},
		{TurnEnded{}, true, "A turn ended. If the store cannot be written it arrives without `seq`, and is stored once there is room."},
		{MessageDelta{}, false, "More text of the reply being written. Neighbours may be merged."},
		{MessageDiscarded{}, false, "The text streamed since the last `message.assistant` is void."},
		{ToolOutput{}, false, "More output of a running tool call."},
		{TurnEquipped{}, false, "What the turn has to work with, once its extensions have started."},
		{TurnPhase{}, false, "What the turn now waits for."},
		{Presence{}, false, "A client attached or left. Only for clients with the capability `presence`."},
		{SessionDeleted{}, false, "The session was deleted. No event follows."},
		{StreamLagged{}, false, "This client fell too far behind and was detached. Attach again after `last_seq`."},
	}
}

// payloadTypes maps an event type to its Go type. It is never written to.
var payloadTypes = func() map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for _, doc := range EventDocs() {
		types[doc.Payload.EventType()] = reflect.TypeOf(doc.Payload)
	}
	return types
}()

// NewEvent returns an event that carries p, stamped with the current time.
func NewEvent(sessionID, turnID string, p Payload) (Event, error) {
	data, err := Encode(p)
	return Event{SessionID: sessionID, TurnID: turnID, Time: time.Now().UTC(), Type: p.EventType(), Data: data}, err
}

// Payload decodes the event's data into a value (not a pointer) of its type,
// ready for a type switch. A type from a later release gives nil and no error.
func (e Event) Payload() (Payload, error) {
	t, known := payloadTypes[e.Type]
	if !known {
		return nil, nil
	}
	v := reflect.New(t)
	if err := quickjson.Unmarshal(e.Data, v.Interface()); err != nil {
		return nil, fmt.Errorf("event %d (%s): %w", e.Seq, e.Type, err)
	}
	p, _ := v.Elem().Interface().(Payload)
	return p, nil
}

// DecodeEvent is the inverse of Event.Encode.
func DecodeEvent(encoded []byte) (event Event, err error) {
	err = quickjson.Unmarshal(encoded, &event)
	return event, err
}

// Encode returns the event as one line of JSON. It does not scan Data again,
// which must be as NewEvent or Encode made it.
func (e Event) Encode() []byte {
	data := e.Data
	e.Data = nil
	head, _ := Encode(e) // what is left always encodes
	head = bytes.TrimSuffix(head, []byte("null}"))
	return slices.Concat(head, data, []byte("}"))
}
