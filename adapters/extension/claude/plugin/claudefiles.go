package plugin

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/disk/text"
)

// claudeFiles are Claude Code's own, which are only ever read.
type claudeFiles struct {
	// dir is ~/.claude, and state ~/.claude.json.
	dir, state, userHome string
}

func (s Store) claudeFiles(cwd string) claudeFiles {
	c := claudeFiles{filepath.Join(s.UserHome, ".claude"), filepath.Join(s.UserHome, ".claude.json"), s.UserHome}
	if dir := s.Getenv("CLAUDE_CONFIG_DIR"); dir != "" {
		c.dir = c.resolve(cwd, dir)
		c.state = filepath.Join(c.dir, ".claude.json")
	}
	return c
}

// resolve returns nothing for a path that leads nowhere.
func (c claudeFiles) resolve(dir, path string) string {
	if path == "" {
		return ""
	}
	resolved, _ := disk.Resolve(dir, c.userHome, path)
	return resolved
}

// read leaves the target as it is if the file is missing or blank.
func (c claudeFiles) read(path string, target any) error {
	data, err := disk.Load(c.resolve("/", path))
	if data = text.Detect(data).Decode(data); err != nil || len(bytes.TrimSpace(data)) == 0 {
		return err
	}
	if err := json.Unmarshal(data, target); err != nil {
		if _, syntax := configfile.Parse(path, data); syntax != nil {
			return syntax
		}
		return configfile.Errorf(path, 1, "this is not in a format that luc knows")
	}
	return nil
}

// claudeState is .claude.json, and also one of its projects.
type claudeState struct {
	Servers  map[string]json.RawMessage `json:"mcpServers"`
	Disabled []string                   `json:"disabledMcpServers"`
	Projects map[string]claudeState     `json:"projects"`
}

type claudeInstall struct {
	Scope    string `json:"scope"`
	Project  string `json:"projectPath"`
	Path     string `json:"installPath"`
	Revision string `json:"gitCommitSha"`
}

// claudeInstalls is one object in version 1 of installed_plugins.json, and a list
// of them in version 2.
type claudeInstalls []claudeInstall

func (all *claudeInstalls) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		data = []byte("[" + string(data) + "]")
	}
	return json.Unmarshal(data, (*[]claudeInstall)(all))
}

func (c claudeFiles) installs() (map[string]claudeInstalls, error) {
	var file struct{ Plugins map[string]claudeInstalls }
	err := c.read(filepath.Join(c.dir, "plugins", "installed_plugins.json"), &file)
	return file.Plugins, err
}

// claudeMarketplace is where a marketplace is from, and where Claude Code has it.
type claudeMarketplace struct{ address, dir string }

func (c claudeFiles) marketplaces() (map[string]claudeMarketplace, error) {
	var file map[string]struct {
		Source   json.RawMessage
		Location string `json:"installLocation"`
	}
	path := filepath.Join(c.dir, "plugins", "known_marketplaces.json")
	err := c.read(path, &file)
	all := map[string]claudeMarketplace{}
	for name, m := range file {
		var from source
		if _, err := configfile.Read(path, m.Source, &from); err != nil || checkName(name) != nil {
			continue
		}
		dir := strings.TrimSuffix(c.resolve(c.dir, m.Location), "/"+catalogFile)
		if from.gitURL() == "" {
			from.Path = dir
		}
		if dir != "" {
			all[name] = claudeMarketplace{from.address(), dir}
		}
	}
	return all, err
}

// oneServer returns a mapping with one entry of mcpServers.
func oneServer(name string, entry json.RawMessage) *yaml.Node {
	servers := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: name}, configfile.JSONTree(entry)}}
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "mcpServers"}, servers}}
}
