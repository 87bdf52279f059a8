package worktree

import (
	"context"
	"sync"
)

// Locks lets one apply, or undo of one, into a checkout at a time, so that each is planned on what the last has left.
type Locks struct {
	// held has, by checkout, a channel that holds a value while it is locked.
	held sync.Map
}

func (l *Locks) lock(ctx context.Context, checkout string) (unlock func(), err error) {
	entry, _ := l.held.LoadOrStore(checkout, make(chan struct{}, 1))
	slot, _ := entry.(chan struct{})
	select {
	case slot <- struct{}{}:
		return func() { <-slot }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
