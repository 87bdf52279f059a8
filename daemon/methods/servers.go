package daemon

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/rpc/server"
)

// serverOwner owns MCP servers, which sessions share.
const serverOwner = "mcp"

// serverMethods configure MCP servers and ask after them.
type serverMethods struct{ *caller }

func (m serverMethods) file(where api.Where) (string, error) {
	if where.Scope != api.ForProject {
		return disk.Resolve("/", "", filepath.Join(m.own.Home, "mcp.json"))
	}
	_, root, err := m.locate(where.Cwd)
	return filepath.Join(root, ".mcp.json"), err
}

func (m serverMethods) add(_ *server.Call, p api.AddServerParams) (file api.FileRef, err error) {
	if file.Path, err = m.file(p.Where); err == nil {
		err = mcp.Add(m.files, file.Path, p.Name, p.Server)
	}
	return file, err
}

func (m serverMethods) remove(_ *server.Call, p api.Named) (file api.FileRef, err error) {
	if file.Path, err = m.file(p.Where); err == nil {
		err = mcp.Remove(m.files, file.Path, p.Name)
	}
	return file, err
}

func (m serverMethods) list(call *server.Call, p api.ServerParams) (list api.Servers, err error) {
	err = m.attending(call, p.RuntimeParams, func(at *attendant) (err error) {
		if list.Servers = at.serverStates(call.Context, p.Name, p.Connect); p.Name != "" && len(list.Servers) == 0 {
			_, err = at.patron().terms.find(p.Name, api.KindServer)
		}
		return err
	})
	return list, err
}

// serverStates describes the session's servers, or the one with a name.
func (at *attendant) serverStates(ctx context.Context, name string, connect bool) []api.ServerState {
	c, states := at.crew.Load(), []api.ServerState{}
	servers := c.assets.Servers
	if name != "" {
		found, _ := asset.Find(c.assets.Assets, name, api.KindServer)
		servers = asset.Definitions[mcp.Definition](found)
	}
	if len(servers) > 0 {
		states = at.servers.States(ctx, c.session, servers, connect)
	}
	secrets := at.patron().terms.secrets
	for i := range states {
		states[i].Error = secrets.Redact(states[i].Error)
	}
	for _, a := range c.assets.Held {
		if d, isServer := a.Definition.(mcp.Definition); a.Kind == api.KindServer && (name == "" || strings.EqualFold(name, a.Name)) {
			state := api.ServerState{Name: a.Name, Source: a.Source, Status: "untrusted"}
			if isServer {
				state.Target = d.Target()
			}
			states = append(states, state)
		}
	}
	return states
}

func (m serverMethods) login(call *server.Call, p api.LoginParams) (login api.Login, err error) {
	err = m.attending(call, p.RuntimeParams, func(at *attendant) error {
		found, err := at.patron().terms.find(p.Name, api.KindServer)
		if d, _ := found.Definition.(mcp.Definition); err == nil {
			login, err = at.servers.Login(call.Context, at.crew.Load().session, d, p)
		}
		return err
	})
	return login, err
}
