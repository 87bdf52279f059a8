package tracker

import (
	"cmp"
	"hash/fnv"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/index"
	"github.com/luc-harness/luc/engine/tool"
)

// gitMark changes when a repository's HEAD, branches, tags, stash or staged files do.
type gitMark struct {
	Refs, Staged uint64
	// Stamp changes whenever Refs may have, and costs less to find.
	Stamp uint64
}

func gitMarksOf(x *index.Index, old map[string]gitMark) map[string]gitMark {
	marks := map[string]gitMark{}
	for _, repo := range x.Repositories() {
		mark := gitMark{Refs: old[repo.Prefix].Refs, Staged: repo.Staged, Stamp: refsStamp(repo)}
		if mark.Stamp != old[repo.Prefix].Stamp {
			mark.Refs = refsDigest(repo)
		}
		marks[repo.Prefix] = mark
	}
	return marks
}

// refsDigest reads the refs, since git also writes some that it does not move, as in git reset --hard.
func refsDigest(repo index.Repository) uint64 {
	digest := fnv.New64a()
	for _, start := range refPaths(repo) {
		_ = filepath.WalkDir(start, func(path string, d fs.DirEntry, err error) error {
			if err == nil && !d.IsDir() && !strings.HasSuffix(path, ".lock") {
				data, _ := disk.Load(path) // git cannot read that ref either
				digest.Write(append(data, path...))
			}
			return nil
		})
	}
	return digest.Sum64()
}

func refPaths(repo index.Repository) []string {
	paths := []string{repo.Dir + "/HEAD", repo.Dir + "/reftable/tables.list"}
	for _, name := range []string{"packed-refs", "refs/heads", "refs/tags", "refs/stash"} {
		paths = append(paths, filepath.Join(repo.Common, name))
	}
	return paths
}

// refsStamp relies on git writing each of these files under another name, and renaming that.
func refsStamp(repo index.Repository) uint64 {
	var stamp uint64
	for _, path := range append(refPaths(repo), filepath.Join(repo.Common, headRef(repo))) {
		stat, _ := index.StatAt(unix.AT_FDCWD, path) // what is not there has the zero Stat
		stamp = stamp*31 + stat.Stamp()
	}
	return stamp
}

// headRef returns the ref that HEAD names, or else HEAD.
func headRef(repo index.Repository) string {
	head, _ := disk.Load(repo.Dir + "/HEAD")
	ref, isSymbolic := strings.CutPrefix(string(head), "ref:")
	if !isSymbolic {
		return "HEAD"
	}
	return strings.TrimSpace(ref)
}

// followHeads moves each source to the tree that its HEAD has now. It returns the objects of those that moved.
func (f *folder) followHeads() map[*source]map[string]string {
	v := f.view
	old := v.gitMarks
	v.gitMarks = gitMarksOf(v.index, old)
	moved := map[*source]map[string]string{}
	for _, s := range v.sources {
		if v.gitMarks[s.Prefix].Stamp == old[s.Prefix].Stamp {
			continue
		}
		tree := s.headTree(f.ctx)
		if tree != s.Tree {
			s.Tree = tree
			v.ledger.sourcesChanged = true
			moved[s] = s.objects(f.ctx)
		}
	}
	return moved
}

// copyBorrowed gives their own copy to the borrowed entries whose objects git may drop.
func (f *folder) copyBorrowed(mayDrop func(s *source, path, object string) bool) error {
	var paths []string
	for path, e := range f.entries {
		if e.Borrowed && mayDrop(sourceOf(f.view.sources, path), path, e.object) {
			paths = append(paths, path)
		}
	}
	var err error
	for _, path := range paths {
		err = cmp.Or(err, f.observe(path, ownCopy))
	}
	return err
}

// copyLeftBehind copies the borrowed files that the trees which have just moved no longer have.
func (f *folder) copyLeftBehind() error {
	if len(f.view.moved) == 0 {
		return nil
	}
	return f.copyBorrowed(func(s *source, path, object string) bool {
		objects, hasMoved := f.view.moved[s]
		return hasMoved && objects[path] != object
	})
}

// copyIfNamed copies all that is borrowed from a repository, if work names that repository's own folder.
func (f *folder) copyIfNamed(absolute string) error {
	holdsObjects := func(s *source, _, _ string) bool { return tool.Within(s.GitDir+"/objects", absolute) }
	if f.view == nil || !slices.ContainsFunc(f.view.sources, func(s *source) bool { return holdsObjects(s, "", "") }) {
		return nil
	}
	return f.copyBorrowed(holdsObjects)
}

// uncoverGit names the repositories that have changed while some work was open.
func (f *folder) uncoverGit(r *recording) {
	if f.view == nil || r.Ledger == 0 {
		return
	}
	for prefix := range f.view.gitMarks {
		_, existed := r.GitMarks[prefix]
		if !existed {
			r.uncover(prefix+".git", "a git repository was made here, and stays")
		}
	}
	for prefix, old := range r.GitMarks {
		now, exists := f.view.gitMarks[prefix]
		switch {
		case !exists:
			r.uncover(prefix+".git", "a git repository was removed from here, and cannot be brought back")
		case now.Refs != old.Refs:
			r.uncover(prefix+".git", "git's HEAD or refs were changed, and stay as they are")
		case now.Staged != old.Staged:
			r.uncover(prefix+".git", "git's index was changed, and stays as it is")
		}
	}
}
