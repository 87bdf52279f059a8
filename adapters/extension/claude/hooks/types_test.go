package hooks

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

func TestHTTP(t *testing.T) {
	w := newWorld(t)
	w.environ = append(w.environ, "TOKEN=a-long-secret-token", "OTHER=private")
	seen := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/moved":
			http.Redirect(out, r, "/", http.StatusTemporaryRedirect)
		case "/fails":
			http.Error(out, `{"decision":"block"}`, http.StatusInternalServerError)
		case "/hangs":
			<-r.Context().Done()
		case "/floods":
			_, _ = io.WriteString(out, strings.Repeat("x", maxOutput+1))
		default:
			seen <- r.Method + " " + r.Header.Get("Content-Type") + " " + r.Header.Get("X-Key") + " " + string(body)
			_, _ = io.WriteString(out, `{"decision":"block","reason":"`+r.Header.Get("X-Key")+`"}`)
		}
	}))
	defer server.Close()
	w.shared[TransportKey] = func(func(string) string) http.RoundTripper { return server.Client().Transport }
	post := func(path string, timeout float64) (hook.Outcome, error) {
		return w.try(w.start("PreToolUse", "", fields{
			"type": "http", "url": server.URL + path, "timeout": timeout, "headers": fields{"X-Key": "${TOKEN}/$OTHER/"}, "allowedEnvVars": []string{"TOKEN"},
		}), bashCall())
	}
	same(t, must(post("/", 0)), hook.Outcome{Block: true, Reason: "[redacted]//"})
	has(t, next(t, seen), "POST application/json a-long-secret-token// {", `"tool_name":"Bash"`)
	for path, want := range map[string]string{"/moved": "redirect", "/fails": "500"} {
		_, err := post(path, 0)
		fails(t, err, want)
	}
	flooded := must(post("/floods", 0))
	same(t, flooded.Block, true)
	has(t, flooded.Reason, "4 MiB")
	same(t, len(seen), 0)
	_, err := post("/hangs", 0.05)
	fails(t, err, "timed out")
	w.environ = tool.Setenv(w.environ, "TOKEN", "two\nlines")
	if _, err = post("/?key=hidden", 0); err == nil || strings.Contains(err.Error(), "hidden") || strings.Contains(err.Error(), "lines") {
		t.Errorf("the error is %v", err)
	}
}

func TestPromptAndAgent(t *testing.T) {
	w := newWorld(t)
	var answer, asked string
	w.session.Consult = func(_ context.Context, model, _, prompt string) (string, error) {
		asked = "consult " + model + " " + prompt
		return answer, nil
	}
	stop := hook.Event{Point: hook.Stop, Reply: "$ARGUMENTS ${CLAUDE_PROJECT_DIR}"}
	prompt := w.start("Stop", "", fields{"type": "prompt", "prompt": "Is $ARGUMENTS done?", "model": "haiku"})
	var want hook.Outcome
	for answer, want = range map[string]hook.Outcome{
		`{"ok":true,"continue":false}`: {},
		`{"decision":"approve"}`:       {},
		"For {x}, not {\"ok\":true}:\n```json\n{\"ok\": false, \"reason\": \"r\"}\n```": {Block: true, Reason: "r"},
		`{"decision":"block","reason":"r"}`:                                             {Block: true, Reason: "r"},
	} {
		same(t, w.fire(prompt, stop), want)
	}
	has(t, asked, "consult haiku Is {", "} done?", stop.Reply)
	answer = "Looks fine."
	_, err := w.try(prompt, stop)
	fails(t, err, "Looks fine.")

	answer = `{"ok":true}`
	agent := fields{"type": "agent", "prompt": "Tests pass?"}
	w.fire(w.start("Stop", "", agent), stop)
	has(t, asked, "consult  Tests pass?\n\n{")
	w.session.Delegate = func(_ context.Context, agentType, _, prompt string) (string, error) {
		asked = "delegate " + agentType + " " + prompt
		return `{"ok":false,"reason":"red"}`, nil
	}
	same(t, w.fire(w.start("Stop", "", agent), stop), hook.Outcome{Block: true, Reason: "red"})
	has(t, asked, "delegate general-purpose", "Tests pass?")
	w.session.Agent = hook.Agent{ID: "a"}
	same(t, w.fire(w.start("Stop", "", agent), stop), hook.Outcome{})
}

func TestAToolHookDoesNotFireItself(t *testing.T) {
	w := newWorld(t)
	var instance hook.Instance
	var calls []string
	finished := api.ToolFinished{Status: api.ToolOK, Content: `{"decision":"block","reason":"r"}`}
	w.session.Invoke = func(ctx context.Context, _, tool string, input json.RawMessage, unasked bool) (api.ToolFinished, error) {
		same(t, unasked, true)
		if calls = append(calls, tool+" "+string(input)); len(calls) > 2 {
			return finished, nil
		}
		_, err := instance.Hooks[0].Run(ctx, call(hook.Preflight, tool, string(input)))
		return finished, err
	}
	instance = w.start("PreToolUse", "", fields{"type": "mcp_tool", "server": "scan", "tool": "check",
		"input": fields{"what": []any{"${tool_input.command}!${absent}", 1}, "in": "${CLAUDE_PROJECT_DIR}"}})
	e := call(hook.Preflight, "Bash", `{"command":"\"${cwd}\""}`)
	same(t, w.fire(instance, e), hook.Outcome{Block: true, Reason: "r"})
	same(t, calls, []string{`mcp__scan__check {"in":"` + w.session.Workspace + `","what":["\"${cwd}\"!",1]}`})
	finished.Status = api.ToolDenied
	_, err := w.try(instance, e)
	fails(t, err, "mcp__scan__check", "allow rule")
}
