package search

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/gitignore"
)

// readAhead is how many of a directory's subdirectories are listed in advance.
const readAhead = 8

// walker lists a tree's files in the order of their names, while it reads
// directories in parallel. It follows no link, so it cannot loop or leave the tree.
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

	readers sync.WaitGroup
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
		defer w.readers.Wait()
		defer cancel()
		top := w.list(ctx, root, w.rulesAbove(workspace, root), root != workspace)
		w.visit(ctx, top, yield)
	}
}

// visit yields the files below a directory, and reports whether the walk should go on.
func (w *walker) visit(ctx context.Context, dir listing, yield func(string) bool) bool {
	var pending []chan listing
	unread := dir.entries
	for _, e := range dir.entries {
		for ; len(unread) > 0 && len(pending) < readAhead; unread = unread[1:] {
			if sub := unread[0]; sub.enter {
				result := make(chan listing, 1)
				pending = append(pending, result)
				w.readers.Go(func() { result <- w.list(ctx, sub.path, dir.rules, false) })
			}
		}
		more := true
		switch {
		case e.report && e.kind.IsDir():
			more = yield(e.path + "/")
		case e.report:
			more = yield(e.path)
		}
		if more && e.enter {
			more = w.visit(ctx, <-pending[0], yield)
			pending = pending[1:]
		}
		if !more || ctx.Err() != nil {
			return false
		}
	}
	return true
}

// list reads one directory. named says that the search was pointed at it.
func (w *walker) list(ctx context.Context, dir string, inherited *gitignore.Rules, named bool) listing {
	found, err := readDir(dir)
	if err != nil {
		w.failures.add(dir, err)
	}
	l := listing{entries: make([]child, 0, len(found))}
	l.rules = w.rulesIn(dir, inherited, func(name string) bool {
		return slices.ContainsFunc(found, func(d fs.DirEntry) bool { return d.Name() == name })
	})
	if w.includeIgnored || named && ignoresAllIn(l.rules, dir) {
		l.rules = nil
	}
	prefix := strings.TrimSuffix(dir, "/") + "/"
	for _, d := range found {
		if ctx.Err() != nil {
			return listing{}
		}
		e := entry{prefix + d.Name(), d.Type()}
		special := e.kind&^(fs.ModeDir|fs.ModeSymlink) != 0
		if special || d.Name() == ".git" {
			continue
		}
		c := w.choose(e)
		kept := c.report || c.enter
		unfollowed := w.isUnfollowedLink(e)
		switch {
		case !kept && !unfollowed:
		case l.rules.Ignores(e.path, e.kind.IsDir()):
			w.skipped.ignored.Add(1)
		case w.hidden.skip(e):
		default:
			if kept {
				l.entries = append(l.entries, c)
			}
			if unfollowed {
				w.skipped.links.add(e.path)
			}
		}
	}
	slices.SortFunc(l.entries, func(a, b child) int { return strings.Compare(a.path[len(prefix):], b.path[len(prefix):]) })
	return l
}

func (w *walker) choose(e entry) child {
	if e.kind.IsDir() {
		return child{entry: e, report: w.listsDir != nil && w.listsDir(e), enter: w.keep(e)}
	}
	return child{entry: e, report: w.keep(e)}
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
