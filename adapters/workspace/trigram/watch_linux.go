package trigram

import (
	"encoding/binary"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// watchMask ends a watch at the first change of a file's content, names or mode.
const watchMask = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_MOVE_SELF | unix.IN_DELETE_SELF |
	unix.IN_DONT_FOLLOW | unix.IN_ONESHOT

// watchLimit returns how many files a Builder may watch: a quarter of the user's watches, which editors need too.
func watchLimit() int {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches") // without it, no file is watched
	limit, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return limit / 4
}

// watches spare a search the look at each file's stat data. They are on the files themselves, since
// the index's watch on a directory sees no write through a hard link in another one.
type watches struct {
	budget *watchBudget

	mu sync.RWMutex
	// fd is an inotify instance, if isOpen.
	fd             int
	isOpen, failed bool
	// quiet has a bit for each watch that has had no event, and count counts those. The kernel does not use a number twice.
	quiet []uint64
	count int
}

// hasRoom reports whether another file may be watched.
func (w *watches) hasRoom() bool {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return !w.failed && w.budget.hasRoom()
}

// add watches a file in an open directory, and returns the watch's number or 0.
func (w *watches) add(dir int, name string) int32 {
	if !w.hasRoom() {
		return 0
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.isOpen && !w.failed {
		fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
		w.fd = fd
		w.isOpen = err == nil
	}
	if !w.isOpen {
		w.failed = true
		return 0
	}
	number, err := unix.InotifyAddWatch(w.fd, "/proc/self/fd/"+strconv.Itoa(dir)+"/"+name, watchMask)
	if errors.Is(err, unix.ENOSPC) { // the user has run out, so all are given back
		w.closeLocked()
	}
	if err != nil {
		return 0
	}
	for number/64 >= len(w.quiet) {
		w.quiet = append(w.quiet, 0)
	}
	if !w.isQuietLocked(int32(number)) {
		w.quiet[number/64] |= 1 << (number % 64)
		w.count++
		w.budget.used.Add(1)
	}
	return int32(number)
}

func (w *watches) remove(number int32) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isOpen && number != 0 {
		_, _ = unix.InotifyRmWatch(w.fd, uint32(number)) // an event may have ended it
		w.endLocked(number)
	}
}

// isQuiet reports whether a watch had seen no change at the last drain.
func (w *watches) isQuiet(number int32) bool {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.isQuietLocked(number)
}

func (w *watches) isQuietLocked(number int32) bool {
	return int(number/64) < len(w.quiet) && w.quiet[number/64]&(1<<(number%64)) != 0
}

func (w *watches) endLocked(number int32) {
	if w.isQuietLocked(number) {
		w.quiet[number/64] &^= 1 << (number % 64)
		w.count--
		w.budget.used.Add(-1)
	}
}

func (w *watches) endAllLocked() {
	w.quiet = nil
	w.budget.used.Add(-int64(w.count))
	w.count = 0
}

// drain takes in every change so far. The queue runs dry, since each watch has one event.
func (w *watches) drain() {
	w.mu.Lock()
	defer w.mu.Unlock()
	var buffer [4096]byte
	for w.isOpen {
		n, err := unix.Read(w.fd, buffer[:])
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case errors.Is(err, unix.EAGAIN):
			return
		case err != nil:
			w.closeLocked()
			return
		}
		for events := buffer[:n]; len(events) > 0; {
			if binary.NativeEndian.Uint32(events[4:])&unix.IN_Q_OVERFLOW != 0 {
				w.endAllLocked()
			} else {
				w.endLocked(int32(binary.NativeEndian.Uint32(events)))
			}
			events = events[unix.SizeofInotifyEvent+binary.NativeEndian.Uint32(events[12:]):]
		}
	}
}

func (w *watches) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closeLocked()
}

func (w *watches) closeLocked() {
	if w.isOpen {
		fd := w.fd
		go func() { unix.Close(fd) }() // the kernel takes its time over the watches
	}
	w.isOpen = false
	w.failed = true
	w.endAllLocked()
}
