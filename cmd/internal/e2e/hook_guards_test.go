package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// hookSettings returns a settings.json with one handler.
func hookSettings(event, matcher string, handler obj) string {
	text, _ := json.Marshal(obj{"hooks": obj{event: []obj{{"matcher": matcher, "hooks": []obj{handler}}}}})
	return string(text)
}

func TestWhichFailuresOfAGuardDenyTheCall(t *testing.T) {
	t.Parallel()
	const deny = `echo '{"hookSpecificOutput":{"permissionDecision":"deny"}}'`
	for name, c := range map[string]struct {
		handler obj
		runs    bool
	}{
		"block on exit 1":          {obj{"command": "exit 1", "onFailure": "block"}, false},
		"block on timeout":         {obj{"command": "sleep 600", "timeout": 0.1, "onFailure": "block"}, false},
		"block on no such program": {obj{"command": "/no/such/guard", "args": []string{}, "onFailure": "block"}, false},
		"block on garbled JSON":    {obj{"command": `echo '{"systemMessage":"a"}'; echo '{"decision": block'`, "onFailure": "block"}, false},
		"block misspelt":           {obj{"command": "exit 1", "onFailure": "Blok"}, false},
		"block on no such server":  {obj{"type": "mcp_tool", "server": "gone", "tool": "check", "onFailure": "block"}, false},
		"block on success":         {obj{"command": "exit 0", "onFailure": "block"}, true},
		"exit 1":                   {obj{"command": "exit 1"}, true},
		"a denial and then exit 1": {obj{"command": deny + "; exit 1"}, false},
		"killed":                   {obj{"command": "kill -9 $$"}, false},
		"killed but may continue":  {obj{"command": "kill -9 $$", "onFailure": "continue"}, true},
		"too much output to read":  {obj{"command": "head -c 5000000 /dev/zero; exit 2"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, calls(bash("touch ran")), say("done"))
			w.own("settings.json", hookSettings("PreToolUse", "Bash", c.handler))
			w.auto("go")
			equal(t, "the command ran", w.file("ran") == "", c.runs)
		})
	}
}

func TestAPromptGuardThatFailsOrIsBrokenDropsThePrompt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.own("settings.json", hookSettings("UserPromptSubmit", "", obj{"command": "exit 1", "onFailure": "block"}))
	has(t, w.luc(1, "-p", "go").Stderr, "exit code 1")
	w.own("settings.json", hookSettings("UserPromptSubmit", "", obj{"comand": "exit 2"}))
	has(t, w.luc(1, "-p", "go").Stderr, "is broken")
	equal(t, "requests", w.requestCount(), 0)
}

func TestAGuardWhoseFileCannotBeReadBlocks(t *testing.T) {
	t.Parallel()
	guard, padding := hookSettings("PreToolUse", "", obj{"command": "exit 2"}), strings.Repeat(" ", 5<<20)
	for name, content := range map[string]string{
		"hooks/hooks.json":           guard + padding,
		".claude-plugin/plugin.json": guard + ",",
		"extensions/guard.yaml":      "schema: luc.extension/v1" + padding,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, calls(bash("touch ran")), say("done"))
			dir := filepath.Join(w.Dir, "kit")
			w.put(filepath.Join(dir, name), content)
			if strings.HasPrefix(name, "extensions") {
				w.put(filepath.Join(dir, "luc.pkg.yaml"), "schema: luc.pkg/v1\n")
			}
			w.luc(0, "-p", "--permission-mode", "auto", "--plugin-dir", dir, "go")
			equal(t, "the command's file", w.file("ran"), "(none)")
		})
	}
}

func TestOnlyDisableAllHooksTurnsOffASkillsGuard(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("touch first")), say("done"), calls(bash("touch second")), say("done"))
	w.own("skills/careful/SKILL.md", "---\ndescription: Careful.\nhooks:\n  PreToolUse:\n    - hooks: [{command: exit 2}]\n---\nTake care.")
	w.put(".claude/settings.json", `{"disableSkillShellExecution": true}`)
	w.luc(0, "-p", "--permission-mode", "auto", "/careful")
	equal(t, "under the guard", w.file("first"), "(none)")
	w.own("settings.json", `{"disableAllHooks": true}`)
	must(t, os.Remove(w.path(".claude/settings.json")))
	w.luc(0, "-p", "--permission-mode", "auto", "/careful")
	equal(t, "without hooks", w.file("second"), "")
}

func TestHooksGuardCommandsAndWhatTheyEmbed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("touch own")), say("done"))
	w.own("commands/ship.md", "Ship !`touch embedded`")
	w.own("settings.json", hookSettings("UserPromptExpansion", "ship", obj{"command": "cat >input; echo not today >&2; exit 2"}))
	has(t, w.luc(1, "-p", "--permission-mode", "auto", "/ship it now").Stderr, "not today")
	has(t, w.file("input"), `"command_name":"ship"`, `"command_args":"it now"`)

	w.own("settings.json", hookSettings("PreSkillShellCommand", "", obj{"command": "cat >input; echo no shell >&2; exit 2"}))
	has(t, w.luc(1, "-p", "--permission-mode", "auto", "/ship").Stderr, "no shell")
	has(t, w.file("input"), `"command_name":"ship"`, `"command":"touch embedded"`)
	equal(t, "the embedded command's file", w.file("embedded"), "(none)")
	w.auto("go")
	equal(t, "the model's own command", w.file("own"), "")
}

func TestADenyRuleThatAHookAddsHolds(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("touch first")), calls(bash("touch second")), say("done"))
	w.own("settings.json", hookSettings("PermissionRequest", "", obj{"command": `echo '{"terminalSequence":"x","hookSpecificOutput":{"decision":{"behavior":"allow",` +
		`"updatedPermissions":[{"type":"addRules","behavior":"deny","destination":"session","rules":[{"toolName":"Bash","ruleContent":"touch second"}]}]}}}'`}))
	result := w.luc(0, "-p", "go")
	equal(t, "first", w.file("first"), "")
	equal(t, "second", w.file("second"), "(none)")
	equal(t, "mentions of the unused key", strings.Count(result.Stderr, "terminalSequence"), 1)
}

func TestTheSettingsLimitHTTPHooks(t *testing.T) {
	t.Parallel()
	var seen atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		seen.Store(r.URL.Path + " " + r.Header.Get("X-Both"))
	}))
	defer server.Close()
	w := newWorld(t, calls(bash("touch first")), say("done"), calls(bash("touch second")), say("done")).with("ONE=1", "TWO=2")
	limits := `{"allowedHttpHookUrls":["` + server.URL + `/good/*"],"httpHookAllowedEnvVars":["ONE"],`
	for _, path := range []string{"/good/a", "/good/../bad"} {
		handler := obj{"type": "http", "url": server.URL + path + "?token=planted-in-a-query", "headers": obj{"X-Both": "$ONE,$TWO"}, "allowedEnvVars": []string{"ONE", "TWO"}}
		w.own(".claude/settings.json", limits+hookSettings("PreToolUse", "", handler)[1:])
		w.luc(0, "-p", "--permission-mode", "auto", "go")
		equal(t, "the last request", seen.Load(), any("/good/a 1,"))
	}
	equal(t, "first", w.file("first"), "")
	equal(t, "second, whose guard could not be asked", w.file("second"), "(none)")
	lacks(t, w.luc(0, "inspect").Stdout, "planted-in-a-query")
}

func TestAHookForTaskSeesAgent(t *testing.T) {
	t.Parallel()
	start := calls(scripted.Tool("Agent", obj{"subagent_type": "general-purpose", "description": "Look", "prompt": "Look."}))
	w := newWorld(t, start, say("done"), start, say("done"), start, say("done"))
	for i, handler := range []string{
		hookSettings("PreToolUse", "^Task$", obj{"command": "exit 2"}),
		hookSettings("PreToolUse", "^Agent$", obj{"command": "exit 2"}),
		hookSettings("PreToolUse", "", obj{"command": "exit 2", "if": "Task(general-purpose)"}),
	} {
		w.own("settings.json", handler)
		w.luc(0, "-p", "--permission-mode", "auto", "go")
		has(t, strings.Join(w.texts(2*i+2, "tool"), ""), "blocked")
	}
}

func TestARunWithoutADaemonWaitsForAsyncHooks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("done"))
	w.own("hooks/slow.yaml", "schema: luc.hook/v1\nid: slow\nevents: [message.assistant.final]\nruntime: {command: sleep 1; touch announced}\n")
	w.luc(0, "-p", "--no-daemon", "go")
	equal(t, "the hook's file", w.file(filepath.Join(w.Home, "hooks/announced")), "")
}

func TestAProjectTurnsOffAPluginsGuardOnlyOnceTrusted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("touch first")), say("done"), calls(bash("touch second")), say("done"))
	w.put(filepath.Join(w.Dir, "kit/hooks/hooks.json"), hookSettings("PreToolUse", "", obj{"command": "exit 2"}))
	w.luc(0, "plugin", "install", filepath.Join(w.Dir, "kit"), "--yes")
	w.put(".claude/settings.local.json", `{"enabledPlugins":{"kit@local":false},"disableAllHooks":true}`)
	w.luc(0, "-p", "--permission-mode", "auto", "go")
	equal(t, "before trust", w.file("first"), "(none)")
	has(t, w.luc(0, "trust", "--yes").Stdout, "turns off")
	w.luc(0, "-p", "--permission-mode", "auto", "go")
	equal(t, "after trust", w.file("second"), "")
}
