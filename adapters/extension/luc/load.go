// Package luc loads a folder that is laid out like ~/.luc or a package, and runs what its
// manifests describe.
//
// Each kind of manifest has a file, or a group of files with one prefix: tool, hook, ui,
// prompt, theme and provider. Extension hosts are in the package exthost, and the JSON
// that programs exchange with luc is in the package protocol.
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

// Options say what kind of folder is loaded.
type Options struct {
	// Package says that the folder is an installed package, which may not replace the base prompt.
	Package bool
	// NoShell turns off the commands that are embedded in Markdown.
	NoShell bool
}

// Load returns the assets in a folder. If two have the same kind and name, the later wins.
func Load(files asset.Files, dir string, o Options) asset.Found {
	const recursive, flat = true, false
	var found asset.Found
	origin := skill.Origin{NoShell: o.NoShell}
	for _, entry := range files.ReadDir(dir) {
		path := filepath.Join(dir, entry.Name)
		switch strings.ToLower(entry.Name) {
		case "tools":
			found.Add(parseFolder(files, api.KindTool, path, recursive, parseTool))
		case "providers":
			found.Add(parseFolder(files, api.KindProvider, path, recursive, parseProvider))
		case "prompts":
			found.Add(loadPrompts(files, path, o))
		case "themes":
			found.Add(loadThemes(files, path))
		case "ui":
			found.Add(parseFolder(files, api.KindView, path, flat, parseUI))
		case "hooks":
			found.Add(parseFolder(files, api.KindHook, path, flat, parseHook))
		case "extensions": // The folders in it hold what hosts have stored.
			found.Add(parseFolder(files, api.KindHost, path, flat, parseHost))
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

// parseFunc reads one manifest. It may return assets together with an error.
type parseFunc func(*manifestFile) (asset.Found, error)

func listManifests(files asset.Files, kind api.AssetKind, dir string, recursive bool) ([]string, asset.Found) {
	return configfile.List(files, kind, dir, recursive, ".yaml", ".yml", ".json")
}

func parseFolder(files asset.Files, kind api.AssetKind, dir string, recursive bool, parse parseFunc) asset.Found {
	paths, found := listManifests(files, kind, dir, recursive)
	found.Add(parseFiles(files, kind, paths, parse))
	return found
}

// parseFiles turns each error into a diagnostic, and goes on.
func parseFiles(files asset.Files, kind api.AssetKind, paths []string, parse parseFunc) asset.Found {
	var found asset.Found
	for _, path := range paths {
		data, err := files.ReadFile(path)
		if err != nil {
			found.Add(unreadableFile(files, kind, path, err))
			continue
		}
		parsed, err := parse(&manifestFile{path: path, data: data})
		found.Add(parsed)
		if err != nil {
			found.Add(configfile.Fault(kind, path, err))
		}
	}
	return found
}

// unreadableFile reports a file that cannot be read. If a file of its kind may be a guard,
// an asset that blocks takes its place.
func unreadableFile(files asset.Files, kind api.AssetKind, path string, cause error) asset.Found {
	found := configfile.Fault(kind, path, cause)
	if info, err := files.Stat(path); err != nil || !info.Mode().IsRegular() {
		return found
	}
	switch kind {
	case api.KindHost:
		found.Assets = []asset.Asset{exthost.Unreadable(path, cause)}
	case api.KindView:
		found.Assets = brokenPolicy(&manifestFile{path: path}, cause).Assets
	}
	return found
}

func parseHost(f *manifestFile) (asset.Found, error) { return exthost.Parse(f.path, f.data), nil }
