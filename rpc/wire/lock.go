package wire

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// A client that starts a daemon takes the lock first, so that of many clients
// only one does, and passes these descriptors on.
const (
	// ReadyFD is a pipe. The daemon writes Ready, or why it cannot start, and
	// closes it.
	ReadyFD = 3
	// LockFD is the locked file.
	LockFD = 4
	// Ready says that recovery is done and the socket listens.
	Ready = "ready"
)

// ErrLocked says that a daemon is running, starting or stopping.
var ErrLocked = errors.New("a luc daemon is already running")

// TryLock takes the lock that makes a process the one owner of the state folder.
// Closing the file, or dying, releases it.
func (p Places) TryLock() (*os.File, error) {
	if err := MakePrivate(p.State); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(p.Lock(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		_ = f.Truncate(0) // what the last holder announced
		return f, nil
	}
	_ = f.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, ErrLocked
	}
	return nil, fmt.Errorf("cannot lock %s: %w", p.Lock(), err)
}

// Exists reports whether a daemon has ever run here.
func (p Places) Exists() bool {
	_, err := os.Stat(p.Lock())
	return err == nil
}
