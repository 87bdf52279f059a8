package trigram

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/index"
)

const (
	// maxFileBytes bounds a file that gets a filter. Its text stays below the size at which a search reports a failure.
	maxFileBytes = 8 << 20
	// maxFilters bounds the filters of a store.
	maxFilters = 1_000_000
	// meanBytes bounds the mean size of a store's bitmaps, and reservedBytes is kept of that for each one still to be built.
	meanBytes     = 560
	reservedBytes = 384
	// shift is how long a build works before it rests as long.
	shift = 2 * time.Millisecond
)

var errUnfit = errors.New("the file is too large or too new, or its stat data cannot be trusted")

// Builder builds the filters of all stores, one at a time, on half of one core, and only while no search runs. It rests
// rather than lower its thread's priority: a starved thread would hold up the garbage collector, and with it the daemon.
type Builder struct {
	// MinFiles is how many files one search must have read before a store gets its first filters.
	MinFiles int
	// Settle is how long a file must have been left alone. A write sets the times first, and may then take a while.
	Settle time.Duration

	searches atomic.Int64
	// turn is held by the store that is building, and guards the rest.
	turn    sync.Mutex
	rested  time.Time
	content bytes.Buffer
}

// rest pauses a build if that is due.
func (b *Builder) rest(ctx context.Context) {
	if time.Since(b.rested) < shift {
		return
	}
	time.Sleep(shift)
	for b.searches.Load() > 0 && ctx.Err() == nil {
		time.Sleep(5 * shift)
	}
	b.rested = time.Now()
}

// Store holds the filters of one workspace. It is safe for concurrent use.
type Store struct {
	builder *Builder
	ctx     context.Context
	cancel  context.CancelFunc

	// count and bytes are those of the bitmaps, and swept is the count after the last sweep. Only the build uses them.
	count, bytes, swept int

	mu sync.RWMutex
	// byDir has the filters by their directory's path, which ends in a slash. Each slice is sorted, and never changes.
	byDir map[string][]filter
	// wanted has the names of the files that the next pass of the build reads, by directory.
	wanted map[string][]string
	// built is closed when the build under way ends. It is nil if there is none.
	built chan struct{}
}

// NewStore returns an empty store.
func NewStore(builder *Builder) *Store {
	ctx, cancel := context.WithCancel(context.Background())
	return &Store{builder: builder, ctx: ctx, cancel: cancel, byDir: map[string][]filter{}, wanted: map[string][]string{}}
}

// Close ends the build under way, and lets no other begin.
func (s *Store) Close() { s.cancel() }

// Wait returns when the build under way, if any, has ended.
func (s *Store) Wait() {
	s.mu.RLock()
	built := s.built
	s.mu.RUnlock()
	if built != nil {
		<-built
	}
}

func (s *Store) filtersIn(dir string) []filter {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.byDir[dir]
}

func countNames(byDir map[string][]string) int {
	count := 0
	for _, names := range byDir {
		count += len(names)
	}
	return count
}

// request has filters built for some files, if the workspace is large enough to gain from them.
func (s *Store) request(missing map[string][]string) {
	count := countNames(missing)
	s.mu.Lock()
	defer s.mu.Unlock()
	if count == 0 || (len(s.byDir) == 0 && count < s.builder.MinFiles) {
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
		left := countNames(wanted)
		for dir, names := range wanted {
			s.refresh(dir, names, left)
			left -= len(names)
		}
		if s.count > 2*s.swept {
			s.sweep()
		}
	}
	s.builder.content = bytes.Buffer{}
}

// takeWanted returns the files for one more pass. If there are none, it ends the build.
func (s *Store) takeWanted() map[string][]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	wanted := s.wanted
	s.wanted = map[string][]string{}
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

// refresh drops a directory's outdated filters, and builds those of some names. left counts these and the rest of the pass.
func (s *Store) refresh(dir string, names []string, left int) {
	if s.ctx.Err() != nil {
		return
	}
	s.builder.rest(s.ctx)
	kept := s.currentIn(dir)
	var added []filter
	for i, name := range names {
		if find(kept, name) != nil || s.count >= maxFilters || s.ctx.Err() != nil {
			continue
		}
		s.builder.rest(s.ctx)
		later := left - i - 1
		f, err := s.builder.read(dir+name, meanBytes*(s.count+1+later)-s.bytes-reservedBytes*later)
		if err != nil {
			continue // searches read the file, and report what is wrong with it
		}
		f.name = strings.Clone(name)
		added = append(added, f)
		s.count++
		s.bytes += 8 * len(f.bitmap)
	}
	filters := slices.Concat(kept, added)
	slices.SortFunc(filters, func(a, b filter) int { return strings.Compare(a.name, b.name) })
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(filters) == 0 {
		delete(s.byDir, dir)
	} else {
		s.byDir[dir] = filters
	}
}

// currentIn returns the filters of a directory that are up to date, and takes the others off the books.
func (s *Store) currentIn(dir string) []filter {
	fd, err := openDir(dir)
	if err == nil {
		defer unix.Close(fd)
	}
	var current []filter
	for _, f := range s.filtersIn(dir) {
		if err == nil && f.isCurrent(fd) {
			current = append(current, f)
			continue
		}
		s.count--
		s.bytes -= 8 * len(f.bitmap)
	}
	return current
}

// read makes a file's filter. The stat data comes first, so that a write during the reading outdates it.
func (b *Builder) read(path string, room int) (filter, error) {
	now := time.Now()
	file, _, err := disk.Open(path)
	if err != nil {
		return filter{}, err
	}
	defer file.Close()
	var raw unix.Stat_t
	err = unix.Fstat(int(file.Fd()), &raw)
	if err != nil {
		return filter{}, err
	}
	stat := index.StatOf(&raw)
	if stat.Size > maxFileBytes || stat.Racy(now.Add(-b.Settle)) || !index.IsLocal(int(file.Fd())) {
		return filter{}, errUnfit
	}
	b.content.Reset()
	_, err = b.content.ReadFrom(io.LimitReader(file, stat.Size))
	if err != nil {
		return filter{}, err
	}
	f, err := newFilter(b.content.Bytes(), room)
	f.stamp = stat.Stamp()
	return f, err
}
