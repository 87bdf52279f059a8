package methods

import (
	"path/filepath"

	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/extension"
)

// Servers configures MCP servers and asks after them.
type Servers struct {
	Resolver *resolve.Resolver
	Runtime  *Runtime
}

// Route implements Group.
func (h *Servers) Route(r Routes) {
	Handle(r, api.MCPAdd, h.add)
	Handle(r, api.MCPRemove, h.remove)
	Handle(r, api.MCPList, h.list)
	Handle(r, api.MCPLogin, h.login)
}

// file returns the file that lists the user's servers, or a project's.
func (h *Servers) file(call Call, where api.Where) (string, error) {
	if where.Scope != api.ForProject {
		return disk.Resolve("/", "", filepath.Join(h.Resolver.Places.Home, "mcp.json"))
	}
	place, err := resolve.Locate(call.Client, where.Cwd)
	return filepath.Join(place.Workspace, ".mcp.json"), err
}

func (h *Servers) add(call Call, p api.AddServerParams) (api.FileRef, error) {
	path, err := h.file(call, p.Where)
	if err != nil {
		return api.FileRef{}, err
	}
	return api.FileRef{Path: path}, mcp.Add(h.Resolver.Files, path, p.Name, p.Server)
}

func (h *Servers) remove(call Call, p api.Named) (api.FileRef, error) {
	path, err := h.file(call, p.Where)
	if err != nil {
		return api.FileRef{}, err
	}
	return api.FileRef{Path: path}, mcp.Remove(h.Resolver.Files, path, p.Name)
}

func (h *Servers) list(call Call, p api.ServerParams) (api.Servers, error) {
	return withExtensions(h.Runtime, call, p.RuntimeParams, toRead, func(runtime *extension.Runtime) (api.Servers, error) {
		config := resolve.Of(runtime).Config()
		states := config.System.ServerStates(call.Context, runtime.Instances().Session, p.Name, p.Connect)
		var err error
		if p.Name != "" && len(states) == 0 {
			_, err = config.Assets.Lookup(p.Name, api.KindServer)
		}
		return api.Servers{Servers: states}, err
	})
}

func (h *Servers) login(call Call, p api.LoginParams) (api.Login, error) {
	return withExtensions(h.Runtime, call, p.RuntimeParams, toRead, func(runtime *extension.Runtime) (api.Login, error) {
		found, err := runtime.Setup().Assets.Lookup(p.Name, api.KindServer)
		if err != nil {
			return api.Login{}, err
		}
		definition, _ := found.Definition.(mcp.Definition)
		return h.Resolver.Servers.Login(call.Context, runtime.Instances().Session, definition, p)
	})
}
