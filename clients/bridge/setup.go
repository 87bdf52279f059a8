package bridge

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/wire"
)

// ownID is the id, as JSON, of the bridge's own requests. The client never sees their responses.
const ownID = `"luc rpc reconnects"`

// setup is what the client has set up on its connection, as far as the daemon has confirmed it.
type setup struct {
	// initialize holds the parameters of all calls of initialize so far.
	initialize map[string]json.RawMessage
	subscribed bool
	// attachments are by session id.
	attachments map[string]attachment
	// streamingTurns maps a session id to the turn whose reply has been streamed in part.
	streamingTurns map[string]string
}

type attachment struct {
	sessionName string
	lastSeq     uint64
}

func newSetup() setup {
	return setup{
		initialize:     map[string]json.RawMessage{},
		attachments:    map[string]attachment{},
		streamingTurns: map[string]string{},
	}
}

// noteEvent records how far the client has come in a session.
func (s *setup) noteEvent(event []byte) {
	// The data comes last and can be large, so only what comes before it is read.
	head, _, _ := bytes.Cut(event, []byte(`,"data":`))
	sessionID := gjson.GetBytes(head, "session_id").Str
	turnID := gjson.GetBytes(head, "turn_id").Str
	switch gjson.GetBytes(head, "type").Str {
	case api.StreamLagged{}.EventType(), api.SessionDeleted{}.EventType():
		delete(s.attachments, sessionID)
		return
	case api.MessageDelta{}.EventType():
		s.streamingTurns[sessionID] = turnID
	case api.AssistantMessage{}.EventType(), api.MessageDiscarded{}.EventType(), api.TurnEnded{}.EventType():
		if s.streamingTurns[sessionID] == turnID {
			delete(s.streamingTurns, sessionID)
		}
	}
	if seq := gjson.GetBytes(head, "seq").Uint(); seq != 0 {
		attached := s.attachments[sessionID]
		attached.lastSeq = seq
		s.attachments[sessionID] = attached
	}
}

// noteSuccess records the effect of a request that has succeeded.
func (s *setup) noteSuccess(r wire.Request, result gjson.Result, inBatch bool) {
	switch r.Method {
	case api.Initialize.Name:
		// Later fields replace earlier fields, as they do in the daemon.
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(r.Params, &fields) // The request may have no parameters.
		maps.Copy(s.initialize, fields)
	case api.DaemonSubscribe.Name:
		s.subscribed = true
	case api.SessionAttach.Name:
		sessionID := result.Get("session.id").Str
		lastSeq := min(gjson.GetBytes(r.Params, "after_seq").Uint(), result.Get("session.last_seq").Uint())
		if inBatch { // The stored events came before the response to the batch.
			lastSeq = max(lastSeq, s.attachments[sessionID].lastSeq)
		}
		s.attachments[sessionID] = attachment{sessionName: result.Get("session.name").Str, lastSeq: lastSeq}
	case api.SessionDetach.Name:
		s.detach(gjson.GetBytes(r.Params, "session_id").Str)
	}
}

// detach forgets the session that ref names. Like the daemon, it tries ref as a
// name first, and then as the prefix of an id.
func (s *setup) detach(ref string) {
	var prefixed []string
	for id, attached := range s.attachments {
		if attached.sessionName == ref {
			delete(s.attachments, id)
			return
		}
		if strings.HasPrefix(id, ref) {
			prefixed = append(prefixed, id)
		}
	}
	if len(prefixed) == 1 {
		delete(s.attachments, prefixed[0])
	}
}

// discardPartialReplies returns a message.discarded for each reply that the client has seen in part.
func (s *setup) discardPartialReplies() [][]byte {
	var notices [][]byte
	for sessionID, turnID := range s.streamingTurns {
		if _, attached := s.attachments[sessionID]; attached {
			event, _ := api.NewEvent(sessionID, turnID, api.MessageDiscarded{}) // An empty payload always encodes.
			notices = append(notices, wire.Notice(api.EventNotice.Name, event.Encode()))
		}
	}
	clear(s.streamingTurns)
	return notices
}

// requests returns the requests that repeat the setup on a new connection.
func (s *setup) requests() [][]byte {
	requests := [][]byte{ownRequest(api.Initialize.Name, s.initialize)}
	if s.subscribed {
		requests = append(requests, ownRequest(api.DaemonSubscribe.Name, api.Empty{}))
	}
	for id, attached := range s.attachments {
		params := api.AttachParams{SessionRef: api.SessionRef{SessionID: id}, AfterSeq: attached.lastSeq}
		requests = append(requests, ownRequest(api.SessionAttach.Name, params))
	}
	return requests
}

func ownRequest(method string, params any) []byte {
	encoded, _ := api.Encode(params) // The parameters were decoded from JSON, so they encode.
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`, ownID, method, encoded)
}
