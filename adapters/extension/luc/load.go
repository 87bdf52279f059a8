// Package luc loads a folder that is laid out like ~/.luc or a package.
package luc

import (
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/luc/exthost"
	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/extension/skill"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

// Options say what kind of folder it is.
type Options struct {
	// Package says that it may not replace the base prompt.
	Package bool
	// NoShell turns off the commands that are embedded in Markdown.
	NoShell bool
}

// Load returns the assets in a folder. Of two with one kind and name, the later is meant.
func Load(files asset.Files, dir string, o Options) (found asset.Found) {
	origin := skill.Origin{NoShell: o.NoShell}
	for _, entry := range files.ReadDir(dir) {
		path := filepath.Join(dir, entry.Name)
		switch strings.ToLower(entry.Name) {
		case "tools":
			found.Add(parseFolder(files, api.KindTool, path, true, parseTool))
		case "providers":
			found.Add(parseFolder(files, api.KindProvider, path, true, parseProvider))
		case "prompts":
			found.Add(loadPrompts(files, path, o))
		case "themes":
			paths, faults := manifests(files, api.KindTheme, path, false)
			found.Add(faults)
			found.Add(parseEach(files, api.KindTheme, themeFiles(paths), parseTheme))
		case "ui":
			found.Add(parseFolder(files, api.KindView, path, false, parseUI))
		case "hooks":
			found.Add(parseFolder(files, api.KindHook, path, false, parseHook))
		case "extensions": // its folders hold what hosts have stored
			found.Add(parseFolder(files, api.KindHost, path, false, parseHost))
		case "skills":
			found.Add(skill.LoadSkills(files, path, origin))
		case "commands":
			found.Add(skill.LoadCommands(files, path, origin))
		case "agents":
			found.Add(skill.LoadAgents(files, path, origin))
		case "mcp.json":
			found.Add(mcp.Load(files, path, asset.Origin{Variables: map[string]string{"CLAUDE_PLUGIN_ROOT": dir}}))
		}
	}
	return found
}

func manifests(files asset.Files, kind api.AssetKind, dir string, deep bool) ([]string, asset.Found) {
	return configfile.List(files, kind, dir, deep, ".yaml", ".yml", ".json")
}

func parseFolder(files asset.Files, kind api.AssetKind, dir string, deep bool, parse func(*file) (asset.Found, error)) asset.Found {
	paths, found := manifests(files, kind, dir, deep)
	found.Add(parseEach(files, kind, paths, parse))
	return found
}

// parseEach keeps what a parser returns beside its error.
func parseEach(files asset.Files, kind api.AssetKind, paths []string, parse func(*file) (asset.Found, error)) (found asset.Found) {
	for _, path := range paths {
		data, err := files.ReadFile(path)
		if err == nil {
			var more asset.Found
			more, err = parse(&file{path: path, data: data})
			found.Add(more)
		} else if info, statErr := files.Stat(path); statErr == nil && info.Mode().IsRegular() {
			found.Assets = append(found.Assets, unreadGuard(kind, path, err)...)
		}
		if err != nil {
			found.Diagnostics = append(found.Diagnostics, configfile.Diagnose(kind, path, err))
		}
	}
	return found
}

// unreadGuard returns what blocks in place of a file that cannot be read, if files
// of its kind may be guards.
func unreadGuard(kind api.AssetKind, path string, cause error) []asset.Asset {
	switch kind {
	case api.KindHost:
		return []asset.Asset{exthost.Unreadable(path, cause)}
	case api.KindView:
		return brokenGuard(&file{path: path}, cause).Assets
	}
	return nil
}

func parseHost(f *file) (asset.Found, error) { return exthost.Parse(f.path, f.data), nil }
