package plugin

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	manifestDir  = ".claude-plugin"
	manifestFile = manifestDir + "/plugin.json"
	maxNameBytes = 100
)

// declaration is a plugin.json, or a plugin's entry in a marketplace.
type declaration struct {
	Name           string    `yaml:"name"`
	Version        string    `yaml:"version"`
	Description    string    `yaml:"description"`
	Strict         string    `yaml:"strict"`
	Source         yaml.Node `yaml:"source"`
	DefaultEnabled string    `yaml:"defaultEnabled"`
	UserConfig     map[string]struct {
		Default   yaml.Node `yaml:"default"`
		Sensitive string    `yaml:"sensitive"`
		Required  string    `yaml:"required"`
	} `yaml:"userConfig"`

	Commands yaml.Node `yaml:"commands"`
	Agents   yaml.Node `yaml:"agents"`
	Skills   yaml.Node `yaml:"skills"`
	Hooks    yaml.Node `yaml:"hooks"`
	Servers  yaml.Node `yaml:"mcpServers"`
	LSP      yaml.Node `yaml:"lspServers"`

	path, digest string
	// root is the whole of the file, or nil if the file could not be parsed.
	root *yaml.Node
}

// parseDeclaration returns as much as it could read, even with an error.
func parseDeclaration(path string, data []byte) (declaration, error) {
	d := declaration{path: path, digest: tool.Digest(data)}
	root, err := configfile.Read(path, data, &d)
	d.root = root
	if nameErr := checkName(d.Name); d.Name != "" && nameErr != nil {
		d.Name = ""
		return d, configfile.Errorf(path, configfile.Line(root, "name"), "%v", nameErr)
	}
	return d, err
}

// readDeclaration returns an empty declaration for a missing file.
func readDeclaration(files asset.Files, path string) (declaration, error) {
	data, err := files.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return declaration{}, nil
	case err != nil:
		return declaration{}, err
	}
	return parseDeclaration(path, data)
}

// unused names the keys that have no effect, besides those that only describe the plugin.
func (d *declaration) unused(plugin string) []api.Diagnostic {
	unused := configfile.UnusedKeys(api.KindPlugin, d.path, d.root, "the plugin "+plugin,
		"name", "version", "description", "strict", "source", "defaultEnabled", "userConfig",
		"commands", "agents", "skills", "hooks", "mcpServers", "lspServers",
		"author", "homepage", "repository", "license", "keywords", "category", "tags", "metadata")
	return append(unused, configfile.UnusedKeys(api.KindPlugin, d.path, &d.Source, "the source of the plugin "+plugin,
		"source", "repo", "url", "path", "ref", "sha", "sha256", "package", "version", "registry")...)
}

// replacesManifest reports whether a marketplace's entry counts in place of the plugin's own plugin.json.
func (d *declaration) replacesManifest() bool { return strings.EqualFold(d.Strict, "false") }

func (d *declaration) listsComponents() bool {
	return slices.ContainsFunc([]*yaml.Node{&d.Commands, &d.Agents, &d.Skills, &d.Hooks, &d.Servers, &d.LSP}, isSet)
}

func isSet(node *yaml.Node) bool { return node.Kind != 0 && node.Tag != "!!null" }

// checkName accepts only what is safe as a folder's name and as a word of a command.
func checkName(name string) error {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if name == "" || len(name) > maxNameBytes || strings.Trim(name, alphanumeric+"._-") != "" || strings.ContainsAny(name[:1], ".-") {
		return fmt.Errorf("%.120q cannot be a name; use up to %d letters, digits, dots, hyphens and underscores, "+
			"starting with a letter or digit", name, maxNameBytes)
	}
	return nil
}

// checkID checks both parts of name@marketplace.
func checkID(id string) error {
	name, marketplace, _ := strings.Cut(id, "@")
	if err := checkName(name); err != nil {
		return err
	}
	return checkName(marketplace)
}

// pathInside returns the path that a manifest's relative path names in dir.
func pathInside(dir, path string) (string, error) {
	if !filepath.IsLocal(path) {
		return "", fmt.Errorf("the path %q is not inside its folder; write one that starts with ./", path)
	}
	return filepath.Join(dir, path), nil
}
