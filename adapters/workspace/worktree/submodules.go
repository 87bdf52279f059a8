package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/workspace/gitcmd"
)

// filledFile, in a submodule's git directory, has its history as it was filled.
const filledFile = "luc-filled"

// fillSubmodules fills the submodules that are filled in source, at every depth. Each is made
// at the path staging and then moved, so that it is either whole or empty.
func (r *repository) fillSubmodules(ctx context.Context, source *repository, staging string) error {
	if !exists(filepath.Join(r.Root, ".gitmodules")) {
		return nil
	}
	index, err := r.indexEntries(ctx, gitcmd.Options{})
	if err != nil {
		return err
	}
	names, err := r.submoduleNames(ctx)
	if err != nil {
		return err
	}
	for _, path := range index.paths(entry.isSubmodule) {
		from, initialised := r.rootedAt(filepath.Join(source.Root, path))
		root := filepath.Join(r.Root, path)
		if !initialised || index[path].skipWorktree {
			continue
		}
		if isEmpty(root) {
			gitDir := filepath.Join(r.Dir, "modules", cmp.Or(names[path], path))
			err = from.cloneTo(ctx, root, gitDir, index[path].id, staging)
			if err != nil {
				return fmt.Errorf("the submodule %s could not be filled; run `git submodule update` in %s: %w", path, source.Root, err)
			}
		}
		sub, filled := r.rootedAt(root)
		if !filled {
			continue
		}
		err = sub.fillSubmodules(ctx, from, staging)
		if err != nil {
			return err
		}
	}
	return nil
}

// submoduleNames returns the names of the submodules by path, but for names that would lead out of the git directory.
func (r *repository) submoduleNames(ctx context.Context) (map[string]string, error) {
	out, err := optional(r.git(ctx, "config", "--file", ".gitmodules", "-z", "--get-regexp", `^submodule\..*\.path$`))
	names := map[string]string{}
	for _, setting := range splitNUL(out) {
		key, path, _ := strings.Cut(setting, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		if filepath.IsLocal(name) && name == filepath.Clean(name) && name != "." {
			names[path] = name
		}
	}
	return names, err
}

// cloneTo makes a clone of the submodule r at root, as `git submodule update` would from r's own origin.
func (r *repository) cloneTo(ctx context.Context, root, gitDir, commit, staging string) error {
	err := cmp.Or(removeAll(staging), removeAll(gitDir), os.MkdirAll(filepath.Dir(gitDir), 0o777&^r.Umask))
	if err != nil {
		return err
	}
	local := gitcmd.Options{Settings: []string{"protocol.file.allow=always"}}
	_, err = r.gitWith(ctx, local, "clone", "--quiet", "--no-checkout", "--origin=origin", "--separate-git-dir="+gitDir, r.Root, staging)
	if err != nil {
		return err
	}
	clone, err := r.open(staging)
	if err != nil {
		return err
	}
	origin, err := optional(r.git(ctx, "config", "--get", "remote.origin.url"))
	if err != nil {
		return err
	}
	err = clone.fetchMissing(ctx, commit, r.Root, origin)
	if err != nil {
		return err
	}
	// The origin changes only after the checkout, in which Git LFS fetches from it.
	_, err = clone.git(ctx, "checkout", "--quiet", "--force", "--no-recurse-submodules", "--detach", commit)
	if err != nil {
		return err
	}
	history, err := clone.history(ctx)
	if err != nil {
		return err
	}
	err = os.WriteFile(filepath.Join(gitDir, filledFile), []byte(history), 0o666&^r.Umask)
	if err != nil {
		return err
	}
	// The clone's own submodules count as initialised where the source's do.
	inner, err := optional(r.git(ctx, "config", "--local", "-z", "--get-regexp", `^submodule\..*\.(url|active)$`))
	if err != nil {
		return err
	}
	for _, setting := range append(splitNUL(inner), "remote.origin.url\n"+cmp.Or(origin, r.Root), "core.worktree\n"+root) {
		key, value, hasValue := strings.Cut(setting, "\n")
		if !hasValue {
			value = "true"
		}
		_, err = clone.git(ctx, "config", "--", key, value)
		if err != nil {
			return err
		}
	}
	return unix.Rename(staging, root) // os.Rename refuses to replace an empty folder
}

// fetchMissing fetches a commit that the clone lacks. The local source may have it if that is shallow. Else
// the user has pulled without updating the submodule, and only its origin has it.
func (r *repository) fetchMissing(ctx context.Context, commit, source, origin string) error {
	found, err := r.commit(ctx, commit)
	if found != "" || err != nil {
		return err
	}
	fetch := []string{"fetch", "--quiet", "--no-recurse-submodules", "--update-shallow", "--"}
	_, err = r.git(ctx, append(fetch, source, commit)...)
	if err != nil && origin != "" {
		_, err = r.git(ctx, append(fetch, origin, commit)...)
	}
	return err
}

// history returns a digest of the commits that the repository's references and their logs name.
func (r *repository) history(ctx context.Context) (string, error) {
	out, err := r.git(ctx, "rev-list", "--no-walk", "--all", "--reflog")
	commits := slices.Sorted(strings.FieldsSeq(out))
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(commits, " ")))), err
}

// historyWhenFilled is "" for a submodule that luc did not fill.
func (r *repository) historyWhenFilled() string {
	history, _ := os.ReadFile(filepath.Join(r.Dir, filledFile))
	return string(history)
}

// storedRepositories returns the git directories below dir, without those inside another.
func storedRepositories(dir string) (found []string) {
	for _, folder := range subfolders(dir) {
		if exists(filepath.Join(folder, "HEAD")) {
			found = append(found, folder)
		} else {
			found = append(found, storedRepositories(folder)...)
		}
	}
	return found
}
