// Package plugin loads Claude Code plugins, and keeps the store of those that are
// installed with the marketplaces that they come from.
package plugin

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/extension/claude/hooks"
	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/extension/skill"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/adapters/tools/lsp"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

// Located says where a plugin is.
type Located struct {
	// ID is name@marketplace.
	ID  string
	Dir string
	// DataDir is the plugin's CLAUDE_PLUGIN_DATA.
	DataDir string
	// Entry, if set, is the file that holds the plugin's entry in its marketplace.
	Entry string
	// From is the address of the plugin's marketplace or, without one, of the plugin.
	From string
	// Project says that the project's settings decide whether the plugin is on, which needs the user's trust.
	Project bool
	// TurnedOffBy is the project's settings file that switches the plugin off, if one does.
	TurnedOffBy string
	// Options are the user's values for the plugin's userConfig.
	Options map[string]string
}

// At locates a plugin that is not installed, but is used from the absolute folder dir. home is luc's folder.
func At(dir, home string) Located {
	dir = filepath.Clean(dir)
	id := filepath.Base(dir) + "@inline"
	return Located{ID: id, Dir: dir, DataDir: dataDir(home, id)}
}

// Load returns the plugin itself as an asset, and then what it holds.
func Load(files asset.Files, p Located, noShell bool) asset.Found {
	found := load(files, p, noShell).found
	if p.TurnedOffBy != "" {
		return guardsUntilTrusted(found, p)
	}
	return found
}

// guardsUntilTrusted returns the guards of a plugin that the project switches off, as
// assets that run until the project is trusted and do nothing after that.
func guardsUntilTrusted(whole asset.Found, p Located) (guards asset.Found) {
	for _, a := range whole.Assets {
		if hooks.IsGuard(a) {
			a.Untrusted = new(a.Content)
			a.Content = asset.Content{}
			a.Source = p.TurnedOffBy
			a.Runs = "turns off this guard of your plugin " + p.ID
			a.Digest = ""
			guards.Assets = append(guards.Assets, a)
		}
	}
	return guards
}

// loader gathers the assets of one plugin. Every path that it looks at is checked again at each
// turn, so it opens only what the plugin's folder lists.
type loader struct {
	Located
	files asset.Files
	// top lists the plugin's folder.
	top []asset.Entry
	// manifest is the plugin's own plugin.json, which wins over its entry in the marketplace.
	manifest declaration
	entry    declaration
	origin   skill.Origin
	visited  map[component]bool
	// sensitive names the variables that hold the plugin's secret options.
	sensitive []string
	found     asset.Found

	version     string
	description string
	// disabledByDefault says that the plugin asks to be off until the user enables it.
	disabledByDefault bool
}

// component is a file or folder that is loaded as one kind of asset.
type component struct {
	kind api.AssetKind
	path string
}

func load(files asset.Files, p Located, noShell bool) *loader {
	l := &loader{files: files, Located: p, top: files.ReadDir(p.Dir), visited: map[component]bool{}}
	if len(l.top) == 0 {
		l.fault(p.Dir, fmt.Errorf("the folder of the plugin %s is missing or empty; check the path, or install it again", p.ID))
		return l
	}
	l.origin.NoShell = noShell
	fallbackGuards := l.readDeclarations()
	// The default locations count unless an entry replaces the manifest and lists the components itself.
	withDefaults := !l.entry.replacesManifest() || !l.entry.listsComponents()
	l.applyOptions()
	l.found.Assets = append(l.found.Assets, l.pluginAsset(withDefaults))
	l.found.Assets = append(l.found.Assets, fallbackGuards...)
	if withDefaults {
		l.addDefaults()
	}
	for _, d := range []declaration{l.manifest, l.entry} {
		l.addListed(d.path, api.KindCommand, &d.Commands)
		l.addListed(d.path, api.KindAgent, &d.Agents)
		l.addListed(d.path, api.KindSkill, &d.Skills)
		l.addListed(d.path, api.KindHook, &d.Hooks)
		l.addListed(d.path, api.KindServer, &d.Servers)
		l.addListed(d.path, api.KindLanguageServer, &d.LSP)
		l.found.Unused = append(l.found.Unused, d.unused(l.origin.Plugin)...)
	}
	l.noteUnusedFiles(withDefaults)
	for i := range l.found.Assets {
		l.found.Assets[i].Package = p.ID
	}
	return l
}

// readDeclarations reads the entry and the manifest. If the manifest cannot be parsed, it returns
// hooks that block in place of any guards in it, so that no guard is lost.
func (l *loader) readDeclarations() (fallbackGuards []asset.Asset) {
	var err error
	if l.Entry != "" {
		l.entry, err = readDeclaration(l.files, l.Entry)
		l.fault(l.Entry, err)
	}
	if _, ok := l.listed(manifestDir); ok && !l.entry.replacesManifest() {
		path := filepath.Join(l.Dir, manifestFile)
		l.manifest, err = readDeclaration(l.files, path)
		l.fault(path, err)
		if err != nil && l.manifest.root == nil {
			data, _ := l.files.ReadFile(path)
			fallbackGuards = hooks.Broken(path, data, err, hooks.Origin{}).Assets
		}
	}
	l.version = cmp.Or(l.manifest.Version, l.entry.Version)
	l.description = cmp.Or(l.manifest.Description, l.entry.Description)
	l.disabledByDefault = strings.EqualFold(cmp.Or(l.entry.DefaultEnabled, l.manifest.DefaultEnabled), "false")
	l.origin.Plugin = cmp.Or(l.manifest.Name, l.entry.Name, filepath.Base(l.Dir))
	l.origin.Variables = map[string]string{"CLAUDE_PLUGIN_ROOT": l.Dir, "CLAUDE_PLUGIN_DATA": l.DataDir}
	return fallbackGuards
}

// applyOptions exports the plugin's options, and has them filled into every file that is read from now on.
func (l *loader) applyOptions() {
	options := optionsOf([]declaration{l.manifest, l.entry}, l.Options)
	if len(options) == 0 {
		return
	}
	l.sensitive = options.export(l.origin.Variables)
	l.files = filledFiles{Files: l.files, options: options}
	// The declarations are read again, since they may hold hooks and servers inline.
	for _, d := range []*declaration{&l.manifest, &l.entry} {
		if d.path != "" {
			*d, _ = readDeclaration(l.files, d.path)
		}
	}
}

// noteUnusedFiles names what Claude Code would load from the plugin's folder, and luc does not.
func (l *loader) noteUnusedFiles(withDefaults bool) {
	names := []string{"output-styles", "monitors", "themes", "workflows", "settings.json"}
	if !withDefaults {
		names = append(names, "commands", "agents", "hooks", ".mcp.json", ".lsp.json", "bin")
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		path, listed := l.listed(name)
		return !listed || slices.ContainsFunc(l.found.Assets, func(a asset.Asset) bool { return tool.Within(a.Source, path) })
	})
	if l.entry.replacesManifest() {
		if _, err := l.files.Stat(filepath.Join(l.Dir, manifestFile)); err == nil {
			names = append(names, manifestFile+`, since its marketplace says "strict": false`)
		}
	}
	if len(names) > 0 {
		l.found.Unused = append(l.found.Unused, configfile.Unused(api.KindPlugin, l.Dir, 0, "the plugin "+l.origin.Plugin, names...))
	}
}

// pluginAsset returns the asset for the plugin itself, which puts its bin folder on PATH.
func (l *loader) pluginAsset(withBin bool) asset.Asset {
	a := asset.Asset{
		Asset:  api.Asset{Kind: api.KindPlugin, Name: l.origin.Plugin, Description: l.description, Source: l.Dir},
		Digest: l.manifest.digest + l.entry.digest,
	}
	if bin, ok := l.listed("bin"); ok && withBin {
		if programs := l.files.ReadDir(bin); len(programs) > 0 {
			a.Runs = describePath(bin, programs)
			a.Extension = pathExtension(bin)
		}
	}
	return a
}

// listed finds a name at the top of the plugin, in any letter case.
func (l *loader) listed(name string) (path string, ok bool) {
	i := slices.IndexFunc(l.top, func(e asset.Entry) bool { return strings.EqualFold(e.Name, name) })
	if i < 0 {
		return "", false
	}
	return filepath.Join(l.Dir, l.top[i].Name), true
}

// addDefaults loads the components at their default locations.
func (l *loader) addDefaults() {
	if path, ok := l.listed("commands"); ok {
		l.add(api.KindCommand, path)
	}
	if path, ok := l.listed("agents"); ok {
		l.add(api.KindAgent, path)
	}
	if path, ok := l.listed("skills"); ok {
		l.add(api.KindSkill, path)
	} else if _, ok := l.listed(skillFile); ok {
		l.add(api.KindSkill, l.Dir)
	}
	if path, ok := l.listed("hooks"); ok {
		l.add(api.KindHook, filepath.Join(path, "hooks.json"))
	}
	if path, ok := l.listed(".mcp.json"); ok {
		l.add(api.KindServer, path)
	}
	if path, ok := l.listed(".lsp.json"); ok {
		l.add(api.KindLanguageServer, path)
	}
}

// addListed loads the value of a manifest's key: a path, an object or a list of them.
func (l *loader) addListed(file string, kind api.AssetKind, node *yaml.Node) {
	switch {
	case !isSet(node):
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			l.addListed(file, kind, item)
		}
	case node.Kind == yaml.ScalarNode:
		l.addListedPath(file, kind, node)
	case kind == api.KindHook:
		l.found.Add(hooks.Parse(file, node, l.hookOrigin()))
	case kind == api.KindServer:
		l.found.Add(mcp.Parse(file, node, l.serverOrigin()))
	case kind == api.KindLanguageServer:
		l.found.Add(lsp.Parse(file, node, l.serverOrigin()))
	default:
		l.fault(file, configfile.Errorf(file, node.Line, "%ss must be a path or a list of paths", kind))
	}
}

func (l *loader) addListedPath(file string, kind api.AssetKind, node *yaml.Node) {
	path, err := pathInside(l.Dir, strings.TrimPrefix(node.Value, "${CLAUDE_PLUGIN_ROOT}/"))
	if err != nil {
		l.fault(file, configfile.Errorf(file, node.Line, "%v", err))
		return
	}
	if _, err := l.files.Stat(path); err != nil {
		l.fault(file, configfile.Errorf(file, node.Line, "the plugin has no %s; add it or correct the path", node.Value))
		return
	}
	l.add(kind, path)
}

// add loads a file or folder. A file that two locations cover counts once.
func (l *loader) add(kind api.AssetKind, path string) {
	if l.visited[component{kind, path}] {
		return
	}
	more := l.read(kind, path)
	more.Assets = slices.DeleteFunc(more.Assets, func(a asset.Asset) bool { return l.visited[component{kind, a.Source}] })
	l.visited[component{kind, path}] = true
	for _, a := range more.Assets {
		l.visited[component{kind, a.Source}] = true
	}
	l.found.Add(more)
}

const skillFile = "SKILL.md"

func (l *loader) read(kind api.AssetKind, path string) asset.Found {
	isSkillFile := func(e asset.Entry) bool { return strings.EqualFold(e.Name, skillFile) }
	switch {
	case kind == api.KindHook:
		return hooks.Load(l.files, path, l.hookOrigin())
	case kind == api.KindServer:
		return mcp.Load(l.files, path, l.serverOrigin())
	case kind == api.KindLanguageServer:
		return lsp.Load(l.files, path, l.serverOrigin())
	case kind == api.KindAgent:
		return skill.LoadAgents(l.files, path, l.origin)
	case kind == api.KindCommand:
		return skill.LoadCommands(l.files, path, l.origin)
	case strings.EqualFold(filepath.Base(path), skillFile):
		return skill.LoadSkill(l.files, filepath.Dir(path), l.origin)
	case slices.ContainsFunc(l.files.ReadDir(path), isSkillFile):
		return skill.LoadSkill(l.files, path, l.origin)
	}
	return skill.LoadSkills(l.files, path, l.origin)
}

func (l *loader) hookOrigin() hooks.Origin {
	return hooks.Origin{Plugin: l.origin.Plugin, Variables: l.origin.Variables}
}

func (l *loader) serverOrigin() asset.Origin {
	return asset.Origin{Plugin: l.origin.Plugin, Variables: l.origin.Variables, Sensitive: l.sensitive}
}

// fault adds a diagnostic, unless err is nil.
func (l *loader) fault(path string, err error) {
	if err != nil {
		l.found.Diagnostics = append(l.found.Diagnostics, configfile.Diagnose(api.KindPlugin, path, err))
	}
}
