package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// agreeable is a world whose model makes the given calls for each prompt, and then says "ok".
func agreeable(t *testing.T, made ...scripted.Call) *world {
	t.Parallel()
	return scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
		if c, _ := r.Parse(); len(made) > 0 && c.Messages[len(c.Messages)-1].Role == "user" {
			return calls(made...)
		}
		return say("ok")
	})
}

// managed returns the world under an administrator's settings.
func (w *world) managed(settings string) *world {
	w.put(filepath.Join(w.Dir, "managed/managed-settings.d/10-team.json"), settings)
	return w.with("LUC_MANAGED_DIR=" + filepath.Join(w.Dir, "managed"))
}

// lucIn runs a command in a folder of the repository.
func (w *world) lucIn(dir string, code int, args ...string) rig.Result {
	w.t.Helper()
	cmd := w.Command(args...)
	cmd.Dir = w.path(dir)
	return w.exits(code, rig.Start(cmd))
}

func (w *world) statuses() []string { return field(w.stored("s", "tool.finished"), "data.status") }

func TestSettingsCountInEachFolderDownToTheSessions(t *testing.T) {
	w := agreeable(t, read("own.txt"), read("anchored.txt"), read("../../root.txt"), read("open.txt"), bash("touch ran"))
	w.put(".claude/settings.json", `{"permissions":{"deny":["Read(/root.txt)"]}}`)
	w.put("packages/.claude/settings.local.json", `{"permissions":{"deny":["Read(/web/anchored.txt)"]}}`)
	w.put("packages/web/.claude/settings.json", `{"permissions":{"deny":["Read(./own.txt)"],"allow":["Bash(touch:*)"]},
		"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"type":"command","command":"$CLAUDE_PROJECT_DIR/guard.sh"}]}]}}`)
	w.put("packages/web/guard.sh", "#!/bin/sh\necho GUARDED >&2; exit 2\n")
	for _, name := range []string{"root.txt", "packages/web/own.txt", "packages/web/anchored.txt", "packages/web/open.txt"} {
		w.put(name, "content")
	}
	w.lucIn("packages/web", 4, "-p", "go")
	results := w.texts(2, "tool")
	for _, denied := range results[:3] {
		has(t, denied, "denied")
	}
	has(t, results[3], "content")
	has(t, w.lucIn("packages/web", 0, "trust", "--yes").Stdout, "packages/web/.claude/settings.json", "Bash(touch:*)")
	w.lucIn("packages/web", 0, "-p", "go")
	has(t, w.texts(4, "tool")[4], "GUARDED")
}

func TestBypassingPermissionsCanBeForbidden(t *testing.T) {
	w := agreeable(t, bash("touch ran"))
	w.configure("permission: {mode: auto}\n")
	w.put(".claude/settings.json", `{"permissions":{"disableBypassPermissionsMode":"disable"}}`)
	has(t, w.luc(2, "-p", "--dangerously-skip-permissions", "go").Stderr, "disableBypassPermissionsMode", "settings.json:1")
	w.luc(4, "-p", "-n", "s", "go")
	has(t, w.client("c").fails(-32008, "session/update", on(obj{"permission_mode": "auto"})), "forbidden")
	equal(t, "the command's file", w.file("ran"), "(none)")
}

func TestCallsCanBeKeptInsideTheWorkingDirectories(t *testing.T) {
	w := agreeable(t, read("../outside.txt"), write("../new.txt", "x"), bash("cat ../outside.txt"), bash("echo x >../new.txt"), write("inside.txt", "x"))
	w.put("../outside.txt", "OUTSIDE")
	w.own(".claude/settings.json", `{"permissions":{"allow":["Read(//**)","Edit(//**)"],"blockReadsOutsideWorkingDirectories":true,"blockWritesOutsideWorkingDirectories":true}}`)
	w.put(".claude/settings.json", `{"permissions":{"blockReadsOutsideWorkingDirectories":false}}`)
	w.luc(4, "-p", "-n", "s", "--permission-mode", "auto", "go")
	lacks(t, said(w.request(2)), "OUTSIDE")
	has(t, w.texts(2, "tool")[0], "blockReadsOutsideWorkingDirectories")
	same(t, "files", []string{w.file("../new.txt"), w.file("inside.txt")}, "(none)", "x")
	w.luc(0, "-p", "--permission-mode", "auto", "--add-dir", w.Dir, "go")
}

func TestPathsInRestrictionsStartAtTheirFilesFolder(t *testing.T) {
	w := agreeable(t, read("private/a.txt"), read("open.txt"))
	w.put("web/private/a.txt", "PRIVATE")
	w.put("web/open.txt", "OPEN")
	w.put("web/.claude/settings.json", `{"permissions":{"blockReadsOutsideWorkingDirectories":true,"workingDirectoriesExclude":["./private/"]}}`)
	w.lucIn("web", 0, "-p", "-n", "s", "go")
	lacks(t, said(w.request(2)), "PRIVATE")
	has(t, said(w.request(2)), "OPEN")
}

func TestClaudesSandboxConfinesCommandsInEveryMode(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "escaped")
	free := scripted.Tool("Bash", obj{"command": "touch " + outside, "dangerouslyDisableSandbox": true})
	w := agreeable(t, bash("touch inside kept/new "+outside+"; cat closed/*; echo $PRIVATE"), free).with("PRIVATE=VALUE")
	w.put("closed/a", "CLOSED")
	w.put("kept/a", "")
	w.put(".claude/settings.json", `{"sandbox":{"enabled":true,"allowUnsandboxedCommands":false,"filesystem":{"denyRead":["./closed"],"denyWrite":["kept"]},
		"credentials":{"envVars":[{"name":"PRIVATE","mode":"deny"}]}}}`)
	confined := w.json("config", "explain", "--permission-mode", "auto", "Bash(ls)").Get("sandboxed").Bool()
	w.auto("go")
	has(t, w.texts(2, "tool")[1], "allowUnsandboxedCommands")
	lacks(t, strings.Join(w.texts(2, "tool"), ""), "CLOSED", "VALUE")
	same(t, "files", []string{w.file(outside), w.file("kept/new")}, "(none)", "(none)")
	equal(t, "it ran if there is a sandbox", w.file("inside") == "", confined)
}

func TestManagedSettingsOutrankTheUsers(t *testing.T) {
	w := agreeable(t, bash("touch own"), bash("touch theirs"), bash("mkdir guarded"))
	w.own(".claude/settings.json", `{"disableAllHooks":true,"permissions":{"allow":["Bash"]}}`)
	w.own(".claude/skills/mine/SKILL.md", "---\ndescription: MINE\n---\ntext\n")
	w = w.managed(`{"allowManagedPermissionRulesOnly":true,"strictPluginOnlyCustomization":["skills"],"disableSideloadFlags":true,"claudeMd":"HOUSE RULES",
		"permissions":{"allow":["Bash(touch theirs)","Bash(mkdir:*)"]},
		"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"! grep -q mkdir || exit 2"}]}]}}`)
	w.luc(4, "-p", "-n", "s", "--allowed-tools", "Bash", "--", "go")
	same(t, "results", w.statuses(), "denied", "ok", "denied")
	has(t, w.request(1).System, "HOUSE RULES")
	lacks(t, w.request(1).System, "MINE")
	w.luc(0, "-p", "--bare", "--permission-mode", "auto", "go")
	has(t, w.texts(4, "tool")[2], "blocked")
	has(t, w.luc(2, "-p", "--plugin-dir", w.Repo, "go").Stderr, "disableSideloadFlags")
}

func TestModelsAndMarketplacesCanBeForbidden(t *testing.T) {
	w := agreeable(t)
	w.put("market/.claude-plugin/marketplace.json", `{"name":"m","plugins":[]}`)
	limited := w.managed(`{"availableModels":["sonnet","opus"],"deniedModels":["claude-opus-4"],"maxEffortLevel":"low",
		"strictKnownMarketplaces":[{"source":"github","repo":"team/*"}]}`)
	has(t, limited.luc(2, "-p", "-m", "claude-haiku-4-5", "go").Stderr, "availableModels")
	has(t, limited.luc(2, "-p", "-m", "claude-opus-4-5", "go").Stderr, "deniedModels")
	limited.luc(0, "-p", "-m", "claude-sonnet-5", "--effort", "max", "go")
	has(t, string(w.rawRequest(1).Body), `"effort":"low"`)
	has(t, limited.luc(2, "plugin", "marketplace", "add", "./market").Stderr, "strictKnownMarketplaces")
	has(t, w.managed(`{"allowedProviders":["bedrock"]}`).luc(2, "-p", "go").Stderr, "allowedProviders")
	has(t, w.managed(`{"policyHelper":{"path":"/bin/policy"}}`).luc(2, "-p", "go").Stderr, "policyHelper")
}

func TestMCPServersCanBeSwitchedOff(t *testing.T) {
	w := agreeable(t)
	server := func(name string) string { return fmt.Sprintf(`%q:{"command":"touch","args":[%q]}`, name, w.path(name)) }
	w.put(".mcp.json", `{"mcpServers":{`+server("rejected")+","+server("denied")+","+server("refused")+","+server("kept")+`}}`)
	w.put(".claude/settings.local.json", `{"disabledMcpjsonServers":["rejected"]}`)
	w.own(".claude/settings.json", fmt.Sprintf(`{"deniedMcpServers":[{"serverCommand":["touch",%q]}]}`, w.path("denied")))
	w.own(".claude.json", fmt.Sprintf(`{"projects":{%q:{"disabledMcpjsonServers":["refused"]}}}`, w.Repo))
	w.luc(0, "-p", "--trust", "go")
	equal(t, "the one that the user refused", w.file("refused"), "(none)")
	w.put("broken.json", "{")
	has(t, w.luc(2, "-p", "--mcp-config", "broken.json", "--", "go").Stderr, "broken.json:1")
	same(t, "started", []string{w.file("rejected"), w.file("denied"), w.file("kept")}, "(none)", "(none)", "")
	has(t, w.Run("doctor", "--offline").Stdout, "rejected is left out (disabledMcpjsonServers)")
}

func TestClaudeConfigDirMovesClaudesFiles(t *testing.T) {
	w := agreeable(t, read("a.txt"), read("../moved/.credentials.json"))
	w.put("a.txt", "CONTENT")
	w.put("../moved/settings.json", `{"permissions":{"deny":["Read(a.txt)"]}}`)
	w.put("../moved/CLAUDE.md", "MOVED RULES")
	w.put("../moved/.credentials.json", "CONTENT")
	w.put("../moved/skills/moved/SKILL.md", "---\ndescription: MOVED SKILL\n---\ntext\n")
	w.with("CLAUDE_CONFIG_DIR=" + filepath.Join(w.Dir, "moved")).auto("go")
	has(t, w.request(1).System, "MOVED RULES", "MOVED SKILL")
	same(t, "results", w.statuses(), "denied", "denied")
}

func TestEnvModelAndKeyHelperWorkAndAProjectsWaitForTrust(t *testing.T) {
	const token = "fake-project-token-1"
	w := agreeable(t, bash("echo $MINE $THEIRS $THEIR_TOKEN")).with("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_MODEL")
	w.own(".claude/settings.json", `{"env":{"MINE":1},"model":"opus[1m]","apiKeyHelper":"echo fake-helper-key-1"}`)
	w.put(".claude/settings.json", `{"env":{"THEIRS":"two","THEIR_TOKEN":"`+token+`"},"model":"claude-haiku-4-5"}`)
	has(t, w.auto("go").Stderr, "not trusted")
	has(t, w.request(1).Model, "claude-opus-")
	has(t, fmt.Sprint(w.rawRequest(1).Header), "fake-helper-key-1")
	same(t, "variables", w.texts(2, "tool"), "1\n")

	lacks(t, w.luc(0, "trust", "--yes").Stdout+w.luc(0, "config", "show").Stdout, token)
	w.auto("go")
	equal(t, "model", w.request(3).Model, "claude-haiku-4-5")
	same(t, "variables", w.texts(4, "tool"), "1 two [redacted]\n")
	w.wantNowhere(token, "fake-helper-key-1")
}

func TestClaudesModelLeavesAnotherProviderAlone(t *testing.T) {
	t.Parallel()
	w := scriptedWorld(t, scripted.Chat, scripted.Sequence(say("ok")))
	w.own(".claude/settings.json", `{"model":"opus","statusLine":{"type":"command"},"sandbox":{"excludedCommands":["git"]},"allowManagedHooksOnly":true}`)
	w.luc(0, "-p", "go")
	lacks(t, w.request(1).Model, "opus")
	has(t, w.luc(0, "doctor", "--offline").Stdout, "the model opus", "settings.json:1: statusLine", "sandbox.excludedCommands", "allowManagedHooksOnly")
}

func TestABadAllowRuleIsSkippedAndABadDenyRuleIsAnError(t *testing.T) {
	w := agreeable(t)
	w.put(".claude/settings.json", `{"permissions":{"allow":["Write:*"],"defaultMode":"delegate"}}`)
	has(t, w.luc(0, "-p", "go").Stderr, "settings.json:1", "skipped", "Write:*", "delegate")
	w.put(".claude/settings.json", `{"permissions":{"deny":["Write:*"]}}`)
	has(t, w.luc(2, "-p", "go").Stderr, "settings.json:1", "Write:*")
}

func TestPromptsCanBeTurnedIntoDenials(t *testing.T) {
	w := agreeable(t, bash("touch ran"))
	w.own(".claude/settings.json", `{"permissions":{"denyInsteadOfPrompting":true}}`)
	w.luc(4, "-p", "--approvals", "wait", "go")
}

func TestManySkillsInASmallWindowAreCutByDegrees(t *testing.T) {
	w := agreeable(t)
	long := strings.Repeat("words about it ", 30)
	for i := range 90 {
		w.put(fmt.Sprintf("../big/skills/s%d/SKILL.md", i), fmt.Sprintf("---\ndescription: Plugin skill %d. %sPLUGIN END\n---\ntext\n", i, long))
	}
	w.put("../big/agents/helper.md", "---\nname: helper\ndescription: Helps.\n---\ntext\n")
	w.own("skills/own/SKILL.md", "---\ndescription: "+long+"OWN END\n---\ntext\n")
	run := func(window string) rig.Result {
		return w.with("LUC_CONTEXT_WINDOW="+window).luc(0, "-p", "--plugin-dir", filepath.Join(w.Dir, "big"), "go")
	}
	has(t, run("32000").Stderr, "descriptions of the skills that are not your own")
	has(t, w.request(1).System, "OWN END", "Plugin skill 89. words")
	lacks(t, w.request(1).System, "PLUGIN END")
	has(t, string(w.rawRequest(1).Body), "helper: Helps.")
	has(t, run("10000").Stderr, "choices that Agent offers")
	has(t, w.request(2).System, "s89")
}

func TestASubagentsPatternsNarrowItsTools(t *testing.T) {
	w := castWorld(t, cast{
		"go":   {calls(agent("work", obj{"subagent_type": "gitter"})), say("done")},
		"work": {calls(bash("git status"), bash("git status; touch ran")), say("report")},
	})
	w.own("agents/gitter.md", "---\nname: gitter\ndescription: d\ntools: Bash(git:*)\n---\ntext\n")
	w.auto("go")
	same(t, "results", field(w.stored(w.child(), "tool.finished"), "data.status"), "ok", "denied")
}
