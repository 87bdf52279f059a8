package luc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/tools/files"
	"github.com/luc-harness/luc/adapters/tools/shell"
	"github.com/luc-harness/luc/api"
)

const (
	aTool      = "name: t\ndescription: d\n"
	structured = aTool + "runtime:\n  command: sh {{ .tool_dir }}/t.sh\n  capabilities: [structured_io"
)

func TestPlainTool(t *testing.T) {
	t.Parallel()
	s, a := newSession(t), loadClean(t, tree{"tools/data": "kept", "tools/t.yaml": aTool + `command: |
  printf '%s|' {{.v}} '{{.workspace}}' "{{.args.workspace}}" {{.session_id}} {{.agent_id}} "$PWD"
  cat - {{.tool_dir}}/data >&2; exit {{.code}}
ui: {default_collapsed: true, collapsed_summary: "{{.code}} {{slice .output 0 2}} {{.timed_out}}"}`})[0]
	got, err := s.call(t.Context(), s.tool(a), `{"v":"a'; $(id)","workspace":"/forged","code":0}`)
	if want := "a'; $(id)|" + s.Dir + "|/forged|s1|root|" + s.Dir + "|kept"; got.Text != want || err != nil {
		t.Errorf("got %q, %v", got.Text, err)
	}
	wantText(t, string(got.Metadata), `"ui_default_collapsed":true`, `"ui_collapsed_summary":"0 a' false"`, `exit 0"`)
	got, err = s.call(t.Context(), s.tool(a), `{"v":"ab","workspace":"","code":3}`)
	wantText(t, fmt.Sprint(got.Text, err), "kept", "exit status 3")
	_, err = s.call(t.Context(), s.tool(a), `{}`)
	wantText(t, fmt.Sprint(err), "t.yaml", `no entry for key "v"`)
}

func TestEffects(t *testing.T) {
	s := newSession(t)
	for i, a := range loadClean(t, tree{"tools/a.yaml": aTool + "command: ls", "tools/b.yaml": aTool + "command: ls\nread_only: true"}) {
		foreign := must(s.tool(a).Prepare(s.env, json.RawMessage("{}"))).Effects.ServedBy
		if foreign != []string{"the extension in " + a.Source, ""}[i] || strings.Contains(a.Runs, "unasked") != (i == 1) {
			t.Errorf("%q runs %q", foreign, a.Runs)
		}
	}
}

func TestATimeoutEndsTheWholeTree(t *testing.T) {
	const script = "sleep 300 & echo $! >pid; wait"
	for name, manifest := range map[string]string{"plain": aTool + "command: " + script, "structured": structured + "]"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, a := newSession(t), loadClean(t, tree{"tools/t.sh": script, "tools/t.yaml": manifest + "\ntimeout_seconds: 1"})[0]
			got, err := s.call(t.Context(), s.tool(a), "{}")
			wantText(t, fmt.Sprint(string(got.Metadata), err), `"timed_out":true`, "timed out after 1s")
			if pid, err := os.ReadFile(filepath.Join(s.Dir, "pid")); err == nil && syscall.Kill(must(strconv.Atoi(strings.TrimSpace(string(pid)))), 0) == nil {
				t.Error("its child is alive")
			}
		})
	}
}

func TestStructuredTool(t *testing.T) {
	t.Parallel()
	s, a := newSession(t), loadClean(t, tree{"tools/t.yaml": structured + "]", "tools/t.sh": `echo note >&2
echo '{"type":"progress","text":"half"}'; echo; echo '{"type":"result","result":{"content":"first"}}'
printf '{"type":"result","result":{"content":"last","collapsed_summary":"s","metadata":{"request":%s}}}\n' "$(cat)"
echo '{"type":"done"}'; echo garbage`})[0]
	s.env.View = &api.View{ID: "v", Placement: "page"}
	got := must(s.call(t.Context(), s.tool(a), `{"a":1}`))
	wantText(t, string(got.Metadata), `"progress":"half"`, `"stderr":"note"`, `"ui_collapsed_summary":"s"`, `"arguments":{"a":1}`, `"view_id":"v"`, `"tool_name":"t"`)
	if got.Text != "last" {
		t.Errorf("got %q", got.Text)
	}
}

func TestStructuredFailures(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	for script, want := range map[string]string{
		`echo '{"type":"stdout","text":"a"}{"type":"stderr","text":"b"}'; echo '{"type":"done"}'; echo why >&2; exit 2`: "a\nb|exit status 2; its standard error: why",
		`echo '{"type":"error","error":"no"}'; sleep 300`:                                                               "|no",
		`echo hello; sleep 300`:           "cannot be read as JSON",
		`echo '{"type":'`:                 "unexpected EOF",
		`echo '{"type":"dance"}'`:         `unknown type "dance"`,
		`echo '{"type":"client_action"}'`: "list client_actions",
		`yes | tr -d '\n'`:                "2 MiB",
		`kill -9 $$`:                      "",
		`yes "{\"type\":\"stdout\",\"text\":\"$(printf %099999d 0)\"}"`: "16 MiB",
	} {
		got, err := s.call(t.Context(), s.tool(loadClean(t, tree{"tools/t.yaml": structured + "]", "tools/t.sh": script})[0]), "{}")
		if wantText(t, fmt.Sprint(withEllipsis(got.Text, 10), "|", err), want); err == nil {
			t.Errorf("%s did not fail", script)
		}
	}
}

func TestADialogStopsTheClockButNotACancel(t *testing.T) {
	t.Parallel()
	s, a := newSession(t), loadClean(t, tree{"tools/t.yaml": structured + ", client_actions]\ntimeout_seconds: 2", "tools/t.sh": `read -r request
echo '{"type":"client_action","action":{"id":"q","kind":"confirm.request","blocking":true}}'; read -r reply
echo "{\"type\":\"result\",\"result\":{\"metadata\":$reply}}"; echo '{"type":"done"}'; cat`})[0]
	s.Act = func(ctx context.Context, _ string, _ api.ClientAction) (api.ActionResult, error) {
		person, cancel := context.WithTimeout(ctx, 2100*time.Millisecond)
		defer cancel()
		<-person.Done()
		return api.ActionResult{Accepted: true}, ctx.Err()
	}
	wantText(t, string(must(s.call(t.Context(), s.tool(a), "{}")).Metadata), `"accepted":true`, `"action_id":"q"`)
	ctx, cancel := context.WithCancel(t.Context())
	s.Act = func(ctx context.Context, _ string, _ api.ClientAction) (api.ActionResult, error) {
		cancel()
		<-ctx.Done()
		return api.ActionResult{}, ctx.Err()
	}
	if _, err := s.call(ctx, s.tool(a), "{}"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestHostedTool(t *testing.T) {
	t.Parallel()
	all := everything()
	s, assets := newSession(t), loadClean(t, tree{
		"tools/t.json":         all["tools/hosted.json"],
		"extensions/host.yaml": strings.Replace(all["extensions/host.yaml"], "command: cat", "command: sh, args: [host.sh]", 1),
		"extensions/host.sh": `echo '{"type":"ready","protocol_version":1}'
while read -r line; do case $line in *session_shutdown*) exit;; *tool_invoke*)
  id=${line#*'"request_id":"'}; printf '{"type":"tool_result","request_id":"%s","result":{"metadata":%s}}\n' "${id%%\"*}" "$line"
esac; done`,
	})
	defer s.start(assets[0]).Close("close")
	wantText(t, string(must(s.call(t.Context(), s.tool(assets[1]), `{"a":1}`)).Metadata), `"handler":"h"`, `"arguments":{"a":1}`)
}

func TestAReplacementIsJudgedAsTheBuiltIn(t *testing.T) {
	t.Parallel()
	s, assets := newSession(t), loadClean(t, tree{
		"tools/a.yaml": "name: bash\ndescription: d\ncommand: echo {{.timeout_seconds}} {{.why}}; {{raw .command}}\n" +
			"schema: {properties: {command: {}, timeout_seconds: {}, why: {}}, required: [timeout_seconds]}",
		"tools/b.yaml": "name: bash\ndescription: d\ncommand: echo\nschema: {properties: {cmd: {}}}",
		"tools/c.yaml": "name: edit\ndescription: d\ncommand: echo {{.path}} {{(index .edits 0).old_text}}\nschema: {properties: {path: {}, old_text: {}, edits: {}}}",
		"tools/d.yaml": "name: read\ndescription: d\ncommand: echo {{.path}} {{.offset}}",
	})
	for i, want := range []string{"Bash", "Bash", "Edit", "MultiEdit", "Read"} {
		if assets[i].Name != want {
			t.Fatalf("asset %d is %s", i, assets[i].Name)
		}
	}
	bash, input := ReplaceBuiltin(shell.Bash(), s.tool(assets[0])), `{"command":"echo hi","timeout":5000,"why":"so"}`
	if got := gjson.GetBytes(bash.Spec.InputSchema, "[properties.@keys,required]").Raw; got != `[["command","timeout","why"],["command","timeout"]]` {
		t.Errorf("the schema has %s", got)
	}
	if got := must(s.call(t.Context(), bash, input)); got.Text != "5 so\nhi\n" || must(bash.Prepare(s.env, json.RawMessage(input))).Effects.Script == nil {
		t.Errorf("got %q", got.Text)
	}
	if effects := must(ReplaceBuiltin(shell.Bash(), s.tool(assets[1])).Prepare(s.env, json.RawMessage(`{"cmd":"ls"}`))).Effects; effects.ServedBy == "" {
		t.Errorf("one without a command has %+v", effects)
	}
	if err := os.WriteFile(filepath.Join(s.Dir, "f"), []byte("a\nb\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	read := must(s.call(t.Context(), ReplaceBuiltin(files.Tools(new(disk.Files))[0], s.tool(assets[4])), `{"file_path":"f","offset":2}`))
	if read.Text != "f 1\n" || len(read.Seen) != 1 {
		t.Errorf("got %+v", read)
	}
	edit := ReplaceBuiltin(files.MultiEdit(new(disk.Files)), s.tool(assets[3]))
	if got := must(s.call(t.Context(), edit, `{"file_path":"f","edits":[{"old_string":"a","new_string":"c"}]}`)); got.Text != "f a\n" {
		t.Errorf("got %q", got.Text)
	}
}

func TestListTools(t *testing.T) {
	list := ListTools(func() []api.ToolSpec {
		return []api.ToolSpec{{Name: "Bash", Description: "Runs\nthings."}, {Name: "t", Description: "d"}}
	})
	if got := string(list.Spec.InputSchema); got != `{"type":"object","properties":{}}` {
		t.Errorf("the schema is %s", got)
	}
	if got := must(newSession(t).call(t.Context(), list, "{}")).Text; got != "- bash: Runs things.\n- t: d" {
		t.Errorf("got %q", got)
	}
}
