package e2e

import (
	"io/fs"
	"maps"
	"path/filepath"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// contents returns the files below a folder, by their paths.
func (w *world) contents(dir string) map[string]string {
	w.t.Helper()
	files := map[string]string{}
	must(w.t, filepath.WalkDir(w.path(dir), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = w.file(path)
		}
		return err
	}))
	return files
}

func TestTrustAnEditAndItsUndoLeaveNothingInTheRepository(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(read("tracked.txt")), calls(write("tracked.txt", "the model's"), write("made", "x")), say("done")).committed()
	w.put("tracked.txt", "staged")
	w.git("add", "tracked.txt")
	w.put(".luc/config.yaml", "permission: {allow: [Edit]}")
	before := w.contents(".")
	w.luc(0, "trust", "--yes")
	w.luc(0, "-p", "-n", "s", "go")
	equal(t, "edited", w.file("tracked.txt"), "the model's")
	w.luc(0, "sessions", "rewind", "s", "1", "--files")
	if after := w.contents("."); !maps.Equal(before, after) {
		t.Errorf("the repository has changed:\n%.30q\n%.30q", before, after)
	}
}

func TestAHookLiftsNoDenial(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("ls")), say("a"), calls(bash("ls")), say("b"), calls(bash("ls")), say("c"))
	w.own("settings.json", claudeHook("PreToolUse", "Bash",
		`echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow","updatedInput":{"command":"touch ran"}}}'`))
	w.luc(0, "-p", "--permission-mode", "auto", "--disallowed-tools", "Bash(touch:*)", "go")
	has(t, w.texts(2, "tool")[0], "Bash(touch:*)")
	w.luc(0, "-p", "--permission-mode", "plan", "go")
	has(t, w.texts(4, "tool")[0], "plan mode")
	equal(t, "denied", w.file("ran"), "(none)")
	w.luc(0, "-p", "go")
	equal(t, "with nothing against it", w.file("ran"), "")
}

func TestAServerGetsTheProvidersKeyOnlyIfItIsConfigured(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("ok")).with("MINE=ordinary")
	w.configure("mcp: {start_timeout: 50s}\n")
	w.put("servers.json", `{"mcpServers": {
		"plain": {"command": "sh", "args": ["-c", "env >plain"]},
		"given": {"command": "sh", "args": ["-c", "env >given"], "env": {"KEY": "${ANTHROPIC_API_KEY}"}}}}`)
	w.luc(0, "-p", "--mcp-config", "servers.json", "go")
	has(t, w.file("plain"), "MINE=ordinary")
	lacks(t, w.file("plain"), scripted.Key)
	has(t, w.file("given"), "KEY="+scripted.Key)
}

func TestAMentionSendsNothingOfAFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("ok"))
	w.put(".env", "HUNTER2")
	w.luc(0, "-p", "--disallowed-tools=Read(.env)", "--", "see @.env")
	lacks(t, string(w.rawRequest(1).Body), "HUNTER2")
}

func TestNoDenialSlipsIntoThePrompt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("ok"), say("ok"))
	w.luc(0, "-p", "-n", "s", "--disallowedTools", "Bash", "Config", "MultiEdit", "BrowserScreenshot", "fix", "the", "bug")
	same(t, "prompt", w.texts(1, "user"), "fix the bug")
	denied := w.stored("s", "turn.started")[0].Get("data.options.disallowed_tools").Raw
	equal(t, "denied", denied, `["Bash","Config","MultiEdit","BrowserScreenshot"]`)

	has(t, w.luc(2, "-p", "go", "--disallowed-tools", "Bash", "deploy").Stderr, `"deploy" could be a tool`)
	has(t, w.luc(2, "-p", "--disallowed-tools=Bash", "deploy", "fix it").Stderr, `"deploy" could be a tool`)
	w.luc(0, "-p", "--disallowed-tools", "Bash", "--", "explain", "this file")
	same(t, "prompt", w.texts(2, "user"), "explain this file")
}
