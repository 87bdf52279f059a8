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
	store *Store
	query Query

	mu sync.Mutex
	// missing has the names of the files that lacked a filter, by their directory.
	missing map[string][]string
}

// Begin starts a search, during which no filter is built. It returns nil if filters cannot help the query.
func (s *Store) Begin(query Query) *Search {
	if s == nil || len(query.sets) == 0 {
		return nil
	}
	s.builder.searches.Add(1)
	return &Search{store: s, query: query, missing: map[string][]string{}}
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
	filters := s.store.filtersIn(dir)
	fd := -1
	if filters != nil {
		fd, _ = openDir(dir) // without it, no file is found unchanged
	}
	if fd >= 0 {
		defer unix.Close(fd)
	}
	var missing []string
	for i, path := range paths {
		name := path[len(dir):]
		f := find(filters, name)
		switch {
		case f != nil && !f.binary && !s.query.rulesOut(f):
		case f == nil || !f.isCurrent(fd):
			missing = append(missing, name)
		case f.binary:
			verdicts[i] = Binary
		default:
			verdicts[i] = NoMatch
		}
	}
	if missing != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.missing[dir] = append(s.missing[dir], missing...)
	}
}

func openDir(dir string) (int, error) { return disk.OpenFD(dir, unix.O_RDONLY|unix.O_DIRECTORY) }

// find returns the filter with a name among sorted ones, or nil.
func find(filters []filter, name string) *filter {
	i, found := slices.BinarySearchFunc(filters, name, func(f filter, name string) int { return strings.Compare(f.name, name) })
	if !found {
		return nil
	}
	return &filters[i]
}

// isCurrent reports whether the file in an open directory is still what the filter was made from.
func (f *filter) isCurrent(dir int) bool {
	stat, err := index.StatAt(dir, f.name)
	return err == nil && stat.Stamp() == f.stamp
}
