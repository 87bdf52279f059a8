package lsp

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

// PluginServer is an entry of a plugin's lspServers, and the Definition of an asset of
// api.KindLanguageServer. Its ${NAME}s are not expanded yet.
type PluginServer struct {
	Command   string            `yaml:"command"`
	Args      []string          `yaml:"args"`
	Env       map[string]string `yaml:"env"`
	Languages map[string]string `yaml:"extensionToLanguage"`
	Transport string            `yaml:"transport"`
	Options   configfile.Object `yaml:"initializationOptions"`
	Settings  configfile.Object `yaml:"settings"`
	StartupMS int               `yaml:"startupTimeout"`

	name   string
	origin asset.Origin
	// digest covers the entry and its origin.
	digest string
}

// Load returns the servers of a file like .lsp.json, or nothing if it is missing.
func Load(files asset.Files, path string, o asset.Origin) asset.Found {
	data, err := files.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return asset.Found{}
	}
	if err != nil {
		return configfile.Fault(api.KindLanguageServer, path, err)
	}
	node, err := configfile.Parse(path, data)
	if err != nil {
		return configfile.Fault(api.KindLanguageServer, path, err)
	}
	return Parse(path, node, o)
}

// Parse returns the servers of a mapping from names to entries, which may stand
// under a further key "lspServers".
func Parse(path string, node *yaml.Node, o asset.Origin) asset.Found {
	if node.Kind != yaml.MappingNode {
		return configfile.Fault(api.KindLanguageServer, path, configfile.Errorf(path, node.Line,
			`the language servers must be an object, as in {"NAME": {"command": "PROGRAM", "extensionToLanguage": {".rs": "rust"}}}`))
	}
	var found asset.Found
	for pair := range slices.Chunk(node.Content, 2) {
		name := pair[0].Value
		entry := pair[1]
		switch {
		case entry.Kind != yaml.MappingNode: // A key such as _comment is ignored.
		case strings.EqualFold(name, "lspServers"):
			found.Add(Parse(path, entry, o))
		default:
			found.Add(parseEntry(path, name, entry, o))
		}
	}
	return found
}

func parseEntry(path, name string, entry *yaml.Node, o asset.Origin) asset.Found {
	p := PluginServer{name: name, origin: o}
	if err := configfile.Decode(path, entry, &p); err != nil {
		return configfile.Fault(api.KindLanguageServer, path, err)
	}
	written, err := api.Encode(p)
	switch {
	case err != nil:
		err = errors.New("it holds what JSON cannot")
	case p.Command == "" || len(p.Languages) == 0:
		err = errors.New("it needs a command and extensionToLanguage")
	case p.Transport != "" && !strings.EqualFold(p.Transport, "stdio"):
		err = errors.New("luc speaks only the transport stdio")
	}
	if err != nil {
		return configfile.Fault(api.KindLanguageServer, path, configfile.Errorf(path, entry.Line, "the language server %q: %v", name, err))
	}
	p.digest = tool.Digest(fmt.Appendf(written, "%q", o))
	runs := strings.Join(p.commandLine(), " ")
	if len(p.Env) > 0 {
		runs += "; env " + strings.Join(slices.Sorted(maps.Keys(p.Env)), ", ")
	}
	about := api.Asset{
		Kind:        api.KindLanguageServer,
		Name:        "plugin:" + o.Plugin + ":" + name,
		Source:      path,
		Runs:        runs,
		Description: "For " + strings.Join(slices.Sorted(maps.Keys(p.Languages)), " "),
	}
	return asset.Found{
		Assets: []asset.Asset{{Asset: about, Content: asset.Content{Definition: p}, Digest: tool.Digest(written)}},
		Unused: configfile.UnusedKeys(api.KindLanguageServer, path, entry, "the language server "+name,
			"command", "args", "env", "extensionToLanguage", "transport", "initializationOptions", "settings", "startupTimeout", "description"),
	}
}

// AssetKind implements asset.Definition.
func (PluginServer) AssetKind() api.AssetKind { return api.KindLanguageServer }

func (p PluginServer) commandLine() []string { return append([]string{p.Command}, p.Args...) }

func (p PluginServer) definition() definition {
	d := definition{name: p.name, ServerSettings: ServerSettings{Command: p.commandLine()}, plugin: &p, languages: map[string]string{}}
	for _, extension := range slices.Sorted(maps.Keys(p.Languages)) {
		d.Extensions = append(d.Extensions, plainExtension(extension))
		d.languages[plainExtension(extension)] = p.Languages[extension]
	}
	return d
}

// repeats reports whether the entry asks for no more than a built-in server does. The
// built-in server is used then, because it is hardened.
func (p PluginServer) repeats(builtIn definition) bool {
	customized := len(p.Env) > 0 || len(p.Options) > 0 || len(p.Settings) > 0
	if customized || !slices.Equal(p.commandLine(), builtIn.Command) {
		return false
	}
	return !slices.ContainsFunc(p.definition().Extensions, func(extension string) bool { return !builtIn.serves(extension) })
}

// apply copies the entry's environment and settings into a launch. It returns the command
// with its variables filled in, and an error if a variable is not set.
func (p PluginServer) apply(l *launch) ([]string, error) {
	environ := tool.Setenv(l.Env, "CLAUDE_PROJECT_DIR", l.workspace)
	var firstErr error
	expand := func(text string) string {
		expanded, err := p.origin.Expand(text, func(name string) string { return tool.Getenv(environ, name) })
		if firstErr == nil {
			firstErr = err
		}
		return expanded
	}
	l.Env = environ
	for name, value := range p.origin.Variables {
		l.Env = tool.Setenv(l.Env, name, value)
	}
	for name, value := range p.Env {
		l.Env = tool.Setenv(l.Env, name, expand(value))
	}
	var command []string
	for _, word := range p.commandLine() {
		command = append(command, expand(word))
	}
	l.options = p.Options
	l.settings = p.Settings
	l.pluginRoot = p.origin.Variables["CLAUDE_PLUGIN_ROOT"]
	const hourMS = 3_600_000
	l.startupLimit = time.Duration(min(p.StartupMS, hourMS)) * time.Millisecond
	return command, firstErr
}
