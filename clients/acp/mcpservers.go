package acp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/rpc/wire"
)

// server is an MCP server of the editor's.
type server struct {
	Type, Name, Command, URL string
	Args                     []string
	Env, Headers             []pair
}

type pair struct{ Name, Value string }

func mapOf(pairs []pair) map[string]string {
	values := map[string]string{}
	for _, p := range pairs {
		values[p.Name] = p.Value
	}
	return values
}

// serverFile hands the editor's servers to the daemon, whose log then holds a
// path and none of their secrets. It lies in the session's state folder, which
// tools may not read and which is deleted with the session.
type serverFile struct {
	path    string
	content []byte
}

func newServerFile(o sdk.Options, sessionID string, servers []server) (serverFile, error) {
	if len(servers) == 0 || o.Remote != "" {
		return serverFile{}, nil
	}
	byName := map[string]api.Server{}
	for _, s := range servers {
		byName[s.Name] = api.Server{Type: s.Type, Command: s.Command, Args: s.Args, Env: mapOf(s.Env), URL: s.URL, Headers: mapOf(s.Headers)}
	}
	getenv := os.Getenv
	if o.Environ != nil {
		variables := wire.Variables(o.Environ)
		getenv = func(name string) string { return variables[name] }
	}
	places, err := wire.Locate(getenv)
	return serverFile{filepath.Join(places.State, "sessions", sessionID, "editor-mcp.json"), encode(object{"mcpServers": byName})}, err
}

// extras makes sure of the file, which another editor in the session may have changed.
func (f serverFile) extras() (api.Extras, error) {
	if f.path == "" {
		return api.Extras{}, nil
	}
	if current, _ := os.ReadFile(f.path); !bytes.Equal(current, f.content) {
		if err := cmp.Or(os.MkdirAll(filepath.Dir(f.path), 0o700), replace(f.path, f.content)); err != nil {
			return api.Extras{}, fmt.Errorf("cannot pass on the editor's MCP servers: %w", err)
		}
	}
	return api.Extras{MCPConfigs: []string{f.path}}, nil
}

// empty takes the secrets off the disk. The file stays, since a turn that names
// it could not be resumed otherwise.
func (f serverFile) empty() {
	if current, err := os.ReadFile(f.path); err == nil && bytes.Equal(current, f.content) {
		_ = replace(f.path, []byte("{}")) // there is nobody left to tell
	}
}

// replace writes in one step, for the owner alone.
func replace(path string, content []byte) error {
	temp, err := os.CreateTemp(filepath.Dir(path), ".mcp")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(content)
	if err = errors.Join(err, temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
