package jsonl

import (
	"errors"
	"io"
	"net"
	"sync"
)

// maxBacklog is how much may wait unread before further lines are refused. One
// line may be longer.
const maxBacklog = 16 << 20

// The ways in which Send fails.
var (
	ErrClosed     = errors.New("its input is closed")
	ErrNotReading = errors.New("it has left over 16 MiB of its input unread")
)

// backlog is the lines that a program has yet to read.
type backlog struct {
	mu      sync.Mutex
	changed sync.Cond
	unread  net.Buffers
	size    int
	closed  bool
}

func newBacklog() *backlog {
	b := &backlog{}
	b.changed.L = &b.mu
	return b
}

func (b *backlog) add(line []byte) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.closed:
		return ErrClosed
	case b.size > maxBacklog:
		return ErrNotReading
	}
	b.unread = append(b.unread, line, []byte("\n"))
	b.size += len(line) + 1
	b.changed.Signal()
	return nil
}

func (b *backlog) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.changed.Signal()
}

// Read waits for a line or the close.
func (b *backlog) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.size == 0 {
		if b.closed {
			return 0, io.EOF
		}
		b.changed.Wait()
	}
	n, _ := b.unread.Read(p)
	b.size -= n
	return n, nil
}
