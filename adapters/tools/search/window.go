package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	windowSize = 2 * text.SniffSize
	// maxOwnWindow is what a worker may hold without the search's large buffer.
	maxOwnWindow = 512 << 10
	maxWindow    = 16 << 20
)

var errWindow = errors.New("a line with its context, or for multiline the file, is over the limit of 16 MiB")

// largeBuffer is the one buffer of a search that can hold a very long line or a large file.
// Its workers take turns with it, so that their number does not multiply the memory.
type largeBuffer struct {
	budget *tool.MemoryBudget
	// inUse guards the fields below, which are set when the buffer is first needed.
	inUse   sync.Mutex
	data    []byte
	release func()
}

func newLargeBuffer(budget *tool.MemoryBudget) *largeBuffer {
	return &largeBuffer{budget: budget, release: func() {}}
}

// take waits for the buffer and returns it empty. Unless it fails, giveBack must follow.
func (b *largeBuffer) take(ctx context.Context) ([]byte, error) {
	b.inUse.Lock()
	if b.data == nil {
		release, err := b.budget.Reserve(ctx, maxWindow)
		if err != nil {
			b.inUse.Unlock()
			return nil, err
		}
		b.release = release
		b.data = make([]byte, 0, maxWindow+1)
	}
	return b.data, nil
}

func (b *largeBuffer) giveBack() { b.inUse.Unlock() }

// free is called once the search has ended.
func (b *largeBuffer) free() { b.release() }

// window holds the part of a file's text that is being searched. Its buffer is
// reused from file to file.
type window struct {
	source io.Reader
	data   []byte
	eof    bool

	large *largeBuffer
	// own keeps the window's own buffer while data is in the large buffer.
	own []byte
}

// close ends the work on a file, and gives the large buffer back.
func (w *window) close() {
	if w.own != nil {
		w.large.giveBack()
		w.data = w.own
		w.own = nil
	}
}

// open starts on a file, and reports whether the file is text.
func (w *window) open(file io.Reader) (isText bool, err error) {
	w.source = file
	w.data = slices.Grow(w.data[:0], windowSize)
	w.eof = false
	if err := w.fill(text.SniffSize); err != nil || !text.IsReadable(w.data) {
		return false, err
	}
	if encoding := text.Detect(w.data); encoding != text.Plain {
		w.source = encoding.Reader(bytes.Clone(w.data), file)
		w.data = w.data[:0]
		w.eof = false
	}
	return true, nil
}

// advance drops the first n bytes and reads on.
func (w *window) advance(ctx context.Context, n int) error {
	w.data = w.data[:copy(w.data, w.data[n:])]
	if len(w.data) > maxWindow {
		return errWindow
	}
	size := min(max(windowSize, 2*len(w.data)), maxWindow+1)
	if size > maxOwnWindow && w.own == nil {
		large, err := w.large.take(ctx)
		if err != nil {
			return err
		}
		w.own = w.data
		w.data = large[:len(w.own)]
		copy(w.data, w.own)
	}
	return w.fill(size)
}

// fill reads until the window holds size bytes or the file ends.
func (w *window) fill(size int) error {
	w.data = slices.Grow(w.data, size-len(w.data))
	for len(w.data) < size && !w.eof {
		n, err := w.source.Read(w.data[len(w.data):size])
		w.data = w.data[:len(w.data)+n]
		w.eof = errors.Is(err, io.EOF)
		if err != nil && !w.eof {
			return err
		}
	}
	return nil
}

// wholeLines returns the window without a last line that is still incomplete.
func (w *window) wholeLines() []byte {
	if w.eof {
		return w.data
	}
	return w.data[:lineStart(w.data, len(w.data))]
}

// dropCRs turns CRLF into LF in place.
func dropCRs(data []byte) []byte {
	kept := 0
	for rest := data; ; {
		before, after, found := bytes.Cut(rest, []byte("\r\n"))
		kept += copy(data[kept:], before)
		if !found {
			return data[:kept]
		}
		data[kept] = '\n'
		kept++
		rest = after
	}
}

func lineStart(data []byte, at int) int {
	return bytes.LastIndexByte(data[:at], '\n') + 1
}

// lineEnd returns the offset after the line around at, and after its newline.
func lineEnd(data []byte, at int) int {
	if i := bytes.IndexByte(data[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(data)
}

// linesBack returns the start of the nth line before the line that starts at the offset at,
// or floor if floor comes later.
func linesBack(data []byte, at, n, floor int) int {
	for ; n > 0 && at > floor; n-- {
		at = lineStart(data, at-1)
	}
	return at
}

// fdReader reads an open file. An os.File would cost two more system calls and
// a finalizer for each of tens of thousands of small files.
type fdReader int

func (d fdReader) Read(p []byte) (int, error) {
	for {
		n, err := unix.Read(int(d), p)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		}
		return n, nil
	}
}
