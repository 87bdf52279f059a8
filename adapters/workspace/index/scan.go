package index

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/gitignore"
)

// node is an entry of a directory.
type node struct {
	Stat
	racy bool
	// matched says that the ignore rules exclude it. It is ignored unless git tracks it, or something in it.
	matched, ignored bool
	// dir is set for a directory that is not ignored.
	dir *directory
}

func (n *node) status() Status {
	if n.ignored {
		return Ignored
	}
	return Indexed
}

type directory struct {
	parent  *directory
	path    string
	id      DirID
	entries map[string]*node
	// marked holds the names to look at in the next update.
	marked     map[string]reason
	watch      int
	unreadable bool
	// dropped says that it is no longer in the index.
	dropped bool
	// omitted holds the names that exist and have no entry.
	omitted map[string]bool
	// listing is nil if the entries have changed since it was made.
	listing *Listing

	// matched is that of the directory's node.
	matched bool
	// rules, or matchesAll, judge the entries. They were made from ruleFiles and the parent's.
	rules      *gitignore.Rules
	ruleFiles  gitignore.Files
	matchesAll bool
	// repository is the innermost one that the entries are in, if any.
	repository *repository
}

func (d *directory) join(name string) string {
	if d.path == "" || d.path == Root {
		return name
	}
	return d.path + "/" + name
}

// reason is a set of reasons to look at an entry.
type reason uint8

const (
	written      reason = 1 << iota // an event names it
	rulesChanged                    // it may have become ignored, or ceased to be
	revealed                        // its directory was ignored or unreadable until now
)

// scan is one update of an index.
type scan struct {
	*Index
	ctx     context.Context
	started time.Time
	changes []Change
	// visited are the directories that were looked at.
	visited []*directory
	// foundLink says that a file has got another name. No event is raised for its first name.
	foundLink bool
	err       error
}

func (s *scan) checkRoot() {
	stat, err := StatAt(unix.AT_FDCWD, s.root)
	s.take(s.top, Root, stat, err, 0)
}

// checkMarked looks at the marked entries of a directory, unless the update has been there already.
func (s *scan) checkMarked(dir *directory) {
	if !s.dirty[dir] {
		return
	}
	_, ignoreFile := dir.marked[".gitignore"]
	_, gitDir := dir.marked[".git"]
	if ignoreFile || gitDir || dir.unreadable {
		s.list(dir, 0)
		return
	}
	fd, err := s.open(dir)
	if err != nil {
		s.list(dir, 0)
		return
	}
	defer unix.Close(fd)
	for name, why := range s.takeMarks(dir) {
		s.check(dir, fd, name, why)
	}
}

func (s *scan) takeMarks(dir *directory) map[string]reason {
	marked := dir.marked
	dir.marked = nil
	delete(s.dirty, dir)
	s.visited = append(s.visited, dir)
	return marked
}

// open opens a directory whose entries can be both listed and looked at.
func (s *scan) open(dir *directory) (int, error) {
	fd, err := disk.OpenFD(s.absolute(dir.path), unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return -1, err
	}
	id, err := DirIDAt(fd, ".")
	if err != nil {
		unix.Close(fd)
		return -1, err
	}
	if id != dir.id {
		dir.id = id
		dir.listing = nil
	}
	return fd, nil
}

// list looks at everything below a directory.
func (s *scan) list(dir *directory, why reason) {
	marked := s.takeMarks(dir)
	if s.err == nil {
		s.err = s.ctx.Err()
	}
	if s.err != nil {
		return
	}
	fd, err := s.open(dir)
	if err != nil {
		s.lose(dir, err)
		return
	}
	file := os.NewFile(uintptr(fd), dir.path)
	defer file.Close()
	// The watch comes first, so that an entry is either listed or raises an event.
	if s.watcher != nil && !s.watcher.add(dir, s.absolute(dir.path), fd) {
		s.stopWatching()
	}
	if s.watcher == nil && s.options.OnlyListings {
		s.err = errNoEvents
		return
	}
	names, err := file.Readdirnames(-1)
	if err != nil {
		s.lose(dir, err)
		return
	}
	if dir.unreadable {
		dir.unreadable = false
		why |= revealed
	}
	dir.omitted = nil
	slices.Sort(names)
	if s.loadRules(dir, names, why&rulesChanged != 0) {
		why |= rulesChanged
	}
	for name := range dir.entries {
		_, listed := slices.BinarySearch(names, name)
		if !listed {
			s.remove(dir, name, Absent)
		}
	}
	for _, name := range names {
		s.check(dir, fd, name, why|marked[name])
	}
}

// lose forgets the entries of a directory that could not be listed.
func (s *scan) lose(dir *directory, cause error) {
	dir.listing = nil
	status := Absent
	if !isGone(cause) {
		status = Unseen
		dir.unreadable = true
		if dir.parent != s.top {
			s.mark(dir.parent, dir.path[strings.LastIndexByte(dir.path, '/')+1:], 0) // the cause may pass without an event
		}
	}
	for name := range dir.entries {
		s.remove(dir, name, status)
	}
}

func isGone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, disk.ErrRelinked)
}

func (s *scan) check(dir *directory, fd int, name string, why reason) {
	if s.err != nil {
		return
	}
	stat, err := StatAt(fd, name)
	ownTemporary := strings.HasPrefix(name, ".luc-") && strings.HasSuffix(name, ".tmp")
	dir.omit(name, ownTemporary && !isGone(err))
	if ownTemporary {
		return
	}
	s.take(dir, name, stat, err, why)
}

// take brings an entry in line with its stat data. One that has none, and is not gone, counts as ignored.
func (s *scan) take(dir *directory, name string, stat Stat, statErr error, why reason) {
	n := dir.entries[name]
	if isGone(statErr) {
		if n != nil {
			s.remove(dir, name, Absent)
		}
		return
	}
	change := Change{New: stat}
	switch {
	case n != nil:
		change.Was = n.status()
		change.Old = n.Stat
	case stat.IsDir() && slices.Contains(s.options.Excluded, s.absolute(dir.join(name))):
		dir.omit(name, true)
		return
	default:
		n = s.add(dir, name)
		if why&revealed != 0 {
			change.Was = Unseen
		}
	}
	if why&rulesChanged != 0 || change.Old.Mode&unix.S_IFMT != stat.Mode&unix.S_IFMT || statErr != nil {
		n.matched, n.ignored = s.judge(dir, name, stat.IsDir())
		n.ignored = n.ignored || statErr != nil
		dir.listing = nil
	}
	change.Is = n.status()
	if !s.options.OnlyListings && change.worthTelling(n.racy || why&written != 0) {
		change.Path = dir.join(name)
		s.changes = append(s.changes, change)
	}
	n.Stat = stat
	n.racy = stat.Racy(s.started)
	if !s.options.OnlyListings {
		s.noteLinks(place{dir, name}, change)
	}
	s.descend(dir, name, n, change.Was, why)
}

func (c Change) worthTelling(suspect bool) bool {
	switch {
	case c.Was != c.Is:
		return true
	case c.Old.IsDir() && c.New.IsDir():
		return c.Old.Mode != c.New.Mode
	}
	return c.Old != c.New || (suspect && c.Is == Indexed)
}

func (s *scan) noteLinks(p place, c Change) {
	if c.New.IsDir() || c.New.Links < 2 {
		if c.Old.Links > 1 {
			delete(s.linked, p)
		}
		return
	}
	if c.Is == Indexed {
		s.linked[p] = true
	}
	if c.Old.Links < 2 || c.Old.Inode != c.New.Inode {
		s.foundLink = true
	}
}

// descend lists an entry that is an indexed directory, and forgets what was below any other.
func (s *scan) descend(dir *directory, name string, n *node, was Status, why reason) {
	if !n.IsDir() || n.ignored {
		status := Absent
		if n.IsDir() || n.Mode == 0 {
			status = Unseen
		}
		s.dropDirectory(n, status)
		return
	}
	why &^= written
	if n.dir == nil {
		n.dir = &directory{parent: dir, path: dir.join(name), entries: map[string]*node{}}
		why |= rulesChanged
		if was == Ignored {
			why |= revealed
		}
	}
	n.dir.matched = n.matched
	s.list(n.dir, why)
}

func (s *scan) add(dir *directory, name string) *node {
	n := &node{}
	dir.entries[name] = n
	s.count++
	if s.options.MaxEntries > 0 && s.count > s.options.MaxEntries {
		s.err = ErrTooMany
	}
	return n
}

func (s *scan) remove(dir *directory, name string, status Status) {
	n := dir.entries[name]
	s.dropDirectory(n, status)
	s.changes = append(s.changes, Change{Path: dir.join(name), Was: n.status(), Is: status, Old: n.Stat})
	delete(dir.entries, name)
	dir.listing = nil
	delete(s.linked, place{dir, name})
	s.count--
}

func (s *scan) dropDirectory(n *node, status Status) {
	if n.dir == nil {
		return
	}
	for name := range n.dir.entries {
		s.remove(n.dir, name, status)
	}
	if s.watcher != nil {
		s.watcher.remove(n.dir)
	}
	n.dir.dropped = true
	s.listings.set(n.dir, nil)
	delete(s.dirty, n.dir)
	delete(s.repositories, n.dir)
	n.dir = nil
}
