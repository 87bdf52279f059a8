package bridge

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/rpc/wire"
)

func requestLine(id any, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"method":%q,"params":%s}`, id, method, params)
}

// settle passes a request and its result through the state.
func (s *clientState) settle(method, params, result string) {
	s.noteSent([]byte(requestLine(1, method, params)), 16, true)
	s.noteReceived(wire.Result([]byte("1"), []byte(result)))
}

func (s *clientState) attach(id, name string, after int) {
	s.settle("session/attach", fmt.Sprintf(`{"session_id":%q,"after_seq":%d}`, id, after), fmt.Sprintf(`{"session":{"id":%q,"name":%q,"last_seq":5}}`, id, name))
}

func TestTheStateRestoresTheSetup(t *testing.T) {
	s := newClientState()
	s.settle("initialize", `{"cwd":"/old","env":{"A":"1"}}`, "{}")
	s.settle("initialize", "null", "{}")
	s.settle("initialize", `{"cwd":"/new"}`, "{}")
	s.settle("daemon/subscribe", "{}", "{}")
	s.attach("01a", "", 2)
	s.attach("01b", "", 99)
	s.attach("01c", "01", 0) // a name goes before a prefix
	s.attach("01dd", "", 0)
	s.attach("01e", "", 0)
	s.settle("session/detach", `{"session_id":"01"}`, "{}")
	s.settle("session/detach", `{"session_id":"01d"}`, "{}")
	for _, event := range []string{`"01a","seq":3,"type":"note"`, `"01a","type":"message.delta"`, `"01e","type":"stream.lagged"`} {
		s.noteReceived(wire.Notice("event", []byte(`{"session_id":`+event+`,"data":{"seq":9}}`)))
	}
	var got []string
	for _, message := range s.replay() {
		got = append(got, string(message))
	}
	slices.Sort(got[min(2, len(got)):])
	if want := []string{
		requestLine(ownID, "initialize", `{"cwd":"/new","env":{"A":"1"}}`), requestLine(ownID, "daemon/subscribe", "{}"),
		requestLine(ownID, "session/attach", `{"session_id":"01a","after_seq":3}`), requestLine(ownID, "session/attach", `{"session_id":"01b","after_seq":5}`),
	}; !slices.Equal(got, want) {
		t.Errorf("replayed:\n%s", strings.Join(got, "\n"))
	}
	if s.noteReceived(wire.Result([]byte(ownID), []byte("{}"))) {
		t.Error("the client would see the answer to a request of the bridge")
	}
}

func TestTheStateRepeatsOnlyWhatIsSafe(t *testing.T) {
	start, wait := requestLine(1, "turn/start", "{}"), requestLine(2, "turn/wait", "{}")
	for _, c := range []struct {
		message string
		written bool
		failed  string // the ids and codes of the answer, if it is not sent again
	}{
		{wait, true, ""}, {start, false, ""}, {requestLine(1, "turn/start", `{"idempotency_key":"k"}`), true, ""},
		{`{"jsonrpc":"2.0","method":"turn/start"}`, false, ""}, {"not JSON", true, ""},
		{start, true, "[1,-32009]"}, {requestLine(`"a"`, "session/fork", "{}"), true, `["a",-32009]`},
		{"[" + wait + "," + start + "]", true, "[[2,1],[-32009,-32009]]"},
	} {
		s := newClientState()
		s.noteSent([]byte(c.message), 16, c.written)
		failed := ""
		for _, answer := range s.fail(unrepeatable) {
			failed += gjson.GetBytes(answer, "[id,error.code,#.id,#.error.code]").Raw
		}
		if again := string(bytes.Join(s.replay()[1:], nil)); failed != c.failed || (again == c.message) != (c.failed == "") || s.hasUnsent() {
			t.Errorf("%s: failed %s, sent again %q", c.message, failed, again)
		}
	}
}

func FuzzClientState(f *testing.F) {
	f.Add([]byte("["+requestLine("\"\u2028\"", "session/attach", "{}")+",1]"), []byte("[]"))
	f.Add([]byte(requestLine(1.5, "initialize", `{"env":{}}`)), []byte(`{"id":1.5,"result":{}}`))
	f.Add([]byte("{"), []byte("null"))
	f.Fuzz(func(t *testing.T, sent, received []byte) {
		s, twin := newClientState(), newClientState()
		s.noteSent(sent, 16, true)
		twin.noteSent(sent, 16, true)
		for _, answer := range twin.fail(everything) { // shaped like the daemon's
			if !json.Valid(answer) || !s.noteReceived(answer) {
				t.Fatalf("the answer %q", answer)
			}
		}
		if len(s.pending) > 0 {
			t.Fatal("an answered message is still open")
		}
		s.noteSent(sent, 16, true)
		if s.noteReceived(received); !json.Valid(s.replay()[0]) {
			t.Fatalf("replays %q", s.replay()[0])
		}
	})
}
