package search

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/gitignore"
	"github.com/luc-harness/luc/engine/tool"
)

const maxIgnoreFile = 4 << 20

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

// rulesIn returns the rules for the entries of dir; has tells whether dir has an entry of some
// name. As in git, a repository does not inherit the rules of the repository around it.
func (w *walker) rulesIn(dir string, inherited *gitignore.Rules, has func(name string) bool) *gitignore.Rules {
	rules := inherited
	if has(".git") {
		rules = new(gitignore.Rules).With(dir, w.loadRules(excludeFile(dir)))
	}
	if has(".gitignore") {
		rules = rules.With(dir, w.loadRules(filepath.Join(dir, ".gitignore")))
	}
	return rules
}

// excludeFile returns where info/exclude is for the repository at dir. In a
// submodule or a linked worktree, .git is a file that points elsewhere.
func excludeFile(dir string) string {
	follow := func(from, path string) string {
		resolved, _ := disk.Resolve(from, "", strings.TrimSpace(path)) // "" opens nothing
		return resolved
	}
	gitDir := follow(dir, ".git")
	if pointer, err := loadSmall(gitDir); err == nil {
		gitDir = follow(dir, strings.TrimPrefix(string(pointer), "gitdir:"))
	}
	if common, err := loadSmall(follow(gitDir, "commondir")); err == nil {
		gitDir = follow(gitDir, string(common))
	}
	return follow(gitDir, "info/exclude")
}

func (w *walker) loadRules(path string) []byte {
	data, err := loadSmall(path)
	// Git does not follow a .gitignore that is a link, so such a file counts as absent.
	absent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, disk.ErrRelinked)
	if err != nil && !absent && !w.hidden.hides(path) {
		w.failures.add(path, err)
	}
	return data
}

func loadSmall(path string) ([]byte, error) {
	if path == "" {
		return nil, fs.ErrNotExist
	}
	file, info, err := disk.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info.Size() > maxIgnoreFile {
		return nil, errors.New("larger than the limit of 4 MiB, so its rules were not applied")
	}
	return disk.ReadUpTo(file, info.Size(), maxIgnoreFile)
}
