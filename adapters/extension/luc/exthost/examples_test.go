package exthost

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/system/jsonl"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

func (s *stage) example(path string) (string, []byte) {
	if _, err := proc.LookPath("python3", os.Getenv("PATH"), "/"); err != nil {
		s.Skip("needs python3")
	}
	path = must(filepath.Abs("../../../../examples/" + path))
	return path, must(os.ReadFile(path))
}

func TestPlanningExample(t *testing.T) {
	s := newStage(t)
	s.limits.settle = never
	actions := make(chan string, 10)
	s.session.Act = func(_ context.Context, _ string, a api.ClientAction) (api.ActionResult, error) {
		actions <- a.Kind + " " + a.Body + a.ViewID
		return api.ActionResult{Accepted: true}, nil
	}
	call := func(handler, input string) string {
		request := protocol.NewToolRequest(s.session, &tool.Env{}, "t", json.RawMessage(input))
		return outcome(Call(t.Context(), s.session, "planning", handler, request, 0))
	}
	s.load(s.example("planning/extensions/planning.yaml"))
	same(t, call("read", "{}"), "There is no plan.")
	const plan = "- [x] Look\n- [>] Mend the café"
	same(t, call("update", `{"plan":[{"step":"Look","status":"completed"},{"step":"Mend\nthe café","status":"in_progress"}]}`), plan)
	if len(actions) != 2 {
		t.Fatalf("%d actions came before the result", len(actions))
	}
	same(t, <-actions+"; "+<-actions, "timeline.note "+plan+"; view.refresh plan")
	contains(t, call("update", "{}"), "error: plan must be a list")
	contains(t, call("update", `{"plan":[{"step":"a","status":[]}]}`), "error: step 1 needs a status")
	contains(t, call("update", `{"plan":[{"status":"pending","step":"`+strings.Repeat("x", maxStored)+`"}]}`), "error: the plan is too long")

	s.Close(hook.Reloading)
	s.load(s.example("planning/extensions/planning.yaml"))
	same(t, call("read", "{}"), plan)
}

func TestGuardExample(t *testing.T) {
	s := newStage(t)
	s.load(s.example("guard/extensions/guard.yaml"))
	for command, blocked := range map[string]bool{
		"git push --force":                          true,
		"make && /usr/bin/git -C x push -uf o main": true,
		"git push origin '+main'":                   true,
		"ls\ngit push \\\n --force-with-lease":      true,
		`bash -lc "git push --mirror"`:              true,
		"# don't\ngit push -f":                      true,
		"git push --follow-tags origin fix":         false,
		"git push; rm -f x\nrm -f y":                false,
		`git commit -m "never git push --force"`:    false,
		"git fetch --force":                         false,
	} {
		o, err := s.Hooks[0].Run(t.Context(), callOf("Bash", string(must(json.Marshal(object{"command": command})))))
		if err != nil || o.Block != blocked {
			t.Errorf("%q gave %+v, %v", command, o, err)
		}
	}
	if o, err := s.Hooks[0].Run(t.Context(), callOf("mine", "{}")); err != nil || o.Block || !s.Hooks[0].Closed {
		t.Errorf("got %+v, %v from %+v", o, err, s.Hooks[0])
	}
}

func TestGuardExampleServer(t *testing.T) {
	s := newStage(t)
	path, data := s.example("guard/mcp.json")
	server := gjson.GetBytes(data, "mcpServers.guard")
	script := strings.Replace(server.Get("args.0").Str, "${CLAUDE_PLUGIN_ROOT}", filepath.Dir(path), 1)
	child := must(jsonl.Start(s.session.Processes, must(jsonl.Command(server.Get("command").Str, []string{script}, s.dir, os.Environ()))))
	defer child.End()
	for _, step := range [][2]string{
		{`"id":1,"method":"initialize","params":{}`, `"name": "guard"`},
		{`"method":"notifications/initialized"`, ""},
		{`"id":2,"method":"tools/list"`, `"name": "rules"`},
		{`"id":3,"method":"tools/call","params":{"name":"rules"}`, "No force pushes"},
		{`"id":4,"method":"prompts/list"`, "-32601"},
	} {
		if err := child.Send([]byte(`{"jsonrpc":"2.0",` + step[0] + "}")); err != nil {
			t.Fatal(err)
		}
		if step[1] != "" {
			contains(t, string(must(child.Receive(t.Context()))), step[1])
		}
	}
}
