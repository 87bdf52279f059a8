package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// pastSecret is in both samples. FOREIGN marks in them all that an import must leave behind.
const pastSecret = "fake-secret-0123456789"

const codexRollout = "sessions/2025/02/03/rollout-2025-02-03T10-00-00-00000000-0000-7000-8000-000000000001.jsonl"

// pastSession returns the sample of a program's session, as if it had run in a folder.
func (w *world) pastSession(program, cwd string) string {
	data, err := os.ReadFile("testdata/import/" + program + ".jsonl")
	must(w.t, err)
	return strings.ReplaceAll(string(data), "CWD", cwd)
}

func (w *world) putClaudeSession(id, text string) {
	w.put(filepath.Join(w.Home, ".claude/projects/p", id+".jsonl"), text)
}

func claudePrompt(uuid, parent, cwd, day, text string) string {
	return fmt.Sprintf(`{"parentUuid":%q,"type":"user","message":{"content":%q},"uuid":%q,"cwd":%q,"timestamp":"%sT12:00:00Z"}`+"\n",
		parent, text, uuid, cwd, day)
}

// folderState returns the names, times and contents of the files below a folder.
func folderState(t *testing.T, dir string) string {
	var all strings.Builder
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			content, _ := os.ReadFile(path) // a folder has none
			fmt.Fprintln(&all, path, info.ModTime(), string(content))
		}
		return err
	}))
	return all.String()
}

func TestImportedSessionsGoOnOnEveryWire(t *testing.T) {
	t.Parallel()
	for _, wire := range []scripted.Wire{scripted.Anthropic, scripted.Chat, scripted.Responses} {
		t.Run(string(wire), func(t *testing.T) {
			t.Parallel()
			w := scriptedWorld(t, wire, scripted.Sequence(say("on with one"), say("on with two"))).with("DEPLOY_TOKEN=" + pastSecret)
			w.putClaudeSession("one", w.pastSession("claude", w.Repo))
			w.put(filepath.Join(w.Home, ".codex", codexRollout), w.pastSession("codex", w.Repo))
			imported := w.luc(0, "import", "--yes").Stdout
			has(t, imported, "session of claude-code, 2025-03-0", "parser work", "imported 2 sessions")

			sessions := w.json("sessions", "list").Array()
			same(t, "sessions", field(sessions, "[name,title,created_at,updated_at,status,source.program]"),
				`["parser work","parser work","2025-03-04T10:00:01Z","2025-03-04T10:00:29Z","idle","claude-code"]`,
				`["","tidy the docs with [redacted]","2025-02-03T10:00:06Z","2025-02-03T10:00:23Z","idle","codex"]`)
			same(t, "found", field(w.json("sessions", "search", "HAYSTACK").Array(), "name"), "parser work")
			has(t, w.luc(0, "sessions", "show", "parser work").Stdout, "> /ship today", "✗ Bash false")
			equal(t, "requests in luc usage", w.json("usage").Get("total.requests").Raw, "0")
			equal(t, "requests", w.requestCount(), 0)

			equal(t, "first", w.luc(0, "-r", "parser work", "-p", "go on").Stdout, "on with one\n")
			equal(t, "second", w.luc(0, "-r", sessions[1].Get("id").Str, "-p", "go on").Stdout, "on with two\n")
			has(t, strings.Join(w.texts(1, "assistant"), "\n"), "Using [redacted] now", "mended")
			has(t, strings.Join(w.texts(2, "tool"), "\n"), "exited with code 3", "no recorded result")
			for n := 1; n <= 2; n++ {
				images := 0
				for _, message := range w.request(n).Messages {
					images += message.Images
				}
				equal(t, "images", images, 2)
				lacks(t, string(w.rawRequest(n).Body), "FOREIGN", pastSecret, "where is it", "which docs")
			}
			equal(t, "an open call ran", exists(w.path("ran")), false)
			lacks(t, imported+w.file(filepath.Join(w.Home, "state/luc.db")), "FOREIGN", pastSecret)
			has(t, w.file(filepath.Join(w.Home, "state/luc.db")), "a haystack")
		})
	}
}

func TestImportTakesThisWorkspaceAndLeavesTheLatestSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("a"), say("b"))
	w.luc(0, "-p", "my own")
	w.put("sub/f", "")
	w.put("nested/.git/HEAD", "")
	w.put("../repo-two/f", "")
	for id, cwd := range map[string]string{"sub": "sub", "gone": "sub/gone", "nested": "nested", "other": "../repo-two", "lost": "../lost"} {
		w.putClaudeSession(id, claudePrompt("u", "", w.path(cwd), "2025-01-01", id))
	}
	for i := range 200 {
		w.putClaudeSession(fmt.Sprint(i), claudePrompt("u", "", w.Repo, "2024-01-01", "one of many"))
	}
	w.putClaudeSession("silent", claudePrompt("u", "", w.Repo, "2025-01-01", "<command-name>/exit</command-name>"))

	has(t, w.luc(0, "import", "--yes").Stdout, "and 192 older sessions", "imported 202 sessions")
	latest := w.json("sessions", "list").Array()[:4]
	same(t, "folders", field(latest, "cwd"), w.Repo, w.path("sub"), w.path("sub"), w.Repo)
	w.luc(0, "-c", "-p", "again")
	same(t, "continued", w.texts(2, "user"), "my own", "again")
}

func TestASecondImport(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("in luc"))
	text := claudePrompt("1", "", w.Repo, "2025-01-01", "first") + `{"type":"custom-title","customTitle":"past"}` + "\n"
	second := claudePrompt("2", "1", w.Repo, "2025-01-02", "second")
	w.putClaudeSession("s", text+second[:50])
	has(t, w.luc(0, "import", "--yes").Stdout, "left out line 3 of", "s.jsonl", "imported 1 session;")
	has(t, w.luc(0, "import", "--yes").Stdout, "1 session that luc has", "nothing to import")

	text += second
	w.putClaudeSession("s", text)
	has(t, w.luc(0, "import", "--yes").Stdout, "replaces the unused copy")
	same(t, "replaced", field(w.json("sessions", "list").Array(), "[name,updated_at]"), `["past","2025-01-02T12:00:00Z"]`)

	w.luc(0, "-r", "past", "-p", "continued")
	has(t, w.luc(0, "import", "--yes").Stdout, "nothing to import")
	w.putClaudeSession("s", text+claudePrompt("3", "2", w.Repo, "2025-01-03", "third"))
	has(t, w.luc(0, "import", "--yes").Stdout, "stays too")
	has(t, w.luc(0, "import", "--yes").Stdout, "nothing to import")
	same(t, "both", field(w.json("sessions", "list").Array(), "name"), "past", "")
	has(t, w.luc(0, "sessions", "show", "past").Stdout, "second", "in luc")

	w.putClaudeSession("s", claudePrompt("1", "", w.Repo, "2025-01-01", "first"))
	w.luc(0, "import", "--yes")
	equal(t, "a file that has shrunk replaces nothing", w.json("sessions", "search", "third").Get("#").Int(), 1)
}

func TestImportOfCodexSetup(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("ok"))
	theirs := w.path("../theirs")
	w = w.with("CODEX_HOME="+theirs+"/codex", "CLAUDE_CONFIG_DIR="+theirs+"/claude")
	w.put(theirs+"/claude/.claude.json", `{"mcpServers":{"both":{"command":"false"}}}`)
	w.put(theirs+"/claude/projects/p/s.jsonl", claudePrompt("u", "", w.Repo, "2025-01-01", "hello"))
	w.put(theirs+"/codex/config.toml", "\ufeff[mcp_servers.both]\r\ncommand = 'true'\r\n"+
		"[mcp_servers.db]\r\ncommand = 'false'\r\nenv.TOKEN = '"+pastSecret+"'\r\n")
	w.put(theirs+"/codex/AGENTS.md", "Write in haiku.\n")
	w.put(theirs+"/codex/"+codexRollout, w.pastSession("codex", w.Repo))
	before := folderState(t, theirs)
	home := func(name string) string { return filepath.Join(w.Home, name) }

	has(t, w.luc(0, "import", "--dry-run").Stdout, "server db", "server both: Claude Code has one", "AGENTS.md", "session of codex")
	has(t, w.luc(1, "import").Stderr, "nothing was imported")
	equal(t, "sessions shown", w.json("import").Get("sessions.#").Int(), 2)
	same(t, "only sessions", field(lines(w.luc(0, "import", "--only", "sessions", "--json").Stdout), "[servers.#,sessions.#]"), "[0,2]")
	w.luc(2, "import", "--only", "everything")
	w.luc(2, "import", "--yes", "--dry-run")
	same(t, "after dry runs", []string{w.file(home("mcp.json")), w.file(home("rules/codex.md"))}, "(none)", "(none)")
	equal(t, "blobs", w.blobs(), 0)

	lacks(t, w.luc(0, "import", "--yes", "--only", "setup").Stdout, pastSecret)
	equal(t, "sessions", w.json("sessions", "list").Get("#").Int(), 0)
	has(t, w.luc(0, "import", "--yes").Stdout, "server db: luc has one", "instructions: luc has them", "imported 2 sessions")
	lacks(t, w.file(home("state/luc.db")), pastSecret) // only the server's entry says that it is a secret
	w.luc(0, "-p", "hi")
	has(t, w.request(1).System, "Write in haiku.")
	equal(t, "their files", folderState(t, theirs), before)

	w.put(theirs+"/codex/AGENTS.override.md", "Write in prose.")
	has(t, w.luc(0, "import", "--yes").Stdout, "AGENTS.override.md differs from", "nothing to import")
	equal(t, "the copy", w.file(home("rules/codex.md")), "Write in haiku.\n")
}

// nativeProgram finds a program in the folder that LUC_TEST_NPM names, or skips the test.
func nativeProgram(t *testing.T, pattern string) string {
	path, _ := npmFile(pattern)
	found, _ := filepath.Glob(path)
	if len(found) == 0 || !filepath.IsAbs(path) {
		t.Skip("LUC_TEST_NPM names no folder with " + pattern)
	}
	return found[0]
}

func TestImportFromTheRealPrograms(t *testing.T) {
	t.Parallel()
	const codexConfig = `model = "fake-1"
model_provider = "fake"
model_providers.fake = { name = "fake", base_url = "URL/v1", env_key = "FAKE_KEY", wire_api = "responses" }
approval_policy = "never"
sandbox_mode = "danger-full-access"
allow_login_shell = false
check_for_update_on_startup = false
analytics = { enabled = false }
otel = { exporter = "none", metrics_exporter = "none", trace_exporter = "none" }
features = { plugins = false, remote_plugin = false, apps = false, daemon_updates = false, daemon_auto_start = false }
`
	for name, program := range map[string]struct {
		pattern string
		args    []string
		call    scripted.Call
	}{
		"claude": {"@anthropic-ai/claude-code-" + runtime.GOOS + "-*/claude", []string{"--allowedTools", "Bash", "-p"}, bash("echo $((6*7))")},
		"codex":  {"@openai/codex-*/vendor/*/bin/codex", []string{"exec"}, scripted.Tool("exec_command", obj{"cmd": "echo $((6*7))"})},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := nativeProgram(t, program.pattern)
			theirModel, err := scripted.Start(scripted.Sequence(reply{Thinking: "hmm", Calls: []scripted.Call{program.call}}, say("theirs")))
			must(t, err)
			defer theirModel.Close()
			w := newWorld(t, say("ours"))
			w.put(filepath.Join(w.Home, ".codex/config.toml"), strings.Replace(codexConfig, "URL", theirModel.URL, 1))
			cmd := exec.CommandContext(t.Context(), path, append(program.args, "multiply")...)
			cmd.Dir = w.Repo
			cmd.Env = []string{
				"HOME=" + w.Home, "PATH=/usr/bin:/bin", "FAKE_KEY=dummy", "ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL=" + theirModel.URL,
				"ANTHROPIC_MODEL=claude-sonnet-4-5", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
			}
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}

			has(t, w.luc(0, "import", "--yes").Stdout, "imported 1 session;")
			w.luc(0, "-c", "-p", "go on")
			same(t, "prompts", w.texts(1, "user"), "multiply", "go on")
			same(t, "replies", w.texts(1, "assistant"), "", "theirs")
			has(t, strings.Join(w.texts(1, "tool"), ""), "42")
		})
	}
}
