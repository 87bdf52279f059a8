package tracker

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/index"
)

// gitMark changes when a repository's HEAD, branches, tags, stash or staged files do.
type gitMark struct {
	Refs, Staged uint64
}

func gitMarksOf(x *index.Index) map[string]gitMark {
	marks := map[string]gitMark{}
	for _, repo := range x.Repositories() {
		marks[repo.Prefix] = gitMark{Refs: refsStamp(repo), Staged: repo.Staged}
	}
	return marks
}

// refsStamp relies on git writing each of these files under another name, and renaming that.
func refsStamp(repo index.Repository) uint64 {
	watched := []string{repo.Dir + "/HEAD", repo.Dir + "/reftable/tables.list"}
	for _, name := range []string{"packed-refs", "refs/heads", "refs/tags", "refs/stash", headRef(repo)} {
		watched = append(watched, filepath.Join(repo.Common, name))
	}
	var stamp uint64
	for _, path := range watched {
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

// followGit copies the borrowed files whose objects HEAD no longer has, since git may now drop those.
func (f *folder) followGit() error {
	v := f.view
	old := v.gitMarks
	v.gitMarks = gitMarksOf(v.index)
	var err error
	for _, s := range v.sources {
		if v.gitMarks[s.Prefix].Refs == old[s.Prefix].Refs {
			continue
		}
		tree := s.headTree(f.ctx)
		if tree == s.Tree {
			continue
		}
		s.Tree = tree
		v.ledger.sourcesChanged = true
		objects := s.objects(f.ctx)
		for _, path := range slices.Collect(maps.Keys(f.entries)) {
			e := f.entries[path]
			if e.Borrowed && e.object != objects[path] && sourceOf(v.sources, path) == s {
				err = cmp.Or(err, f.observe(path, ownCopy))
			}
		}
	}
	return err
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
			r.uncover(prefix+".git", "git's HEAD or refs were written, and stay as they are")
		case now.Staged != old.Staged:
			r.uncover(prefix+".git", "git's index was changed, and stays as it is")
		}
	}
}
