package worktree

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/luc-harness/luc/adapters/workspace/gitcmd"
	"github.com/luc-harness/luc/adapters/workspace/pathname"
	"github.com/luc-harness/luc/api"
)

const attributesFile = ".gitattributes"

// StatesAt returns the files and links at some paths in a commit, as a checkout would write them, and keeps their
// content with put. Any other path has the zero state. It follows the submodules that are filled in dir.
func (g Git) StatesAt(
	ctx context.Context, dir, commit string, paths []string, put func([]byte) (string, error),
) (map[string]api.FileState, error) {
	r, err := g.open(dir)
	if err != nil {
		return nil, err
	}
	plain, err := plainPaths(paths)
	if err != nil {
		return nil, err
	}
	k := keeper{put: put, maxBytes: math.MaxInt64, states: map[string]api.FileState{}}
	return k.states, k.keepFromCommit(ctx, r, commit, "", plain)
}

// plainPaths unquotes paths, and refuses one that git could not have.
func plainPaths(quoted []string) ([]string, error) {
	var paths []string
	for _, name := range quoted {
		path := pathname.Unquote(name)
		isGits := slices.Contains(strings.Split(strings.ToLower(path), "/"), ".git")
		if !filepath.IsLocal(path) || path != filepath.Clean(path) || isGits || strings.Contains(path, "\x00") {
			return nil, refuse("%q is not the path of a file in the work tree", name)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// resolve returns the id of a commit that must exist. Only a HEAD without a commit gives "".
func (r *repository) resolve(ctx context.Context, name string) (string, error) {
	id, err := r.commit(ctx, name)
	if err == nil && id == "" && name != "HEAD" {
		err = refuse("%s does not have the commit %s; fetch it", r.Root, name)
	}
	return id, err
}

// keeper keeps the content that commits have.
type keeper struct {
	put      func([]byte) (string, error)
	maxBytes int64
	// states and tooLarge have paths as api.PathChange has them.
	states   map[string]api.FileState
	tooLarge []string
}

// keepFromCommit is keep for paths that may be in submodules.
func (k *keeper) keepFromCommit(ctx context.Context, r *repository, commit, prefix string, paths []string) error {
	commit, err := r.resolve(ctx, commit)
	if err != nil {
		return err
	}
	tree, err := r.treeEntries(ctx, commit)
	if err != nil {
		return err
	}
	var own []string
	inner := map[string][]string{}
	for _, path := range paths {
		name := tree.submoduleAbove(path)
		if name == "" {
			own = append(own, path)
		} else {
			inner[name] = append(inner[name], strings.TrimPrefix(path, name+"/"))
		}
	}
	for name, below := range inner {
		sub, filled := r.rootedAt(filepath.Join(r.Root, name))
		if !filled {
			return refuse("the submodule %s is empty in %s; run `git submodule update --init` there", name, r.Root)
		}
		err = k.keepFromCommit(ctx, sub, tree[name].id, prefix+name+"/", below)
		if err != nil {
			return err
		}
	}
	return k.keep(ctx, r, tree, prefix, own)
}

// keep notes the states of some paths in a tree. Git checks the files out into a scratch folder,
// because `cat-file --batch --filters` gives their sizes as they are before the filters.
func (k *keeper) keep(ctx context.Context, r *repository, tree entries, prefix string, paths []string) error {
	var files []string
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if tree[path].isFile() {
			files = append(files, path)
		} else {
			k.states[pathname.Quote(prefix+path)] = api.FileState{}
		}
	}
	files, err := k.withoutLarge(ctx, r, tree, prefix, files)
	if err != nil || len(files) == 0 {
		return err
	}
	scratch, err := os.MkdirTemp("", "luc-git-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	written, err := r.writeOut(ctx, tree, files, scratch)
	if err != nil {
		return err
	}
	for _, path := range files {
		perm := fs.FileMode(0o666)
		if tree[path].mode == modeExecutable {
			perm = 0o777
		}
		err = k.keepFile(filepath.Join(written, path), pathname.Quote(prefix+path), perm&^r.Umask)
		if err != nil {
			return err
		}
	}
	return nil
}

// withoutLarge leaves out the files that are too large even before the filters.
func (k *keeper) withoutLarge(ctx context.Context, r *repository, tree entries, prefix string, files []string) ([]string, error) {
	if len(files) == 0 || k.maxBytes == math.MaxInt64 {
		return files, nil
	}
	var ids strings.Builder
	for _, path := range files {
		ids.WriteString(tree[path].id + "\n")
	}
	out, err := r.gitWith(ctx, gitcmd.Options{Input: ids.String()}, "cat-file", "--buffer", "--batch-check=%(objectsize)")
	if err != nil {
		return nil, err
	}
	sizes := strings.Split(out, "\n")
	if len(sizes) != len(files) {
		return nil, fmt.Errorf("git cat-file gave %d sizes for %d files in %s", len(sizes), len(files), r.Root)
	}
	var small []string
	for i, path := range files {
		size, _ := strconv.ParseInt(sizes[i], 10, 64) // the checkout reports a missing object
		if size > k.maxBytes {
			k.tooLarge = append(k.tooLarge, pathname.Quote(prefix+path))
		} else {
			small = append(small, path)
		}
	}
	return small, nil
}

func (k *keeper) keepFile(file, path string, perm fs.FileMode) error {
	info, err := os.Lstat(file)
	if err != nil {
		return err
	}
	state := api.FileState{Kind: api.KindFile, Mode: uint32(perm)}
	var data []byte
	switch {
	case info.Size() > k.maxBytes:
		k.tooLarge = append(k.tooLarge, path)
		return nil
	case info.Mode().IsRegular():
		data, err = os.ReadFile(file)
	default:
		var target string
		target, err = os.Readlink(file)
		data = []byte(target)
		state = api.FileState{Kind: api.KindLink}
	}
	if err != nil {
		return err
	}
	state.Content, err = k.put(data)
	k.states[path] = state
	return err
}

// writeOut checks some files of a tree out below scratch, and returns the folder that they are in.
func (r *repository) writeOut(ctx context.Context, tree entries, files []string, scratch string) (string, error) {
	written := filepath.Join(scratch, "files")
	err := os.Mkdir(written, 0o700)
	if err != nil {
		return "", err
	}
	attributes := attributeFiles(files)
	options := scratchIndex(scratch)
	changed, err := r.differOnDisk(ctx, tree, attributes)
	if err != nil {
		return "", err
	}
	// Git takes the attributes from the work tree, where a filter may also have its program, and else from the index.
	if changed {
		options.WorkTree = written
	}
	attributes = slices.DeleteFunc(attributes, func(path string) bool { return !tree[path].isFile() })
	err = r.setEntries(ctx, options, append(attributes, files...), tree)
	if err != nil {
		return "", err
	}
	options.Input = joinNUL(files)
	_, err = r.gitWith(ctx, options, "checkout-index", "--force", "--prefix="+written+"/", "-z", "--stdin")
	return written, err
}

// attributeFiles returns the paths of the .gitattributes that would apply to some files.
func attributeFiles(files []string) []string {
	paths := []string{attributesFile}
	seen := map[string]bool{".": true}
	for _, file := range files {
		for dir := filepath.Dir(file); !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			paths = append(paths, filepath.Join(dir, attributesFile))
		}
	}
	return paths
}

// differOnDisk reports whether any of a few files is in the work tree, and is not as in a tree.
func (r *repository) differOnDisk(ctx context.Context, tree entries, paths []string) (bool, error) {
	var present, ids []string
	for _, path := range paths {
		info, err := os.Lstat(filepath.Join(r.Root, path))
		if err == nil && info.Mode().IsRegular() {
			present = append(present, path)
			ids = append(ids, tree[path].id)
		}
	}
	if len(present) == 0 {
		return false, nil
	}
	out, err := r.git(ctx, append([]string{"hash-object", "--"}, present...)...)
	return !slices.Equal(strings.Fields(out), ids), err
}
