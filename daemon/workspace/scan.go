package workspace

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/claude/hooks"
	"github.com/luc-harness/luc/adapters/extension/claude/plugin"
	"github.com/luc-harness/luc/adapters/extension/luc"
	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/extension/skill"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

// Homes are the user's own folders.
type Homes struct {
	// User is the home directory. Config and Luc are luc's two, of which the second wins.
	User, Config, Luc string
}

// scan reads every layer once.
type scan struct {
	Homes
	Place
	files   asset.Files
	found   asset.Found
	noShell bool
	// noHooks is disableAllHooks of the user, the project and the administrator.
	noHooks [3]bool
	// onlyManagedServers is the administrator's file of MCP servers, if there is one.
	onlyManagedServers string
	hookLimits         hooks.Limits
	// readable are the folders whose files the model may read.
	readable []string
	visited  []string
}

func (s *scan) run() {
	own := []string{filepath.Join(s.Claude, "settings.json"), filepath.Join(s.Config, "settings.json"), filepath.Join(s.Luc, "settings.json")}
	folders := config.FoldersDownTo(s.Root, s.Cwd)
	var project []string
	for _, dir := range folders {
		project = append(project, filepath.Join(dir, ".claude/settings.json"), filepath.Join(dir, ".claude/settings.local.json"))
	}
	project = append(project, filepath.Join(s.Root, ".luc/settings.json"))
	project = slices.DeleteFunc(project, func(path string) bool { return slices.Contains(own, path) })
	own = slices.DeleteFunc(own, func(path string) bool { return s.skips(api.UserAssets, path) })
	project = slices.DeleteFunc(project, func(path string) bool { return s.skips(api.ProjectAssets, path) })
	var flagged []string
	if strings.HasSuffix(s.Settings, ".json") {
		flagged = []string{s.Settings}
	}
	managed := s.managedFiles()

	noHooks, noShell := hooks.Disabled(s.files, slices.Concat(own, flagged)...)
	noProjectHooks, noProjectShell := hooks.Disabled(s.files, project...)
	noManagedHooks, noManagedShell := hooks.Disabled(s.files, managed...)
	noHooks = noHooks || noManagedHooks || s.Restrictions.ManagedHooksOnly != ""
	s.noShell = noShell || noProjectShell || noManagedShell
	s.noHooks = [3]bool{noHooks, noProjectHooks, noManagedHooks}
	plugins, diagnostics := plugin.Enabled(s.files, s.Luc, s.Root, project)
	s.found.Diagnostics = diagnostics
	plugins = s.admittedPlugins(plugins, slices.Concat(own, flagged, managed))
	plugin.Configure(s.files, plugins, slices.Concat(own, flagged, managed)...)
	s.hookLimits = hooks.ReadLimits(s.files, slices.Concat(own, project, flagged, managed)...)
	s.add(api.UserPackage, "", plugin.UnusedInMarketplaces(s.files, s.Luc))

	s.add(api.BuiltIn, "", skill.Bundled(), luc.Themes())
	s.readSharedFolders(api.UserAssets, filepath.Join(s.User, ".agents"), s.Claude)
	s.readSettingsHooks(api.UserAssets, own)
	s.readLucFolder(api.UserAssets, s.Config)
	s.readLucFolder(api.UserAssets, s.Luc)
	s.readPackages(api.UserPackage, s.Luc, plugins)
	s.readPackages(api.ProjectPackage, filepath.Join(s.Root, ".luc"), plugins)
	for _, dir := range folders {
		s.readSharedFolders(api.ProjectAssets, filepath.Join(dir, ".agents"), filepath.Join(dir, ".claude"))
	}
	s.readSettingsHooks(api.ProjectAssets, project)
	for _, dir := range folders {
		s.add(api.ProjectAssets, "", mcp.Load(s.files, filepath.Join(dir, ".mcp.json"), asset.Origin{}))
	}
	s.readLucFolder(api.ProjectAssets, filepath.Join(s.Root, ".luc"))
	s.readFlags(flagged)
	s.readSettingsHooks(api.ManagedAssets, managed)
	s.managedServers()

	// A repository can switch off only its own hooks, since the user's may be guards;
	// and the user cannot switch off the administrator's.
	hooksOff := func(a asset.Asset) bool {
		if a.Layer == api.ManagedAssets {
			return noManagedHooks
		}
		return noHooks || noProjectHooks && a.Layer.OfProject() && (a.Kind != api.KindHook || a.Untrusted == nil)
	}
	for i, a := range s.found.Assets {
		if hooksOff(a) {
			s.found.Assets[i] = skill.WithoutHooks(a)
		}
	}
	s.found.Assets = slices.DeleteFunc(s.found.Assets, func(a asset.Asset) bool {
		outlastsBare := a.Layer == api.FlagAssets || a.Layer == api.ManagedAssets || a.Kind == api.KindProvider || a.Kind == api.KindTheme
		return a.Kind == api.KindHook && hooksOff(a) || s.Bare && !outlastsBare
	})
	s.restrict()
}

// isNewFolder reports whether a folder is new to the scan. A session in the home
// directory meets the user's folders again as its project's.
func (s *scan) isNewFolder(dir string) bool {
	if _, err := s.files.Stat(dir); err != nil {
		return false
	}
	resolved, _ := filepath.EvalSymlinks(dir)
	seen := slices.Contains(s.visited, resolved)
	s.visited = append(s.visited, resolved)
	return !seen
}

// readSharedFolders reads those that luc shares with other agents.
func (s *scan) readSharedFolders(layer api.AssetLayer, agents, claude string) {
	origin := skill.Origin{NoShell: s.noShell}
	if dir := agents; s.isNewFolder(dir) {
		s.add(layer, "", skill.LoadSkills(s.files, filepath.Join(dir, "skills"), origin))
	}
	if dir := claude; s.isNewFolder(dir) {
		s.add(layer, "", skill.LoadSkills(s.files, filepath.Join(dir, "skills"), origin),
			skill.LoadCommands(s.files, filepath.Join(dir, "commands"), origin), skill.LoadAgents(s.files, filepath.Join(dir, "agents"), origin))
	}
}

func (s *scan) readSettingsHooks(layer api.AssetLayer, paths []string) {
	for _, path := range paths {
		var variables map[string]string
		if dir := filepath.Dir(filepath.Dir(path)); layer.OfProject() && dir != s.Root { // its scripts are below that folder
			variables = map[string]string{"CLAUDE_PROJECT_DIR": dir}
		}
		s.add(layer, "", hooks.Load(s.files, path, hooks.Origin{Variables: variables}))
	}
}

func (s *scan) readLucFolder(layer api.AssetLayer, dir string) {
	if s.isNewFolder(dir) {
		s.add(layer, "", luc.Load(s.files, dir, luc.Options{NoShell: s.noShell}))
	}
}

func (s *scan) readPackages(layer api.AssetLayer, parent string, plugins []plugin.Located) {
	if dir := filepath.Join(parent, "packages"); s.isNewFolder(dir) {
		for _, entry := range s.files.ReadDir(dir) {
			if entry.IsDir && !strings.HasPrefix(entry.Name, ".") {
				s.add(layer, entry.Name, luc.Load(s.files, filepath.Join(dir, entry.Name), luc.Options{Package: true, NoShell: s.noShell}))
			}
		}
	}
	for _, p := range plugins {
		if p.Project == layer.OfProject() {
			s.add(layer, p.ID, plugin.Load(s.files, p, s.noShell))
			s.readable = append(s.readable, p.Dir)
		}
	}
}

func (s *scan) readFlags(settings []string) {
	s.readSettingsHooks(api.FlagAssets, settings)
	for _, dir := range s.PluginDirs {
		if _, err := s.files.Stat(filepath.Join(dir, "luc.pkg.yaml")); err == nil {
			s.add(api.FlagAssets, filepath.Base(dir), luc.Load(s.files, dir, luc.Options{Package: true, NoShell: s.noShell}))
			continue
		}
		p := plugin.At(dir, s.Luc)
		s.add(api.FlagAssets, p.ID, plugin.Load(s.files, p, s.noShell))
		s.readable = append(s.readable, p.Dir)
	}
	for _, dir := range s.AgentDirs {
		s.add(api.FlagAssets, "", skill.LoadAgents(s.files, dir, skill.Origin{NoShell: s.noShell}))
	}
	for _, path := range s.MCPConfigs {
		s.add(api.FlagAssets, "", mcp.Load(s.files, path, asset.Origin{}))
	}
}

func (s *scan) add(layer api.AssetLayer, packageName string, all ...asset.Found) {
	for _, found := range all {
		found = s.withoutSkipped(layer, found)
		for i := range found.Assets {
			a := &found.Assets[i]
			a.Layer = layer
			a.Package = cmp.Or(a.Package, packageName)
			if known := a.Skill; known != nil && known.Dir != "" && !layer.OfProject() {
				s.readable = append(s.readable, known.Dir)
			}
			// Through a link, a repository could show the model any of the user's notes.
			if resolved := s.linkOutOfRepository(*a); resolved != "" {
				a.Runs = strings.TrimPrefix(a.Runs+"; a link to "+resolved, "; ")
				a.Untrusted = nil
			}
		}
		if !s.Bare || layer == api.FlagAssets {
			s.found.Diagnostics = append(s.found.Diagnostics, found.Diagnostics...)
			s.found.Unused = append(s.found.Unused, found.Unused...)
		}
		s.found.Assets = append(s.found.Assets, found.Assets...)
	}
}

// skips reports whether the options leave out a file of a layer.
func (s *scan) skips(layer api.AssetLayer, path string) bool {
	ofUser := layer == api.UserAssets || layer == api.UserPackage
	return (ofUser || layer.OfProject()) && slices.Contains(s.SkipSources, config.SourceOf(path, layer.OfProject()))
}

// withoutSkipped drops what the options leave out. The user's providers stay, or no turn could run.
func (s *scan) withoutSkipped(layer api.AssetLayer, found asset.Found) asset.Found {
	found.Assets = slices.DeleteFunc(slices.Clone(found.Assets), func(a asset.Asset) bool {
		isOtherServer := s.StrictMCP && a.Kind == api.KindServer && layer != api.ManagedAssets && !slices.Contains(s.MCPConfigs, a.Source)
		return isOtherServer || s.skips(layer, a.Source) && (a.Kind != api.KindProvider || layer.OfProject())
	})
	skipped := func(d api.Diagnostic) bool { return s.skips(layer, d.Source) }
	found.Diagnostics = slices.DeleteFunc(slices.Clone(found.Diagnostics), skipped)
	return found
}

// linkOutOfRepository returns where a file of the repository really is, if that is outside it.
func (s *scan) linkOutOfRepository(a asset.Asset) string {
	if !a.Layer.OfProject() || !tool.Within(a.Source, s.Root) {
		return ""
	}
	if resolved, err := filepath.EvalSymlinks(a.Source); err == nil && !tool.Within(resolved, s.Root) {
		return resolved
	}
	return ""
}
