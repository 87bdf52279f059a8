package lsp

import (
	"cmp"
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

// PluginServer is an entry of a plugin's lspServers, and the Value of an asset of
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
	// digest covers all of the above.
	digest string
}

// Load returns the servers of a file like .lsp.json, or nothing if it is missing.
func Load(files asset.Files, path string, o asset.Origin) asset.Found {
	data, err := files.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return asset.Found{}
	}
	var node *yaml.Node
	if err == nil {
		node, err = configfile.Parse(path, data)
	}
	if err != nil {
		return configfile.Fault(api.KindLanguageServer, path, err)
	}
	return Parse(path, node, o)
}

// Parse returns the servers of a mapping from names to entries, which may stand
// under a further key "lspServers".
func Parse(path string, node *yaml.Node, o asset.Origin) (found asset.Found) {
	if node.Kind != yaml.MappingNode {
		return configfile.Fault(api.KindLanguageServer, path, configfile.Errorf(path, node.Line,
			`the language servers must be an object, as in {"NAME": {"command": "PROGRAM", "extensionToLanguage": {".rs": "rust"}}}`))
	}
	for pair := range slices.Chunk(node.Content, 2) {
		switch name, entry := pair[0].Value, pair[1]; {
		case entry.Kind != yaml.MappingNode: // such as _comment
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
		Kind: api.KindLanguageServer, Name: "plugin:" + o.Plugin + ":" + name, Source: path, Runs: runs,
		Description: "For " + strings.Join(slices.Sorted(maps.Keys(p.Languages)), " "),
	}
	return asset.Found{
		Assets: []asset.Asset{{Asset: about, Content: asset.Content{Definition: p}, Digest: tool.Digest(written)}},
		Unused: configfile.UnusedKeys(api.KindLanguageServer, path, entry, "the language server "+name,
			"command", "args", "env", "extensionToLanguage", "transport", "initializationOptions", "settings", "startupTimeout", "description"),
	}
}

// AssetKind makes it an asset.Definition.
func (PluginServer) AssetKind() api.AssetKind { return api.KindLanguageServer }

func (p PluginServer) commandLine() []string { return append([]string{p.Command}, p.Args...) }

func (p PluginServer) definition() definition {
	d := definition{name: p.name, Server: Server{Command: p.commandLine()}, plugin: &p, languages: map[string]string{}}
	for _, extension := range slices.Sorted(maps.Keys(p.Languages)) {
		d.Extensions = append(d.Extensions, plainExtension(extension))
		d.languages[plainExtension(extension)] = p.Languages[extension]
	}
	return d
}

// repeats reports whether the entry asks for no more than a built-in server does,
// which can then serve with its precautions.
func (p PluginServer) repeats(builtIn definition) bool {
	plain := len(p.Env) == 0 && len(p.Options) == 0 && len(p.Settings) == 0
	return plain && slices.Equal(p.commandLine(), builtIn.Command) &&
		!slices.ContainsFunc(p.definition().Extensions, func(extension string) bool { return !builtIn.serves(extension) })
}

// apply gives a launch what the entry says, and returns the command with its variables filled in.
func (p PluginServer) apply(l *launch) (command []string, err error) {
	environ := tool.Setenv(l.Env, "CLAUDE_PROJECT_DIR", l.workspace)
	expand := func(text string) string {
		expanded, unset := p.origin.Expand(text, func(name string) string { return tool.Getenv(environ, name) })
		err = cmp.Or(err, unset)
		return expanded
	}
	l.Env = environ
	for name, value := range p.origin.Variables {
		l.Env = tool.Setenv(l.Env, name, value)
	}
	for name, value := range p.Env {
		l.Env = tool.Setenv(l.Env, name, expand(value))
	}
	for _, word := range p.commandLine() {
		command = append(command, expand(word))
	}
	l.options, l.settings = p.Options, p.Settings
	l.pluginRoot = p.origin.Variables["CLAUDE_PLUGIN_ROOT"]
	l.startup = time.Duration(min(p.StartupMS, 3_600_000)) * time.Millisecond
	return command, err
}
