package worktree

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/gitcmd"
	"github.com/luc-harness/luc/adapters/workspace/pathname"
)

// holding is something in a worktree that no commit has.
type holding struct {
	// Kind is a noun for the user, and Path is as in api.PathChange.
	Kind, Path string
	// State changes whenever the thing does.
	State string
}

// The kinds of holdings.
const (
	changedFile   = "changed file"
	untrackedPath = "untracked path"
	ignoredPath   = "ignored path"
	unwatchedFile = "assume-unchanged or skip-worktree file"
	submodule     = "submodule"
	pastSubmodule = "past submodule"
)

// operation is something that git can be in the middle of, and the file that shows it.
type operation struct{ file, name string }

// inProgress returns what git is in the middle of in this work tree.
func (r *repository) inProgress() []operation {
	all := []operation{
		{"rebase-merge", "rebase"},
		{"rebase-apply", "rebase or git am"},
		{"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"},
		{"REVERT_HEAD", "revert"},
		{"sequencer", "series of picks"},
		{"BISECT_LOG", "bisection"},
		{"index.lock", "git command"},
	}
	return slices.DeleteFunc(all, func(o operation) bool { return !exists(filepath.Join(r.Dir, o.file)) })
}

// unsaved describes what the worktree holds that is in no commit and under no mark.
func (r *repository) unsaved(ctx context.Context, marks []savedState) (work []string, err error) {
	for _, o := range r.inProgress() {
		work = append(work, "a "+o.name+" in progress")
	}
	holdings, err := r.holdings(ctx, "")
	if err != nil {
		return nil, err
	}
	saved := map[[2]string]bool{} // without the kind, which a new .gitignore or a `git add` changes
	for _, mark := range marks {
		for _, h := range mark.Holdings {
			saved[[2]string{h.Path, h.State}] = true
		}
	}
	names := map[string][]string{}
	for _, h := range holdings {
		if !saved[[2]string{h.Path, h.State}] {
			names[h.Kind] = append(names[h.Kind], pathname.Unquote(h.Path))
		}
	}
	for _, kind := range []string{changedFile, untrackedPath, ignoredPath, unwatchedFile, submodule} {
		work = appendCount(work, kind, names[kind])
	}
	if len(names[pastSubmodule]) > 0 {
		work = append(work, "the history of a submodule")
	}
	return work, nil
}

// holdings returns what the work tree and its submodules hold that is in no commit. prefix starts each path.
func (r *repository) holdings(ctx context.Context, prefix string) ([]holding, error) {
	changes, err := r.status(ctx, gitcmd.Options{}, "dirty")
	if err != nil {
		return nil, err
	}
	index, err := r.indexEntries(ctx, gitcmd.Options{})
	if err != nil {
		return nil, err
	}
	var all []holding
	add := func(kind, path, state string) {
		all = append(all, holding{kind, pathname.Quote(prefix + path), state})
	}
	for _, change := range changes {
		path := filepath.Join(r.Root, change.path)
		switch {
		case change.staged == '!' && strings.HasSuffix(change.path, "/"):
			add(ignoredPath, change.path, "folder")
		case change.staged == '!':
			add(ignoredPath, change.path, fingerprint(path))
		case change.staged == '?':
			add(untrackedPath, change.path, fingerprint(path))
		case index[change.path].isSubmodule():
			add(changedFile, change.path, index[change.path].id)
		case change.staged != ' ' && change.unstaged != ' ': // the index has a content of its own
			add(changedFile, change.path, fingerprint(path)+" "+index[change.path].id)
		default:
			add(changedFile, change.path, fingerprint(path))
		}
	}

	// The status shows neither the files that git was told not to watch, nor what submodules hold.
	stored := storedRepositories(filepath.Join(r.Dir, "modules"))
	for _, name := range index.paths(func(e entry) bool { return e.isSubmodule() || e.isUnwatched() }) {
		path := filepath.Join(r.Root, name)
		if !index[name].isSubmodule() {
			if exists(path) {
				add(unwatchedFile, name, fingerprint(path))
			}
			continue
		}
		sub, filled := r.rootedAt(path)
		if !filled {
			if !isEmpty(path) {
				add(submodule, name, fingerprint(path))
			}
			continue
		}
		stored = slices.DeleteFunc(stored, func(dir string) bool { return dir == sub.Dir })
		history, err := sub.history(ctx)
		if err != nil {
			return nil, err
		}
		if history != sub.historyWhenFilled() {
			add(submodule, name, history)
		}
		inner, err := sub.holdings(ctx, prefix+name+"/")
		if err != nil {
			return nil, err
		}
		all = append(all, inner...)
	}
	for _, dir := range stored {
		add(pastSubmodule, dir, fingerprint(dir))
	}
	return all, nil
}

// fingerprint returns a text that changes with what is at a path: by the content of a small file, and else by times and sizes.
func fingerprint(path string) string {
	const maxHashed = 4 << 20
	digest := sha256.New()
	err := filepath.WalkDir(path, func(name string, item fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := item.Info()
		if err != nil {
			return err
		}
		fmt.Fprintf(digest, "%q %v ", strings.TrimPrefix(name, path), info.Mode())
		switch {
		case info.IsDir():
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := os.Readlink(name)
			fmt.Fprintf(digest, "%q", target)
			return err
		case name == path && info.Mode().IsRegular() && info.Size() <= maxHashed:
			data, err := disk.Load(name)
			digest.Write(data)
			return err
		default:
			fmt.Fprintln(digest, info.Size(), info.ModTime().UnixNano())
		}
		return nil
	})
	switch {
	case err == nil:
		return hex.EncodeToString(digest.Sum(nil))
	case !exists(path):
		return "absent"
	}
	return rand.Text() // what cannot be read equals nothing
}

// privateCommits returns the commits besides HEAD that the worktree's own records lead
// to: its own refs, and each detached HEAD that a checkout has moved away from.
func (r *repository) privateCommits(ctx context.Context, head string) ([]string, error) {
	refs, err := r.git(ctx, "for-each-ref", "--format=%(objectname)", "refs/worktree")
	tips := strings.Fields(refs)
	if err != nil || head == "" {
		return tips, err
	}
	moves, err := r.git(ctx, "log", "--walk-reflogs", "--format=%gs", "HEAD", "--")
	for move := range strings.Lines(moves) {
		rest, moved := strings.CutPrefix(move, "checkout: moving from ")
		from, _, _ := strings.Cut(rest, " ")
		isCommitID := len(from) == len(head) && strings.Trim(from, "0123456789abcdef") == ""
		if moved && isCommitID {
			tips = append(tips, from)
		}
	}
	return tips, err
}

// commitsOnlyAt returns the commits that the tips lead to, and no tag, other branch or saved
// commit does. Empty tips are passed over.
func (r *repository) commitsOnlyAt(ctx context.Context, tips []string, branch string, saved []string) ([]string, error) {
	args := []string{"rev-list", "--abbrev-commit", "--ignore-missing"}
	args = append(args, slices.Compact(slices.Sorted(slices.Values(tips)))...)
	args = append(args, "--not", "--exclude="+branch, "--branches", "--tags", "--remotes")
	args = append(args, saved...)
	args = slices.DeleteFunc(args, func(arg string) bool { return arg == "" })
	out, err := r.git(ctx, append(args, "--")...)
	return strings.Fields(out), err
}

// appendCount adds a phrase such as `2 changed files (a.go, "b c.go")`, unless there are no names.
func appendCount(work []string, noun string, names []string) []string {
	const maxNamed = 5
	if len(names) == 0 {
		return work
	}
	var shown []string
	for _, name := range names[:min(len(names), maxNamed)] {
		if quoted := strconv.Quote(name); quoted != `"`+name+`"` || strings.ContainsAny(name, " ,;") {
			name = quoted
		}
		shown = append(shown, name)
	}
	if len(names) > maxNamed {
		shown = append(shown, "…")
	}
	if len(names) > 1 {
		noun += "s"
	}
	return append(work, fmt.Sprintf("%d %s (%s)", len(names), noun, strings.Join(shown, ", ")))
}
