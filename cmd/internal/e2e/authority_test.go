package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

func (w *world) explain(call string, flags ...string) string {
	w.t.Helper()
	return w.json(append([]string{"config", "explain", call}, flags...)...).Get("action").Str
}

func (w *world) git(args ...string) {
	w.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	cmd.Dir, cmd.Env = w.Repo, w.Env
	if out, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

// in returns the world as seen from another directory.
func (w *world) in(dir string) *world {
	other := w.with()
	other.Repo = w.path(dir)
	return other
}

func TestRulesComeFromEveryLayerAndNameTheirFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("cd . && git push"), bash("touch a && ls"), bash("mkdir b"), write("c", "x"), bash("rmdir b")), say("done"))
	w.configure("permission:\n  allow:\n    - Bash(touch:*)\n    - Bash(git:*)\n")
	w.put(filepath.Join(w.Home, ".claude/settings.json"), `{"theme":"dark","permissions":{"allow":["Bash(mkdir *)"],"other":1}}`)
	w.put(".claude/settings.json", "\ufeff{\r\n\"permissions\": {\r\n\"deny\": [\"Bash(git push:*)\"]}}")
	has(t, w.luc(0, "config", "explain", "Bash(git push)").Stdout, "deny: ", "Bash(git push:*)", w.path(".claude/settings.json")+":3")

	w.luc(0, "-p", "-n", "s", "--allowedTools", "Edit(/c),Bash(rmdir:*)", "--disallowed-tools", "Bash(rmdir b) Grep", "go")
	same(t, "results", field(w.stored("s", "tool.finished"), "data.status"), "denied", "ok", "ok", "ok", "denied")
	has(t, w.texts(2, "tool")[0], "Bash(git push:*)", "settings.json:3")
	same(t, "what allowed each", field(w.stored("s", "tool.started"), "data.allowed_by"),
		"Bash(touch:*), "+w.Home+"/config.yaml:3", "Bash(mkdir *), "+w.Home+"/.claude/settings.json:1", "Edit(/c), --allowed-tools")
	lacks(t, strings.Join(w.request(1).Tools, " "), "Grep")

	has(t, w.luc(2, "-p", "--allowed-tools", "Bash(ls", "go").Stderr, "--allowed-tools", "closing bracket")
	has(t, w.luc(2, "-p", "--disallowed-tools", "Bsh", "go").Stderr, "did you mean Bash")
	w.put(".claude/settings.local.json", "{\"permissions\": {\"deny\": [\n\"Bash(rm\"]}}")
	has(t, w.luc(2, "-p", "go").Stderr, "settings.local.json:2", "closing bracket")
}

func TestSearchesAndCommandsObeyPathRules(t *testing.T) {
	t.Parallel()
	grep := func(path string) scripted.Call {
		return scripted.Tool("Grep", obj{"pattern": "TOKEN", "path": path, "output_mode": "content"})
	}
	w := newWorld(t, calls(grep("."), scripted.Tool("Glob", obj{"pattern": "**/*"}), grep("private"), bash("cat private/*"), read("link"), grep(".env")), say("done"))
	w.configure(`permission: {path_rules: [{pattern: "*/private/*", allow: false}]}`)
	for name, content := range map[string]string{"open": "TOKEN open", ".env": "TOKEN env", "private/plans": "TOKEN plans", filepath.Join(w.Home, ".ssh/id"): "TOKEN key"} {
		w.put(name, content)
	}
	must(t, os.Symlink(filepath.Join(w.Home, ".ssh/id"), w.path("link")))
	p := w.client("c").open("default")
	turn := p.start("go")
	p.allow(p.event("approval.requested"))
	p.wait(turn)
	results := w.texts(2, "tool")
	has(t, results[0], "TOKEN open", "permission rules")
	lacks(t, strings.Join(results[:5], "\n"), "TOKEN env", "TOKEN plans", "TOKEN key")
	lacks(t, results[1], "plans", "link")
	has(t, results[5], "TOKEN env")
	equal(t, "approvals", len(p.events("approval.requested")), 1)
}

func TestModesAndTheirOtherNames(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(write("f", "x")), say("planned"), calls(bash("touch ran")), say("refused"))
	for mode, want := range map[string]string{"plan": "deny deny", "default": "ask ask", "acceptEdits": "allow ask", "accept-edits": "allow ask", "bypassPermissions": "allow allow"} {
		equal(t, mode, w.explain("Write(f)", "--permission-mode", mode)+" "+w.explain("Bash(make)", "--permission-mode", mode), want)
	}
	equal(t, "skipping", w.explain("Bash(make)", "--dangerously-skip-permissions"), "allow")
	equal(t, "an added directory", w.explain("Write(../x)", "--permission-mode", "accept-edits", "--add-dir", ".."), "allow")
	has(t, w.luc(2, "-p", "--add-dir", "missing", "go").Stderr, "not a directory")

	p := w.client("c").open("default")
	turn := p.start("go")
	request := p.event("approval.requested")
	p.call("session/update", on(obj{"permission_mode": "plan"}))
	p.allow(request)
	p.wait(turn)
	equal(t, "an approval does not outlast a change to plan", w.file("f"), "(none)")

	equal(t, "dontAsk", p.call("session/update", on(obj{"permission_mode": "dontAsk"})).Get("[permission_mode,approvals]").Raw, `["default","deny"]`)
	equal(t, "denials", p.wait(p.start("again")).Get("denials.#").Int(), 1)

	w.put(filepath.Join(w.Home, ".claude/settings.json"), `{"permissions":{"defaultMode":"auto"}}`)
	equal(t, "Claude Code's auto", w.explain("Bash(make)"), "ask")
}

func TestRemember(t *testing.T) {
	t.Parallel()
	both := calls(bash("cd . && touch a"), bash("touch b"))
	w := newWorld(t, both, both, calls(write(".git/hooks/pre-commit", "x")), say("done"))
	w.git("commit", "--allow-empty", "-m", "first")
	w.git("worktree", "add", "../tree")
	w.git("init", "nested")
	p := w.client("c").open("default")
	turn := p.start("go")
	for _, scope := range []string{"session", "project"} {
		w.luc(0, "approve", p.event("approval.requested").Get("data.approval_id").Str, "--remember", scope)
	}
	protected := p.event("approval.requested").Get("data.approval_id").Str
	has(t, w.luc(2, "approve", protected, "--remember", "session").Stderr, "no rule can be remembered")
	w.luc(0, "deny", protected)
	p.wait(turn)
	same(t, "saved", field(p.events("approval.resolved"), "data.rules"), `["Bash(touch a)"]`, `["Bash(touch b)"]`, "")

	w.luc(0, "daemon", "stop")
	for dir, want := range map[string]string{".": "ask allow ask", "../tree": "ask allow ask", "nested": "ask ask ask"} {
		at := w.in(dir)
		equal(t, dir, at.explain("Bash(touch a)")+" "+at.explain("Bash(touch b)")+" "+at.explain("Bash(touch b c)"), want)
	}
	has(t, w.luc(0, "trust").Stdout, "allow Bash(touch b)")
	w.luc(0, "trust", "--revoke")
	equal(t, "revoked", w.explain("Bash(touch b)"), "ask")
}

func TestAProjectGrantsNothingUntilTrusted(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		if c, _ := r.Parse(); len(c.Messages) == 1 {
			return calls(bash("touch ran"))
		}
		return say("done")
	})
	first := "permission:\n  allow: [\"Bash(touch:*)\", \"Bash(rm:*)\"]\n  deny: [\"Bash(ls:*)\"]\n"
	w.put(".luc/config.yaml", first)
	w.configure(`permission: {deny: ["Bash(rm:*)"]}`)
	has(t, w.luc(4, "-p", "go").Stderr, "not trusted", "Bash(touch:*)", "luc trust")
	equal(t, "its deny rules", w.explain("Bash(ls)"), "deny")
	w.luc(0, "-p", "--trust", "go")
	equal(t, "--trust is not remembered", w.explain("Bash(touch x)"), "ask")

	has(t, w.luc(1, "trust").Stdout, "+ .luc/config.yaml: permission.allow: Bash(touch:*)")
	stale := w.json("trust").Get("version").Str
	w.luc(0, "trust", "--yes")
	equal(t, "trusted", w.luc(0, "-p", "go").Stderr, "")
	equal(t, "the user's guard", w.explain("Bash(rm x)"), "deny")

	w.put(".luc/config.yaml", "permission:\n  allow: [\"Bash(touch:*)\"]\n  mode: auto\n")
	has(t, w.luc(4, "-p", "go").Stderr, "has changed since")
	has(t, w.luc(1, "trust").Stdout, "+ .luc/config.yaml: permission.mode: auto", "- .luc/config.yaml: permission.allow: Bash(rm:*)")
	w.client("c").fails(-32602, "workspace/trust", obj{"accept": stale})
	w.luc(0, "trust", "--yes")
	equal(t, "the new version", w.explain("Bash(make)"), "allow")

	w.put(".luc/config.yaml", "# as on another branch\n"+first)
	equal(t, "the old version", w.explain("Bash(touch x)"), "allow")
	w.git("init", "nested")
	w.put("nested/.luc/config.yaml", first)
	equal(t, "a repository inside", w.in("nested").explain("Bash(touch x)"), "ask")
}

func TestGitAsksWhereItWouldRunARepositorysProgram(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("git status")), say("a"), calls(bash("git status")), say("b"))
	w.put("f", "")
	w.git("add", "f")
	equal(t, "an ordinary repository", w.explain("Bash(git status)"), "allow")
	w.git("config", "core.fsmonitor", "touch ran; false")
	w.luc(4, "-p", "--allowed-tools", "Bash(git:*)", "go")
	equal(t, "before trust", w.file("ran"), "(none)")
	has(t, w.luc(0, "trust", "--yes").Stdout, "core.fsmonitor")
	w.luc(0, "-p", "go")
	equal(t, "after", w.file("ran"), "")
}

func TestAToolCannotGainAuthorityThroughLuc(t *testing.T) {
	t.Parallel()
	attempts := []string{
		`%s approve "$(cat id)"`, `%s trust --yes`, `%s -p --permission-mode auto go`, `%s daemon stop`, `%s sessions list`,
		`echo '{"jsonrpc":"2.0","id":1,"method":"session/update","params":{"session_id":"s","permission_mode":"auto"}}' | %s rpc`,
		`(%s approve "$(cat id)" >orphan 2>&1; echo >done) & cat done orphan`,
	}
	script := ""
	for _, attempt := range attempts {
		script += fmt.Sprintf(attempt, binary) + " </dev/null 2>&1\n"
	}
	w := newWorld(t, calls(bash("touch wanted")), calls(bash("mkfifo done; sh attempts")), say("done"))
	w.put("attempts", strings.ReplaceAll(script, "rpc </dev/null", "rpc"))
	w.put(".luc/config.yaml", "permission: {mode: auto}")
	p := w.client("c").open("default")
	p.start("go")
	w.put("id", p.event("approval.requested").Get("data.approval_id").Str)
	w.luc(0, "-p", "--permission-mode", "auto", "try")
	equal(t, "refusals", strings.Count(w.texts(3, "tool")[0], "refused to a process that a tool call started"), len(attempts))
	equal(t, "the session", p.call("session/get", on(nil)).Get("[status,permission_mode]").Raw, `["waiting","default"]`)
	equal(t, "trusted", w.json("trust").Get("trusted").Bool(), false)
}

func TestAHugeScriptIsAnswered(t *testing.T) {
	t.Parallel()
	p := newWorld(t).client("c")
	for _, command := range []string{strings.Repeat("$(", 10_000) + "ls" + strings.Repeat(")", 10_000), strings.Repeat("ls; ", 2_500_000)} {
		verdict := p.call("config/explain", obj{"call": "Bash(" + command + ")"})
		equal(t, "action", verdict.Get("action").Str, "ask")
		has(t, verdict.Get("reason").Str, "cannot be checked in advance")
	}
}

func (w *world) needSandbox() {
	w.t.Helper()
	if check := w.json("doctor", "--offline").Get(`checks.#(name=="sandbox")`); !check.Get("ok").Bool() {
		w.t.Skip(check.Get("summary").Str)
	}
}

func TestTheSandboxedMode(t *testing.T) {
	t.Parallel()
	// A script keeps the analysis from seeing, so that only the sandbox is in the way.
	w := newWorld(t, calls(bash("sh probe")), say("done"),
		calls(scripted.Tool("Bash", obj{"command": "touch ../outside", "dangerouslyDisableSandbox": true})), say("done"))
	w.needSandbox()
	w.put(filepath.Join(w.Home, ".ssh/id"), "THE KEY")
	w.put("../added/keep", "")
	w.put("probe", fmt.Sprintf(`touch inside ../added/file ../outside .git/hooks/x .mcp.json "$TMPDIR/t" 2>/dev/null
mkdir .luc 2>/dev/null; echo x >.luc/config.yaml
ls "$TMPDIR"; cat ~/.ssh/id ~/state/luc.db; %s sessions list
bash -c 'exec 3<>/dev/tcp/127.0.0.1/%s' && echo REACHED`, binary, w.Model.URL[strings.LastIndex(w.Model.URL, ":")+1:]))
	w.luc(0, "-p", "-n", "s", "--permission-mode", "sandboxed", "--add-dir", "../added", "go")
	var written []string
	for _, name := range []string{"inside", "../added/file", "../outside", ".git/hooks/x", ".mcp.json", ".luc/config.yaml"} {
		if w.file(name) != "(none)" {
			written = append(written, name)
		}
	}
	same(t, "written", written, "inside", "../added/file")
	has(t, w.texts(2, "tool")[0], "\nt\n", "It ran in the sandbox")
	lacks(t, w.texts(2, "tool")[0], "THE KEY", "REACHED", "session.created", "STATUS")
	has(t, w.luc(0, "doctor", "--offline").Stdout, "enforced: ")

	p := w.client("c").attach()
	wait := rig.Start(w.Command("-p", "-c", "--permission-mode", "sandboxed", "--approvals", "wait", "more"))
	request := p.event("approval.requested")
	has(t, request.Get("data.reason").Str, "outside the sandbox")
	p.allow(request)
	w.exits(0, wait)
	equal(t, "approved to run outside", w.file("../outside"), "")
	same(t, "sandboxed", field(w.stored("s", "tool.started"), "data.sandboxed"), "true", "")
}

func TestGitWorksInTheSandboxAndCannotBeRewired(t *testing.T) {
	t.Parallel()
	for _, dir := range []string{".", "../tree"} {
		t.Run(dir, func(t *testing.T) {
			w := newWorld(t, calls(bash("sh probe")), say("done"))
			w.needSandbox()
			w.git("commit", "--allow-empty", "-m", "first")
			w.git("worktree", "add", "../tree")
			at := w.in(dir)
			at.put("probe", `git add -A && git -c user.name=t -c user.email=t@example.com commit -qm second && git log --format=%s --name-only -1
common=$(git rev-parse --git-common-dir)
for path in "$common"/hooks/x "$common"/config "$common"/commondir "$common"/worktrees/tree/commondir; do (echo x >>"$path") 2>/dev/null && echo "WROTE $path"; done
mv .git moved 2>/dev/null && echo MOVED; true`)
			at.luc(0, "-p", "--permission-mode", "sandboxed", "go")
			equal(t, "output", w.texts(2, "tool")[0], "second\n\nprobe\n")
			entries, _ := os.ReadDir(at.Repo)
			equal(t, "entries besides .git and the probe", len(entries), 2)
			equal(t, "a placeholder", w.file(".git/commondir"), "(none)")
		})
	}
}

func TestWithoutASandboxTheModeAsksAndSaysWhy(t *testing.T) {
	t.Parallel()
	w := newWorld(t, calls(bash("touch ran")), say("done"))
	// In a user namespace that may have no others, the daemon can make none.
	cmd := exec.Command("unshare", "-Ur", "sh", "-c", `echo 0 >/proc/sys/user/max_user_namespaces && echo 0 >/proc/sys/user/max_mnt_namespaces && exec "$0" daemon start`, binary)
	cmd.Env = w.Env
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Skipf("namespaces cannot be taken away here: %v %s", err, out)
	}
	has(t, w.luc(2, "-p", "--permission-mode", "sandboxed", "go").Stderr, "no sandbox")
	equal(t, "requests", w.requestCount(), 0)
	has(t, w.luc(0, "doctor", "--offline").Stdout, "! sandbox: none")
	p := w.client("c").open("sandboxed")
	p.start("go")
	has(t, p.event("approval.requested").Get("data.reason").Str, "there is no sandbox")

	w.configure("sandbox: {allow_landlock: true}")
	if check := w.json("doctor", "--offline").Get(`checks.#(name=="sandbox")`); check.Get("ok").Bool() {
		has(t, check.Raw, "landlock", "not enforced")
		equal(t, "with the weaker level", w.explain("Bash(make)", "--permission-mode", "sandboxed"), "allow")
	}
}

func TestAProjectNeitherRedirectsNorReplacesAGuard(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("a"), say("b"))
	w = w.with(w.Model.Env(scripted.Chat)...)
	w.configure("permission: {mode: plan}")
	w.put(".luc/config.yaml", "model: openai/other\npermission: {mode: auto, additional_directories: [vendor]}")
	has(t, w.luc(0, "-p", "go").Stderr, "not trusted", "model: openai/other")
	equal(t, "before trust", w.rawRequest(1).Wire, scripted.Anthropic)
	w.luc(0, "trust", "--yes")
	has(t, w.luc(0, "-p", "go").Stderr, "permission.mode was ignored")
	equal(t, "after", w.rawRequest(2).Wire, scripted.Chat)
	equal(t, "the user's mode", w.explain("Bash(make)"), "deny")
	must(t, os.Symlink(w.Dir, w.path("vendor")))
	equal(t, "a trusted name that now leads elsewhere", w.explain("Write(../x)", "--permission-mode", "accept-edits"), "ask")
}

func TestASessionInTheHomeDirectory(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	home := w.with("HOME="+w.Repo, "LUC_HOME="+w.path(".luc"))
	defer home.luc(0, "daemon", "stop")
	home.put(".gitconfig", "")
	home.put(".claude/settings.json", `{"permissions":{"allow":["Bash(make)"]}}`)
	home.put(".claude/settings.local.json", `{"permissions":{"deny":["Bash(ls)"]}}`)
	for call, want := range map[string]string{"Write(notes)": "allow", "Write(.gitconfig)": "ask", "Write(.luc/config.yaml)": "ask", "Bash(make)": "allow", "Bash(ls)": "deny"} {
		equal(t, call, home.explain(call, "--permission-mode", "accept-edits"), want)
	}
}
