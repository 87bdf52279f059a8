package trigram

import (
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/index"
)

// Verdict says what a search should do with a file.
type Verdict uint8

// A file without a filter that is up to date is Read.
const (
	Read Verdict = iota
	// NoMatch is a text that cannot match.
	NoMatch
	// Binary is a file that is no text.
	Binary
)

// Search is one search's use of a Store. A nil Search has every file read.
type Search struct {
	store    *Store
	query    Query
	listings *index.Listings
	// mayWatch says that a filter whose file is not watched counts as missing.
	mayWatch bool

	mu sync.Mutex
	// missing has the files that lacked a filter.
	missing fileSet
}

// Begin starts a search, during which no filter is built. It returns nil if filters cannot help the query.
// The listings, if there are any, spare it a look at each directory.
func (s *Store) Begin(query Query, listings *index.Listings) *Search {
	if s == nil || len(query.sets) == 0 {
		return nil
	}
	s.builder.searches.Add(1)
	s.watches.drain()
	return &Search{store: s, query: query, listings: listings, mayWatch: s.watches.hasRoom(), missing: fileSet{}}
}

// End ends the search, and has the filters that it lacked built in the background.
func (s *Search) End() {
	if s != nil {
		s.store.builder.searches.Add(-1)
		s.store.request(s.missing)
	}
}

// Judge returns a verdict for each absolute path. It is quickest if those of one directory stand together.
// Many goroutines may call it.
func (s *Search) Judge(paths []string) []Verdict {
	verdicts := make([]Verdict, len(paths))
	for start := 0; s != nil && start < len(paths); {
		dir := dirOf(paths[start])
		end := start + 1
		for end < len(paths) && dirOf(paths[end]) == dir {
			end++
		}
		s.judgeIn(dir, paths[start:end], verdicts[start:end])
		start = end
	}
	return verdicts
}

// dirOf returns a path up to and with its last slash.
func dirOf(path string) string { return path[:strings.LastIndexByte(path, '/')+1] }

func (s *Search) judgeIn(dir string, paths []string, verdicts []Verdict) {
	known := s.store.filtersIn(dir)
	// A file's watch has no event when a directory above it is renamed.
	inPlace := known.isWatched && s.isAt(dir, known.id)
	opened := lazyDir{path: dir}
	defer opened.close()
	var missing []string
	rest := known.filters
	for i, path := range paths {
		name := path[len(dir):]
		var f *filter
		if len(rest) > 0 && rest[0].name == name { // a walk has the same order
			f = &rest[0]
			rest = rest[1:]
		} else {
			f, rest = find(known.filters, name)
		}
		if f == nil {
			missing = append(missing, name)
			continue
		}
		if !f.binary && !s.query.rulesOut(f) {
			continue
		}
		current := inPlace && s.store.watches.isQuiet(f.watch)
		if !current {
			current = f.isCurrent(opened.fd())
			if !current || s.mayWatch {
				missing = append(missing, name)
			}
		}
		switch {
		case current && f.binary:
			verdicts[i] = Binary
		case current:
			verdicts[i] = NoMatch
		}
	}
	if missing != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.missing.add(dir, missing)
	}
}

func openDir(dir string) (int, error) { return disk.OpenFD(dir, unix.O_RDONLY|unix.O_DIRECTORY) }

// lazyDir is a directory that is opened when it is first needed.
type lazyDir struct {
	path       string
	tried      bool
	descriptor int
}

// fd returns -1 if the directory cannot be opened, and no file is found in that.
func (d *lazyDir) fd() int {
	if !d.tried {
		d.tried = true
		d.descriptor, _ = openDir(d.path)
	}
	return d.descriptor
}

func (d *lazyDir) close() {
	if d.tried && d.descriptor >= 0 {
		unix.Close(d.descriptor)
	}
}

// isAt reports whether a path still leads to a certain directory.
func (s *Search) isAt(dir string, id index.DirID) bool {
	listing := s.listings.Of(strings.TrimSuffix(dir, "/"))
	if listing != nil {
		return listing.ID == id
	}
	found, err := index.DirIDAt(unix.AT_FDCWD, dir)
	return err == nil && found == id
}

// find returns the filter with a name among sorted ones, or nil, and those that follow the name.
func find(filters []filter, name string) (found *filter, rest []filter) {
	i, has := slices.BinarySearchFunc(filters, name, func(f filter, name string) int { return strings.Compare(f.name, name) })
	if !has {
		return nil, filters[i:]
	}
	return &filters[i], filters[i+1:]
}

// isCurrent reports whether the file in an open directory is still what the filter was made from.
func (f *filter) isCurrent(dir int) bool {
	stat, err := index.StatAt(dir, f.name)
	return err == nil && stat.Stamp() == f.stamp
}
