package tool

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	// smallWork needs no reservation, so that everyday calls never wait behind large ones.
	smallWork = 8 << 20
	// largeWork leaves enough garbage to be worth collecting before the next is let in.
	largeWork = 32 << 20
)

// MemoryBudget bounds what large buffers take at one time, across all sessions. A
// nil one bounds nothing.
type MemoryBudget struct {
	total int64
	free  *semaphore.Weighted
}

// NewMemoryBudget returns a budget of so many bytes.
func NewMemoryBudget(total int64) *MemoryBudget {
	return &MemoryBudget{total: total, free: semaphore.NewWeighted(total)}
}

// Reserve waits until so many bytes are free, and holds them until release is
// called, which may happen more than once. Work that is larger than the budget runs
// alone. A holder must not reserve again, or wait for a person.
func (b *MemoryBudget) Reserve(ctx context.Context, bytes int64) (release func(), err error) {
	if b == nil || bytes < smallWork {
		return func() {}, nil
	}
	bytes = min(bytes, b.total)
	if b.free.Acquire(ctx, bytes) != nil {
		return func() {}, context.Cause(ctx)
	}
	return sync.OnceFunc(func() {
		if bytes >= largeWork {
			runtime.GC()
		}
		b.free.Release(bytes)
	}), nil
}
