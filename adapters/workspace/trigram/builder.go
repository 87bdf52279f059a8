package trigram

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/workspace/index"
)

const (
	// maxFileBytes bounds a file that gets a filter. Its text stays below the size at which a search reports a failure.
	maxFileBytes = 8 << 20
	// shift is how long a build works before it rests as long.
	shift = 2 * time.Millisecond
)

var errUnfit = errors.New("the file is too large or too new, or its stat data cannot be trusted")

// Options say when a Builder builds.
type Options struct {
	// MinFiles is how many files one search must have read before a store gets its first filters.
	MinFiles int
	// Settle is how long a file must have been left alone. A write sets the times first, and may then take a while.
	Settle time.Duration
	// NoEvents watches no file, so that each search looks at the stat data of all that it passes over.
	NoEvents bool
}

// Builder builds the filters of all stores, one at a time, on half of one core, and only while no search runs. It rests
// rather than lower its thread's priority: a starved thread would hold up the garbage collector, and with it the daemon.
type Builder struct {
	options  Options
	budget   watchBudget
	searches atomic.Int64
	// turn is held by the store that is building, and guards the rest.
	turn    sync.Mutex
	rested  time.Time
	content []byte
	// full is the room in which a bitmap is made, and bitmaps holds the new ones of a directory until they are packed.
	// Garbage of their size would leave the heap full of holes.
	full    [maxWords]uint64
	bitmaps []uint64
}

// NewBuilder returns a builder, which does nothing until a search asks.
func NewBuilder(options Options) *Builder {
	b := &Builder{options: options}
	b.budget.limit = sync.OnceValue(func() int {
		if options.NoEvents {
			return 0
		}
		return watchLimit()
	})
	return b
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

// read makes the filter of a file in an open directory. The stat data comes first, so that a write during the reading outdates it.
func (b *Builder) read(dir int, name string, room int) (filter, error) {
	now := time.Now()
	fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return filter{}, err
	}
	defer unix.Close(fd)
	var raw unix.Stat_t
	err = unix.Fstat(fd, &raw)
	if err != nil {
		return filter{}, err
	}
	stat := index.StatOf(&raw)
	if !stat.IsFile() || stat.Size > maxFileBytes || stat.Racy(now.Add(-b.options.Settle)) || !index.IsLocal(fd) {
		return filter{}, errUnfit
	}
	b.content = slices.Grow(b.content[:0], int(stat.Size))[:stat.Size]
	size, err := unix.Read(fd, b.content)
	if err != nil || size < len(b.content) {
		return filter{}, errors.Join(err, errUnfit)
	}
	f, err := newFilter(b.content, &b.full, room)
	b.bitmaps = append(b.bitmaps, f.bitmap...)
	f.bitmap = b.bitmaps[len(b.bitmaps)-len(f.bitmap):]
	f.stamp = stat.Stamp()
	return f, err
}

// watchBudget counts the watches of all stores.
type watchBudget struct {
	limit func() int
	used  atomic.Int64
}

func (b *watchBudget) hasRoom() bool { return b.used.Load() < int64(b.limit()) }
