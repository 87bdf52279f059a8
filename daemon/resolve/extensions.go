package daemon

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/tools/browser"
	"github.com/luc-harness/luc/adapters/tools/cron"
	"github.com/luc-harness/luc/adapters/tools/lsp"
	"github.com/luc-harness/luc/adapters/tools/web"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/mode"
	"github.com/luc-harness/luc/engine/task"
	"github.com/luc-harness/luc/engine/tool"
)

// languageOwner owns the language servers, which sessions share.
const languageOwner = "lsp"

// newFixtures returns the extensions that are luc's own. No reload replaces them,
// so an open browser outlasts one.
func (at *attendant) newFixtures(s hook.Session) []hook.Instance {
	return []hook.Instance{
		at.languages.Extension(func() (map[string]lsp.Server, []lsp.PluginServer) {
			t := at.patron().terms
			return t.LSP.Servers, asset.Definitions[lsp.PluginServer](t.assets.Assets...)
		})(s),
		browser.Extension(browser.Options{
			Profiles: at.profilesDir(),
			Logins:   func() []browser.Login { return at.patron().terms.Logins },
			Path:     func() string { return at.patron().terms.Browser.Path },
			Value:    func(ctx context.Context, f browser.Field) (string, error) { return at.secret(ctx, f.Env, f.Secret) },
		})(s),
	}
}

func (s *services) profilesDir() string { return filepath.Join(s.own.State, "browsers") }

// boundTools returns the built-in tools that belong to one session. Without a
// turn in desk they can be listed, but not called.
func (at *attendant) boundTools(desk task.Desk) []tool.Tool {
	t, trees := desk.Turn, sessionTrees{at}
	search := web.SearchTool(func() web.Search { return at.patron().terms.Web.Search }, func(ctx context.Context) (string, error) {
		variable, stored := at.patron().terms.Web.Search.KeyName()
		return at.secret(ctx, variable, stored)
	})
	tools := slices.Concat(
		desk.Tools(),
		[]tool.Tool{mode.ExitPlan(t), mode.EnterPlan(t), mode.EnterWorktree(t, trees), mode.ExitWorktree(t, trees), mode.Brief(t), search, at.configTool()},
		cron.Tools(func() cron.Service { return at.patron().schedules() }),
	)
	for _, fixture := range at.fixtures {
		if fixture.Tools != nil {
			tools = append(tools, fixture.Tools(context.Background())...)
		}
	}
	return tools
}

// secret returns a variable of the client's, else what is stored under a name.
func (at *attendant) secret(ctx context.Context, variable, name string) (string, error) {
	c := at.patron().caller
	if value := at.patron().terms.env[variable]; value != "" {
		return value, nil
	}
	store := c.credentials()
	entries, err := store.Entries()
	name = strings.ToLower(name)
	switch entry, found := entries[name]; {
	case err != nil:
		return "", err
	case found && entry.Secret:
		return store.Read(ctx, name, entry)
	case name == "":
		return "", fmt.Errorf("the variable %s is not set", variable)
	case variable == "":
		return "", fmt.Errorf("no secret %s is stored; run `luc auth set %[1]s`", name)
	}
	return "", fmt.Errorf("set %s, or run `luc auth set %s`", variable, name)
}

// secretNames returns the variables and the stored names that tools take secrets from.
func (t terms) secretNames() (variables, stored []string) {
	variable, name := t.Web.Search.KeyName()
	variables, stored = []string{variable}, []string{name, string(web.Brave), string(web.Tavily)}
	for _, login := range t.Logins {
		for _, field := range login.Fields {
			variables, stored = append(variables, field.Env), append(stored, strings.ToLower(field.Secret))
		}
	}
	return variables, stored
}
