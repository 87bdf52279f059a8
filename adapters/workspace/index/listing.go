package index

import (
	"io/fs"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/workspace/gitignore"
)

// Listing is all that a directory holds, ignored or not. It never changes.
type Listing struct {
	ID DirID
	// Entries are sorted by name.
	Entries []Entry
	// Rules are those by which the entries are Matched.
	Rules *gitignore.Rules
}

// Entry is an entry of a Listing.
type Entry struct {
	Name string
	// Kind is 0 for a regular file, or else fs.ModeDir, fs.ModeSymlink or fs.ModeIrregular.
	Kind fs.FileMode
	// Matched says that the rules exclude it, whether or not git tracks it.
	Matched bool
}

// Listings are those of the directories that no event has named since the index last looked at them.
// Many goroutines may read them, also during an update. A nil Listings has none.
type Listings struct {
	root string
	// syncing lets searches take turns, so that only an update makes one of them do without.
	syncing sync.Mutex

	mu     sync.RWMutex
	byPath map[string]*Listing
}

// Listings returns the listings, from which it first takes those that any change so far has outdated.
// It returns nil rather than wait for an update. It may be called from any goroutine, and does
// nothing that the next update would not have had to do.
func (x *Index) Listings() *Listings {
	x.listings.syncing.Lock()
	defer x.listings.syncing.Unlock()
	if !x.mu.TryLock() {
		return nil
	}
	defer x.mu.Unlock()
	if !x.missedEvents {
		x.takeEvents()
	}
	if x.missedEvents {
		return nil
	}
	return &x.listings
}

// Of returns the listing of the directory at an absolute path, or nil if it must be read from the disk.
func (l *Listings) Of(dir string) *Listing {
	if l == nil {
		return nil
	}
	below, within := strings.CutPrefix(dir, l.root)
	switch {
	case !within:
		return nil
	case below == "":
		below = Root
	case below[0] == '/':
		below = below[1:]
	default:
		return nil
	}
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.byPath[below]
}

// set gives a directory a listing, or with nil takes it away.
func (l *Listings) set(dir *directory, listing *Listing) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if listing == nil {
		delete(l.byPath, dir.path)
	} else {
		l.byPath[dir.path] = listing
	}
}

func (l *Listings) clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.byPath = map[string]*Listing{}
}

// withdrawTree takes away the listings of a directory and of all below it.
func (l *Listings) withdrawTree(dir *directory) {
	l.set(dir, nil)
	for _, n := range dir.entries {
		if n.dir != nil {
			l.withdrawTree(n.dir)
		}
	}
}

// takeEvent notes an event about an entry. If that is a directory, another may have taken its place.
func (x *Index) takeEvent(dir *directory, name string) {
	if dir.marked[name]&written != 0 {
		return
	}
	x.mark(dir, name, written)
	x.listings.set(dir, nil)
	n := dir.entries[name]
	if n != nil && n.dir != nil {
		x.listings.withdrawTree(n.dir)
	}
}

// publish gives searches the listings of the directories that an update has looked at.
func (s *scan) publish() {
	if s.err != nil || s.watcher == nil {
		s.listings.clear()
		return
	}
	for _, dir := range s.visited {
		if dir.listing == nil {
			dir.listing = dir.newListing()
		}
		if !dir.dropped {
			s.listings.set(dir, dir.listing)
		}
	}
}

// newListing returns nil if the index does not know all that the directory holds.
func (d *directory) newListing() *Listing {
	if d.unreadable || d.matchesAll || len(d.omitted) > 0 {
		return nil
	}
	entries := make([]Entry, 0, len(d.entries))
	for name, n := range d.entries {
		e := Entry{Name: name, Matched: n.matched}
		switch n.Mode & unix.S_IFMT {
		case 0:
			return nil
		case unix.S_IFREG:
		case unix.S_IFDIR:
			e.Kind = fs.ModeDir
		case unix.S_IFLNK:
			e.Kind = fs.ModeSymlink
		default:
			e.Kind = fs.ModeIrregular
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return &Listing{ID: d.id, Entries: entries, Rules: d.rules}
}

// omit notes whether the directory has an entry that the index leaves out.
func (d *directory) omit(name string, exists bool) {
	if !exists {
		delete(d.omitted, name)
		return
	}
	if d.omitted == nil {
		d.omitted = map[string]bool{}
	}
	d.omitted[name] = true
	d.listing = nil
}
