package run

import (
	"bytes"
	"context"
	"errors"
	"sync"

	"golang.org/x/sys/unix"
)

// ErrLateInput says that a turn was started without input that came after all.
var ErrLateInput = errors.New("standard input came after the turn had started without it; " +
	"run the command again with the argument - to wait for it")

// IdlePipe is a standard input that luc has gone on without. A nil IdlePipe never has input.
type IdlePipe struct {
	fd int

	mu sync.Mutex
	// gotInput says that something other than white space has arrived.
	gotInput bool
	ended    bool
}

// Check returns ErrLateInput if anything but white space has arrived by now.
func (p *IdlePipe) Check() error {
	if p == nil {
		return nil
	}
	gotInput, _ := p.drain()
	if gotInput {
		return ErrLateInput
	}
	return nil
}

// Watch returns a context that is cancelled as soon as Check would fail.
func (p *IdlePipe) Watch(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if p == nil {
		return ctx, cancel
	}
	go func() {
		for readable(p.fd, noTimeout) {
			gotInput, ended := p.drain()
			if gotInput {
				cancel()
			}
			if gotInput || ended {
				return
			}
		}
	}()
	return ctx, cancel
}

// drain reads what has arrived, and never waits for more.
func (p *IdlePipe) drain() (gotInput, ended bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	buffer := make([]byte, 4096)
	for !p.gotInput && !p.ended && readable(p.fd, 0) {
		count, err := unix.Read(p.fd, buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		p.ended = count <= 0
		p.gotInput = count > 0 && len(bytes.TrimSpace(buffer[:count])) > 0
	}
	return p.gotInput, p.ended
}
