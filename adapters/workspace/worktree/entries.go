package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/adapters/workspace/gitcmd"
)

// The modes that git gives its entries.
const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeSubmodule  = "160000"
)

// object is what a commit or an index has at a path. Its zero value says that nothing is there.
type object struct{ mode, id string }

// entry is an object, with the flags that it has in an index.
type entry struct {
	object
	assumeUnchanged, skipWorktree, unmerged bool
}

func (o object) isSubmodule() bool { return o.mode == modeSubmodule }
func (o object) isFile() bool      { return o.mode != "" && !o.isSubmodule() }
func (e entry) isUnwatched() bool  { return e.assumeUnchanged || e.skipWorktree }

// entries are the content of a commit or an index, by path.
type entries map[string]entry

// paths returns the sorted paths of the entries that match.
func (all entries) paths(match func(entry) bool) (paths []string) {
	for path, e := range all {
		if match(e) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// submoduleAbove returns the submodule that a path is inside, or "".
func (all entries) submoduleAbove(path string) string {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if all[dir].isSubmodule() {
			return dir
		}
	}
	return ""
}

// treeEntries returns what a commit has. The commit "" has nothing.
func (r *repository) treeEntries(ctx context.Context, commit string) (entries, error) {
	if commit == "" {
		return entries{}, nil
	}
	out, err := r.git(ctx, "ls-tree", "-r", "-z", commit)
	return parseTree(out), err
}

func parseTree(text string) entries {
	all := entries{}
	for _, line := range splitNUL(text) {
		facts, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(facts) // mode, type, id
		if len(fields) == 3 {
			all[path] = entry{object: object{fields[0], fields[2]}}
		}
	}
	return all
}

func (r *repository) indexEntries(ctx context.Context, options gitcmd.Options) (entries, error) {
	out, err := r.gitWith(ctx, options, "ls-files", "-z", "-v", "--stage")
	return parseIndex(out), err
}

func parseIndex(text string) entries {
	all := entries{}
	for _, line := range splitNUL(text) {
		facts, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(facts) // tag, mode, id, stage
		if len(fields) == 4 {
			all[path] = entry{
				object:          object{fields[1], fields[2]},
				assumeUnchanged: unicode.IsLower(rune(fields[0][0])),
				skipWorktree:    strings.EqualFold(fields[0], "S"),
				unmerged:        fields[3] != "0",
			}
		}
	}
	return all
}

// change is a line of `git status`. The path of a folder ends in a slash.
type change struct {
	staged, unstaged byte
	path             string
}

// status lists the changed and untracked files, and what the ignore rules match.
func (r *repository) status(ctx context.Context, options gitcmd.Options, ignoreSubmodules string) ([]change, error) {
	out, err := r.gitWith(ctx, options, "status", "--porcelain", "-z", "--no-renames",
		"--untracked-files=all", "--ignored=matching", "--ignore-submodules="+ignoreSubmodules)
	return parseStatus(out), err
}

func parseStatus(text string) (changes []change) {
	for _, line := range splitNUL(text) {
		if len(line) >= len("XY p") {
			changes = append(changes, change{line[0], line[1], line[3:]})
		}
	}
	return changes
}

// scratchIndex returns the options for an index in the folder scratch. Git then writes no part of it into the repository,
// and sets no flag in it.
func scratchIndex(scratch string) gitcmd.Options {
	return gitcmd.Options{
		Index:    filepath.Join(scratch, "index"),
		Settings: []string{"core.splitIndex=false", "core.sparseCheckout=false", "index.sparse=false", "core.ignoreStat=false"},
	}
}

// indexOf makes an index of a commit in the folder scratch. It starts as a copy of the real index, whose record of
// each file's time and size spares git from reading them all.
func (r *repository) indexOf(ctx context.Context, commit, scratch string) (gitcmd.Options, error) {
	options := scratchIndex(scratch)
	if commit == "" {
		return options, nil
	}
	err := copyFile(filepath.Join(r.Dir, "index"), options.Index)
	if err != nil && !os.IsNotExist(err) {
		return options, err
	}
	_, err = r.gitWith(ctx, options, "read-tree", "--reset", "-i", "--no-recurse-submodules", commit)
	return options, err
}

// updateIndex runs `git update-index` on some paths, if there are any.
func (r *repository) updateIndex(ctx context.Context, options gitcmd.Options, paths []string, flags ...string) error {
	if len(paths) == 0 {
		return nil
	}
	options.Input = joinNUL(paths)
	_, err := r.gitWith(ctx, options, slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"})...)
	return err
}

// setEntries gives some paths of an index the objects that they have in from.
func (r *repository) setEntries(ctx context.Context, options gitcmd.Options, paths []string, from entries) error {
	var present, absent []string
	for _, path := range paths {
		e, ok := from[path]
		if ok {
			present = append(present, e.mode+" "+e.id+"\t"+path)
		} else {
			absent = append(absent, path)
		}
	}
	err := r.updateIndex(ctx, options, absent, "--force-remove")
	if err != nil || len(present) == 0 {
		return err
	}
	options.Input = joinNUL(present)
	_, err = r.gitWith(ctx, options, "update-index", "-z", "--index-info")
	return err
}

// watch clears the flags that make git pass over a file, at some paths that the index has.
func (r *repository) watch(ctx context.Context, options gitcmd.Options, paths []string) error {
	err := r.updateIndex(ctx, options, paths, "--no-assume-unchanged")
	if err != nil {
		return err
	}
	return r.updateIndex(ctx, options, paths, "--no-skip-worktree")
}
