package worktree

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// lock waits until no other call changes the repository's records of worktrees, because git fails when it
// meets a worktree that another git is making or removing.
func (r *repository) lock(ctx context.Context) (io.Closer, error) {
	return lockFile(ctx, r.Common)
}

// lockPlace is lock, but also waits for a checkout that is under way at path. Other worktrees need not wait with it.
func (r *repository) lockPlace(ctx context.Context, path string) (io.Closer, error) {
	for {
		lock, err := r.lock(ctx)
		if err != nil || !isLocked(markerOf(path)) {
			return lock, err
		}
		lock.Close()
		marker, err := lockFile(ctx, markerOf(path))
		if err == nil {
			marker.Close()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}

func isLocked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// lockFile waits for the lock on a file or folder. Closing the result releases it, and so does a crash.
func lockFile(ctx context.Context, path string) (io.Closer, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	locked := make(chan struct{})
	go func() {
		defer close(locked)
		// Any other error is a file system without locks, where git's own locks must do.
		for errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX), unix.EINTR) {
		}
	}()
	select {
	case <-locked:
		return file, nil
	case <-ctx.Done():
		go func() {
			<-locked
			file.Close()
		}()
		return nil, ctx.Err()
	}
}
