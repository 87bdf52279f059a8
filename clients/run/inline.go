package run

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/rpc/wire"
)

// Inline is what a job brings as text, where the daemon takes files. The servers and settings may
// hold secrets, so only the paths of their files reach the daemon's log.
type Inline struct {
	// Servers are MCP servers by name, as in .mcp.json.
	Servers map[string]json.RawMessage
	// Settings is a settings file in JSON.
	Settings json.RawMessage
	// Agents are the Markdown files of types of subagent.
	Agents []string
}

// AddMCPConfig adds the servers of a text like .mcp.json. It returns the names of those of the
// type sdk, which it leaves out: they run inside the program that has started luc.
func (in *Inline) AddMCPConfig(text string) (hosted []string, err error) {
	var config struct {
		Servers map[string]json.RawMessage `json:"mcpServers"`
	}
	if json.Unmarshal([]byte(text), &config) != nil || config.Servers == nil { // The error might quote a secret.
		return nil, api.Errorf(api.CodeInvalidParams, `--mcp-config takes a file, or JSON of the form {"mcpServers": {"NAME": {...}}}`)
	}
	return in.AddServers(config.Servers), nil
}

// AddServers is AddMCPConfig for servers that have been decoded.
func (in *Inline) AddServers(servers map[string]json.RawMessage) (hosted []string) {
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		var server struct{ Type string }
		if json.Unmarshal(servers[name], &server) == nil && server.Type == "sdk" {
			hosted = append(hosted, name)
			continue
		}
		if in.Servers == nil {
			in.Servers = map[string]json.RawMessage{}
		}
		in.Servers[name] = servers[name]
	}
	return hosted
}

func (in Inline) empty() bool { return !in.mayHoldSecrets() && len(in.Agents) == 0 }

func (in Inline) mayHoldSecrets() bool { return len(in.Servers) > 0 || in.Settings != nil }

func (in Inline) check(o sdk.Options, detach bool) error {
	switch {
	case in.empty():
		return nil
	case o.Remote != "":
		return api.Errorf(api.CodeInvalidParams,
			"with --remote, MCP servers, settings and agents cannot be given as JSON; put them in files on %s", o.Remote)
	case detach:
		return api.Errorf(api.CodeInvalidParams,
			"JSON in --mcp-config or --settings is kept only while this command runs; with --detach, name a file")
	}
	return nil
}

// eraseScript waits for the end of its input, and then takes the secrets out of the folder $1. The
// file of servers stays, empty, since a turn that names it could not be resumed otherwise. The
// settings go altogether, so that no turn is resumed without their deny rules.
const eraseScript = `trap '' HUP INT TERM; read -r _; rm -f "$1/settings.json"; [ ! -e "$1/mcp.json" ] || echo '{}' >"$1/mcp.json"`

// inlineFiles are the files of an Inline. They lie in the session's state folder, which tools may
// not read and which is deleted with the session. The methods accept nil.
type inlineFiles struct {
	dir string
	// eraser runs eraseScript. It is a process of its own so that it works after kill -9 too.
	eraser *exec.Cmd
	// lifeline is the eraser's input.
	lifeline io.Closer
}

// write writes the files, and adds them to extras.
func (in Inline) write(o sdk.Options, sessionID string, extras *api.Extras) (*inlineFiles, error) {
	environ := o.Environ
	if environ == nil {
		environ = os.Environ()
	}
	variables := wire.Variables(environ)
	places, err := wire.Locate(func(name string) string { return variables[name] })
	if err != nil {
		return nil, err
	}
	files := &inlineFiles{dir: filepath.Join(places.State, "sessions", sessionID, "inline-"+rand.Text())}
	err = os.MkdirAll(files.dir, 0o700)
	if err == nil && in.mayHoldSecrets() {
		err = files.startEraser()
	}
	if err == nil {
		err = in.writeTo(files.dir, extras)
	}
	if err != nil {
		files.discard()
		return nil, fmt.Errorf("cannot pass on the MCP servers, settings and agents: %w", err)
	}
	return files, nil
}

func (in Inline) writeTo(dir string, extras *api.Extras) error {
	var errs []error
	put := func(name string, content []byte) string {
		path := filepath.Join(dir, name)
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600))
		return path
	}
	if len(in.Servers) > 0 {
		content, err := api.Encode(map[string]any{"mcpServers": in.Servers})
		errs = append(errs, err)
		extras.MCPConfigs = append(slices.Clip(extras.MCPConfigs), put("mcp.json", content))
	}
	if in.Settings != nil {
		extras.Settings = put("settings.json", bytes.TrimSpace(in.Settings))
	}
	for i, agent := range in.Agents {
		put(fmt.Sprintf("agents/%d.md", i), []byte(agent))
	}
	if len(in.Agents) > 0 {
		extras.AgentDirs = append(slices.Clip(extras.AgentDirs), filepath.Join(dir, "agents"))
	}
	return errors.Join(errs...)
}

func (f *inlineFiles) startEraser() error {
	eraser := exec.Command("/bin/sh", "-c", eraseScript, "luc", f.dir)
	eraser.Env = []string{} // The shell then looks for rm in the system's own folders.
	eraser.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := eraser.StdinPipe()
	if err != nil {
		return err
	}
	if err := eraser.Start(); err != nil {
		return err
	}
	f.eraser = eraser
	f.lifeline = lifeline
	return nil
}

// erase takes the secrets off the disk.
func (f *inlineFiles) erase() {
	if f == nil || f.eraser == nil {
		return
	}
	_ = f.lifeline.Close()
	if f.eraser.Wait() != nil {
		_ = os.RemoveAll(f.dir)
	}
	f.eraser = nil
}

// discard removes files that no turn has used.
func (f *inlineFiles) discard() {
	if f == nil {
		return
	}
	f.erase()
	_ = os.RemoveAll(f.dir)
	_ = os.Remove(filepath.Dir(f.dir)) // This fails unless the folder was made for these files alone.
}
