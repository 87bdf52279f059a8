package execadapter

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	pt "github.com/luc-harness/luc/adapters/provider/internal/providertest"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// relay is the example as its manifest starts it, before a server.
func relay(t *testing.T, handler http.HandlerFunc) *Provider {
	dir := must(filepath.Abs("../../../examples/exec-provider/providers"))
	var manifest struct {
		Command string
		Args    []string
	}
	if err := yaml.Unmarshal(must(os.ReadFile(dir+"/relay.yaml")), &manifest); err != nil {
		t.Fatal(err)
	}
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("needs python3")
	}
	p := newProvider(t, manifest.Command, manifest.Args...)
	p.Dir = dir
	p.Environ = append(p.Environ, "HOME="+os.Getenv("HOME"), "no_proxy=*", "UPSTREAM_KEY="+key, "UPSTREAM_URL="+pt.Serve(t, handler).Base.String()+"/v1/")
	return p
}

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func TestRelay(t *testing.T) {
	t.Parallel()
	shown, sent := make(chan struct{}, 2), make(chan string, 1)
	p := relay(t, func(w http.ResponseWriter, r *http.Request) {
		sent <- r.URL.Path + " " + r.Header.Get("Authorization") + " " + gjson.GetBytes(must(io.ReadAll(r.Body)), "@ugly").Raw
		must(io.WriteString(w, ": ping\r\n\r\n"+pt.Events(delta(`"reasoning_content":"hm"`))))
		w.(http.Flusher).Flush()
		select {
		case <-shown: // so it streams
		case <-r.Context().Done():
		}
		_, _ = io.WriteString(w, pt.Events(delta(`"content":"é"`),
			delta(`"tool_calls":[{"index":0,"id":"a","function":{"name":"bash","arguments":"{\"timeout_"}},{"index":1,"id":"b","function":{"name":"own"}}]`),
			delta(`"tool_calls":[{"index":0,"function":{"arguments":"seconds\":2}"}}]`),
			`{"choices":[{"finish_reason":"length"}]}`,
			`{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":4}}}`, "[DONE]"))
	})
	req := pt.Request(pt.User("hi"), pt.Assistant(pt.Call("c", "Read", "{}")), pt.Result("c", "", pt.Image()))
	req.System, req.Effort, req.Tools = "s", api.EffortLow, []api.ToolSpec{{Name: "Read", Description: "d", InputSchema: json.RawMessage("{}")}}
	reply, err := p.Stream(t.Context(), req, onDelta{do: func() { shown <- struct{}{} }})
	wantReply(t, reply, err, model.Reply{
		Blocks: []model.Block{pt.Thinking("hm", ""), pt.Text("é"), pt.Call("a", "Bash", `{"timeout":2000}`), pt.Call("b", "own", "{}")},
		Stop:   model.StopMaxTokens, Usage: api.Usage{InputTokens: 5, OutputTokens: 2, CacheReadTokens: 4},
	})
	want := `/v1/chat/completions Bearer ` + key + ` {"model":"m","stream":true,"stream_options":{"include_usage":true},"reasoning_effort":"low",` +
		`"tools":[{"type":"function","function":{"name":"read","description":"d","parameters":{}}}],"messages":[` +
		`{"role":"system","content":"s"},{"role":"user","content":"hi"},` +
		`{"role":"assistant","content":null,"tool_calls":[{"id":"c","type":"function","function":{"name":"read","arguments":"{}"}}]},` +
		`{"role":"tool","content":"","tool_call_id":"c"},` +
		`{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,cG5n"}}]}]}`
	if t.Failed() {
		return
	}
	if got := <-sent; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestRelayFailures(t *testing.T) {
	t.Parallel()
	refuse := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			must(io.Copy(io.Discard, r.Body))
			http.Error(w, body, status)
		}
	}
	half := pt.Events(delta(`"content":"a"`))
	for _, c := range []struct {
		handler http.HandlerFunc
		kind    model.Kind
		says    string
	}{
		{refuse(401, "wrong key "+key), model.Rejected, "HTTP 401: wrong key [redacted]"},
		{refuse(503, "busy"), model.Transient, "HTTP 503: busy"},
		{refuse(400, `{"error":{"code":"context_length_exceeded"}}`), model.Overflow, "HTTP 400"},
		{pt.Answer(half + `data: {"cho`), model.Transient, "cut short"},
		{pt.Answer(half + pt.Events(`{"error":{"message":"overloaded"}}`)), model.Transient, "overloaded"},
		{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, model.Transient, "connection failed"},
	} {
		_, err := pt.Stream(t, relay(t, c.handler))
		_ = pt.WantError(t, err, c.kind, c.says)
	}
	p := relay(t, pt.Answer(""))
	p.Environ = append(p.Environ, "UPSTREAM_URL=")
	_, err := pt.Stream(t, p)
	_ = pt.WantError(t, err, model.Rejected, "set UPSTREAM_URL")
}
