package plugin

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/api"
)

func (m machine) adopt(accept string) (api.Adoption, error) {
	return m.Import(m.t.Context(), api.AdoptParams{Cwd: m.Workspace, Accept: accept})
}

func TestImport(t *testing.T) {
	m := newMachine(t)
	m.Fetcher = download.Fetcher{} // which cannot run git
	m.Getenv = func(name string) string { return map[string]string{"CLAUDE_CONFIG_DIR": "~/claude"}[name] }
	claude := tree{
		".claude.json": `{"mcpServers":{"db":{"command":"db","args":["--api-key","hunter2-arg"],"env":{"TOKEN":"hunter2-env"}},"mine":{"command":"theirs"},"bad":{},"odd":null},
			"projects":{"` + m.Workspace + `":{"mcpServers":{"db":{"command":"other"},"wiki":{"type":"http","url":"https://wiki.example/mcp","headers":{"X-Key":"hunter2-header"},"oauth":{}}}},
			"/other":{"mcpServers":{"foreign":{"command":"x"}}}}}`,
		"settings.json": `{"enabledPlugins":{"docs@acme":true,"off@acme":false,"here@acme":true}}`,
		"plugins/installed_plugins.json": `{"version":2,"plugins":{
			"docs@acme":[{"scope":"user","installPath":"~/claude/plugins/cache/1.0"}],"off@acme":[{"scope":"user","installPath":"~/claude/plugins/cache/1.0"}],
			"here@acme":[{"scope":"local","projectPath":"` + m.Workspace + `","installPath":"~/claude/plugins/cache/1.0"}],
			"there@acme":[{"scope":"project","projectPath":"/other","installPath":"~/claude/plugins/cache/1.0"}],
			"gone@acme":[{"scope":"user"}],"../x@acme":[{"scope":"user","installPath":"~/claude/plugins/cache/1.0"}]}}`,
		"plugins/known_marketplaces.json":          `{"acme":{"source":{"source":"github","repo":"o/r"},"installLocation":"~/claude/plugins/marketplaces/acme"}}`,
		"plugins/marketplaces/acme/" + catalogFile: `{"name":"acme","plugins":[{"name":"docs","source":"./","strict":false,"skills":["./skills/b"]}]}`,
		"plugins/cache/1.0/skills/a/SKILL.md":      aSkill, "plugins/cache/1.0/skills/b/SKILL.md": aSkill,
	}.in(m.UserHome + "/claude")
	before := must(download.Digest(claude))
	tree{"mcp.json": `{"mcpServers":{"mine":{"command":"ours"}}}`}.in(m.Home)

	shown := must(m.adopt(""))
	same[any](t, "shown", []any{len(shown.Servers), len(shown.Plugins), len(m.on()), strings.Contains(fmt.Sprint(shown), "hunter2")}, 2, 3, 0, false)
	has(t, strings.Join(shown.Skipped, "\n"), "mine: luc has", "server bad:", "server odd:", "db: this project's", "oauth setting of server wiki", "there@acme: it belongs", "gone@acme: its files", "cannot be a name")
	has(t, refusal(m.adopt("stale")), "nothing was imported")

	same(t, "imported", []bool{must(m.adopt(shown.Digest)).Imported}, true)
	has(t, string(must(os.ReadFile(m.Home+"/mcp.json"))), "ours", "hunter2-arg", "hunter2-env", "hunter2-header")
	same(t, "here", names(m.loaded()), "plugin docs", "skill docs:b", "plugin here", "skill here:a", "skill here:b")
	same(t, "elsewhere", m.elsewhere().on(), "docs@acme")
	market := must(m.ListMarketplaces(t.Context(), api.Where{})).Marketplaces[0]
	same(t, "marketplace", []string{market.Source, market.Plugins[0].Name}, "https://github.com/o/r.git", "docs@acme")

	again := must(m.adopt(""))
	same[any](t, "left, and Claude Code's files", []any{len(again.Servers), len(again.Plugins), must(download.Digest(claude))}, 0, 0, before)
}

func TestImportOfTheFirstFormatBesideABrokenFile(t *testing.T) {
	m := newMachine(t)
	same(t, "without Claude Code", must(m.adopt("")).Skipped)
	tree{
		".claude.json": "{\n\"mcpServers\":", ".claude/settings.json": `{"enabledPlugins":{"old@acme":true}}`, "old/commands/c.md": "x",
		".claude/plugins/installed_plugins.json": "\ufeff" + `{"version":1,"plugins":{"old@acme": {"version":"1.0.0","installPath":"` + m.UserHome + `/old","isLocal":true}}}`,
	}.in(m.UserHome)
	has(t, fmt.Sprint(must(m.adopt(must(m.adopt("")).Digest)).Skipped), ".claude.json:2:")
	same(t, "assets", names(m.loaded()), "plugin old", "command old:c")
}
