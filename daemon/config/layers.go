package config

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const claudeDir = ".claude"

// layer is one file.
type layer struct {
	path string
	// project says that it is a repository's, and managed an administrator's.
	project, managed bool
	// ofClaude says that it is in Claude Code's format. The file of --settings, which is named, may be.
	ofClaude, named bool
	// below is the folder that a project's file is for, from the workspace, if that is not its root.
	below string
	text  []byte
}

// fromRoot returns a path that the file names as it is from the workspace's root.
func (l layer) fromRoot(path string) string {
	if l.below == "" || path == "" || filepath.IsAbs(path) || strings.HasPrefix(path, "~") {
		return path
	}
	return filepath.Join(l.below, path)
}

// ClaudeDir returns Claude Code's folder for a client, given where it is by default.
func ClaudeDir(usual string, getenv func(string) string) string {
	if dir := getenv("CLAUDE_CONFIG_DIR"); filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return usual
}

// ManagedDirs returns the folders of managed settings. A client can add one, and take none away.
func ManagedDirs(getenv func(string) string) (dirs []string) {
	if dir := getenv("LUC_MANAGED_DIR"); filepath.IsAbs(dir) {
		dirs = append(dirs, filepath.Clean(dir))
	}
	if runtime.GOOS == "darwin" {
		return append(dirs, "/Library/Application Support/ClaudeCode")
	}
	return append(dirs, "/etc/claude-code")
}

// ManagedFiles returns the settings files in such folders, of which later ones win.
func ManagedFiles(dirs []string) (paths []string) {
	for _, dir := range dirs {
		paths = append(paths, filepath.Join(dir, "managed-settings.json"))
		entries, _ := os.ReadDir(filepath.Join(dir, "managed-settings.d")) // most machines have none
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".json" && entry.Name()[0] != '.' {
				paths = append(paths, filepath.Join(dir, "managed-settings.d", entry.Name()))
			}
		}
	}
	return paths
}

// FoldersDownTo lists the folders from root down to dir.
func FoldersDownTo(root, dir string) []string {
	if dir == root || !tool.Within(dir, root) {
		return []string{root}
	}
	return append(FoldersDownTo(root, filepath.Dir(dir)), dir)
}

func (l *Loader) layers(place Place, getenv func(string) string) (layers []layer) {
	userDirs := slices.Clone(l.userDirs)
	for i, dir := range userDirs {
		if filepath.Base(dir) == claudeDir {
			userDirs[i] = ClaudeDir(dir, getenv)
			layers = append(layers, layer{path: filepath.Join(userDirs[i], "settings.json"), ofClaude: true})
		} else {
			layers = append(layers, layer{path: filepath.Join(dir, "settings.json")}, layer{path: filepath.Join(dir, "config.yaml")})
		}
	}
	if n := len(userDirs); n > 0 {
		layers = append(layers, layer{path: filepath.Join(userDirs[n-1], stateFile)})
	}
	addProject := func(dir string, like layer, shared []string, local string) {
		if slices.ContainsFunc(userDirs, func(own string) bool { return sameDir(own, dir) }) {
			shared = nil // the session is in the home directory, and they are read already
		}
		for _, name := range append(shared, local) {
			like.path = filepath.Join(dir, name)
			layers = append(layers, like)
		}
	}
	if place.Root != "" {
		for _, dir := range FoldersDownTo(place.Root, place.Cwd) {
			like := layer{project: true, ofClaude: true}
			if dir != place.Root {
				like.below, _ = filepath.Rel(place.Root, dir) // it lies below
			}
			addProject(filepath.Join(dir, claudeDir), like, []string{"settings.json"}, "settings.local.json")
		}
		addProject(filepath.Join(place.Root, ".luc"), layer{project: true}, []string{"settings.json", "config.yaml"}, "config.local.yaml")
	}
	layers = slices.DeleteFunc(layers, func(one layer) bool {
		return (one.project || one.ofClaude) && slices.Contains(place.Skip, SourceOf(one.path, one.project))
	})
	if place.File != "" {
		layers = append(layers, layer{path: place.File, named: true})
	}
	for _, path := range ManagedFiles(ManagedDirs(getenv)) {
		layers = append(layers, layer{path: path, managed: true, ofClaude: true})
	}
	return layers
}

// SourceOf returns the source that a file of the user or of a project belongs to.
func SourceOf(path string, ofProject bool) api.SettingSource {
	switch {
	case !ofProject:
		return api.SourceUser
	case strings.Contains(filepath.Base(path), ".local."):
		return api.SourceLocal
	}
	return api.SourceProject
}

func sameDir(a, b string) bool {
	if filepath.Base(a) != filepath.Base(b) {
		return false
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
