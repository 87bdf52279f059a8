// Package git reads a repository's files. It never runs git, which could run a
// program that the repository names.
package git

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Repository is where a repository keeps its files. The paths are absolute, with
// links resolved.
type Repository struct {
	// Root is the work tree, Dir its git directory and Common the git directory
	// that its worktrees share.
	Root, Dir, Common string

	// opaque is set if only git itself could tell where the git directory is.
	opaque bool
}

var errNotRepository = errors.New("not a git directory")

// Find returns the repository that git would use in dir, which must be absolute and
// resolved. In a bare repository or a git directory, Root is Dir. No environment
// variable has a say, and the search goes on past a mount point.
func Find(dir string) (Repository, bool) {
	for {
		r, err := openWorkTree(dir)
		if errors.Is(err, errNotRepository) {
			r, err = open(dir, dir)
		}
		if !errors.Is(err, errNotRepository) || dir == filepath.Dir(dir) {
			return r, err == nil
		}
		dir = filepath.Dir(dir)
	}
}

// openWorkTree opens root/.git. An error other than errNotRepository stops git.
func openWorkTree(root string) (Repository, error) {
	dir, err := resolve(root, ".git")
	if err != nil {
		return notFound(root, err)
	}
	if info, err := os.Stat(dir); err != nil || !info.Mode().IsRegular() {
		return open(root, dir)
	}
	errBroken := errors.New(".git points to no repository")
	pointer, err := readPointer(dir)
	target, ok := strings.CutPrefix(pointer, "gitdir: ")
	if err != nil || !ok {
		return Repository{}, errBroken
	}
	r, err := openAt(root, target)
	if err != nil {
		return Repository{}, errBroken
	}
	return r, nil
}

// openAt opens the git directory that target names, as seen from root.
func openAt(root, target string) (Repository, error) {
	dir, err := resolve(root, target)
	if err != nil {
		return notFound(root, err)
	}
	return open(root, dir)
}

// open applies git's own test of a git directory. To be stricter or laxer would be
// to inspect one repository while git uses another.
func open(root, dir string) (Repository, error) {
	if !hasHead(dir) {
		return Repository{}, errNotRepository
	}
	r := Repository{Root: root, Dir: dir, Common: dir}
	if _, err := os.Lstat(dir + "/commondir"); err == nil {
		r.Common, err = followPointer(dir, "commondir")
		if err != nil {
			return notFound(root, errOpaque)
		}
	}
	for _, name := range []string{"objects", "refs"} {
		_, err := resolve(r.Common, name)
		if err != nil || unix.Access(r.Common+"/"+name, unix.X_OK) != nil {
			return notFound(root, err)
		}
	}
	return r, nil
}

// notFound answers for a root whose git directory could not be reached. If git
// might still reach one, that is a repository for which Programs does not vouch.
func notFound(root string, cause error) (Repository, error) {
	if errors.Is(cause, errOpaque) {
		dir := filepath.Join(root, ".git")
		return Repository{Root: root, Dir: dir, Common: dir, opaque: true}, nil
	}
	return Repository{}, errNotRepository
}

func hasHead(dir string) bool {
	const sha1Digits = 40
	const headSize = 255
	if target, err := os.Readlink(dir + "/HEAD"); err == nil {
		return strings.HasPrefix(target, "refs/")
	}
	data, _ := readStart(dir+"/HEAD", headSize) // what cannot be read is no HEAD
	head := string(data)
	if ref, ok := strings.CutPrefix(head, "ref:"); ok {
		return strings.HasPrefix(strings.TrimLeft(ref, spaces), "refs/")
	}
	return len(head)-len(strings.TrimLeft(head, "0123456789abcdefABCDEF")) >= sha1Digits
}

// Identity returns the key under which trust and approvals are stored: the main
// work tree for a worktree that the repository itself lists, and else Root.
func (r Repository) Identity() string {
	if filepath.Dir(r.Dir) != filepath.Join(r.Common, "worktrees") || !r.isLinkedBack() {
		return r.Root
	}
	for _, root := range []string{filepath.Dir(r.Common), configuredWorkTree(r.Common), r.Common} {
		if main, ok := Find(root); ok && main.Root == root && main.Dir == r.Common {
			return root
		}
	}
	return r.Root
}

// isLinkedBack reports whether the git directory names Root as its worktree.
func (r Repository) isLinkedBack() bool {
	pointer, err := readPointer(r.Dir + "/gitdir")
	root, ok := strings.CutSuffix(pointer, "/.git")
	if err != nil || !ok {
		return false
	}
	root, err = resolve(r.Dir, root)
	return err == nil && root == r.Root
}

// configuredWorkTree returns core.worktree, which a submodule has, or else dir.
func configuredWorkTree(dir string) string {
	settings, _ := readConfig(dir, "config") // a broken file names none
	for _, s := range settings {
		if s.is("core", "worktree") {
			if root, err := resolve(dir, s.value); err == nil {
				return root
			}
		}
	}
	return dir
}

// Branch returns the branch that is checked out, or "" if there is none or it cannot be told.
func (r Repository) Branch() string {
	head, _ := readPointer(r.Dir + "/HEAD")
	branch, onBranch := strings.CutPrefix(head, "ref: refs/heads/")
	if !onBranch || branch == ".invalid" { // the references are in a reftable
		return ""
	}
	return branch
}
