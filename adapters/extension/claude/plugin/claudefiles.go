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

// claudeFiles reads Claude Code's own files. luc never writes them.
type claudeFiles struct {
	// dir is ~/.claude, and state ~/.claude.json.
	dir, state, userHome string
}

func (s Store) claudeFiles(cwd string) claudeFiles {
	c := claudeFiles{dir: filepath.Join(s.UserHome, ".claude"), state: filepath.Join(s.UserHome, ".claude.json"), userHome: s.UserHome}
	if dir := s.Getenv("CLAUDE_CONFIG_DIR"); dir != "" {
		c.dir = c.resolve(cwd, dir)
		c.state = filepath.Join(c.dir, ".claude.json")
	}
	return c
}

// resolve makes a path absolute, starting from dir. It returns "" for a path that cannot be resolved.
func (c claudeFiles) resolve(dir, path string) string {
	if path == "" {
		return ""
	}
	resolved, _ := disk.Resolve(dir, c.userHome, path)
	return resolved
}

// read decodes a JSON file. It leaves the target as it is if the file is missing or blank.
func (c claudeFiles) read(path string, target any) error {
	data, err := disk.Load(c.resolve("/", path))
	if err != nil {
		return err
	}
	data = text.Detect(data).Decode(data)
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	if err := json.Unmarshal(data, target); err != nil {
		if _, syntaxErr := configfile.Parse(path, data); syntaxErr != nil {
			return syntaxErr
		}
		return configfile.Errorf(path, 1, "this is not in a format that luc knows")
	}
	return nil
}

// claudeState is the content of .claude.json. Each of its projects has the same form.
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
			all[name] = claudeMarketplace{address: from.address(), dir: dir}
		}
	}
	return all, err
}

// oneServer returns a mapping with one entry of mcpServers.
func oneServer(name string, entry json.RawMessage) *yaml.Node {
	servers := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: name}, configfile.JSONTree(entry)}}
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "mcpServers"}, servers}}
}
