package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// oddments returns a path in the marketplace whose plugins have the irregularities
// of published ones.
func (w *world) oddments(path string) string {
	dir, err := filepath.Abs(filepath.Join("testdata/marketplace", path))
	must(w.t, err)
	return dir
}

// pluginWorld has some of those plugins installed.
func pluginWorld(t *testing.T, plugins string, replies ...reply) *world {
	t.Parallel()
	w := newWorld(t, replies...)
	has(t, w.luc(0, "plugin", "marketplace", "add", w.oddments(".")).Stdout, "added oddments", "lookout@oddments")
	for name := range strings.FieldsSeq(plugins) {
		has(t, w.luc(0, "plugin", "install", name).Stdout, "installed "+name+"@oddments")
	}
	return w
}

func pluginNeeds(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil {
		t.Skip("the plugin needs " + program)
	}
}

// pluginAssets returns those of a kind that came with a plugin.
func (w *world) pluginAssets(kind string) []gjson.Result {
	w.t.Helper()
	return w.json("inspect").Get(`assets.#(package%"*@*")#|#(kind=="` + kind + `")#`).Array()
}

// heard returns all that the nth request holds from one role.
func (w *world) heard(n int, role string) string {
	w.t.Helper()
	return strings.Join(w.texts(n, role), "\n")
}

func TestPluginsWithOddManifestsLoad(t *testing.T) {
	w := pluginWorld(t, "reviewers handbook office lookout")
	same(t, "versions", field(w.json("plugin", "list").Array(), "[name,version]"),
		`["handbook@oddments","0.3.0"]`, `["lookout@oddments","2.0.0"]`, `["office@oddments",""]`, `["reviewers@oddments","1.0.0"]`)
	same(t, "diagnostics", field(w.json("inspect").Get("diagnostics").Array(), "message"))
	same(t, "skills", field(w.pluginAssets("skill"), "name"), "handbook:writing-commands", "office:sheets", "office:slides")
	same(t, "commands", field(w.pluginAssets("command"), "name"), "handbook:help", "reviewers:help")
	agents := w.pluginAssets("agent")
	same(t, "agents", field(agents, "name"), "handbook:code-reviewer", "reviewers:code-reviewer", "reviewers:gap-finder")
	descriptions := strings.Join(field(agents, "description"), "\n")
	has(t, descriptions, "when: a change is ready", `user: "Is it tested`, "look for the last gap")
	lacks(t, descriptions, "model:", "tools:")
}

func TestPluginCommandsAndSkills(t *testing.T) {
	skill := func(name string) scripted.Call { return scripted.Tool("Skill", obj{"skill": name}) }
	w := pluginWorld(t, "reviewers handbook office",
		say("1"), say("2"), calls(skill("handbook:writing-commands"), skill("reviewers:help"), bash("handbook-page 7")), say("4"))
	w.luc(0, "-p", "/reviewers:help gap-finder")
	has(t, w.heard(1, "user"), "Explain the reviewer called gap-finder.")
	has(t, w.request(1).System, "handbook:writing-commands", "the menus of a command")
	lacks(t, w.request(1).System, "reviewers:help", "unlisted")

	w.luc(0, "-p", "/sheets")
	has(t, w.heard(2, "user"), "`awk '{print $1}'`", "$10.00", "`#REF!` or `#NAME?`", "@scope/pkg")

	w.auto("/handbook:help")
	has(t, w.heard(3, "user"), "Explain the handbook.")
	results := w.heard(4, "tool") + w.heard(4, "user")
	has(t, results, "!`touch example-ran`", "/handbook.\n", "page 7 of the handbook")
	lacks(t, results, "Explain the reviewer")
	equal(t, "the example's file", w.file("example-ran"), "(none)")
}

func TestAPluginCommandEmbedsGitWithoutARule(t *testing.T) {
	w := pluginWorld(t, "ship", say("done"))
	w.put("a.txt", "old\n")
	commit := exec.Command("sh", "-c", "git checkout -qb topic && git add a.txt && git -c user.name=t -c user.email=t@example.com commit -qm 'Add a'")
	commit.Dir, commit.Env = w.Repo, w.Env
	must(t, commit.Run())
	w.put("a.txt", "new\n")
	w.luc(0, "-p", "/ship:commit")
	has(t, w.heard(1, "user"), "Branch: topic", "+new", "Add a")
}

func TestAPluginLoopsUntilTheTranscriptHasItsWord(t *testing.T) {
	pluginNeeds(t, "jq")
	w := pluginWorld(t, "again", say("not yet"), say("nearly"), say("now FINISHED"))
	has(t, w.luc(0, "-p", `/again:loop "fix the build" FINISHED`).Stdout, "now FINISHED")
	has(t, w.heard(1, "user"), "task <fix the build> until <FINISHED>")
	equal(t, "requests", w.requestCount(), 3)
	has(t, w.texts(3, "user")[2], "fix the build")
	equal(t, "state", w.file(".claude/again.local.md"), "(none)")
}

func TestAPluginHookImportsItselfAndDenies(t *testing.T) {
	pluginNeeds(t, "python3")
	try := calls(bash("touch forbidden"), bash("touch fine"))
	w := pluginWorld(t, "tripwire", try, say("ok"), try, say("ok"), try, say("ok"), try, say("ok"))
	w.put(".claude/tripwire.local.md", "forbidden\nhazard\n")
	has(t, w.auto("a hazard").Stderr, "the prompt mentions hazard")
	has(t, w.heard(2, "tool"), "tripwire forbids forbidden")
	same(t, "files", []string{w.file("forbidden"), w.file("fine")}, "(none)", "")

	w = w.with("PYTHONDONTWRITEBYTECODE=1")
	w.luc(0, "-p", "--permission-mode", "auto", "--bare", "--plugin-dir", w.oddments("plugins/tripwire")+"/", "go")
	has(t, w.heard(4, "tool"), "tripwire forbids forbidden")
	w.luc(0, "-p", "--permission-mode", "auto", "--bare", "go")
	lacks(t, w.heard(6, "tool"), "tripwire")
	equal(t, "the file", w.file("forbidden"), "")
	w.luc(0, "plugin", "disable", "tripwire")
	w.luc(0, "-p", "--permission-mode", "auto", "go")
	lacks(t, w.heard(8, "tool"), "tripwire")
}

func TestPluginHooksWithOddOutput(t *testing.T) {
	w := pluginWorld(t, "lookout needy", calls(write("a.txt", "a"), bash("git status"), bash("git log --all"), bash("git --version")), say("ok"))
	has(t, w.auto("go").Stderr, "no-such-interpreter")
	has(t, w.heard(1, "user"), "from JSON over two lines", "from the second record", "from plain text")
	lacks(t, w.heard(1, "user"), "metrics", "{}")
	has(t, w.heard(2, "tool")+w.heard(2, "user"), "lookout saw the edit", "lookout saw git")
	equal(t, "runs under the two rules", w.file(filepath.Join(w.Home, "plugins/data/lookout@oddments/seen")), "git\ngit\n")
}

func TestAProjectSwitchesOnAPluginOnlyWithTrust(t *testing.T) {
	w := pluginWorld(t, "lookout", say("1"), say("2"))
	w.luc(0, "plugin", "disable", "lookout")
	has(t, w.luc(0, "plugin", "list").Stdout, "disabled")
	w.put(".claude/settings.json", `{"enabledPlugins":{"lookout@oddments":true,"ship@oddments":true}}`)
	has(t, w.json("inspect").Get("diagnostics").Raw, "luc plugin install ship@oddments")
	w.luc(0, "-p", "go")
	lacks(t, w.heard(1, "user"), "from plain text")
	has(t, w.luc(0, "trust", "--yes").Stdout, "say.sh plain")
	w.luc(0, "-p", "go")
	has(t, w.heard(2, "user"), "from plain text")

	w.luc(0, "plugin", "uninstall", "lookout")
	same(t, "plugins", field(w.pluginAssets("plugin"), "name"))
	has(t, w.luc(2, "plugin", "install", "ship", "--scope", "world").Stderr, "user or project")
	has(t, w.luc(0, "plugin", "marketplace", "update").Stdout, "updated oddments")
	has(t, w.luc(0, "plugin", "marketplace", "list").Stdout, "ship@oddments: A command that embeds git")
	w.luc(0, "plugin", "marketplace", "remove", "oddments")
	equal(t, "marketplaces", w.json("plugin", "marketplace", "list").Get("#").Int(), 0)
}

func TestImportOfPluginsAndServers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, say("ok"))
	home := func(name string) string { return filepath.Join(w.Home, name) }
	w.put(home(".claude.json"), `{"mcpServers":{"db":{"command":"false","env":{"TOKEN":"hunter2-0123456789"}}}}`)
	w.put(home(".claude/settings.json"), `{"enabledPlugins":{"handbook@oddments":true}}`)
	w.put(home(".claude/plugins/installed_plugins.json"), `{"version":2,"plugins":{"handbook@oddments":[{"scope":"user","installPath":"`+w.oddments("plugins/handbook")+`"}]}}`)
	w.put(home(".claude/plugins/known_marketplaces.json"), `{"oddments":{"source":{"source":"directory"},"installLocation":"`+w.oddments(".")+`"}}`)

	shown := w.luc(1, "import").Stderr
	has(t, shown, "server db", "handbook@oddments 0.3.0", "handbook-page", "luc import --yes")
	lacks(t, shown+w.json("import").Raw, "hunter2")
	same(t, "before", []string{w.file(home("mcp.json")), w.json("plugin", "list").Get("#").Raw}, "(none)", "0")

	equal(t, "imported", w.json("import", "--yes").Get("imported").Bool(), true)
	has(t, w.file(home("mcp.json")), "hunter2-0123456789")
	has(t, w.luc(0, "import", "--yes").Stdout, "luc has it", "nothing to import")
	w.luc(0, "-p", "/handbook:help")
	has(t, w.heard(1, "user"), "Explain the handbook.")
	w.luc(0, "plugin", "install", "ship@oddments")
}
