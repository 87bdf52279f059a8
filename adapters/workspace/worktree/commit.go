package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/gitcmd"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/workspace"
)

// A commit is made from a scratch index, and the real index is brought in line afterwards. In
// between, the pending file in the git directory has the commit's parent and a digest of the request.
const pendingFile = "luc-commit"

// CheckCommit says why Commit could not commit some paths in the work tree whose root is dir.
func (g Git) CheckCommit(ctx context.Context, dir string, paths []string) error {
	r, err := g.open(dir)
	if err != nil {
		return err
	}
	plain, err := plainPaths(paths)
	if err != nil {
		return err
	}
	state, err := r.readCommitState(ctx)
	if err != nil {
		return err
	}
	return r.checkCommit(ctx, state, plain)
}

// Commit commits exactly these contents on top of HEAD, as the user and with the user's hooks, and leaves the work tree and
// the rest of the index as they are. It passes over ignored files. If HEAD has it all already, it returns HEAD.
func (g Git) Commit(ctx context.Context, dir string, files []workspace.Version, message string) (id string, err error) {
	r, err := g.open(dir)
	if err != nil {
		return "", err
	}
	versions := map[string]workspace.Version{}
	for _, file := range files {
		plain, err := plainPaths([]string{file.Path})
		if err != nil {
			return "", err
		}
		versions[plain[0]] = file
	}
	lock, err := lockFile(ctx, r.Root)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	request := digestOf(versions, message)
	state, err := r.finishPending(ctx)
	if err != nil || state.pendingRequest == request {
		return state.head, err
	}
	err = r.checkCommit(ctx, state, slices.Sorted(maps.Keys(versions)))
	if err != nil {
		return "", err
	}
	commitErr := r.commitVersions(ctx, state, versions, message, request)
	state, err = r.finishPending(context.WithoutCancel(ctx))
	if commitErr != nil && state.pendingRequest != request {
		return "", commitErr
	}
	return state.head, err
}

func digestOf(versions map[string]workspace.Version, message string) string {
	digest := sha256.New()
	fmt.Fprintf(digest, "%q", message)
	for _, path := range slices.Sorted(maps.Keys(versions)) {
		v := versions[path]
		fmt.Fprintf(digest, "%q %q %o %x", path, v.Kind, v.Mode, sha256.Sum256(v.Data))
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

// commitState is what HEAD and the index have.
type commitState struct {
	head        string
	tree, index entries
	// pendingRequest is set if HEAD is a commit of luc's that the index has not caught up with.
	// The index then lags at the paths in behind.
	pendingRequest string
	behind         []string
}

func (r *repository) readCommitState(ctx context.Context) (s commitState, err error) {
	s.head, err = r.commit(ctx, "HEAD")
	if err != nil {
		return s, err
	}
	s.tree, err = r.treeEntries(ctx, s.head)
	if err != nil {
		return s, err
	}
	s.index, err = r.indexEntries(ctx, gitcmd.Options{})
	if err != nil {
		return s, err
	}
	pending, _ := os.ReadFile(filepath.Join(r.Dir, pendingFile)) // as a rule there is none
	parent, request, isPending := strings.Cut(string(pending), " ")
	if !isPending || parent == s.head {
		return s, nil
	}
	actualParent, err := r.commit(ctx, "HEAD^")
	if err != nil || actualParent != parent {
		return s, err
	}
	before, err := r.treeEntries(ctx, parent)
	if err != nil {
		return s, err
	}
	s.pendingRequest = request
	for _, side := range []entries{before, s.tree} {
		for path := range side {
			if before[path].object != s.tree[path].object && s.index[path].object == before[path].object {
				s.behind = append(s.behind, path)
			}
		}
	}
	slices.Sort(s.behind)
	s.behind = slices.Compact(s.behind)
	return s, nil
}

// finishPending brings the index in line with the last commit, if that is luc's, and returns the state afterwards.
func (r *repository) finishPending(ctx context.Context) (commitState, error) {
	s, err := r.readCommitState(ctx)
	if err != nil {
		return s, err
	}
	var assumed, skipped []string
	for _, path := range s.behind {
		if s.tree[path].isFile() && s.index[path].assumeUnchanged {
			assumed = append(assumed, path)
		}
		if s.tree[path].isFile() && s.index[path].skipWorktree {
			skipped = append(skipped, path)
		}
	}
	var own gitcmd.Options
	err = r.setEntries(ctx, own, s.behind, s.tree)
	if err == nil {
		err = cmp.Or(r.updateIndex(ctx, own, assumed, "--assume-unchanged"), r.updateIndex(ctx, own, skipped, "--skip-worktree"))
	}
	if err != nil {
		return s, fmt.Errorf("the commit %.12s was made, but git's index does not have it yet; try again: %w", s.head, err)
	}
	if len(s.behind) > 0 {
		_, _ = r.git(ctx, "update-index", "-q", "--refresh") // this only spares the next git command some reading
	}
	return s, removeFile(filepath.Join(r.Dir, pendingFile))
}

func (r *repository) checkCommit(ctx context.Context, s commitState, paths []string) error {
	operations := r.inProgress()
	switch {
	case len(operations) == 0:
	case operations[0].file == "index.lock":
		return refuse("a git command is running in %s; wait for it, or delete %s if there is none", r.Root, filepath.Join(r.Dir, "index.lock"))
	default:
		return refuse("a %s is in progress in %s; finish or abort it first", operations[0].name, r.Root)
	}
	for _, role := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		_, err := r.git(ctx, "var", role)
		_, failed := errors.AsType[*gitcmd.ExitError](err)
		if failed {
			return refuse("git does not know who you are in %s; set user.name and user.email with `git config`", r.Root)
		}
		if err != nil {
			return err
		}
	}
	var staged []string
	for _, path := range paths {
		sub := cmp.Or(s.tree.submoduleAbove(path), s.index.submoduleAbove(path))
		if sub != "" {
			return refuse("%q is inside the submodule %q, which needs a commit of its own; apply without committing", path, sub)
		}
		_, lags := slices.BinarySearch(s.behind, path)
		if s.index[path].unmerged || s.index[path].object != s.tree[path].object && !lags {
			staged = append(staged, path)
		}
	}
	if len(staged) > 0 {
		return refuse("%s has staged changes in %s; commit them, or unstage them with `git restore --staged`",
			r.Root, appendCount(nil, "file", staged)[0])
	}
	return nil
}

// commitVersions runs `git commit` on a scratch index, unless there is nothing to commit.
func (r *repository) commitVersions(ctx context.Context, s commitState, versions map[string]workspace.Version, message, request string) error {
	scratch, err := os.MkdirTemp("", "luc-git-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	options, err := r.indexOf(ctx, s.head, scratch)
	if err != nil {
		return err
	}
	err = r.stage(ctx, options, s, versions, filepath.Join(scratch, "files"))
	if err != nil {
		return err
	}
	isCommitted := func() bool {
		staged, err := r.indexEntries(ctx, options)
		return err == nil && maps.EqualFunc(staged, s.tree, func(a, b entry) bool { return a.object == b.object })
	}
	if isCommitted() {
		return nil
	}
	head, err := r.commit(ctx, "HEAD")
	if err != nil {
		return err
	}
	if head != s.head { // the scratch index would take that commit back
		return refuse("another commit was made in %s meanwhile; try again", r.Root)
	}
	err = disk.Replace(filepath.Join(r.Dir, pendingFile), []byte(s.head+" "+request), 0o666&^r.Umask)
	if err != nil {
		return err
	}
	_, err = r.gitWith(ctx, gitcmd.Options{Index: options.Index, Input: message, AsUser: true}, "commit", "--quiet", "--file=-")
	if err != nil && isCommitted() { // a hook has formatted the files into what HEAD has
		return nil
	}
	return err
}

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
