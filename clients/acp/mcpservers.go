package acp

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/rpc/wire"
)

// mcpServer is an MCP server that the editor offers, over any transport.
type mcpServer struct {
	Type, Name, Command, URL string
	Args                     []string
	Env, Headers             []nameValue
}

type nameValue struct{ Name, Value string }

func mapOf(pairs []nameValue) map[string]string {
	values := map[string]string{}
	for _, pair := range pairs {
		values[pair.Name] = pair.Value
	}
	return values
}

// mcpConfigFile hands the editor's servers to the daemon. The daemon's log then holds
// a path, and none of the servers' secrets. The file lies in the session's state
// folder, which tools may not read and which is deleted with the session.
//
// The zero value stands for no servers.
type mcpConfigFile struct {
	path    string
	content []byte
}

func newMCPConfigFile(o sdk.Options, sessionID string, servers []mcpServer) (mcpConfigFile, error) {
	if len(servers) == 0 || o.Remote != "" {
		return mcpConfigFile{}, nil
	}
	environ := o.Environ
	if environ == nil {
		environ = os.Environ()
	}
	variables := wire.Variables(environ)
	places, err := wire.Locate(func(name string) string { return variables[name] })
	if err != nil {
		return mcpConfigFile{}, err
	}
	byName := map[string]api.Server{}
	for _, s := range servers {
		byName[s.Name] = api.Server{
			Type:    s.Type,
			Command: s.Command,
			Args:    s.Args,
			Env:     mapOf(s.Env),
			URL:     s.URL,
			Headers: mapOf(s.Headers),
		}
	}
	return mcpConfigFile{
		path:    filepath.Join(places.State, "sessions", sessionID, "editor-mcp.json"),
		content: encode(map[string]any{"mcpServers": byName}),
	}, nil
}

// write makes sure that the file holds these servers, and returns the extras that name
// the file. It is called before each use, since another editor in the session may have
// changed the file.
func (f mcpConfigFile) write() (api.Extras, error) {
	if f.path == "" {
		return api.Extras{}, nil
	}
	if !f.onDisk() {
		if err := replaceFile(f.path, f.content); err != nil {
			return api.Extras{}, fmt.Errorf("cannot pass on the editor's MCP servers: %w", err)
		}
	}
	return api.Extras{MCPConfigs: []string{f.path}}, nil
}

// erase takes the secrets off the disk. An empty file stays, since a turn that names
// the file could not be resumed otherwise.
func (f mcpConfigFile) erase() {
	if f.onDisk() {
		_ = replaceFile(f.path, []byte("{}")) // There is nobody left to tell of a failure.
	}
}

// onDisk reports whether the file holds these servers.
func (f mcpConfigFile) onDisk() bool {
	current, err := os.ReadFile(f.path)
	return err == nil && bytes.Equal(current, f.content)
}

// replaceFile writes a file in one step, for its owner alone. It makes the folder if need be.
func replaceFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".mcp")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, writeErr := temp.Write(content)
	if err := errors.Join(writeErr, temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
