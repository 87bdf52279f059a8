package daemon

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
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/rpc/server"
)

// fetchOwner owns the programs that fetch packages.
const fetchOwner = "fetch"

func (c *caller) fetcher() download.Fetcher {
	return download.Fetcher{
		Processes: c.processes.For(proc.Owner{Session: fetchOwner}), Transport: c.providers.pool.Transport(c.env.get),
		Environ: c.env.without(provider.Setup{}.KeyVariables(), nil),
	}
}

func (c *caller) packageStore(root string) install.Store {
	return install.Store{
		Home: c.own.Home, Workspace: root, Staging: filepath.Join(c.own.State, "staging"), Files: c.files, Fetcher: c.fetcher(), UserHome: cmp.Or(c.env["HOME"], c.own.User),
		Load: func(files asset.Files, dir string) asset.Found {
			return luc.Load(files, dir, luc.Options{Package: true})
		},
	}
}

func (c *caller) pluginStore(root string) plugin.Store {
	return plugin.Store{
		Home: c.own.Home, Workspace: root, Staging: filepath.Join(c.own.State, "staging"), Files: c.files, Fetcher: c.fetcher(), UserHome: cmp.Or(c.env["HOME"], c.own.User),
		Getenv: c.env.get,
		Admits: func(address string) error {
			settings, _, err := c.load(api.Session{}, api.Extras{})
			if err != nil {
				return err
			}
			if source := settings.Restrictions.Assets.RefusesMarketplace(address); source != "" {
				return forbidden("the marketplace "+tool.PublicURL(address)+" is", source)
			}
			return nil
		},
	}
}

// located are parameters that name a directory.
type located[P any] interface {
	*P
	Dir() *string
}

// handleIn registers a method of a store that is opened in the client's workspace.
func handleIn[S, P, R any, PP located[P]](r server.Router, c *caller, m api.Method[P, R], open func(root string) S, method func(S, context.Context, P) (R, error)) {
	server.Handle(r, m, func(call *server.Call, p P) (result R, err error) {
		dir := PP(&p).Dir()
		cwd, root, err := c.locate(*dir)
		if *dir = cwd; err != nil {
			return result, err
		}
		store := open(root)
		if err := call.Yield(); err != nil {
			return result, err
		}
		return method(store, call.Context, p)
	})
}

func (c *caller) routeInstalls(r server.Router) {
	handleIn(r, c, api.PackageInstall, c.packageStore, install.Store.Install)
	handleIn(r, c, api.PackageRemove, c.packageStore, install.Store.Remove)
	handleIn(r, c, api.PackageList, c.packageStore, install.Store.List)
	handleIn(r, c, api.PackageInspect, c.packageStore, install.Store.Inspect)
	handleIn(r, c, api.PackageValidate, c.packageStore, install.Store.Validate)
	handleIn(r, c, api.PackagePack, c.packageStore, install.Store.Pack)

	handleIn(r, c, api.PluginInstall, c.pluginStore, plugin.Store.Install)
	handleIn(r, c, api.PluginUninstall, c.pluginStore, plugin.Store.Uninstall)
	handleIn(r, c, api.PluginEnable, c.pluginStore, plugin.Store.Enable)
	handleIn(r, c, api.PluginList, c.pluginStore, plugin.Store.List)
	handleIn(r, c, api.MarketplaceAdd, c.pluginStore, plugin.Store.AddMarketplace)
	handleIn(r, c, api.MarketplaceRemove, c.pluginStore, plugin.Store.RemoveMarketplace)
	handleIn(r, c, api.MarketplaceUpdate, c.pluginStore, plugin.Store.UpdateMarketplace)
	handleIn(r, c, api.MarketplaceList, c.pluginStore, plugin.Store.ListMarketplaces)
	handleIn(r, c, api.ClaudeImport, c.pluginStore, plugin.Store.Import)
}
