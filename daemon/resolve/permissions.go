package daemon

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/daemon/workspace"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/tool"
)

func (c *caller) places(cwd, root string, configured []config.Directory, options api.Permissions) (permission.Places, error) {
	home, records := cmp.Or(c.env["HOME"], c.own.User), c.records
	p := permission.Places{
		Cwd: cwd, Workspace: root, Homes: slices.Compact([]string{home, c.own.User}), State: c.own.State,
		Settings:  []string{c.own.Home, c.own.Config, filepath.Join(c.own.User, ".claude"), c.claudeDir()},
		ClaudeDir: c.claudeDir(),
		Resolve: func(path string) string {
			resolved, _ := disk.Resolve("/", "", path)
			return cmp.Or(resolved, path)
		},
		Locate: func(path string) string {
			located, _ := disk.Locate("/", "", path)
			return cmp.Or(located, path)
		},
		PlainName: disk.PlainName,
		Find:      disk.Find, IsDir: disk.IsDir, MayHoldKey: disk.MayHoldKey,
		Exists: func(path string) bool { _, err := os.Lstat(path); return err == nil },
		GitHazard: func(dir string) string {
			items := workspace.GitItems(dir)
			if len(items) == 0 || options.Trust && workspaceOf(dir) == root {
				return ""
			}
			record, _ := records.Get(dir) // one that cannot be read accepts nothing
			return strings.TrimPrefix(cmp.Or(record.Pending(items)...), "git config: ")
		},
	}
	for _, dir := range options.AddDirs {
		resolved, isDir := directory(cwd, home, dir)
		if !isDir {
			return p, api.Errorf(api.CodeInvalidParams, "--add-dir: %s is not a directory", dir)
		}
		p.Added = append(p.Added, resolved)
	}
	for _, dir := range configured { // a shared file may name what only some machines have
		resolved, isDir := directory(root, home, dir.Path)
		// What the user trusted is the text, not where a link in the repository leads today.
		relinked := dir.FromProject && filepath.IsLocal(dir.Path) && dir.Path[0] != '~' && resolved != filepath.Join(root, dir.Path)
		if isDir && !relinked {
			p.Added = append(p.Added, resolved)
		}
	}
	if tool.Within(p.Resolve(home), root) {
		for _, name := range []string{".gitconfig", ".config/git", ".profile", ".bashrc", ".bash_profile", ".zshrc", ".zshenv"} {
			if path := filepath.Join(home, name); p.Exists(path) {
				p.Settings = append(p.Settings, path)
			}
		}
	}
	return p, nil
}

func directory(base, home, path string) (resolved string, isDir bool) {
	resolved, err := disk.Resolve(base, home, path)
	info, statErr := os.Stat(resolved)
	return resolved, err == nil && statErr == nil && info.IsDir()
}
