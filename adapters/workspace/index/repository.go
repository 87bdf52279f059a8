package index

import (
	"hash/fnv"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/workspace/git"
	"github.com/luc-harness/luc/adapters/workspace/gitignore"
)

// Repository is a git repository whose work tree is the workspace, or lies in it.
type Repository struct {
	git.Repository
	// Prefix starts the paths of its files. It is empty, or ends with a slash.
	Prefix string
	// Staged is a digest of what git's index holds, without the stat data that git status refreshes.
	Staged uint64
}

// repository is what a .git means for the index. No .git is watched, so each update looks at two of its files.
type repository struct {
	Repository
	found bool
	// tracked holds the sorted paths of git's index, and exclude the text of info/exclude.
	tracked                []string
	exclude                string
	indexStat, excludeStat Stat
	excludeRacy            bool
}

// Repositories returns those that the last update found, each before the ones inside it.
func (x *Index) Repositories() []Repository {
	var found []Repository
	for _, r := range x.repositories {
		if r.found {
			found = append(found, r.Repository)
		}
	}
	slices.SortFunc(found, func(a, b Repository) int { return strings.Compare(a.Prefix, b.Prefix) })
	return found
}

func (x *Index) repositoryAt(dir *directory) *repository {
	r := x.repositories[dir]
	if r == nil {
		r = &repository{Repository: Repository{Prefix: dir.join("")}}
		x.repositories[dir] = r
		r.refresh(x.absolute(dir.path))
	}
	return r
}

// checkRepositories marks what a change of info/exclude or of git's index may bring in or take out.
func (x *Index) checkRepositories() {
	for dir, r := range x.repositories {
		oldExclude := r.exclude
		oldTracked := r.tracked
		if r.refresh(x.absolute(dir.path)) {
			for _, path := range difference(oldTracked, r.tracked) {
				x.markMatched(dir, path)
			}
		}
		if r.exclude != oldExclude {
			x.mark(dir, ".git", 0)
		}
	}
}

// refresh reads what has changed in the repository at root, and reports whether git's index is among that.
func (r *repository) refresh(root string) bool {
	now := time.Now()
	indexStat, _ := StatAt(unix.AT_FDCWD, r.Dir+"/index") // a missing file has the zero Stat
	indexChanged := !r.found || indexStat != r.indexStat
	if indexChanged {
		r.Repository.Repository, r.found = git.Find(root)
		r.found = r.found && r.Root == root
		if !r.found {
			r.tracked = nil
			r.exclude = ""
			r.excludeStat = Stat{}
			return true
		}
		r.indexStat, _ = StatAt(unix.AT_FDCWD, r.Dir+"/index")
		r.readIndex()
	}
	excludeStat, _ := StatAt(unix.AT_FDCWD, r.Common+"/info/exclude")
	if excludeStat != r.excludeStat || r.excludeRacy {
		r.excludeStat = excludeStat
		r.excludeRacy = excludeStat.Racy(now)
		r.exclude, _ = gitignore.Read(r.Common + "/info/exclude") // one that cannot be read ignores nothing
	}
	return indexChanged
}

func (r *repository) readIndex() {
	entries, _ := r.Entries() // git cannot use a broken index either
	r.tracked = make([]string, len(entries))
	digest := fnv.New64a()
	for i, entry := range entries {
		r.tracked[i] = entry.Path
		_, _ = io.WriteString(digest, entry.Path+entry.Object)
		digest.Write([]byte{byte(entry.Mode)})
	}
	r.Staged = digest.Sum64()
}

// tracks reports whether git's index has a path of the workspace, or something below it.
func (r *repository) tracks(path string, isDir bool) bool {
	if r == nil {
		return false
	}
	path = path[len(r.Prefix):]
	_, found := slices.BinarySearch(r.tracked, path)
	if found || !isDir {
		return found
	}
	i, _ := slices.BinarySearch(r.tracked, path+"/")
	return i < len(r.tracked) && strings.HasPrefix(r.tracked[i], path+"/")
}

// markMatched marks the first entry on the way from dir to path that the ignore rules exclude, if any.
func (x *Index) markMatched(dir *directory, path string) {
	for name := range strings.SplitSeq(path, "/") {
		n := dir.entries[name]
		if n != nil && n.matched {
			x.mark(dir, name, rulesChanged)
			return
		}
		if n == nil || n.dir == nil {
			return
		}
		dir = n.dir
	}
}

// difference returns what only one of two sorted lists has.
func difference(a, b []string) []string {
	var only []string
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] == b[0]:
			a = a[1:]
			b = b[1:]
		case a[0] < b[0]:
			only = append(only, a[0])
			a = a[1:]
		default:
			only = append(only, b[0])
			b = b[1:]
		}
	}
	return slices.Concat(only, a, b)
}
