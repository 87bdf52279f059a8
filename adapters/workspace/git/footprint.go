package git

import (
	"os"
	"path/filepath"
)

// Footprint says what a confined git needs for the work tree at root. shared are
// the folders outside it that a commit writes to. controls are the paths, which
// may not exist, whose content makes a later git run programs.
func Footprint(root string) (shared, controls []string) {
	dotGit := filepath.Join(root, ".git")
	dirs := []string{dotGit}
	if info, err := os.Lstat(dotGit); err == nil && !info.IsDir() {
		dirs = nil
		controls = []string{dotGit}
		// Anyone can write a .git file, so it counts only if its repository points back: by listing
		// root as a worktree, or as a submodule's does, with core.worktree.
		if repo, found := Find(root); found && (repo.Identity() != repo.Root || configuredWorkTree(repo.Common) == root) {
			dirs = []string{repo.Common}
			shared = []string{repo.Common}
		}
	}
	const maxDirs = 256 // a link may lead in a circle
	for seen := 0; len(dirs) > 0 && seen < maxDirs; seen++ {
		dir := dirs[0]
		dirs = dirs[1:]
		controls = append(controls, inside(dir, "hooks", "config")...)
		if _, err := os.Stat(filepath.Join(dir, "HEAD")); err != nil {
			continue
		}
		controls = append(controls, inside(dir, "commondir", "config.worktree")...)
		for _, worktree := range gitDirsBelow(filepath.Join(dir, "worktrees")) {
			controls = append(controls, inside(worktree, "commondir", "config.worktree", "gitdir")...)
			dirs = append(dirs, gitDirsBelow(filepath.Join(worktree, "modules"))...)
		}
		dirs = append(dirs, gitDirsBelow(filepath.Join(dir, "modules"))...)
	}
	return shared, controls
}

func inside(dir string, names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// gitDirsBelow finds the git directories at any depth below dir, since a submodule's name may hold slashes.
func gitDirsBelow(dir string) (found []string) {
	entries, _ := os.ReadDir(dir) // there may be none
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if _, err := os.Stat(filepath.Join(path, "HEAD")); err == nil {
			found = append(found, path)
		} else if entry.IsDir() {
			found = append(found, gitDirsBelow(path)...)
		}
	}
	return found
}
