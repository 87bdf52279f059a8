package bridge

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/wire"
)

// clientState is what a new connection must be told in order to take the place of
// the last: the client's setup, and the messages that have not been answered.
type clientState struct {
	setup   setup
	pending []*pendingMessage
}

func newClientState() *clientState {
	return &clientState{setup: newSetup()}
}

// pendingMessage is a request or a batch from the client that awaits its answer,
// or any message that has not been sent yet.
type pendingMessage struct {
	text     []byte
	requests []wire.Request
	batch    bool
	// written says that the message went to some daemon, which may have acted on it.
	written bool
}

// responseID returns the id that the response to a request has, as JSON. It
// returns "" if the request gets no response.
func responseID(r wire.Request) string {
	if r.ID == nil && r.Err != nil {
		return "null"
	}
	return string(api.EscapeSeparators(r.ID))
}

func (m *pendingMessage) expectsAnswer() bool {
	return slices.ContainsFunc(m.requests, func(r wire.Request) bool { return responseID(r) != "" })
}

// hasID reports whether a response with the id belongs to a request in the message.
func (m *pendingMessage) hasID(id string) bool {
	return slices.ContainsFunc(m.requests, func(r wire.Request) bool { return responseID(r) == id })
}

// noteSent records a message from the client. written says whether it goes to a daemon now.
func (s *clientState) noteSent(text []byte, maxDepth int, written bool) {
	requests, batch := wire.Parse(text, maxDepth)
	message := &pendingMessage{text: text, requests: requests, batch: batch, written: written}
	if message.expectsAnswer() || !written {
		s.pending = append(s.pending, message)
	}
}

func (s *clientState) hasUnsent() bool {
	return slices.ContainsFunc(s.pending, func(m *pendingMessage) bool { return !m.written })
}

// noteReceived records a message from the daemon, and reports whether it is for the client.
func (s *clientState) noteReceived(text []byte) (forClient bool) {
	if method, params, isNotice := wire.ParseNotice(text); isNotice {
		if method == api.EventNotice.Name {
			s.setup.noteEvent(params)
		}
		return true
	}
	message := gjson.ParseBytes(text)
	batch := message.IsArray()
	responses := message.Array() // A single response becomes a list of one.
	answered := s.takeAnswered(responses, batch)
	if answered == nil {
		return message.Get("id").Raw != ownID
	}
	for _, request := range answered.requests {
		if result := resultOf(request, responses); result.Exists() {
			s.setup.noteSuccess(request, result, batch)
		}
	}
	return true
}

// takeAnswered removes and returns the pending message that the responses answer, or nil.
func (s *clientState) takeAnswered(responses []gjson.Result, batch bool) *pendingMessage {
	if len(responses) == 0 {
		return nil
	}
	firstID := responses[0].Get("id").Raw
	for i, message := range s.pending {
		if message.batch == batch && message.hasID(firstID) {
			s.pending = slices.Delete(s.pending, i, i+1)
			return message
		}
	}
	return nil
}

// resultOf finds the result of a request. The result does not exist if the request has failed.
func resultOf(request wire.Request, responses []gjson.Result) gjson.Result {
	id := responseID(request)
	for _, response := range responses {
		if response.Get("id").Raw == id {
			return response.Get("result")
		}
	}
	return gjson.Result{}
}

// replay returns the messages to send on a new connection, and takes them for sent.
func (s *clientState) replay() [][]byte {
	messages := s.setup.requests()
	for _, message := range s.pending {
		messages = append(messages, message.text)
		message.written = true
	}
	s.pending = slices.DeleteFunc(s.pending, func(m *pendingMessage) bool { return !m.expectsAnswer() })
	return messages
}

// fail forgets the selected messages and returns their error responses.
func (s *clientState) fail(selected func(*pendingMessage) bool) [][]byte {
	var responses [][]byte
	var kept []*pendingMessage
	for _, message := range s.pending {
		if selected(message) {
			responses = append(responses, message.errorResponses()...)
		} else {
			kept = append(kept, message)
		}
	}
	s.pending = kept
	return responses
}

func (m *pendingMessage) errorResponses() [][]byte {
	err := api.Errorf(api.CodeUnavailable, "the daemon went away before it answered, "+
		"so this may or may not have taken effect; look, and send it again if need be")
	var responses [][]byte
	for _, request := range m.requests {
		if responseID(request) != "" {
			responses = append(responses, wire.Failure(request.ID, err))
		}
	}
	if m.batch && len(responses) > 0 {
		return [][]byte{wire.Batch(responses)}
	}
	return responses
}

// everything selects every message.
func everything(*pendingMessage) bool { return true }

// unrepeatable selects the messages that could take effect twice if they were sent again.
func unrepeatable(m *pendingMessage) bool {
	return m.written && slices.ContainsFunc(m.requests, func(r wire.Request) bool { return !safeToRepeat(r) })
}

func safeToRepeat(r wire.Request) bool {
	switch r.Method {
	case api.SessionCreate.Name, api.TurnStart.Name, api.TurnResume.Name:
		return gjson.GetBytes(r.Params, "idempotency_key").Str != ""
	}
	for _, method := range api.Methods() {
		if method.Name == r.Method {
			return method.Repeatable
		}
	}
	return true // An unknown method has no effect.
}
