package index

import "golang.org/x/sys/unix"

// watcher does not exist on macOS, whose file events arrive some time after the write.
type watcher struct{}

func newWatcher() *watcher { return nil }

func (*watcher) add(*directory, string, int) bool    { return false }
func (*watcher) remove(*directory)                   {}
func (*watcher) drain(func(*directory, string)) bool { return false }
func (*watcher) close()                              {}

// IsLocal reports whether an open file's file system is known to change only through this kernel.
func IsLocal(fd int) bool {
	var info unix.Statfs_t
	return unix.Fstatfs(fd, &info) == nil && unix.ByteSliceToString(info.Fstypename[:]) == "apfs"
}
