package trigram

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/luc-harness/luc/adapters/workspace/index"
)

const (
	// maxFilters bounds the filters of a store.
	maxFilters = 1_000_000
	// meanBytes bounds the mean size of a store's bitmaps, and reservedBytes is kept of that for each one still to be built.
	meanBytes     = 480
	reservedBytes = 256
)

// Store holds the filters of one workspace. It is safe for concurrent use.
type Store struct {
	builder *Builder
	ctx     context.Context
	cancel  context.CancelFunc
	watches watches

	// count and bytes are those of the bitmaps, and swept is the count after the last sweep. Only the build uses them.
	count, bytes, swept int

	mu sync.RWMutex
	// byDir has the filters by their directory's path, which ends in a slash.
	byDir map[string]directory
	// wanted has the files that the next pass of the build reads.
	wanted fileSet
	// built is closed when the build under way ends. It is nil if there is none.
	built chan struct{}
}

// directory has the filters of the files in one directory. It never changes.
type directory struct {
	id index.DirID
	// filters are sorted by name.
	filters []filter
	// isWatched says that some of them have a watch.
	isWatched bool
}

// NewStore returns an empty store.
func NewStore(builder *Builder) *Store {
	ctx, cancel := context.WithCancel(context.Background())
	return &Store{
		builder: builder,
		ctx:     ctx,
		cancel:  cancel,
		watches: watches{budget: &builder.budget},
		byDir:   map[string]directory{},
		wanted:  fileSet{},
	}
}

// Close ends the build under way, lets no other begin, and gives up the watches.
func (s *Store) Close() {
	s.cancel()
	s.watches.close()
}

// Wait returns when the build under way, if any, has ended.
func (s *Store) Wait() {
	s.mu.RLock()
	built := s.built
	s.mu.RUnlock()
	if built != nil {
		<-built
	}
}

func (s *Store) filtersIn(dir string) directory {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.byDir[dir]
}

// fileSet has the names of files by their directory. Each name ends in a slash, so that a great many take little memory.
type fileSet map[string][]byte

func (set fileSet) add(dir string, names []string) {
	all := set[dir]
	for _, name := range names {
		all = append(append(all, name...), '/')
	}
	set[dir] = all
}

func (set fileSet) namesIn(dir string) []string {
	return strings.Split(strings.TrimSuffix(string(set[dir]), "/"), "/")
}

func (set fileSet) count() int {
	count := 0
	for _, names := range set {
		count += bytes.Count(names, []byte("/"))
	}
	return count
}

// request has filters built for some files, if the workspace is large enough to gain from them.
func (s *Store) request(missing fileSet) {
	count := missing.count()
	s.mu.Lock()
	defer s.mu.Unlock()
	if count == 0 || (len(s.byDir) == 0 && count < s.builder.options.MinFiles) {
		return
	}
	maps.Copy(s.wanted, missing) // the next search asks again for any that this replaces
	if s.built == nil {
		s.built = make(chan struct{})
		go s.build()
	}
}

func (s *Store) build() {
	s.builder.turn.Lock()
	defer s.builder.turn.Unlock()
	for wanted := s.takeWanted(); wanted != nil; wanted = s.takeWanted() {
		left := wanted.count()
		for dir := range wanted {
			names := wanted.namesIn(dir)
			s.refresh(dir, names, left)
			left -= len(names)
		}
		s.swept = cmp.Or(s.swept, s.count) // the first filters are all new
		if s.count > 2*s.swept {
			s.sweep()
		}
	}
	s.builder.content = nil
	s.builder.bitmaps = nil
}

// takeWanted returns the files for one more pass. If there are none, it ends the build.
func (s *Store) takeWanted() fileSet {
	s.mu.Lock()
	defer s.mu.Unlock()
	wanted := s.wanted
	s.wanted = fileSet{}
	if len(wanted) == 0 || s.ctx.Err() != nil {
		close(s.built)
		s.built = nil
		return nil
	}
	return wanted
}

// sweep drops the filters of files that have changed or gone.
func (s *Store) sweep() {
	s.mu.RLock()
	dirs := slices.Collect(maps.Keys(s.byDir))
	s.mu.RUnlock()
	for _, dir := range dirs {
		s.refresh(dir, nil, 0)
	}
	s.swept = s.count
}

// refresh builds the filters of some names in a directory, and drops those that are outdated.
// left counts these names and the rest of the pass.
func (s *Store) refresh(dir string, names []string, left int) {
	if s.ctx.Err() != nil {
		return
	}
	s.builder.rest(s.ctx)
	opened := lazyDir{path: dir}
	defer opened.close()
	id, _ := index.DirIDAt(opened.fd(), ".") // then no file is found in it either
	kept := slices.DeleteFunc(slices.Clone(s.filtersIn(dir).filters), func(f filter) bool { return s.dropIfOutdated(&f, opened.fd()) })
	var added []filter
	s.builder.bitmaps = s.builder.bitmaps[:0]
	for i, name := range names {
		old, _ := find(kept, name)
		if old != nil || s.count >= maxFilters || s.ctx.Err() != nil {
			continue
		}
		s.builder.rest(s.ctx)
		later := left - i - 1
		f, err := s.builder.read(opened.fd(), name, meanBytes*(s.count+1+later)-s.bytes-reservedBytes*later)
		if err != nil {
			continue // searches read the file, and report what is wrong with it
		}
		f.name = name
		added = append(added, f)
		s.count++
		s.bytes += 8 * len(f.bitmap)
	}
	d := directory{id: id, filters: pack(slices.Concat(kept, added))}
	for i := range d.filters {
		s.watch(&d.filters[i], opened.fd())
		d.isWatched = d.isWatched || d.filters[i].watch != 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(d.filters) == 0 {
		delete(s.byDir, dir)
	} else {
		s.byDir[strings.Clone(dir)] = d
	}
}

// dropIfOutdated takes a filter off the books, and reports that, if its file in an open directory has changed or gone.
func (s *Store) dropIfOutdated(f *filter, dir int) bool {
	if f.isCurrent(dir) {
		return false
	}
	s.watches.remove(f.watch)
	s.count--
	s.bytes -= 8 * len(f.bitmap)
	return true
}

// watch gives a filter's file in an open directory a watch, if there is room. The look at its stat
// data comes second, so that a change shows either there or as an event.
func (s *Store) watch(f *filter, dir int) {
	if s.watches.isQuiet(f.watch) {
		return
	}
	s.builder.rest(s.ctx)
	f.watch = s.watches.add(dir, f.name)
	if f.watch != 0 && !f.isCurrent(dir) {
		s.watches.remove(f.watch)
		f.watch = 0
	}
}

// pack sorts filters, and moves their names and their bitmaps into one block each, which a search reads in order.
func pack(filters []filter) []filter {
	slices.SortFunc(filters, func(a, b filter) int { return strings.Compare(a.name, b.name) })
	names := make([]string, len(filters))
	bitmaps := make([][]uint64, len(filters))
	for i, f := range filters {
		names[i] = f.name
		bitmaps[i] = f.bitmap
	}
	allNames := strings.Clone(strings.Join(names, ""))
	allBitmaps := slices.Concat(bitmaps...)
	for i, f := range filters {
		filters[i].name = allNames[:len(f.name)]
		allNames = allNames[len(f.name):]
		filters[i].bitmap = allBitmaps[:len(f.bitmap)]
		allBitmaps = allBitmaps[len(f.bitmap):]
	}
	return filters
}
