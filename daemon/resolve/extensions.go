package resolve

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"path/filepath"

	"github.com/luc-harness/luc/adapters/extension/claude/hooks"
	"github.com/luc-harness/luc/adapters/extension/hosted"
	"github.com/luc-harness/luc/adapters/extension/luc"
	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/adapters/tools/browser"
	"github.com/luc-harness/luc/adapters/tools/lsp"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// noSession stands for the id of a session in which extensions are only looked at.
const noSession = "look"

// extensionAdapters is extension.Adapters under one resolution.
type extensionAdapters struct{ *Resolved }

// Of returns the resolution that a session's extensions run under.
func Of(runtime *extension.Runtime) *Resolved { return resolvedOf(runtime.Setup().Adapters) }

func resolvedOf(adapters extension.Adapters) *Resolved { return adapters.(extensionAdapters).Resolved }

// SessionDir is the private folder of a session's extensions.
func (r *Resolver) SessionDir(id string) string {
	return filepath.Join(r.Places.State, "sessions", cmp.Or(id, noSession))
}

// BrowserProfilesDir holds the profiles of the browsers that are open.
func (r *Resolver) BrowserProfilesDir() string { return filepath.Join(r.Places.State, "browsers") }

func (a extensionAdapters) Home(s api.Session) (stateDir, projectDir string, processes tool.Processes) {
	r := a.resolver
	projectDir = filepath.Join(r.Places.State, "extensions", fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.Home()))))
	owner := proc.Owner{Session: cmp.Or(s.ID, noSession), Turn: "extensions", Standby: true}
	return r.SessionDir(s.ID), projectDir, r.Processes.For(owner)
}

func (a extensionAdapters) StartBuiltins(s hook.Session, current func() extension.Adapters) []hook.Instance {
	now := func() *Resolved { return resolvedOf(current()) }
	languageServers := a.resolver.LanguageServers.Extension(func() (map[string]lsp.ServerSettings, []lsp.PluginServer) {
		res := now()
		return res.Settings.LSP.Servers, asset.Definitions[lsp.PluginServer](res.Assets.Assets...)
	})
	webBrowser := browser.Extension(browser.Options{
		Profiles: a.resolver.BrowserProfilesDir(),
		Logins:   func() []browser.Login { return now().Settings.Logins },
		Path:     func() string { return now().Settings.Browser.Path },
		Value: func(ctx context.Context, f browser.Field) (string, error) {
			return now().toolSecret(ctx, f.Env, f.Secret)
		},
		Sandbox: func(ctx context.Context, port int) (net.Conn, error) {
			return a.resolver.Sandbox.Dial(ctx, now().Session.ID, port)
		},
	})
	return []hook.Instance{languageServers(s), webBrowser(s)}
}

func (a extensionAdapters) Prepare(s hook.Session, reloaded bool) {
	s.Shared(hooks.TransportKey, func() any { return a.resolver.Providers.Transport })
	s.Shared(hooks.LimitsKey, func() any { return a.Assets.HookLimits })
	s.Shared(luc.RunningHooksKey, func() any { return a.resolver.RunningHooks })
	if reloaded {
		protocol.MarkReloaded(s, int(a.reloads))
	}
}

func (a extensionAdapters) Servers() hook.Extension {
	if len(a.Assets.Servers) == 0 {
		return nil
	}
	return a.resolver.Servers.Extension(a.Assets.Servers)
}

func (extensionAdapters) Hosted(set api.Hosting, ask hook.AskClient) []hook.Extension {
	return hosted.Extensions(set, ask)
}

func (extensionAdapters) ReplaceTool(builtIn, replacement tool.Tool) tool.Tool {
	return luc.ReplaceBuiltin(builtIn, replacement)
}
