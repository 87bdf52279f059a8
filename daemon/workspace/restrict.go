package workspace

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/extension/claude/plugin"
	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/engine/asset"
)

// managedFiles returns the administrator's settings files.
func (s *scan) managedFiles() []string {
	for _, dir := range s.Managed {
		_, _ = s.files.Stat(filepath.Join(dir, "managed-settings.d")) // so that a new file there is noticed
	}
	return config.ManagedFiles(s.Managed)
}

// managedServers reads the administrator's MCP servers, which take the place of all others.
func (s *scan) managedServers() {
	for _, dir := range s.Managed {
		path := filepath.Join(dir, "managed-mcp.json")
		if _, err := s.files.Stat(path); err == nil {
			s.onlyManagedServers = path
			s.add(api.ManagedAssets, "", mcp.Load(s.files, path, asset.Origin{}))
		}
	}
}

// admittedPlugins leaves out those from a forbidden marketplace, and those that one
// of the given files turns off. The project's files are plugin.Enabled's.
func (s *scan) admittedPlugins(plugins []plugin.Located, settingsFiles []string) []plugin.Located {
	turnedOff := map[string]string{}
	for _, path := range settingsFiles {
		text, _ := s.files.ReadFile(path) // a missing file says nothing
		gjson.Get(string(configfile.Text(text)), "enabledPlugins").ForEach(func(id, on gjson.Result) bool {
			switch {
			case on.Type == gjson.False:
				turnedOff[id.Str] = "enabledPlugins, " + path
			case !slices.ContainsFunc(plugins, func(p plugin.Located) bool { return p.ID == id.Str }):
				s.noteLeftOut(api.KindPlugin, path, id.Str, "luc has it off or not installed; `luc import` brings plugins over")
			}
			return true
		})
	}
	return slices.DeleteFunc(plugins, func(p plugin.Located) bool {
		source := cmp.Or(turnedOff[p.ID], s.Restrictions.RefusesMarketplace(p.From))
		s.noteLeftOut(api.KindPlugin, p.Dir, p.ID, source)
		return source != ""
	})
}

// restrict leaves out what the settings forbid.
func (s *scan) restrict() {
	if slices.ContainsFunc(s.found.Assets, func(a asset.Asset) bool { return a.Kind == api.KindServer && a.Layer == api.ProjectAssets }) {
		s.Restrictions.DisabledProjectServers = slices.Concat(s.Restrictions.DisabledProjectServers, s.rejectedServers())
	}
	for i, a := range s.found.Assets {
		if a.Skill != nil && slices.Contains(s.Restrictions.HiddenSkills, a.Name) {
			hidden := *a.Skill
			hidden.ForModel = false
			s.found.Assets[i].Skill = &hidden
			s.found.Assets[i].Untrusted = nil
		}
	}
	s.found.Assets = slices.DeleteFunc(s.found.Assets, func(a asset.Asset) bool {
		source := s.forbids(a)
		s.noteLeftOut(a.Kind, a.Source, a.Name, source)
		return source != ""
	})
}

// rejectedServers returns the project's servers that the user said no to in Claude
// Code. Its state file changes all the time, so only a reload reads it again.
func (s *scan) rejectedServers() (names []string) {
	path := filepath.Join(s.Claude, ".claude.json")
	if s.Claude == filepath.Join(s.User, ".claude") {
		path = filepath.Join(s.User, ".claude.json")
	}
	text, _ := os.ReadFile(path) // there may be none
	projects := gjson.GetBytes(text, "projects").Map()
	for _, dir := range config.FoldersDownTo(s.Root, s.Cwd) {
		for _, name := range projects[dir].Get("disabledMcpjsonServers").Array() {
			names = append(names, name.Str)
		}
	}
	return names
}

// forbids names the setting that leaves an asset out, or returns "".
func (s *scan) forbids(a asset.Asset) string {
	r := s.Restrictions
	surface := map[api.AssetKind]string{
		api.KindSkill:   "skills",
		api.KindCommand: "skills",
		api.KindAgent:   "agents",
		api.KindHook:    "hooks",
		api.KindServer:  "mcp",
	}[a.Kind]
	server, isServer := a.Definition.(mcp.Definition)
	switch {
	case a.Layer == api.ManagedAssets && isServer:
		r.AllowedServers = nil
		return r.RefusesServer(a.Name, server.Server)
	case a.Layer == api.ManagedAssets:
		return ""
	case surface == "skills" && slices.Contains(r.RemovedSkills, a.Name):
		return "skillOverrides"
	case a.Layer == api.BuiltIn && surface == "skills":
		return r.NoBundledSkills
	case a.Layer != api.BuiltIn && a.Package == "" && slices.Contains(r.PluginsOnly, surface):
		return "strictPluginOnlyCustomization"
	case a.Kind == api.KindHost:
		return r.ManagedHooksOnly
	case !isServer:
		return ""
	case s.onlyManagedServers != "":
		return s.onlyManagedServers
	case a.Layer == api.ProjectAssets && slices.Contains(r.DisabledProjectServers, a.Name):
		return "disabledMcpjsonServers"
	}
	return r.RefusesServer(a.Name, server.Server)
}

// noteLeftOut has doctor and inspect say why something is missing, if source names a setting.
func (s *scan) noteLeftOut(kind api.AssetKind, path, name, source string) {
	if source != "" {
		s.found.Unused = append(s.found.Unused, api.Diagnostic{Kind: kind, Source: path, Message: name + " is left out (" + source + ")"})
	}
}
