package methods

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/luc-harness/luc/adapters/extension/claude/plugin"
	"github.com/luc-harness/luc/adapters/extension/install"
	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/adapters/extension/luc"
	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/agent"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// downloadOwner owns the programs that download packages.
const downloadOwner = "fetch"

// Installs installs and removes packages, plugins and marketplaces.
type Installs struct {
	Resolver *resolve.Resolver
}

// Route implements Group.
func (h *Installs) Route(r Routes) {
	handleInStore(r, api.PackageInstall, h.packages, install.Store.Install)
	handleInStore(r, api.PackageRemove, h.packages, install.Store.Remove)
	handleInStore(r, api.PackageList, h.packages, install.Store.List)
	handleInStore(r, api.PackageInspect, h.packages, install.Store.Inspect)
	handleInStore(r, api.PackageValidate, h.packages, install.Store.Validate)
	handleInStore(r, api.PackagePack, h.packages, install.Store.Pack)

	handleInStore(r, api.PluginInstall, h.plugins, plugin.Store.Install)
	handleInStore(r, api.PluginUninstall, h.plugins, plugin.Store.Uninstall)
	handleInStore(r, api.PluginEnable, h.plugins, plugin.Store.Enable)
	handleInStore(r, api.PluginList, h.plugins, plugin.Store.List)
	handleInStore(r, api.MarketplaceAdd, h.plugins, plugin.Store.AddMarketplace)
	handleInStore(r, api.MarketplaceRemove, h.plugins, plugin.Store.RemoveMarketplace)
	handleInStore(r, api.MarketplaceUpdate, h.plugins, plugin.Store.UpdateMarketplace)
	handleInStore(r, api.MarketplaceList, h.plugins, plugin.Store.ListMarketplaces)
	handleInStore(r, api.ClaudeImport, h.plugins, plugin.Store.Import)
}

// withDir is a pointer to parameters that name a directory.
type withDir[P any] interface {
	*P
	Dir() *string
}

// handleInStore registers a method of a store that is opened in the workspace which the parameters name.
func handleInStore[S, P, R any, PP withDir[P]](
	r Routes, m api.Method[P, R], open func(client session.ClientEnv, workspace string) S, method func(S, context.Context, P) (R, error),
) {
	Handle(r, m, func(call Call, p P) (R, error) {
		var zero R
		dir := PP(&p).Dir()
		place, err := resolve.Locate(call.Client, *dir)
		if err != nil {
			return zero, err
		}
		*dir = place.Cwd
		if err := call.Yield(); err != nil {
			return zero, err
		}
		return method(open(call.Client, place.Workspace), call.Context, p)
	})
}

func (h *Installs) fetcher(client session.ClientEnv) download.Fetcher {
	return download.Fetcher{
		Processes: h.Resolver.Processes.For(proc.Owner{Session: downloadOwner}),
		Transport: h.Resolver.Providers.Transport(client.Getenv),
		Environ:   resolve.Environ(client.Variables, provider.Setup{}.KeyVariables(), nil),
	}
}

func (h *Installs) packages(client session.ClientEnv, workspace string) install.Store {
	own := h.Resolver.Places
	return install.Store{
		Home:      own.Home,
		Workspace: workspace,
		Staging:   filepath.Join(own.State, "staging"),
		Files:     h.Resolver.Files,
		Fetcher:   h.fetcher(client),
		UserHome:  cmp.Or(client.Getenv("HOME"), own.User),
		Load: func(files asset.Files, dir string) asset.Found {
			return luc.Load(files, dir, luc.Options{Package: true})
		},
	}
}

func (h *Installs) plugins(client session.ClientEnv, workspace string) plugin.Store {
	own := h.Resolver.Places
	return plugin.Store{
		Home:      own.Home,
		Workspace: workspace,
		Staging:   filepath.Join(own.State, "staging"),
		Files:     h.Resolver.Files,
		Fetcher:   h.fetcher(client),
		UserHome:  cmp.Or(client.Getenv("HOME"), own.User),
		Getenv:    client.Getenv,
		Admits:    func(address string) error { return h.checkMarketplace(client, address) },
	}
}

// checkMarketplace refuses an address that the settings forbid.
func (h *Installs) checkMarketplace(client session.ClientEnv, address string) error {
	settings, _, err := h.Resolver.LoadSettings(client, api.Session{}, api.Extras{})
	if err != nil {
		return err
	}
	if source := settings.Restrictions.Assets.RefusesMarketplace(address); source != "" {
		return agent.Forbidden("the marketplace "+tool.PublicURL(address)+" is", source)
	}
	return nil
}
