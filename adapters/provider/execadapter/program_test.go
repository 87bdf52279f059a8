package execadapter

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	pt "github.com/luc-harness/luc/adapters/provider/internal/providertest"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

const key = "sk-0123456789abcdef"

func TestMain(m *testing.M) {
	proc.Supervise()
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newProvider(t *testing.T, command string, args ...string) *Provider {
	pool := proc.NewPool(t.TempDir())
	t.Cleanup(pool.Close)
	return &Provider{
		Processes: pool.For(proc.Owner{}), Command: command, Args: args, Dir: t.TempDir(),
		Environ: []string{"PATH=" + os.Getenv("PATH"), "KEY=" + key}, Secrets: []string{key},
	}
}

// script is a program that first leaves a child behind, which must not outlive Stream.
func script(t *testing.T, text string) *Provider {
	p := newProvider(t, "sh", "-c", "sleep 300 & echo $! >>pids\n"+text)
	t.Cleanup(func() {
		pids, _ := os.ReadFile(filepath.Join(p.Dir, "pids"))
		for pid := range strings.FieldsSeq(string(pids)) {
			if syscall.Kill(must(strconv.Atoi(pid)), 0) == nil {
				t.Errorf("process %s was left", pid)
			}
		}
	})
	return p
}

func say(lines ...string) string { return "printf '%s\\n' '" + strings.Join(lines, "' '") + "'\n" }

func (p *Provider) file(name string) string {
	return string(must(os.ReadFile(filepath.Join(p.Dir, name))))
}

func wantReply(t *testing.T, got model.Reply, err error, want model.Reply) {
	t.Helper()
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v, %v\nwant %+v", got, err, want)
	}
}

func TestReply(t *testing.T) {
	t.Parallel()
	p := script(t, "cat >request\n"+say(
		`{"type":"thinking","text":"hm"}`, ``,
		`{"type":"text_delta","text":"a\ud83d","error":null}`, `{"type":"text_delta","text":"\ude00","other":1}`,
		`{"type":"tool_call","tool_call":{"id":"1","name":"read","arguments":"{\"path\":\"a\",\"offset\":0}"}}`,
		`{"type":"tool_call","tool_call":{"id":"2","name":"own"}}`,
		`{"type":"done","usage":{"input_tokens":1,"output_tokens":2,"cache_read_input_tokens":3,"cache_creation_input_tokens":4}}`,
		`not read`)+"sleep 300")
	reply, err := pt.Stream(t, p)
	wantReply(t, reply, err, model.Reply{
		Blocks: []model.Block{pt.Thinking("hm", ""), pt.Text("a😀"), pt.Call("1", "Read", `{"file_path":"a","offset":1}`), pt.Call("2", "own", "{}")},
		Stop:   model.StopToolUse, Usage: api.Usage{InputTokens: 1, OutputTokens: 2, CacheReadTokens: 3, CacheWriteTokens: 4},
	})
	if got := p.file("request"); got != `{"host_capabilities":[],"request":{"model":"m","messages":[{"role":"user","parts":[{"type":"text","text":"hi"}]}]}}`+"\n" {
		t.Errorf("it read %s", got)
	}
}

func TestEndings(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]model.Reply{
		`printf '{"type":"text_delta","text":"a"}'`:                               {Blocks: []model.Block{pt.Text("a")}, Stop: model.StopEnd},
		say(`{"type":"done","usage":null,"stop_reason":"max_tokens"}`) + "exit 1": {Stop: model.StopMaxTokens},
		say(`{"type":"done","usage":{"prompt_tokens":5,"completion_tokens":1,"prompt_tokens_details":{"cached_tokens":3}}}`): {
			Stop: model.StopEnd, Usage: api.Usage{InputTokens: 2, OutputTokens: 1, CacheReadTokens: 3},
		},
	} {
		reply, err := script(t, text).Stream(t.Context(), pt.Request(pt.User(strings.Repeat("unread", 1<<16))), pt.Quiet{})
		wantReply(t, reply, err, want)
	}
}

func TestRequest(t *testing.T) {
	failed := pt.Result("d", "old_string is empty")
	failed.Tool, failed.Failed = "Edit", true
	req := pt.Request(
		pt.User("<hi>", pt.Image(), pt.LostImage()),
		pt.Assistant(pt.Thinking("never sent", ""), pt.Text("so"), pt.Call("c", "Read", `{"file_path":"a"}`), pt.Call("d", "Edit", `{}`)),
		pt.Result("c", "seen", pt.Image()), failed, pt.Assistant(), pt.Foreign(pt.Opaque(continueMarker), pt.Text("ok")))
	req.System, req.MaxTokens, req.MaxOutput, req.Effort = "s", 900, 800, api.EffortHigh
	req.Tools = []api.ToolSpec{{Name: "Write", Description: "d", InputSchema: json.RawMessage("{\n\"required\": [\"file_path\"]}")}}
	req.Temperature = new(0.2)
	p := &Provider{Capabilities: []string{"ui.modal"}}
	const image = `{"type":"image","media_type":"image/png","data":"cG5n"}`
	want := `{"host_capabilities":["ui.modal"],"request":{"model":"m","system":"s","temperature":0.2,"max_tokens":800,"effort":"high",` +
		`"tools":[{"name":"write","description":"d","schema":{"required":["path"]}}],"messages":[` +
		`{"role":"user","parts":[{"type":"text","text":"<hi>\n\n` + model.MissingImage + `"},` + image + `]},` +
		`{"role":"assistant","content":"so","tool_calls":[{"id":"c","name":"read","arguments":"{\"path\":\"a\"}"},{"id":"d","name":"edit","arguments":"{}"}]},` +
		`{"role":"tool","tool_call_id":"c","name":"read","content":"seen","parts":[` + image + `]},` +
		`{"role":"tool","tool_call_id":"d","name":"edit","content":"old_text is empty","is_error":true},` +
		`{"role":"assistant","content":"ok"}]}}`
	if got := string(p.encodeRequest(req, toolnames.Dialect{})); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for len(req.Messages) > 0 {
		req.Messages = req.Messages[:len(req.Messages)-1]
		if got := p.encodeRequest(req, toolnames.Dialect{}); !json.Valid(got) || !strings.HasPrefix(want, strings.TrimSuffix(string(got), "]}}")) {
			t.Errorf("not extended: %s", got)
		}
	}
}

func TestFailures(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		script string
		kind   model.Kind
		says   string
	}{
		{say(`{"error":"bad key ` + key + `"}`), model.Rejected, "bad key [redacted]"},
		{say(`{"type":"done","error":"HTTP 429"}`), model.Transient, "HTTP 429"},
		{say(`{"type":"error","error":{"message":"prompt is too long"}}`), model.Overflow, "too long"},
		{say(`{"type":"log","text":"rate limit"}`), model.Rejected, "whose type is not"},
		{say(`{"type":"tool_call"}`), model.Rejected, "without a name"},
		{say(`{"type":"client_action","action":{}}`), model.Rejected, "add client_actions"},
		{`echo "overloaded $KEY"; sleep 300`, model.Rejected, "not a JSON object (logs belong on stderr): overloaded [redacted]"},
		{`seq 9000 >&2; echo "oops $KEY" >&2; exit 3`, model.Rejected, "9000 oops [redacted]"},
		{`echo HTTP 503 >&2; exit 1`, model.Transient, "exited with 1"},
		{say(`{"type":"text_delta","text":"a"}`) + `kill -KILL $$`, model.Transient, "killed by SIGKILL"},
		{`cat /dev/zero`, model.Rejected, "2 MiB"},
		{`yes '{"type":"text_delta","text":"` + strings.Repeat("a", 10000) + `"}'`, model.Rejected, "16 MiB"},
	} {
		_, err := pt.Stream(t, script(t, c.script))
		_ = pt.WantError(t, err, c.kind, c.says)
	}
	_, err := pt.Stream(t, newProvider(t, "./absent"))
	_ = pt.WantError(t, err, model.Rejected, "absent: no such file")

	for _, text := range []string{"sleep 300", "yes ''"} {
		p := script(t, text)
		p.IdleTimeout = 50 * time.Millisecond
		_, err := pt.Stream(t, p)
		_ = pt.WantError(t, err, model.Transient, "no line for 50ms")
	}
}

func TestEmptyLinesSpendTheBudget(t *testing.T) {
	d := &decoder{}
	d.budget.Spend(16<<20 - 1)
	if _, err := d.add([]byte(`{"type":"thinking"}`)); err == nil {
		t.Error("such lines could go on for ever")
	}
}

type onDelta struct {
	pt.Quiet
	do func()
}

func (o onDelta) Delta(api.DeltaKind, string) { o.do() }

func TestCancel(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	p := script(t, "trap '' TERM\n"+say(`{"type":"text_delta","text":"a"}`)+"sleep 300")
	if _, err := p.Stream(ctx, pt.Request(), onDelta{do: cancel}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestActions(t *testing.T) {
	t.Parallel()
	p := script(t, "read -r request\n"+say(`{"type":"client_action","action":{"id":"1"}}`, `{"type":"client_action","action":{"id":"2"}}`)+"head -n 2 >answers")
	p.IdleTimeout = time.Hour
	p.Actions = func(ctx context.Context, action json.RawMessage) (json.RawMessage, error) {
		if _, timed := ctx.Deadline(); timed {
			t.Error("the idle timer runs during an action")
		}
		return json.RawMessage("{\n\"data\": " + string(action) + "}"), nil
	}
	must(pt.Stream(t, p))
	if got := p.file("answers"); got != `{"type":"client_result","result":{"data":{"id":"1"}}}`+"\n"+`{"type":"client_result","result":{"data":{"id":"2"}}}`+"\n" {
		t.Errorf("it read %s", got)
	}
	p.Actions = func(context.Context, json.RawMessage) (json.RawMessage, error) {
		return nil, errors.New("no such view")
	}
	_, err := pt.Stream(t, p)
	_ = pt.WantError(t, err, model.Rejected, "no such view")
}

func TestToolLimits(t *testing.T) {
	t.Parallel()
	const limit = `{"error":"exceeded_tool_limits"}`
	p := script(t, "cat >>requests\nif ! grep -q continue requests; then\n"+
		say(`{"type":"text_delta","text":"a"}`, `{"type":"tool_call","tool_call":{"id":"1","name":"x"}}`, limit)+"fi\n"+say(`{"type":"text_delta","text":"b"}`))
	reply, err := pt.Stream(t, p)
	wantReply(t, reply, err, model.Reply{Blocks: []model.Block{pt.Text("a"), pt.Opaque(continueMarker), pt.Text("b")}, Stop: model.StopEnd})
	second := strings.TrimSuffix(strings.Fields(p.file("requests"))[1], "]}}")
	next := string(p.encodeRequest(pt.Request(pt.User("hi"), pt.Assistant(reply.Blocks...)), toolnames.Dialect{}))
	if !strings.HasSuffix(second, `{"role":"assistant","content":"a"},{"role":"user","content":"continue"}`) || !strings.HasPrefix(next, second) {
		t.Errorf("got %s\nthen %s", second, next)
	}

	p = script(t, "cat >request\n"+say(limit))
	_, err = pt.Stream(t, p)
	_ = pt.WantError(t, err, model.Rejected, "exceeded_tool_limits")
	if n := strings.Count(p.file("request"), "continue"); n != 4 {
		t.Errorf("it was told to continue %d times", n)
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add(`{"type":"text_delta","text":"\ud83d"}` + "\n" + `{"type":"thinking","text":"a"}` + "\n" + `{"type":"tool_call","tool_call":{"name":"edit","arguments":{"edits":[{}]}}}`)
	f.Fuzz(func(t *testing.T, lines string) {
		d := &decoder{progress: &pt.Progress{T: t}}
		for line := range strings.Lines(lines) {
			if _, err := d.add([]byte(line)); errors.Is(err, errToolLimits) {
				d.markContinue()
			}
		}
		if next := (&Provider{}).encodeRequest(pt.Request(pt.Assistant(d.reply().Blocks...)), d.dialect); !json.Valid(next) {
			t.Errorf("the reply goes back as %s", next)
		}
	})
}
