package anthropic

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	. "github.com/luc-harness/luc/adapters/provider/internal/providertest"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

const stop = `{"type":"message_stop"}`

func start(index int, fields string) string {
	return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":{%s}}`, index, fields)
}

func delta(index int, fields string) string {
	return fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{%s}}`, index, fields)
}

func decode(t *testing.T, stream string) (model.Reply, error) {
	t.Helper()
	return Stream(t, &Provider{Endpoint: Serve(t, Answer(stream))})
}

// everything has no event names, as from some gateways.
func everything() string {
	return Events(
		`{"type":"message_start","message":{"usage":{"input_tokens":10,"cache_read_input_tokens":30,"cache_creation_input_tokens":20,"output_tokens":1}}}`,
		start(0, `"type":"thinking","thinking":"","signature":""`), delta(0, `"thinking":"hm"`), delta(0, `"signature":"s"`), delta(0, `"signature":"1"`),
		start(1, `"type":"redacted_thinking", "data":"\u003d"`),
		start(2, `"type":"thinking"`), delta(2, `"signature":"s2"`),
		start(3, `"type":"text","text":""`), `{"type":"ping"}`, `{"type":"new_event"}`, delta(3, `"text":"\ud83d"`), delta(3, `"text":"\ude42"`),
		start(4, `"type":"server_tool_use","id":"s","name":"search","input":{}`), delta(4, `"partial_json":"{}"`),
		start(5, `"type":"tool_use","id":"x","name":"A","input":{}`), start(6, `"type":"tool_use","id":"y","name":"B","input":{}`),
		delta(5, `"partial_json":"{\"a\""`), delta(6, `"partial_json":"{\"cut"`), delta(5, `"partial_json":":1}"`),
		start(7, `"type":"text","text":""`),
		`{"type":"message_delta","usage":{"output_tokens":4}}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"input_tokens":null,"cache_read_input_tokens":0,"output_tokens":9}}`,
		stop)
}

func TestReplyKeepsItsOrder(t *testing.T) {
	reply, err := decode(t, everything())
	want := []model.Block{
		Thinking("hm", `"s1"`), Opaque(`{"type":"redacted_thinking", "data":"\u003d"}`), Thinking("", `"s2"`),
		Text("🙂"), Call("x", "A", `{"a":1}`), Call("y", "B", `{"cut`),
	}
	if err != nil || !slices.Equal(reply.Blocks, want) || reply.Stop != model.StopToolUse {
		t.Errorf("got %+v, %v", reply, err)
	}
	if want := (api.Usage{InputTokens: 10, OutputTokens: 9, CacheReadTokens: 30, CacheWriteTokens: 20}); reply.Usage != want {
		t.Errorf("got %+v", reply.Usage)
	}
}

func TestGatewayHabits(t *testing.T) {
	reply, err := decode(t, "event: ping\ndata: ping\n\n"+Events(
		delta(0, `"text":"no start"`), start(0, `"type":"text","text":"whole"`), start(0, `"type":"thinking","thinking":"unsigned"`),
		start(0, `"type":"tool_use","id":"x","name":"A","input":{"a":1}`), start(0, `"type":"tool_use","name":"B","input":{}`),
	)+"event: message_stop\ndata: {}")
	want := []model.Block{Text("no start"), Text("whole"), Thinking("unsigned", ""), Call("x", "A", `{"a":1}`), Call("", "B", "")}
	if err != nil || !slices.Equal(reply.Blocks, want) || reply.Usage != (api.Usage{}) {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestStopReasons(t *testing.T) {
	for word, want := range map[string]model.Stop{
		"end_turn": model.StopEnd, "stop_sequence": model.StopEnd, "refusal": model.StopRefusal,
		"max_tokens": model.StopMaxTokens, "model_context_window_exceeded": model.StopMaxTokens, "pause_turn": "pause_turn",
	} {
		if reply, err := decode(t, Events(`{"type":"message_delta","delta":{"stop_reason":"`+word+`"}}`, stop)); err != nil || reply.Stop != want {
			t.Errorf("%s: got %q, %v", word, reply.Stop, err)
		}
	}
}

func TestFailuresInsideTheStream(t *testing.T) {
	for _, c := range []struct {
		event string
		kind  model.Kind
		text  string
	}{
		{`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, model.Transient, "Overloaded"},
		{`{"error":{"type":"invalid_request_error","message":"no such tool"}}`, model.Rejected, "no such tool"},
		{"boom\nevent: error", model.Transient, "boom"},
		{`{"type":"content_block_delta",}`, model.Transient, "not JSON"},
	} {
		_, err := decode(t, Events(delta(0, `"text":"a"`), c.event, stop))
		_ = WantError(t, err, c.kind, c.text)
	}
}

func TestEveryCutIsRetried(t *testing.T) {
	stream := strings.TrimSpace(everything())
	for end := range len(stream) {
		_, err := Stream(t, &Provider{Endpoint: Canned("http://test", stream[:end], nil)})
		_ = WantError(t, err, model.Transient, "")
	}
}

// Whatever a server streams, the reply can be sent back.
func FuzzDecoder(f *testing.F) {
	f.Add(everything())
	f.Add(Events(start(0, `"type":"redacted_thinking"`), delta(0, `"text":"a"`), stop))
	f.Fuzz(func(t *testing.T, stream string) {
		provider := &Provider{Endpoint: Canned("http://test", stream, func(r *http.Request) {
			if body, _ := io.ReadAll(r.Body); !json.Valid(body) {
				t.Fatalf("sent %s", body)
			}
		})}
		if reply, err := Stream(t, provider); err == nil {
			for i := range reply.Blocks {
				reply.Blocks[i].Call.Arguments = "{}" // the engine sees to that
			}
			_, _ = provider.Stream(t.Context(), Request(Assistant(reply.Blocks...)), Quiet{})
		}
	})
}
