// Package index knows the files of a workspace that are not ignored, with their stat data, and
// says which of them have changed. On Linux it learns that from inotify, whose events are queued
// before the writing call returns. Where events cannot be trusted it compares stat data instead.
//
// Two kinds of write raise no event: one through a memory mapping, until the file is closed, and one
// through a hard link that was made since, unless that link is in the index too. Compare finds both.
// Neither changes a name, so the Listings that searches read are not touched by them.
package index

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Root is the path of the workspace itself. All other paths are relative to it.
const Root = "."

// ErrTooMany reports a workspace with more entries than Options.MaxEntries.
var ErrTooMany = errors.New("too many files")

var errNoEvents = errors.New("there are no file events to trust")

// Options say how an Index works.
type Options struct {
	// NoEvents makes every Update compare stat data.
	NoEvents bool
	// Excluded are absolute paths that the index does not see at all.
	Excluded []string
	// MaxEntries, if it is set, bounds the number of files, links and directories.
	MaxEntries int
	// OnlyListings is for an index that only searches read. The changes that an Update returns are then
	// incomplete, and it fails where events cannot be trusted.
	OnlyListings bool
}

// Status is what the index knows of a path.
type Status uint8

// A file whose status goes from Indexed to Ignored or Unseen, or back, was neither deleted nor created.
const (
	Absent Status = iota
	Indexed
	// Ignored is an ignored entry, or the .git, of a directory that is indexed.
	Ignored
	// Unseen is a path below a directory that is ignored or cannot be read. It may or may not exist.
	Unseen
)

// Change says that a path may have changed. Its content may have, even if Old equals New.
type Change struct {
	Path     string
	Was, Is  Status
	Old, New Stat
}

// Index is the index of one workspace. Listings may be called at any time, and Close during an update.
// Otherwise it is not safe for concurrent use.
type Index struct {
	root     string
	options  Options
	listings Listings

	// mu is held by an update, and while events are taken in.
	mu sync.Mutex
	// top stands for the root's parent. Its one entry is Root.
	top   *directory
	count int
	// watcher is nil where events cannot be trusted.
	watcher *watcher
	// missedEvents says that the next update must look at everything.
	missedEvents bool
	// dirty holds the directories with entries to look at.
	dirty map[*directory]bool
	// linked holds the files with several names, since a write raises an event for only one of them.
	linked map[place]bool
	// repositories holds the directories that have a .git.
	repositories map[*directory]*repository
}

type place struct {
	dir  *directory
	name string
}

// New returns an empty index of a resolved path. The first Update fills it.
func New(root string, options Options) *Index {
	x := &Index{
		root:         root,
		options:      options,
		listings:     Listings{root: root, byPath: map[string]*Listing{}},
		top:          &directory{entries: map[string]*node{}},
		dirty:        map[*directory]bool{},
		linked:       map[place]bool{},
		repositories: map[*directory]*repository{},
	}
	if !options.NoEvents {
		x.watcher = newWatcher()
	}
	return x
}

// Close empties the index, and gives up the watches.
func (x *Index) Close() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.stopWatching()
	x.top = &directory{entries: map[string]*node{}}
	x.count = 0
	clear(x.dirty)
	clear(x.linked)
	clear(x.repositories)
}

func (x *Index) stopWatching() {
	x.listings.clear()
	if x.watcher != nil {
		x.watcher.close()
		x.watcher = nil
	}
}

// HasEvents reports whether an Update costs only as much as has changed.
func (x *Index) HasEvents() bool { return x.watcher != nil }

// Update takes in every change so far, and returns those. After an error the index is of no more use.
func (x *Index) Update(ctx context.Context) ([]Change, error) { return x.update(ctx, false) }

// Compare is an Update that looks at every file, whatever the events say.
func (x *Index) Compare(ctx context.Context) ([]Change, error) { return x.update(ctx, true) }

func (x *Index) update(ctx context.Context, everything bool) ([]Change, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	s := &scan{Index: x, ctx: ctx, started: time.Now()}
	defer s.publish()
	x.takeEvents()
	everything = everything || x.missedEvents
	x.missedEvents = false
	x.checkRepositories()
	if everything {
		s.checkRoot()
		return s.changes, s.err
	}
	for p := range x.linked {
		x.mark(p.dir, p.name, 0)
	}
	for _, dir := range x.dirtyFromTheTop() {
		s.checkMarked(dir)
	}
	if s.foundLink || x.watcher == nil {
		s.checkRoot()
	}
	return s.changes, s.err
}

// takeEvents marks what the queued events name.
func (x *Index) takeEvents() {
	if x.watcher == nil || !x.watcher.drain(x.takeEvent) || x.rootChanged() {
		x.missedEvents = true
		x.listings.clear()
	}
}

// mark notes an entry for the update to look at.
func (x *Index) mark(dir *directory, name string, why reason) {
	if dir.marked == nil {
		dir.marked = map[string]reason{}
	}
	dir.marked[name] |= why
	x.dirty[dir] = true
}

func (x *Index) dirtyFromTheTop() []*directory {
	var dirs []*directory
	for dir := range x.dirty {
		dirs = append(dirs, dir)
	}
	slices.SortFunc(dirs, func(a, b *directory) int { return cmp.Compare(len(a.path), len(b.path)) })
	return dirs
}

// rootChanged looks at the root itself, whose parents are not watched.
func (x *Index) rootChanged() bool {
	old := x.top.entries[Root]
	now, err := StatAt(unix.AT_FDCWD, x.root)
	return err != nil || old == nil || old.dir == nil || old.dir.unreadable || old.Inode != now.Inode || old.Mode != now.Mode
}

// Has reports whether a path was Indexed at the last update.
func (x *Index) Has(file string) bool {
	n := x.top.entries[Root]
	if file != Root {
		for name := range strings.SplitSeq(file, "/") {
			if n == nil || n.dir == nil {
				return false
			}
			n = n.dir.entries[name]
		}
	}
	return n != nil && !n.ignored
}

// NamesOf returns the paths that were Indexed at the last update, and are names of a file with several.
func (x *Index) NamesOf(inode uint64) []string {
	var paths []string
	for p := range x.linked {
		n := p.dir.entries[p.name]
		if !n.ignored && n.Inode == inode {
			paths = append(paths, p.dir.join(p.name))
		}
	}
	return paths
}

// All yields the paths that were Indexed at the last update, each directory before what is in it.
func (x *Index) All() iter.Seq2[string, Stat] {
	return func(yield func(string, Stat) bool) { x.top.walk(yield) }
}

func (d *directory) walk(yield func(string, Stat) bool) bool {
	for name, n := range d.entries {
		if n.ignored {
			continue
		}
		if !yield(d.join(name), n.Stat) || (n.dir != nil && !n.dir.walk(yield)) {
			return false
		}
	}
	return true
}

func (x *Index) absolute(file string) string { return path.Join(x.root, file) }
