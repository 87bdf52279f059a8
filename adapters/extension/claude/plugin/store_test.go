package plugin

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/luc-harness/luc/api"
)

const lint = `{"name":"lint","source":"./lint","version":"1.0.0"}`

func TestInstallUpdateAndUninstall(t *testing.T) {
	m := newMachine(t)
	m.market("acme", lint, tree{"lint/" + manifestFile: `{"name":"linter","version":"2.0.0","hooks":` + aHook + `}`, "lint/stop.sh": "", "lint/.git/HEAD": ""})
	params := api.InstallParams{Source: "lint"}
	shown := must(m.Install(t.Context(), params))
	same[any](t, "shown", []any{shown.Name, shown.Version, shown.Installed, shown.Remote, len(m.on())}, "lint@acme", "2.0.0", false, false, 0)
	has(t, shown.Assets[1].Runs, "${CLAUDE_PLUGIN_ROOT}/stop.sh")

	tree{"acme/lint/commands/new.md": "x"}.in(m.UserHome)
	params.Accept = shown.Digest
	has(t, refusal(m.Install(t.Context(), params)), "not those that were shown")

	first := must(m.install("lint@acme", ""))
	same[any](t, "root", []any{filepath.Base(first.Dir), must(os.Stat(first.Dir+"/stop.sh")).Mode() & 0o100, exists(first.Dir + "/.git")}, "linter", os.FileMode(0o100), false)
	same[any](t, "again", []any{must(m.Install(t.Context(), api.InstallParams{Source: "lint"})).Installed, must(m.install("lint", "")).Dir}, true, first.Dir)

	state := tree{"state": "kept"}.in(dataDir(m.Home, "lint@acme")) + "/state"
	tree{"acme/lint/commands/two.md": "x"}.in(m.UserHome)
	second := must(m.install("lint", ""))
	tree{"acme/lint/commands/zed.md": "x"}.in(m.UserHome)
	must(m.install("lint", ""))
	same(t, "updated", names(m.loaded()), "plugin linter", "command linter:new", "command linter:two", "command linter:zed", "hook")
	same(t, "the oldest copy, the last and the data", []bool{exists(first.Dir), exists(second.Dir), exists(state)}, false, true, true)

	must(m.Uninstall(t.Context(), named("lint", "")))
	same[any](t, "left", []any{len(m.on()), exists(second.Dir), exists(state), len(must(os.ReadDir(m.Staging)))}, 0, false, false, 0)
	has(t, refusal(m.Uninstall(t.Context(), named("lint", ""))), "luc plugin list")
}

func TestScopes(t *testing.T) {
	m := newMachine(t)
	other := m.elsewhere()
	m.market("acme", lint, tree{"lint/commands/c.md": "x"})
	where := func() []int { return []int{len(m.on()), len(other.on())} }
	must(m.install("lint", api.ForProject))
	same(t, "for the project", m.on(), "lint@acme")
	same(t, "listed elsewhere, and the project's files", []int{len(must(other.List(t.Context(), api.Where{})).Packages), len(must(os.ReadDir(m.Workspace)))}, 0, 1)
	m.enable("lint", "", false)
	same(t, "disabled", where(), 0, 0)
	m.enable("lint", "", true)
	same(t, "enabled", where(), 1, 0)
	has(t, refusal(m.Uninstall(t.Context(), named("lint", api.ForUser))), "--scope project")
	must(other.install("lint", ""))
	must(other.Uninstall(t.Context(), named("lint", "")))
	same(t, "the project keeps it", names(m.loaded()), "plugin lint", "command lint:c")
	m.enable("lint", api.ForUser, true)
	m.enable("lint", api.ForProject, false)
	same(t, "off here", where(), 0, 1)
	has(t, refusal(other.Uninstall(t.Context(), named("lint", api.ForProject))), "luc plugin disable")
}

func TestAProjectsSettings(t *testing.T) {
	m := newMachine(t)
	m.market("acme", lint+`,{"name":"guard","source":"./lint"}`, tree{"lint/commands/c.md": "x"})
	must(m.install("lint", ""))
	must(m.install("guard", ""))
	m.enable("lint", "", false)
	tree{".claude/settings.json": "\ufeff" + `{"enabledPlugins":{"lint@acme":true,"guard@acme":false,
		"a@new":true,"b@odd":true,"c;id@acme":true,"off@acme":false},
		"extraKnownMarketplaces":{"new":{"source":{"source":"github","repo":"o/r"}},"odd":{"source":{"source":"git","url":"x;id"}}}}`}.in(m.Workspace)
	same(t, "shared", m.on(), "guard@acme", "lint@acme?")
	_, diagnostics := m.enabled()
	same(t, "diagnostics", []int{len(diagnostics)}, 3)
	has(t, fmt.Sprint(diagnostics), "settings.json:2:", "add https://github.com/o/r.git` and then `luc plugin install a@new", "add SOURCE`", `"c;id@acme" is no plugin's id`)
	tree{".claude/settings.local.json": `{"enabledPlugins":{"guard@acme":false}}`}.in(m.Workspace)
	same(t, "local", m.on(), "lint@acme?")
	list := must(m.List(t.Context(), api.Where{})).Packages
	same(t, "listed as disabled", []bool{list[0].Disabled, list[1].Disabled, m.enable("guard", "", true).Disabled}, true, false, true)
	m.enable("guard", api.ForProject, true)
	m.enable("lint", api.ForProject, false)
	same(t, "the user's own choice", m.on(), "guard@acme")
}

func TestInstallsAtOnce(t *testing.T) {
	m := newMachine(t)
	for i := range 4 {
		tree{"commands/c.md": "x"}.in(fmt.Sprintf("%s/p%d", m.UserHome, i))
	}
	var all sync.WaitGroup
	for i := range 12 {
		all.Go(func() {
			if _, err := m.install(fmt.Sprintf("./p%d", i%4), ""); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	same(t, "installed", m.on(), "p0@local", "p1@local", "p2@local", "p3@local")
	same(t, "assets", []int{len(m.loaded().Assets)}, 8)
}

func TestRecordsThatCannotBeUsedStayAsTheyAre(t *testing.T) {
	m := newMachine(t)
	tree{"p/commands/c.md": "x"}.in(m.UserHome)
	for content, want := range map[string]string{
		`{"format":2,"plugins":[]}`: "later luc", `{"plug`: "damaged",
		`{"format":1,"plugins":{"../..@m":{"name":"a","copy":"a"}}}`: "damaged",
	} {
		tree{"plugins/records.json": content}.in(m.Home)
		_, installErr := m.install("./p", "")
		_, uninstallErr := m.Uninstall(t.Context(), named("a", ""))
		_, diagnostics := m.enabled()
		for _, said := range []any{installErr, uninstallErr, diagnostics} {
			has(t, fmt.Sprint(said), want)
		}
		same(t, "the file", []string{string(must(os.ReadFile(recordsPath(m.Home))))}, content)
	}
}
