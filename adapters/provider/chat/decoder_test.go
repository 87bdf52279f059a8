package chat

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	. "github.com/luc-harness/luc/adapters/provider/internal/providertest"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

func delta(fields string) string { return `{"choices":[{"index":0,"delta":{` + fields + `}}]}` }
func content(text string) string { return delta(`"content":` + quote(text)) }
func finish(word string) string  { return `{"choices":[{"delta":{},"finish_reason":"` + word + `"}]}` }

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// call is a piece of a call; head is its index and id.
func call(head, name, arguments string) string {
	return delta(`"tool_calls":[{` + head + `"function":{"name":"` + name + `","arguments":` + quote(arguments) + `}}]`)
}

func decode(t *testing.T, events ...string) (model.Reply, error) {
	t.Helper()
	return Stream(t, &Provider{Endpoint: Serve(t, Answer(Events(events...)))})
}

func wantBlocks(t *testing.T, events []string, want ...model.Block) model.Reply {
	t.Helper()
	reply, err := decode(t, append(events, finish("stop"), "[DONE]")...)
	if err != nil || !slices.Equal(reply.Blocks, want) {
		t.Errorf("%s\n got %+v, %v\nwant %+v", events, reply.Blocks, err, want)
	}
	return reply
}

func TestTwoCallsStayApart(t *testing.T) {
	const first, second = `{"a":{}}`, `{"b":2}`
	for _, ids := range [][2]string{{"x", "y"}, {"read:0", "read:0"}, {"", ""}} {
		for _, indexes := range [][2]string{{`"index":0,`, `"index":1,`}, {`"index":0,`, `"index":0,`}, {"", ""}, {`"index":null,`, `"index":null,`}} {
			for _, name := range []string{"Read", "Grep"} {
				at, head := indexes, [2]string{indexes[0] + `"id":"` + ids[0] + `",`, indexes[1] + `"id":"` + ids[1] + `",`}
				for _, events := range [][]string{
					{call(head[0], "Read", first), call(head[1], name, second)},
					{call(head[0], "Read", ""), call(at[0], "", `{"a":`), call(at[0], "", `{}}`), call(head[1], name, ""), call(at[1], "", second)},
					{call(head[0], "Read", `{"a":`), call(head[0], "Read", `{}}`), call(head[0], "Read", ""), call(head[1], name, `{"b"`), call(head[1], name, `:2}`)},
				} {
					reply := wantBlocks(t, events, Call(ids[0], "Read", first), Call(ids[1], name, second))
					if reply.Stop != model.StopToolUse {
						t.Errorf("calls with the reason stop gave %q", reply.Stop)
					}
				}
			}
		}
	}
}

func TestOddCalls(t *testing.T) {
	both := []model.Block{Call("x", "A", `{"a":1}`), Call("y", "B", `{"b":2}`)}
	// Interleaved by index, and by id.
	wantBlocks(t, []string{call(`"index":1,"id":"x",`, "A", `{"a"`), call(`"index":2,"id":"y",`, "B", `{"b"`), call(`"index":1,`, "", `:1}`), call(`"index":2,`, "", `:2}`)}, both...)
	wantBlocks(t, []string{call(`"id":"x",`, "A", `{"a"`), call(`"id":"y",`, "B", `{"b"`), call(`"id":"x",`, "", `:1}`), call(`"id":"y",`, "", `:2}`)}, both...)
	// Objects for arguments, in one chunk.
	wantBlocks(t, []string{delta(`"tool_calls":[{"id":"x","function":{"name":"A","arguments":{"a":1}}},{"id":"y","function":{"name":"B","arguments":{"b":2}}}]`)}, both...)
	// A new id on every piece, a name in pieces, and a name that comes late.
	wantBlocks(t, []string{call(`"index":0,"id":"x",`, "A", `{"a"`), call(`"index":0,"id":"z",`, "", `:1}`)}, both[0])
	wantBlocks(t, []string{call(`"index":0,"id":"x",`, "Re", ""), call(`"index":0,`, "ad", "{}")}, Call("x", "Read", "{}"))
	wantBlocks(t, []string{call(`"index":0,"id":"x",`, "", `{"a"`), call(`"index":0,`, "A", `:1}`)}, both[0])
	// Empty and cut-off arguments are handed over as they are.
	wantBlocks(t, []string{call(`"id":"x",`, "A", ""), call(`"id":"y",`, "A", `{"b":"c`)}, Call("x", "A", ""), Call("y", "A", `{"b":"c`))
	wantBlocks(t, []string{delta(`"content":"a","tool_calls":null`), delta(`"tool_calls":[{"index":0,"function":{}}]`)}, Text("a"))
}

func TestReasoningIsShownOnceAndApart(t *testing.T) {
	wantBlocks(t, []string{delta(`"reasoning_content":"hm","content":null`), delta(`"reasoning_content":null,"content":"a"`)}, Thinking("hm", reasoningContentField), Text("a"))
	wantBlocks(t, []string{delta(`"content":"a","reasoning":"hm"`)}, Thinking("hm", reasoningField), Text("a"))
	wantBlocks(t, []string{delta(`"reasoning":"h","reasoning_content":"h"`), delta(`"reasoning_content":"m","reasoning":"m"`)}, Thinking("hm", reasoningContentField))
	wantBlocks(t, []string{delta(`"reasoning":"hm","content":"<think>hm"`), content("</think>a")}, Thinking("hm", reasoningField), Text("a"))
	wantBlocks(t, []string{
		delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"h"}]}]`),
		delta(`"content":[{"type":"thinking","thinking":"m"},{"type":"text","text":"a"}]`), content("b"),
	}, Thinking("hm", ""), Text("ab"))
}

func TestThinkTagsWhereverTheyAreCut(t *testing.T) {
	for text, want := range map[string][]model.Block{
		"\n<think>a<b </thin</think>\n\nc <think>": {Thinking("a<b </thin", ""), Text("c <think>")},
		"<think>cut off </thi":                     {Thinking("cut off </thi", "")},
		"use <think>x</think>":                     {Text("use <think>x</think>")},
		" <thin":                                   {Text(" <thin")},
		"<thing>":                                  {Text("<thing>")},
	} {
		for size := 1; size <= len(text); size++ {
			var events []string
			for piece := range slices.Chunk([]byte(text), size) {
				events = append(events, content(string(piece)))
			}
			wantBlocks(t, events, want...)
		}
	}
}

func TestSignaturesAreKept(t *testing.T) {
	const extra = `{"google": {"thought_signature":"c2ln\u003d"}}`
	signed := Call("x", "A", "{}")
	signed.Native = extra
	wantBlocks(t, []string{call(`"id":"x","extra_content":`+extra+`,`, "A", "{}")}, signed)

	wantBlocks(t, []string{
		delta(`"reasoning":"h","reasoning_details":[{"type":"reasoning.text","text":"h","signature":null,"index":0}]`),
		delta(`"reasoning":"m","reasoning_details":[{"type":"reasoning.text","text":"m","index":0}]`),
		delta(`"reasoning_details":[{"type":"reasoning.text","signature":"s","index":0},{"type":"reasoning.encrypted","data":"1"},{"type":"reasoning.encrypted","data":"2"}]`),
	}, Thinking("hm", reasoningField), Opaque(
		`[{"type":"reasoning.text","text":"hm","signature":"s","index":0},{"type":"reasoning.encrypted","data":"1"},{"type":"reasoning.encrypted","data":"2"}]`))
}

func TestHarmlessChunks(t *testing.T) {
	long := strings.Repeat("é", 1<<19)
	wantBlocks(t, []string{
		`{"choices":[],"prompt_filter_results":[]}`, `{}`, `{"choices":null}`, `{"choices":[{"delta":null}]}`, ``, ` `, `null`,
		`{"error":null,"usage":null,"choices":[{"error":{},"finish_reason":"","delta":{"content":"\ud83d"}}]}`,
		delta(`"content":"\ude42","refusal":null`), content(long),
	}, Text("🙂"+long))
}

func TestUsage(t *testing.T) {
	cached := api.Usage{InputTokens: 70, OutputTokens: 5, CacheReadTokens: 30}
	for chunk, want := range map[string]api.Usage{
		`{"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":30}}}`: cached,
		`{"choices":[{"usage":{"prompt_tokens":100,"completion_tokens":5,"cached_tokens":30}}]}`:                          cached,
		`{"usage":{"prompt_tokens":100,"completion_tokens":5,"prompt_cache_hit_tokens":30}}`:                              cached,
		`{"usage":{"prompt_tokens":9,"prompt_tokens_details":{"cached_tokens":3,"cache_write_tokens":2}}}`:                {InputTokens: 4, CacheReadTokens: 3, CacheWriteTokens: 2},
		`{"x_groq":{"usage":{"prompt_tokens":9,"completion_tokens":1,"total_tokens":15}}}`:                                {InputTokens: 9, OutputTokens: 6},
		`{"usage":{"prompt_tokens":-1,"completion_tokens":1e30}}`:                                                         {},
		`{}`: {},
	} {
		if reply, err := decode(t, finish("stop"), chunk, `{"usage":null}`, "[DONE]"); err != nil || reply.Usage != want {
			t.Errorf("%s: got %+v, %v", chunk, reply.Usage, err)
		}
	}
}

func TestStopReasons(t *testing.T) {
	for last, want := range map[string]model.Stop{
		"[DONE]":                 model.StopEnd,
		finish("stop"):           model.StopEnd,
		finish("tool_calls"):     model.StopEnd,
		finish("length"):         model.StopMaxTokens,
		finish("content_filter"): model.StopRefusal,
		finish("RECITATION"):     "RECITATION",
		`{"choices":[{"delta":{"refusal":"no"},"finish_reason":"stop"}]}`: model.StopRefusal,
	} {
		if reply, err := decode(t, content("a"), last); err != nil || reply.Stop != want {
			t.Errorf("%s: got %q, %v", last, reply.Stop, err)
		}
	}
	if reply, _ := decode(t, call("", "A", `{"a`), finish("length")); reply.Stop != model.StopMaxTokens {
		t.Errorf("a cut-off call gave %q", reply.Stop)
	}
}

func TestFailuresInsideTheStream(t *testing.T) {
	for _, c := range []struct {
		event string
		kind  model.Kind
		text  string
	}{
		{`{"error":{"message":"Provider returned error","code":429,"metadata":{"raw":"slow down"}}}`, model.Transient, "error slow down"},
		{`{"error":"runner died"}`, model.Transient, "runner died"},
		{`{"object":"error","message":"bad schema","type":"BadRequestError"}`, model.Rejected, "bad schema"},
		{`{"choices":[{"error":{"message":"maximum context length"},"finish_reason":"error"}]}`, model.Overflow, "maximum"},
		{finish("error"), model.Transient, "reported an error"},
		{"boom\nevent: error", model.Transient, "boom"},
		{`{"choices":[{"delta":{"content":"a"}}]`, model.Transient, "not JSON"},
	} {
		_, err := decode(t, content("a"), c.event, finish("stop"), "[DONE]")
		_ = WantError(t, err, c.kind, c.text)
	}
}

func TestEveryCutBeforeTheFinishIsRetried(t *testing.T) {
	stream := strings.TrimSpace(Events(content("é"), call(`"id":"x",`, "A", "{}"), finish("tool_calls")))
	for end := range len(stream) {
		_, err := Stream(t, &Provider{Endpoint: Canned("http://test", stream[:end], nil)})
		_ = WantError(t, err, model.Transient, "")
	}
}

// Whatever a server streams, the reply can be sent back.
// asClaude asks a model that never omits the opening tag of its thinking, so that its deltas always add up to its reply.
type asClaude struct{ *Provider }

func (p asClaude) Stream(ctx context.Context, req model.Request, progress model.Progress) (model.Reply, error) {
	req.Model = "claude-sonnet-5"
	return p.Provider.Stream(ctx, req, progress)
}

func FuzzDecoder(f *testing.F) {
	f.Add(Events(content("a</think>b"), delta(`"thinking_blocks":[{"type":"thinking","thinking":"a","signature":"s"}]`), finish("stop")))
	f.Add(Events(content("<think>a</think>b"), call(`"index":0,"id":"x","extra_content":{},`, "A", "{}"), finish("stop")))
	f.Add(Events(delta(`"reasoning":"\ud83d","reasoning_details":[{"type":"reasoning.text","text":"a"}],"content":[{"thinking":["a"],"text":"b"}]`), `{"usage":{"prompt_tokens":1}}`, "[DONE]"))
	f.Fuzz(func(t *testing.T, stream string) {
		provider := &Provider{Endpoint: Canned("http://test", stream, func(r *http.Request) {
			if body, _ := io.ReadAll(r.Body); !json.Valid(body) {
				t.Fatalf("sent %s", body)
			}
		})}
		if reply, err := Stream(t, asClaude{provider}); err == nil {
			_, _ = asClaude{provider}.Stream(t.Context(), Request(Assistant(reply.Blocks...)), Quiet{})
		}
		if reply, err := provider.Stream(t.Context(), Request(User("hi")), &Progress{T: t}); err == nil {
			_, _ = provider.Stream(t.Context(), Request(Assistant(reply.Blocks...)), &Progress{T: t})
		}
	})
}
