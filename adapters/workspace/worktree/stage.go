package worktree

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/workspace/gitcmd"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/workspace"
)

// stage puts the versions into a scratch index. folder is a path that it may write files to.
func (r *repository) stage(
	ctx context.Context, options gitcmd.Options, s commitState, versions map[string]workspace.Version, folder string,
) error {
	var removed, present, added, hidden []string
	for _, path := range slices.Sorted(maps.Keys(versions)) {
		switch {
		case !versions[path].Exists() || versions[path].Kind == api.KindDirectory:
			if s.tree[path].isFile() {
				removed = append(removed, path)
			}
		case !s.tree[path].isFile():
			added = append(added, path)
		default:
			present = append(present, path)
			if s.index[path].isUnwatched() {
				hidden = append(hidden, path)
			}
		}
	}
	added, err := r.withoutIgnored(ctx, added)
	if err != nil {
		return err
	}
	err = cmp.Or(r.setEntries(ctx, options, removed, nil), r.watch(ctx, options, hidden))
	if err != nil {
		return err
	}
	present = append(present, added...)
	filtered, err := r.filteredFiles(ctx, present)
	if err != nil {
		return err
	}

	// A filter runs in the real work tree, where it may have its program, and that takes a git for each file.
	// All other files are added at once from the folder.
	var plain []string
	hashed := entries{}
	for _, path := range present {
		v := versions[path]
		if filtered[path] && v.Kind == api.KindFile {
			hashed[path], err = r.hash(ctx, path, v)
		} else {
			plain = append(plain, path)
			err = writeVersion(folder, path, v)
		}
		if err != nil {
			return err
		}
	}
	err = r.setEntries(ctx, options, slices.Collect(maps.Keys(hashed)), hashed)
	if err != nil {
		return err
	}
	options.WorkTree = folder
	return r.updateIndex(ctx, options, plain, "--add", "--replace")
}

func (r *repository) withoutIgnored(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	var input strings.Builder
	for _, path := range paths {
		input.WriteString("./" + path + "\x00") // a colon at the start would have a meaning
	}
	out, err := optional(r.gitWith(ctx, gitcmd.Options{Input: input.String()}, "check-ignore", "--no-index", "-z", "--stdin"))
	ignored := map[string]bool{}
	for _, path := range splitNUL(out) {
		ignored[strings.TrimPrefix(path, "./")] = true
	}
	return slices.DeleteFunc(paths, func(path string) bool { return ignored[path] }), err
}

// filteredFiles returns those among some paths that the attributes give a filter.
func (r *repository) filteredFiles(ctx context.Context, paths []string) (map[string]bool, error) {
	out, err := r.gitWith(ctx, gitcmd.Options{Input: joinNUL(paths)}, "check-attr", "-z", "--stdin", "filter")
	filtered := map[string]bool{}
	for answer := range slices.Chunk(splitNUL(out), 3) { // path, attribute, value
		value := answer[len(answer)-1]
		filtered[answer[0]] = value != "unspecified" && value != "unset"
	}
	return filtered, err
}

// hash stores a file in the repository as `git add` would.
func (r *repository) hash(ctx context.Context, path string, v workspace.Version) (entry, error) {
	id, err := r.gitWith(ctx, gitcmd.Options{Input: string(v.Data)}, "hash-object", "-w", "--stdin", "--path="+path)
	if v.Mode&0o100 != 0 {
		return entry{object: object{modeExecutable, id}}, err
	}
	return entry{object: object{modeFile, id}}, err
}

// writeVersion writes a file or link below folder, and through no link that leads out of it.
func writeVersion(folder, path string, v workspace.Version) error {
	err := os.MkdirAll(folder, 0o700)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	err = root.MkdirAll(filepath.Dir(path), 0o700)
	if err != nil {
		return err
	}
	if v.Kind == api.KindLink {
		return root.Symlink(string(v.Data), path)
	}
	return root.WriteFile(path, v.Data, 0o600|fs.FileMode(v.Mode&0o100))
}
