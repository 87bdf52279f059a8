package index

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

// watchMask has IN_CLOSE_WRITE for writes through a memory mapping, which raise no other event.
const watchMask = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE |
	unix.IN_DELETE_SELF | unix.IN_MOVE_SELF | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW | unix.IN_EXCL_UNLINK

// watcher is an inotify instance that is read on demand, which fsnotify cannot do.
type watcher struct {
	fd int
	// dirs has several directories for one watch while a rename is taken in, and for a bind mount.
	dirs   map[int][]*directory
	buffer []byte
}

// newWatcher returns nil if the system gives no instance.
func newWatcher() *watcher {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &watcher{fd: fd, dirs: map[int][]*directory{}, buffer: make([]byte, 64<<10)}
}

// add watches the directory that is open as fd, and reports whether its events can be trusted.
func (w *watcher) add(dir *directory, path string, fd int) bool {
	watch, err := unix.InotifyAddWatch(w.fd, path, watchMask)
	if err != nil {
		return isGone(err) // its parent then has an event
	}
	if watch == dir.watch {
		return true
	}
	w.remove(dir)
	dir.watch = watch
	w.dirs[watch] = append(w.dirs[watch], dir)
	return IsLocal(fd)
}

// IsLocal reports whether an open file's file system is known to change only through this kernel.
func IsLocal(fd int) bool {
	const zfs = 0x2fc12fc1
	var info unix.Statfs_t
	if unix.Fstatfs(fd, &info) != nil {
		return false
	}
	switch uint32(info.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.RAMFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs:
		return true
	}
	return false
}

func (w *watcher) remove(dir *directory) {
	if dir.watch == 0 {
		return
	}
	w.dirs[dir.watch] = slices.DeleteFunc(w.dirs[dir.watch], func(d *directory) bool { return d == dir })
	if len(w.dirs[dir.watch]) == 0 {
		delete(w.dirs, dir.watch)
		_, _ = unix.InotifyRmWatch(w.fd, uint32(dir.watch)) // it has gone with a deleted directory
	}
	dir.watch = 0
}

// drain tells of the entries that the queued events name, and reports whether those are all that have changed.
func (w *watcher) drain(tell func(dir *directory, name string)) bool {
	const maxReads = 1024 // a busy writer could keep the queue from ever being empty
	complete := true
	for range maxReads {
		n, err := unix.Read(w.fd, w.buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return complete && errors.Is(err, unix.EAGAIN)
		}
		for events := w.buffer[:n]; len(events) > 0; {
			watch := int(int32(binary.NativeEndian.Uint32(events)))
			mask := binary.NativeEndian.Uint32(events[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(events[12:]))
			name := string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00"))
			events = events[end:]
			if mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0 {
				complete = false
			}
			for _, dir := range w.dirs[watch] {
				if name != "" {
					tell(dir, name)
				} else if dir.path == Root && mask&unix.IN_ATTRIB == 0 {
					complete = false // a new root may have the inode number of the old
				}
			}
		}
	}
	return false
}

func (w *watcher) close() { unix.Close(w.fd) }
