package search

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/gitignore"
	"github.com/luc-harness/luc/adapters/workspace/index"
	"github.com/luc-harness/luc/adapters/workspace/indexpool"
)

// readAhead is how many of a directory's subdirectories are read from the disk in advance.
const readAhead = 8

// walker lists a tree's files in the order of their names. It takes a directory's entries from the file index if it
// can, and reads the other directories in parallel. It follows no link, so it cannot loop or leave the tree.
type walker struct {
	// keep selects the files to report and the directories to enter. It is called
	// from many goroutines.
	keep     func(entry) bool
	failures *failures
	hidden   *hiddenPaths
	skipped  *skipped
	// wantsLinkTarget, if set, selects the links that the search would follow if they were the
	// file or directory that they lead to. Those are reported as passed over.
	wantsLinkTarget func(entry) bool
	// listsDir, if set, selects the directories to report, each with a slash at its end. They need not be entered.
	listsDir func(entry) bool
	// includeIgnored makes the walk take no notice of what git ignores.
	includeIgnored bool
	// mayKeep, if set, rules out regular files by their names, which costs less than to ask keep.
	mayKeep func(name string) bool
	// indexed, if set, is the workspace whose index spares the walk the reading of directories.
	indexed *indexpool.Workspace

	listings atomic.Pointer[index.Listings]
	// entriesRead counts those that came from the disk.
	entriesRead atomic.Int64
	readers     sync.WaitGroup
}

func newWalker(out *report, keep func(entry) bool) *walker {
	return &walker{keep: keep, failures: &out.failures, hidden: &out.hidden, skipped: &out.skipped}
}

// entry is a regular file, a link or a directory.
type entry struct {
	path string
	kind fs.FileMode
}

// child is an entry that the walk reports, enters, or both.
type child struct {
	entry
	report, enter bool
	// known is the index's listing of a directory to enter, if it has one.
	known *index.Listing
}

// listing is the entries of a directory that the walk keeps, and the ignore rules in force there.
type listing struct {
	entries []child
	rules   *gitignore.Rules
}

// files yields the paths below root that git would not ignore. It ends early if
// ctx does.
func (w *walker) files(ctx context.Context, workspace, root string) iter.Seq[string] {
	return func(yield func(string) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer func() { w.indexed.Walked(int(w.entriesRead.Load())) }()
		defer w.readers.Wait()
		defer cancel()
		top := w.list(ctx, root, w.knownListing(root), w.rulesAbove(workspace, root), root != workspace)
		w.visit(ctx, top, yield)
	}
}

// visit yields the files below a directory, and reports whether the walk should go on.
func (w *walker) visit(ctx context.Context, dir listing, yield func(string) bool) bool {
	var pending []chan listing
	unread := dir.entries
	for _, e := range dir.entries {
		for ; len(unread) > 0 && len(pending) < readAhead; unread = unread[1:] {
			sub := &unread[0]
			if sub.enter && sub.known == nil {
				result := make(chan listing, 1)
				pending = append(pending, result)
				w.readers.Go(func() { result <- w.list(ctx, sub.path, nil, dir.rules, false) })
			}
		}
		more := true
		switch {
		case e.report && e.kind.IsDir():
			more = yield(e.path + "/")
		case e.report:
			more = yield(e.path)
		}
		switch {
		case more && e.known != nil:
			more = w.visit(ctx, w.list(ctx, e.path, e.known, dir.rules, false), yield)
		case more && e.enter:
			more = w.visit(ctx, <-pending[0], yield)
			pending = pending[1:]
		}
		if !more || ctx.Err() != nil {
			return false
		}
	}
	return true
}

// list chooses among the entries of one directory, which it reads unless they are known. named says that
// the search was pointed at it.
func (w *walker) list(ctx context.Context, dir string, known *index.Listing, inherited *gitignore.Rules, named bool) listing {
	found := w.entriesOf(dir, known)
	l := listing{}
	l.rules = w.rulesIn(dir, inherited, func(name string) bool {
		_, has := slices.BinarySearchFunc(found, name, func(e index.Entry, name string) int { return strings.Compare(e.Name, name) })
		return has
	})
	if w.includeIgnored || named && ignoresAllIn(l.rules, dir) {
		l.rules = nil
	}
	judged := known != nil && known.Rules.Equal(l.rules)
	parent := strings.TrimSuffix(dir, "/")
	for i, d := range found {
		special := d.Kind&^(fs.ModeDir|fs.ModeSymlink) != 0
		if special || d.Name == ".git" || (d.Kind.IsRegular() && w.mayKeep != nil && !w.mayKeep(d.Name)) {
			continue
		}
		if ctx.Err() != nil {
			return listing{}
		}
		e := entry{parent + "/" + d.Name, d.Kind}
		c := w.choose(e)
		kept := c.report || c.enter
		unfollowed := w.isUnfollowedLink(e)
		switch {
		case !kept && !unfollowed:
		case judged && d.Matched, !judged && l.rules.Ignores(e.path, e.kind.IsDir()):
			w.skipped.ignored.Add(1)
		case w.hidden.skip(e):
		default:
			if kept && l.entries == nil {
				l.entries = make([]child, 0, len(found)-i)
			}
			if kept {
				l.entries = append(l.entries, c)
			}
			if unfollowed {
				w.skipped.links.add(e.path)
			}
		}
	}
	return l
}

// knownListing returns the index's listing of a directory, or nil. A walk that began while the index
// was busy turns to it as soon as it is free.
func (w *walker) knownListing(dir string) *index.Listing {
	if w.listings.Load() == nil {
		w.listings.CompareAndSwap(nil, w.indexed.Listings())
	}
	return w.listings.Load().Of(dir)
}

// entriesOf returns a directory's entries, sorted by name.
func (w *walker) entriesOf(dir string, known *index.Listing) []index.Entry {
	if known != nil {
		return known.Entries
	}
	found, err := readDir(dir)
	if err != nil {
		w.failures.add(dir, err)
	}
	w.entriesRead.Add(int64(len(found)))
	entries := make([]index.Entry, len(found))
	for i, d := range found {
		entries[i] = index.Entry{Name: d.Name(), Kind: d.Type()}
	}
	slices.SortFunc(entries, func(a, b index.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries
}

func (w *walker) choose(e entry) child {
	if !e.kind.IsDir() {
		return child{entry: e, report: w.keep(e)}
	}
	c := child{entry: e, report: w.listsDir != nil && w.listsDir(e), enter: w.keep(e)}
	if c.enter {
		c.known = w.knownListing(e.path)
	}
	return c
}

func (w *walker) isUnfollowedLink(e entry) bool {
	if e.kind != fs.ModeSymlink || w.wantsLinkTarget == nil {
		return false
	}
	target, err := os.Stat(e.path)
	return err == nil && w.wantsLinkTarget(entry{e.path, target.Mode().Type()})
}

func readDir(path string) ([]fs.DirEntry, error) {
	fd, err := disk.OpenFD(path, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	dir := os.NewFile(uintptr(fd), path)
	defer dir.Close()
	return dir.ReadDir(-1)
}
