package search

import (
	"context"
	"iter"
	"runtime"
	"sync"
)

const (
	batchSize = 32
	// maxWorkers bounds the memory that buffers take on a large machine.
	maxWorkers = 12
	// maxAhead is how many batches may be finished or under way behind a slow batch.
	maxAhead = 128
)

// batch is a run of files that one worker searches.
type batch struct {
	paths []string
	lines chan []string
}

// searchAll searches files in parallel and adds their lines to out in the order of
// paths. It returns when out is full or ctx ends, with no goroutine left, and says
// how many files it searched.
func (q *query) searchAll(ctx context.Context, paths func(context.Context) iter.Seq[string], out *report) (searched int) {
	ctx, cancel := context.WithCancel(ctx)
	large := newLargeBuffer(q.env.Memory)
	defer large.free()
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()

	// A batch enters ordered first, so work, which is larger, never blocks.
	ordered := make(chan batch, maxAhead)
	work := make(chan batch, maxAhead+1)
	running.Go(func() {
		defer close(ordered)
		defer close(work)
		for chunk := range chunks(paths(ctx), batchSize) {
			b := batch{chunk, make(chan []string, 1)}
			select {
			case ordered <- b:
				work <- b
			case <-ctx.Done():
				return
			}
		}
	})
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		running.Go(func() {
			s := newScanner(q, out, large)
			for b := range work {
				b.lines <- s.searchFiles(ctx, b.paths)
			}
		})
	}

	for b := range ordered {
		searched += len(b.paths)
		for _, line := range <-b.lines {
			if line == separator && out.lines == 0 {
				continue
			}
			if !out.add(line) {
				return searched
			}
		}
	}
	return searched
}

func chunks(paths iter.Seq[string], size int) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		chunk := make([]string, 0, size)
		for path := range paths {
			chunk = append(chunk, path)
			if len(chunk) == size {
				if !yield(chunk) {
					return
				}
				chunk = make([]string, 0, size)
			}
		}
		yield(chunk)
	}
}
