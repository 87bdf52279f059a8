package bridge

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/wire"
)

// ownID marks the bridge's own requests, whose answers the client never sees.
const ownID = `"luc rpc reconnects"`

// ledger is what a new connection must be told: the client's setup, how far its
// attachments have come, and the messages that have no answer.
type ledger struct {
	open       []*openMessage
	initialize map[string]json.RawMessage
	attached   map[string]attachment
	partial    map[string]string // by session, the turn whose reply has been streamed in part
	subscribed bool
}

type attachment struct {
	name    string
	lastSeq uint64
}

type openMessage struct {
	text     []byte
	requests []wire.Request
	batch    bool
	written  bool // to some daemon, which may have acted on it
}

func newLedger() ledger {
	return ledger{initialize: map[string]json.RawMessage{}, attached: map[string]attachment{}, partial: map[string]string{}}
}

// answerID is the id in a request's response, or "" if it gets none.
func answerID(r wire.Request) string {
	if r.ID == nil && r.Err != nil {
		return "null"
	}
	return string(api.EscapeSeparators(r.ID))
}

func (m *openMessage) expectsAnswer() bool {
	return slices.ContainsFunc(m.requests, func(r wire.Request) bool { return answerID(r) != "" })
}

func (l *ledger) sent(text []byte, maxDepth int, written bool) {
	m := &openMessage{text: text, written: written}
	if m.requests, m.batch = wire.Parse(text, maxDepth); m.expectsAnswer() || !written {
		l.open = append(l.open, m)
	}
}

func (l *ledger) hasUnsent() bool {
	return slices.ContainsFunc(l.open, func(m *openMessage) bool { return !m.written })
}

// received takes note of a message from the daemon, and reports whether it is
// for the client.
func (l *ledger) received(text []byte) bool {
	if method, params, isNotice := wire.ParseNotice(text); isNotice {
		if method == api.EventNotice.Name {
			l.noteEvent(params)
		}
		return true
	}
	message := gjson.ParseBytes(text)
	responses := message.Array() // of itself, if it is none
	answers := func(r wire.Request) func(gjson.Result) bool {
		return func(response gjson.Result) bool { return response.Get("id").Raw == answerID(r) }
	}
	i := slices.IndexFunc(l.open, func(m *openMessage) bool {
		return len(responses) > 0 && m.batch == message.IsArray() && slices.ContainsFunc(m.requests, func(r wire.Request) bool { return answers(r)(responses[0]) })
	})
	if i < 0 {
		return message.Get("id").Raw != ownID
	}
	for _, r := range l.open[i].requests {
		if j := slices.IndexFunc(responses, answers(r)); j >= 0 && responses[j].Get("result").Exists() {
			l.noteSuccess(r, responses[j].Get("result"), message.IsArray())
		}
	}
	l.open = slices.Delete(l.open, i, i+1)
	return true
}

func (l *ledger) noteEvent(event []byte) {
	head, _, _ := bytes.Cut(event, []byte(`,"data":`))
	fields := gjson.GetManyBytes(head, "session_id", "seq", "type", "turn_id")
	id, turnID := fields[0].Str, fields[3].Str
	switch fields[2].Str {
	case api.MessageDelta{}.EventType():
		l.partial[id] = turnID
	case api.AssistantMessage{}.EventType(), api.MessageDiscarded{}.EventType(), api.TurnEnded{}.EventType():
		if l.partial[id] == turnID {
			delete(l.partial, id)
		}
	}
	switch fields[2].Str {
	case api.StreamLagged{}.EventType(), api.SessionDeleted{}.EventType():
		delete(l.attached, id)
	default:
		if seq := fields[1].Uint(); seq != 0 {
			l.attached[id] = attachment{l.attached[id].name, seq}
		}
	}
}

func (l *ledger) noteSuccess(r wire.Request, result gjson.Result, inBatch bool) {
	switch r.Method {
	case api.Initialize.Name:
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(r.Params, &fields) // there may be none
		maps.Copy(l.initialize, fields)       // later fields replace earlier ones, as in the daemon
	case api.DaemonSubscribe.Name:
		l.subscribed = true
	case api.SessionAttach.Name:
		after := min(gjson.GetBytes(r.Params, "after_seq").Uint(), result.Get("session.last_seq").Uint())
		id := result.Get("session.id").Str
		if inBatch { // the replay came before this answer
			after = max(after, l.attached[id].lastSeq)
		}
		l.attached[id] = attachment{result.Get("session.name").Str, after}
	case api.SessionDetach.Name:
		l.detach(gjson.GetBytes(r.Params, "session_id").Str)
	}
}

// detach takes ref for a name before it takes it for a prefix, as the daemon does.
func (l *ledger) detach(ref string) {
	var prefixed []string
	for id, a := range l.attached {
		if a.name == ref {
			delete(l.attached, id)
			return
		}
		if strings.HasPrefix(id, ref) {
			prefixed = append(prefixed, id)
		}
	}
	if len(prefixed) == 1 {
		delete(l.attached, prefixed[0])
	}
}

// discards returns a message.discarded for each reply that is shown in part.
func (l *ledger) discards() (messages [][]byte) {
	for id, turnID := range l.partial {
		if _, attached := l.attached[id]; attached {
			event, _ := api.NewEvent(id, turnID, api.MessageDiscarded{}) // it holds nothing that can fail to encode
			messages = append(messages, wire.Notice(api.EventNotice.Name, event.Encode()))
		}
	}
	clear(l.partial)
	return messages
}

// replay returns the messages for a new connection.
func (l *ledger) replay() (messages [][]byte) {
	own := func(method string, params any) {
		encoded, _ := api.Encode(params) // they were decoded from JSON
		messages = append(messages, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`, ownID, method, encoded))
	}
	own(api.Initialize.Name, l.initialize)
	if l.subscribed {
		own(api.DaemonSubscribe.Name, api.Empty{})
	}
	for id, a := range l.attached {
		own(api.SessionAttach.Name, api.AttachParams{SessionRef: api.SessionRef{SessionID: id}, AfterSeq: a.lastSeq})
	}
	for _, m := range l.open {
		messages, m.written = append(messages, m.text), true
	}
	l.open = slices.DeleteFunc(l.open, func(m *openMessage) bool { return !m.expectsAnswer() })
	return messages
}

func everything(*openMessage) bool { return true }

// unrepeatable selects the messages that could take effect twice if sent again.
func unrepeatable(m *openMessage) bool {
	return m.written && slices.ContainsFunc(m.requests, func(r wire.Request) bool {
		if r.Method == api.SessionCreate.Name || r.Method == api.TurnStart.Name || r.Method == api.TurnResume.Name {
			return gjson.GetBytes(r.Params, "idempotency_key").Str == ""
		}
		return slices.ContainsFunc(api.Methods(), func(s api.Signature) bool { return s.Name == r.Method && !s.Repeatable })
	})
}

// fail forgets the selected messages and returns their error responses.
func (l *ledger) fail(which func(*openMessage) bool) (messages [][]byte) {
	lost := api.Errorf(api.CodeUnavailable, "the daemon went away before it answered, so this may or may not have taken effect; look, and send it again if need be")
	l.open = slices.DeleteFunc(l.open, func(m *openMessage) bool {
		if !which(m) {
			return false
		}
		var responses [][]byte
		for _, r := range m.requests {
			if answerID(r) != "" {
				responses = append(responses, wire.Failure(r.ID, lost))
			}
		}
		if m.batch && len(responses) > 0 {
			responses = [][]byte{wire.Batch(responses)}
		}
		messages = append(messages, responses...)
		return true
	})
	return messages
}
