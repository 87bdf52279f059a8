package search

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/gitignore"
	"github.com/luc-harness/luc/engine/tool"
)

// rulesAbove returns the rules that root inherits from the workspace's directories above it.
// A search that names an ignored directory wants what is in it, so the rules that exclude
// such a directory are dropped.
func (w *walker) rulesAbove(workspace, root string) *gitignore.Rules {
	if root == workspace || workspace == "" || !tool.Within(root, workspace) {
		return nil
	}
	var rules *gitignore.Rules
	dir := workspace
	for name := range strings.SplitSeq(relativeTo(workspace, root), "/") {
		rules = w.rulesIn(dir, rules, func(name string) bool {
			_, err := os.Lstat(filepath.Join(dir, name))
			return err == nil
		})
		dir = filepath.Join(dir, name)
		if rules.Ignores(dir, true) {
			rules = nil
		}
	}
	return rules
}

// ignoresAllIn reports whether the rules exclude whatever dir may hold, as out/* does, or
// a * in the directory's own file. They may make exceptions, such as !.gitkeep.
func ignoresAllIn(rules *gitignore.Rules, dir string) bool {
	// No pattern names this, and only a * matches it.
	const anyName = "\x00\x00\x00\x00\x00\x00\x00\x00"
	return rules.Ignores(filepath.Join(dir, anyName), false)
}

// rulesIn returns the rules for the entries of dir; has tells whether dir has an entry of some name.
func (w *walker) rulesIn(dir string, inherited *gitignore.Rules, has func(name string) bool) *gitignore.Rules {
	files := gitignore.Files{IsRepository: has(".git")}
	if files.IsRepository {
		files.Exclude = w.loadRules(excludeFile(dir))
	}
	if has(".gitignore") {
		files.Ignore = w.loadRules(filepath.Join(dir, ".gitignore"))
	}
	return inherited.Enter(dir, files)
}

// excludeFile returns where info/exclude is for the repository at dir. In a
// submodule or a linked worktree, .git is a file that points elsewhere.
func excludeFile(dir string) string {
	follow := func(from, path string) string {
		resolved, _ := disk.Resolve(from, "", strings.TrimSpace(path)) // "" opens nothing
		return resolved
	}
	gitDir := follow(dir, ".git")
	pointer, _ := gitignore.Read(gitDir) // a directory has none
	if pointer != "" {
		gitDir = follow(dir, strings.TrimPrefix(pointer, "gitdir:"))
	}
	common, _ := gitignore.Read(follow(gitDir, "commondir"))
	if common != "" {
		gitDir = follow(gitDir, common)
	}
	return follow(gitDir, "info/exclude")
}

func (w *walker) loadRules(path string) string {
	if path == "" {
		return ""
	}
	text, err := gitignore.Read(path)
	if err != nil && !w.hidden.hides(path) {
		w.failures.add(path, err)
	}
	return text
}
