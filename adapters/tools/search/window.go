package search

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/disk/text"
)

const (
	windowSize = 2 * text.SniffSize
	maxWindow  = 16 << 20
)

var errWindow = errors.New("a line with its context, or for multiline the file, is over the limit of 16 MiB")

// window holds the part of a file's text that is being searched. Its buffer is
// reused from file to file.
type window struct {
	source io.Reader
	data   []byte
	eof    bool
}

// open starts on a file, and reports whether that is text.
func (w *window) open(file io.Reader) (isText bool, err error) {
	w.source, w.data, w.eof = file, slices.Grow(w.data[:0], windowSize), false
	if err := w.fill(text.SniffSize); err != nil || text.IsBinary(w.data) {
		return false, err
	}
	if encoding := text.Detect(w.data); encoding != text.Plain {
		w.source, w.data, w.eof = encoding.Reader(bytes.Clone(w.data), file), w.data[:0], false
	}
	return true, nil
}

// advance drops the first n bytes and reads on.
func (w *window) advance(n int) error {
	w.data = w.data[:copy(w.data, w.data[n:])]
	if len(w.data) > maxWindow {
		return errWindow
	}
	return w.fill(min(max(windowSize, 2*len(w.data)), maxWindow+1))
}

// fill reads until the window holds size bytes or the file ends.
func (w *window) fill(size int) error {
	w.data = slices.Grow(w.data, size-len(w.data))
	for len(w.data) < size && !w.eof {
		n, err := w.source.Read(w.data[len(w.data):size])
		w.data = w.data[:len(w.data)+n]
		if w.eof = errors.Is(err, io.EOF); err != nil && !w.eof {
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

// linesBack returns the start of the nth line before the one that starts at at,
// or floor if that comes later.
func linesBack(data []byte, at, n, floor int) int {
	for ; n > 0 && at > floor; n-- {
		at = lineStart(data, at-1)
	}
	return at
}

// descriptor reads an open file. An os.File would cost two more system calls and
// a finalizer for each of tens of thousands of small files.
type descriptor int

func (d descriptor) Read(p []byte) (int, error) {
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
