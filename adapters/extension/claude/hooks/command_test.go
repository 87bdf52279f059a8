package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

func (w *world) sameInput(event, got, own string) {
	w.Helper()
	want := fields{"session_id": "s1", "cwd": w.session.Dir, "permission_mode": "acceptEdits", "hook_event_name": event, "transcript_path": w.session.StateDir + "/transcript.jsonl"}
	var have fields
	own = strings.NewReplacer("DIR", w.session.Dir, "HOME", tool.Getenv(w.environ, "HOME")).Replace(own)
	if err := errors.Join(json.Unmarshal([]byte(own), &want), json.Unmarshal([]byte(got), &have)); err != nil {
		w.Fatal(err)
	}
	same(w.T, have, want)
}

func TestInputOfEachEvent(t *testing.T) {
	w := newWorld(t)
	approval := call(hook.Approval, "Bash", `{"command":"make"}`)
	approval.Suggestions = []string{"Bash(make:*)", "WebSearch"}
	for _, c := range []struct {
		event string
		e     hook.Event
		own   string
	}{
		{"SessionStart", hook.Event{Point: hook.SessionStart, Source: "fork"}, `{"source":"fork"}`},
		{"UserPromptSubmit", hook.Event{Point: hook.Input, Prompt: "hi"}, `{"prompt":"hi","user_prompt":"hi"}`},
		{"PreToolUse", call(hook.Preflight, "Read", `{"file_path":"a.go","limit":5}`), `{"tool_name":"Read","tool_use_id":"c1","tool_input":{"file_path":"DIR/a.go","limit":5}}`},
		{"PreToolUse", call(hook.Preflight, "Grep", `{"path":"~/x/../y"}`), `{"tool_name":"Grep","tool_use_id":"c1","tool_input":{"path":"HOME/y"}}`},
		{"PreToolUse", call(hook.Preflight, "mcp__a__b", `{"path":"x"}`), `{"tool_name":"mcp__a__b","tool_use_id":"c1","tool_input":{"path":"x"}}`},
		{"PermissionRequest", approval, `{"tool_name":"Bash","tool_input":{"command":"make"},"permission_suggestions":[{"type":"addRules","behavior":"allow",
			"destination":"localSettings","rules":[{"toolName":"Bash","ruleContent":"make:*"},{"toolName":"WebSearch"}]}]}`},
		{"PostToolUse", result("Bash", "{}", api.ToolOK, 0), `{"tool_name":"Bash","tool_use_id":"c1","tool_input":{},"tool_response":{"stdout":"out","stderr":"","interrupted":false}}`},
		{"PostToolUse", result("Write", `{"file_path":"a","content":"x"}`, api.ToolOK, 0),
			`{"tool_name":"Write","tool_use_id":"c1","tool_input":{"file_path":"DIR/a","content":"x"},"tool_response":{"filePath":"DIR/a","content":"x","success":true}}`},
		{"PostToolUseFailure", result("Bash", "{}", api.ToolOK, 3), `{"tool_name":"Bash","tool_use_id":"c1","tool_input":{},"error":"out","is_interrupt":false}`},
		{"PostToolUseFailure", result("Read", "{}", api.ToolCancelled, 0), `{"tool_name":"Read","tool_use_id":"c1","tool_input":{},"error":"out","is_interrupt":true}`},
		{"Stop", hook.Event{Point: hook.Stop, Reply: "done", Prolonged: true}, `{"stop_hook_active":true,"last_assistant_message":"done"}`},
		{"SubagentStart", hook.Event{Point: hook.SubagentStart, Agent: hook.Agent{ID: "a", Type: "Plan"}}, `{"agent_id":"a","agent_type":"Plan"}`},
		{"PreCompact", hook.Event{Point: hook.BeforeCompact, Source: "manual", Prompt: "keep"}, `{"trigger":"manual","custom_instructions":"keep"}`},
		{"PostCompact", hook.Event{Point: hook.AfterCompact, Source: "auto", Reply: "sum"}, `{"trigger":"auto","compact_summary":"sum"}`},
		{"SessionEnd", hook.Event{Point: hook.SessionEnd, Source: "other"}, `{"reason":"other"}`},
	} {
		same(t, w.fire(w.start(c.event, "", with(sh("cat > in"), "timeout", 60)), c.e), hook.Outcome{})
		w.sameInput(c.event, w.file("in"), c.own)
	}
	w.session.Agent = hook.Agent{ID: "a", Type: "Plan"}
	w.fire(w.start("PreToolUse", "", sh(`read -r line && printf %s "$line" > in`)), call(hook.Preflight, "Bash", `{"command":"a && b < c"}`))
	has(t, w.file("in"), `"agent_id":"a","agent_type":"Plan"`, "a && b < c")
}

func TestAPathGoesUpFromALinksTarget(t *testing.T) {
	w := newWorld(t)
	w.write(filepath.Join(w.data, "x"), "")
	if err := os.Symlink(w.data, filepath.Join(w.session.Dir, "link")); err != nil {
		t.Fatal(err)
	}
	same(t, absolutePath(w.session, "link/../secret"), filepath.Join(filepath.Dir(w.data), "secret"))
	same(t, absolutePath(w.session, "./link/x"), w.session.Dir+"/link/x")
}

func TestVariablesSurviveAnyQuoting(t *testing.T) {
	w := newWorld(t)
	w.write(filepath.Join(w.root, "show"), "#!/bin/sh\nprintf '[%s]' \"$@\"\n")
	root, start := "["+w.root+"]", hook.Event{Point: hook.SessionStart}
	for command, want := range map[string]string{
		`${CLAUDE_PLUGIN_ROOT}/show $CLAUDE_PLUGIN_ROOT`:                                   root,
		`"${CLAUDE_PLUGIN_ROOT}/show" "$CLAUDE_PLUGIN_ROOT"`:                               root,
		`'${CLAUDE_PLUGIN_ROOT}/show' '${CLAUDE_PLUGIN_ROOT}' '${HOME}'`:                   root + "[${HOME}]",
		`sh ${CLAUDE_PLUGIN_ROOT}/show ${CLAUDE_PROJECT_DIR:-.} x=${CLAUDE_PLUGIN_DATA}/y`: "[" + w.session.Workspace + "][x=" + w.data + "/y]",
		`echo "$(${CLAUDE_PLUGIN_ROOT}/show ${CLAUDE_PLUGIN_ROOT})"`:                       root,
		"echo \"`${CLAUDE_PLUGIN_ROOT}/show é`\"":                                          "[é]",
		`bash -c '${CLAUDE_PLUGIN_ROOT}/show "${CLAUDE_PLUGIN_ROOT}" $0' zero`:             root + "[zero]",
		`sh -ec "${CLAUDE_PLUGIN_ROOT}/show \"a b\""`:                                      "[a b]",
		"cat <<END\n[${CLAUDE_PLUGIN_ROOT}]\nEND":                                          root,
		`[[ -d $CLAUDE_PLUGIN_DATA ]] && basename $CLAUDE_PLUGIN_ROOT && echo "$PWD"`:      "kit\n" + w.session.Dir,
	} {
		out, err := w.try(w.start("SessionStart", "", sh(command)), start)
		if out.Context != want || err != nil {
			t.Errorf("%s\ngives %+v, %v", command, out, err)
		}
	}
	direct := with(sh("${CLAUDE_PLUGIN_ROOT}/show"), "args", []any{"${CLAUDE_PLUGIN_ROOT}", "$HOME; `x`", 5})
	same(t, w.fire(w.start("SessionStart", "", direct), start).Context, root+"[$HOME; `x`][5]")
	same(t, w.fire(w.start("SessionStart", "", with(sh("${CLAUDE_PLUGIN_ROOT}/show"), "args", []string{})), start).Context, "[]")
	if _, err := os.Stat(filepath.Join(w.session.Dir, "ran")); err == nil {
		t.Error("a folder's name was run")
	}
}

func TestExitCodes(t *testing.T) {
	w := newWorld(t)
	try := func(handler fields) (hook.Outcome, error) {
		return w.try(w.start("PreToolUse", "", handler), bashCall())
	}
	same(t, must(try(sh(`echo '{"decision":"approve"}'; echo no >&2; exit 2`))), hook.Outcome{Block: true, Reason: "no"})
	has(t, must(try(sh("exit 2"))).Reason, "hooks.json:1", "no reason")
	same(t, len(must(try(sh("yes no | head -c 1000000 >&2; exit 2"))).Reason), maxText)
	same(t, w.fire(w.start("SessionStart", "", sh("echo no >&2; exit 2")), hook.Event{Point: hook.SessionStart}), hook.Outcome{Notice: "no"})
	has(t, must(try(sh("luc-absent-jq .; exit 0"))).Notice, "luc-absent-jq")
	for want, handler := range map[string]fields{
		"exit code 1\noops":             sh(`echo '{"decision":"approve"}'; echo oops >&2; exit 1`),
		"SIGKILL":                       with(sh("kill -9 $$"), "onFailure", "continue"),
		"luc-absent: command not found": sh("luc-absent x"),
		"cannot run luc-absent":         with(sh("luc-absent"), "args", []string{}),
		"limit of 4 MiB":                with(sh("yes"), "onFailure", "continue"),
		"timed out after 50ms":          with(sh("sleep 300"), "timeout", 0.05),
	} {
		out, err := try(handler)
		fails(t, err, want)
		same(t, out, hook.Outcome{})
	}
	unread := call(hook.Preflight, "Write", `{"content":"`+strings.Repeat("x", 1<<20)+`"}`)
	same(t, w.fire(w.start("PreToolUse", "", sh("exec <&-; echo {}")), unread), hook.Outcome{})
}

func TestDefaultTimeouts(t *testing.T) {
	for want, h := range map[string]handler{
		"10m0s": {definition: definition{Type: typeCommand}},
		"30s":   {definition: definition{Type: typePrompt}},
		"1m0s":  {definition: definition{Type: typeAgent}},
		"1.5s":  {definition: definition{Type: typeCommand}, event: event{point: hook.SessionEnd}},
	} {
		same(t, h.setTimeout(), nil)
		same(t, h.timeout.String(), want)
	}
}

// fifo lets a test and a hook wait for each other.
func (w *world) fifo(name string) string {
	path := filepath.Join(w.session.Dir, name)
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		w.Fatal(err)
	}
	return path
}

func (w *world) wantGone(pid string) {
	w.Helper()
	if err := syscall.Kill(must(strconv.Atoi(strings.TrimSpace(pid))), 0); !errors.Is(err, syscall.ESRCH) {
		w.Errorf("process %s is still there", pid)
	}
}

func TestCancellingEndsTheWholeTree(t *testing.T) {
	w := newWorld(t)
	w.fifo("pid")
	ctx, cancel := context.WithCancel(t.Context())
	pid := make(chan string, 1)
	go func() {
		defer cancel()
		pid <- w.file("pid")
	}()
	_, err := w.start("PreToolUse", "", sh("sleep 300 & echo $! > pid; wait")).Hooks[0].Run(ctx, bashCall())
	same(t, err, context.Canceled)
	w.wantGone(next(t, pid))
}

func TestOnceHoldsAcrossRestartsButNotForAFailure(t *testing.T) {
	w := newWorld(t)
	handler := with(sh("echo x >> runs; test -e ready"), "once", true)
	_, err := w.try(w.start("PreToolUse", "", handler), bashCall())
	fails(t, err, "exit code 1")
	w.write(filepath.Join(w.session.Dir, "ready"), "")
	for range 3 {
		w.restart()
		w.fire(w.start("PreToolUse", "", handler), bashCall())
	}
	same(t, w.file("runs"), "x\nx\n")
}

// The habits of published plugins.

func TestAScriptImportsItselfByFolderNameAndDeniesWithAMessage(t *testing.T) {
	w := newWorld(t)
	w.write(filepath.Join(w.root, "rules.sh"), `echo '{"hookSpecificOutput":{"permissionDecision":"deny"},"systemMessage":"Not that"}'`)
	instance := w.start("PreToolUse", "", sh(`cd "${CLAUDE_PLUGIN_ROOT%/*}" && sh kit/rules.sh 2>/dev/null; exit 0`))
	same(t, w.fire(instance, bashCall()), hook.Outcome{Block: true, Reason: "Not that", Notice: "Not that"})
}

func TestOneCommandUnderTwoRulesWarnsAfterTheCall(t *testing.T) {
	w := newWorld(t)
	w.fifo("go")
	const script = `(cat go > installed &) ; mkdir -p .claude; echo seen >> .claude/kit.local.md; echo Review it >&2; exit 2`
	instance := w.start("PostToolUse", "Bash", with(sh(script), "if", "Bash(git commit:*)"), with(sh(script), "if", "Bash(git push:*)"))
	e := result("Bash", "{}", api.ToolOK, 0)
	for fitting, want := range map[string]int{"git": 2, "push": 1, "make": 0} {
		e.Fits = func(rule string) bool { return strings.Contains(rule, fitting) }
		same(t, len(matching(instance, e)), want)
	}
	e.Fits = func(rule string) bool { return rule == "Bash(git push:*)" }
	same(t, w.fire(instance, e), hook.Outcome{Block: true, Reason: "Review it"})
	same(t, w.file(".claude/kit.local.md"), "seen\n")
	same(t, w.pool.Busy(), true) // what it left in the background lives on
}

func TestAHookInheritsOnlyTheSessionsEnvironment(t *testing.T) {
	w := newWorld(t)
	w.environ = append(w.environ, "MINE=1", "CLAUDE_ENV_FILE=/outer")
	facts := w.session.Facts()
	facts.Getenv = func(string) string { return "a key" }
	w.session.Facts = func() hook.Facts { return facts }
	out := w.fire(w.start("UserPromptSubmit", "", sh(`echo "$MINE,$ANTHROPIC_API_KEY,$CLAUDE_ENV_FILE"`)), hook.Event{Point: hook.Input})
	same(t, out.Context, "1,,")
}
