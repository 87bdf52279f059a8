package search

import (
	"context"
	"iter"
	"runtime"
	"sync"

	"github.com/luc-harness/luc/adapters/workspace/trigram"
)

const (
	batchSize = 32
	// maxWorkers bounds the memory that buffers take on a large machine.
	maxWorkers = 12
	// maxAhead is how many batches may be finished or under way behind a slow batch.
	maxAhead = 128
	// offsetStep scales maxAhead down, since each batch may hold as many more lines as the offset skips.
	offsetStep = 300
)

// batch is a run of files that one worker searches.
type batch struct {
	paths []string
	found chan findings
}

// tally counts what a search has found.
type tally struct {
	searched int
	// files counts those with a match.
	files, matches int64
}

// findings are the result of a batch. lines has its output, or enough of it to overflow a result.
type findings struct {
	tally
	lines []string
	// unfinished means that the worker gave up counting.
	unfinished bool
}

// searchAll searches files in parallel and adds their lines to out in the order of
// paths. Once out is full it only counts, and not without limit. It leaves no goroutine behind.
func (q *query) searchAll(ctx context.Context, paths func(context.Context) iter.Seq[string], filters *trigram.Search, out *report) tally {
	ctx, cancel := context.WithCancel(ctx)
	large := newLargeBuffer(q.env.Memory)
	defer large.free()
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()

	// A batch enters ordered first, so work, which is larger, never blocks.
	ahead := maxAhead / (1 + q.offset/offsetStep)
	ordered := make(chan batch, ahead)
	work := make(chan batch, ahead+1)
	running.Go(func() {
		defer close(ordered)
		defer close(work)
		for chunk := range chunks(paths(ctx), batchSize) {
			b := batch{chunk, make(chan findings, 1)}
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
				b.found <- s.searchFiles(ctx, b.paths, filters.Judge(b.paths))
			}
		})
	}

	var total tally
	onlyCounted := 0 // the files that were searched after out was full
	for b := range ordered {
		if out.cut != "" && (onlyCounted >= maxCountedFiles || total.matches >= maxCountedMatches) {
			out.unfinished = true
			break
		}
		found := <-b.found
		total.searched += len(b.paths)
		total.files += found.files
		total.matches += found.matches
		if out.cut != "" {
			onlyCounted += len(b.paths)
		}
		for _, line := range found.lines {
			if line != separator || out.lines > 0 {
				out.add(line)
			}
		}
		if found.unfinished {
			out.unfinished = true
			break
		}
	}
	return total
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
