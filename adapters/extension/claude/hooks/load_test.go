package hooks

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/extension/document/frontmatter"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

func names(found asset.Found) (all []string) {
	for _, a := range found.Assets {
		all = append(all, a.Name)
	}
	return all
}

func TestEachHandlerIsAnAssetWithAStableName(t *testing.T) {
	w := newWorld(t)
	content := hooksFile("PreToolUse", "Bash", sh("a"), sh("a"), with(sh("a"), "if", "Bash(git:*)"))
	found := w.load(content)
	same(t, len(slices.Compact(slices.Sorted(slices.Values(names(found))))), 3)
	last := found.Assets[2]
	same(t, []string{string(last.Kind), last.Description, last.Runs, last.Digest}, []string{"hook", "PreToolUse on Bash if Bash(git:*)", "a", tool.Digest([]byte(content))})
	same(t, names(w.load(hooksFile("PreToolUse", "Bash", sh("new"), sh("a"), sh("a"), with(sh("a"), "if", "Bash(git:*)"))))[1:], names(found))

	elsewhere := Load(&disk.Tracker{}, w.write(filepath.Join(w.root, "more.json"), content), Origin{Plugin: "kit"})
	if slices.Contains(names(found), elsewhere.Assets[0].Name) {
		t.Error("a hook of another file would override this one's")
	}
	Join(found)(w.session).Close(hook.Ending)
	if _, err := os.Stat(w.session.StateDir); err == nil || w.pool.Busy() {
		t.Error("an instance with no work left a trace")
	}
}

func TestRunsShowsAllButSecrets(t *testing.T) {
	found := newWorld(t).load(hooksFile("Stop", "",
		with(sh("my tool"), "args", []string{"-x", "a b"}),
		fields{"type": "http", "url": "https://u:pw@example.test/x", "headers": fields{"X-Key": "literal"}, "allowedEnvVars": []string{"TOKEN"}},
		fields{"type": "agent", "prompt": "Done?", "model": "haiku"},
		fields{"type": "mcp_tool", "server": "plugin:kit:db", "tool": "check", "input": fields{"n": 1}}))
	for i, want := range []string{`'my tool' -x 'a b'`, "POST https://[redacted]@example.test/x, headers X-Key, variables TOKEN", "agent haiku: Done?", `mcp__plugin_kit_db__check {"n":1}`} {
		same(t, found.Assets[i].Runs, want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	w := newWorld(t)
	found := w.load("\ufeff\r\n{\"description\":\"d\",\r\n\r\n\"Hooks\":{\"_comment\":\"x\",\"pretooluse\":[{\"Matcher\":\"Bash\",\"Hooks\":[" +
		"{\"Type\":\"Command\",\"Command\":\"exit 2\",\"timeout\":\"50\",\"async\":\"false\",\"statusMessage\":\"s\"}]}],\"Stop\":null}}\r\n")
	same(t, found.Diagnostics, nil)
	same(t, w.fire(Join(found)(w.session), bashCall()).Block, true)

	for _, empty := range []string{"", "{}", `{"model":"x"}`, `{"hooks":null}`, `{"hooks":{"Stop":[]}}`} {
		same(t, w.load(empty), asset.Found{})
	}
	same(t, Load(&disk.Tracker{}, filepath.Join(w.root, "absent.json"), Origin{}), asset.Found{})
	same(t, Join(Parse("x.md", nil, Origin{})) == nil, true)

	front, _ := frontmatter.Parse([]byte("---\nhooks:\n  Stop:\n    - hooks: &list\n        - command: echo again >&2; exit 2\n  SubagentStop:\n    - hooks: *list\n---\n"), "hooks")
	found = Parse("SKILL.md", front.Node("hooks"), Origin{})
	same(t, len(found.Assets), 2)
	same(t, w.fire(Join(found)(w.session), hook.Event{Point: hook.Stop}), hook.Outcome{Block: true, Reason: "again"})
}

func TestFurtherEventsLoadAndSaySo(t *testing.T) {
	w := newWorld(t)
	for name := range strings.FieldsSeq(`Setup Interrupt PostToolBatch TaskCreated TaskCompleted TeammateIdle WorktreeCreate WorktreeRemove
		ConfigChange InstructionsLoaded CwdChanged FileChanged DirectoryAdded Elicitation ElicitationResult MessageDisplay PreModelSwitch PostModelSwitch`) {
		found := w.load(hooksFile(name, "*.env", sh("true")))
		same(t, found.Diagnostics, nil)
		has(t, found.Assets[0].Description, name, "never fires")
		has(t, found.Unused[0].Message, name, "never fires")
		same(t, Join(found)(w.session).Hooks, nil)
	}
	has(t, w.load(hooksFile("PreTool", "", sh("true"))).Diagnostics[0].Message, "PreTool", "spelling")
}

func TestMatchers(t *testing.T) {
	w := newWorld(t)
	tools := []string{"Bash", "Edit", "MultiEdit", "Write", "Agent", "Glob", "TaskStop", "mcp__my-db__query"}
	for matcher, want := range map[string][]string{
		"": tools, "*": tools, "bash": nil, "Edit": {"Edit", "MultiEdit"}, "Write|Edit": {"Edit", "MultiEdit", "Write"}, "Write, Bash": {"Bash", "Write"},
		"Task": {"Agent"}, "Agent": {"Agent"}, "^Task$": {"Agent"}, "LS": {"Glob"}, "(Edit)": {"Edit", "MultiEdit"},
		"KillShell": {"TaskStop"}, "KillBash": {"TaskStop"}, "mcp__my-db": nil, "mcp__my-db__.*": {"mcp__my-db__query"},
	} {
		instance := w.start("PreToolUse", matcher, sh("true"))
		var got []string
		for _, name := range tools {
			if len(matching(instance, call(hook.Preflight, name, "{}"))) == 1 {
				got = append(got, name)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q matches %v, want %v", matcher, got, want)
		}
	}
	for _, c := range []struct {
		event, matcher string
		e              hook.Event
		want           int
	}{
		{"SessionStart", "resume", hook.Event{Point: hook.SessionStart, Source: "startup"}, 0},
		{"SessionStart", "startup|resume", hook.Event{Point: hook.SessionStart, Source: "resume"}, 1},
		{"SubagentStop", "Plan", hook.Event{Point: hook.SubagentStop, Agent: hook.Agent{Type: "Explore"}}, 0},
		{"SubagentStop", "Plan", hook.Event{Point: hook.SubagentStop, Agent: hook.Agent{Type: "Plan"}}, 1},
		{"Stop", "(", hook.Event{Point: hook.Stop}, 1},
		{"PostToolUse", "", result("Bash", "{}", api.ToolOK, 1), 0},
		{"PostToolUse", "", result("Read", "{}", api.ToolError, 0), 0},
		{"PostToolUseFailure", "", result("Bash", "{}", api.ToolOK, 0), 0},
	} {
		if got := len(matching(w.start(c.event, c.matcher, sh("true")), c.e)); got != c.want {
			t.Errorf("%+v: %d hooks match", c, got)
		}
	}
}

func TestABrokenGuardBlocksWhatItMightHaveMatched(t *testing.T) {
	w := newWorld(t)
	both, bash := []string{"Bash", "Read"}, []string{"Bash"}
	for _, c := range []struct {
		content, says string
		line          int
		blocks        []string
	}{
		{"{\"hooks\":\n{\"PreToolUse\":[,]}}", "not valid JSON", 2, both},
		{"{\"hooks\":\n{\"Stop\":[,]}}", "not valid JSON", 2, nil},
		{`{"hooks":[{"PermissionRequest":[]}]}`, "must map", 1, both},
		{`{"hooks":{"PreToolUse":{"matcher":"Bash"}}}`, "must be a list", 1, both},
		{`{"PreToolUse":[]}`, "must stand under", 1, both},
		{`{"hooks":{"PreToolUse":[{"matcher":"Bash","command":"x"}]}}`, `needs "hooks"`, 1, bash},
		{`{"hooks":{"PreToolUse":[{"matcher":["Bash"],"hooks":[]}]}}`, "wrong type", 1, both},
		{"{\"hooks\":{\"PreToolUse\":[{\"matcher\":\"Bash\",\"hooks\":[\n\n\"x.sh\"]}]}}", "wrong type", 3, bash},
		{hooksFile("PreToolUse", "Bash(", sh("x")), "regular expression", 1, both},
		{hooksFile("PermissionRequest", "Bash", sh(" ")), `needs "command"`, 1, bash},
		{hooksFile("PreToolUse", "Bash", with(sh("x"), "if", "Bash(git")), "permission rule", 1, bash},
		{hooksFile("PreToolUse", "", with(sh(""), "if", "Bash(git:*)")), `needs "command"`, 1, bash},
		{hooksFile("PreToolUse", "Bash", with(sh("x"), "timeout", -1)), "positive number", 1, bash},
		{hooksFile("PreToolUse", "Bash", with(sh("x"), "shell", "powershell")), "must be bash", 1, bash},
		{hooksFile("PreToolUse", "Bash", fields{"type": "http", "url": "file:///x"}), "http://", 1, bash},
		{hooksFile("PostToolUse", "Bash", fields{"type": "magic"}), "no type of hook", 1, nil},
	} {
		found := w.load(c.content)
		if len(found.Diagnostics) != 1 || len(found.Assets) != min(1, len(c.blocks)) {
			t.Errorf("%s: %+v", c.content, found)
			continue
		}
		has(t, found.Diagnostics[0].String(), fmt.Sprintf("hooks.json:%d: ", c.line), c.says)
		if c.blocks == nil {
			continue
		}
		has(t, found.Assets[0].Runs, "blocks")
		var blocked []string
		for _, name := range both {
			e, instance := call(hook.Preflight, name, "{}"), Join(found)(w.session)
			e.Fits = func(rule string) bool { return strings.HasPrefix(rule, name) }
			if len(matching(instance, e)) > 0 && w.fire(instance, e).Block {
				has(t, w.fire(instance, e).Reason, w.root, c.says, "luc reload")
				blocked = append(blocked, name)
			}
		}
		same(t, blocked, c.blocks)
	}
	found := w.load(hooksFile("Stop", "", sh("a"), fields{"type": "prompt"}, sh("b")))
	same(t, []int{len(found.Assets), len(found.Diagnostics)}, []int{2, 1})
}

func TestAliasesCannotMultiplyHandlers(t *testing.T) {
	text := "PreToolUse: [&g {hooks: [&h {command: x}" + strings.Repeat(", *h", 500) + "]}" + strings.Repeat(", *g", 500) + "]"
	found := Parse("a.yaml", must(configfile.Parse("a.yaml", []byte(text))), Origin{})
	same(t, len(found.Diagnostics), 1)
	has(t, found.Diagnostics[0].Message, "limit of 1000")
	has(t, found.Assets[len(found.Assets)-1].Name, "broken-guard")
}

func TestDisabled(t *testing.T) {
	w := newWorld(t)
	file := func(name, content string) string { return w.write(filepath.Join(w.root, name), content) }
	on, off := file("on.json", "\ufeff"+`{"disableAllHooks":true,"disableSkillShellExecution":"true"}`), file("off.json", `{"disableAllHooks":false}`)
	odd := file("odd.json", `{"disableAllHooks":[],"disableSkillShellExecution":null}`)
	for _, c := range []struct {
		files []string
		want  [2]bool
	}{
		{nil, [2]bool{}},
		{[]string{off, on}, [2]bool{true, true}},
		{[]string{on, off}, [2]bool{false, true}},
		{[]string{on, odd, file("bad.json", "{"), filepath.Join(w.root, "absent.json")}, [2]bool{true, true}},
	} {
		hooks, shell := Disabled(&disk.Tracker{}, c.files...)
		same(t, [2]bool{hooks, shell}, c.want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(hooksFile("PreToolUse", "A|B", sh("x"), fields{"type": "mcp_tool", "server": "s", "tool": "t", "input": fields{"a": 1}}))
	f.Add("Stop: &a [{hooks: *a}]")
	f.Fuzz(func(t *testing.T, text string) {
		root, err := configfile.Parse("a.yaml", []byte(text))
		if err != nil {
			return
		}
		seen := map[string]bool{}
		for _, a := range Parse("a.yaml", root, Origin{}).Assets {
			if seen[a.Name] || a.Runs == "" {
				t.Fatalf("%+v", a)
			}
			seen[a.Name] = true
		}
	})
}
