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

// settle passes a request and its result through the ledger.
func (l *ledger) settle(method, params, result string) {
	l.sent([]byte(requestLine(1, method, params)), 16, true)
	l.received(wire.Result([]byte("1"), []byte(result)))
}

func (l *ledger) attach(id, name string, after int) {
	l.settle("session/attach", fmt.Sprintf(`{"session_id":%q,"after_seq":%d}`, id, after), fmt.Sprintf(`{"session":{"id":%q,"name":%q,"last_seq":5}}`, id, name))
}

func TestLedgerRestoresTheSetup(t *testing.T) {
	l := newLedger()
	l.settle("initialize", `{"cwd":"/old","env":{"A":"1"}}`, "{}")
	l.settle("initialize", "null", "{}")
	l.settle("initialize", `{"cwd":"/new"}`, "{}")
	l.settle("daemon/subscribe", "{}", "{}")
	l.attach("01a", "", 2)
	l.attach("01b", "", 99)
	l.attach("01c", "01", 0) // a name goes before a prefix
	l.attach("01dd", "", 0)
	l.attach("01e", "", 0)
	l.settle("session/detach", `{"session_id":"01"}`, "{}")
	l.settle("session/detach", `{"session_id":"01d"}`, "{}")
	for _, event := range []string{`"01a","seq":3,"type":"note"`, `"01a","type":"message.delta"`, `"01e","type":"stream.lagged"`} {
		l.received(wire.Notice("event", []byte(`{"session_id":`+event+`,"data":{"seq":9}}`)))
	}
	var got []string
	for _, message := range l.replay() {
		got = append(got, string(message))
	}
	slices.Sort(got[min(2, len(got)):])
	if want := []string{
		requestLine(ownID, "initialize", `{"cwd":"/new","env":{"A":"1"}}`), requestLine(ownID, "daemon/subscribe", "{}"),
		requestLine(ownID, "session/attach", `{"session_id":"01a","after_seq":3}`), requestLine(ownID, "session/attach", `{"session_id":"01b","after_seq":5}`),
	}; !slices.Equal(got, want) {
		t.Errorf("replayed:\n%s", strings.Join(got, "\n"))
	}
	if l.received(wire.Result([]byte(ownID), []byte("{}"))) {
		t.Error("the client would see the answer to a request of the bridge")
	}
}

func TestLedgerRepeatsOnlyWhatIsSafe(t *testing.T) {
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
		l := newLedger()
		l.sent([]byte(c.message), 16, c.written)
		failed := ""
		for _, answer := range l.fail(unrepeatable) {
			failed += gjson.GetBytes(answer, "[id,error.code,#.id,#.error.code]").Raw
		}
		if again := string(bytes.Join(l.replay()[1:], nil)); failed != c.failed || (again == c.message) != (c.failed == "") || l.hasUnsent() {
			t.Errorf("%s: failed %s, sent again %q", c.message, failed, again)
		}
	}
}

func FuzzLedger(f *testing.F) {
	f.Add([]byte("["+requestLine("\"\u2028\"", "session/attach", "{}")+",1]"), []byte("[]"))
	f.Add([]byte(requestLine(1.5, "initialize", `{"env":{}}`)), []byte(`{"id":1.5,"result":{}}`))
	f.Add([]byte("{"), []byte("null"))
	f.Fuzz(func(t *testing.T, sent, received []byte) {
		l, twin := newLedger(), newLedger()
		l.sent(sent, 16, true)
		twin.sent(sent, 16, true)
		for _, answer := range twin.fail(everything) { // shaped like the daemon's
			if !json.Valid(answer) || !l.received(answer) {
				t.Fatalf("the answer %q", answer)
			}
		}
		if len(l.open) > 0 {
			t.Fatal("an answered message is still open")
		}
		l.sent(sent, 16, true)
		if l.received(received); !json.Valid(l.replay()[0]) {
			t.Fatalf("replays %q", l.replay()[0])
		}
	})
}
