package disk

import (
	"errors"

	"golang.org/x/sys/unix"
)

func openNoLinks(path string, flags int) (int, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: uint64(flags), Resolve: unix.RESOLVE_NO_SYMLINKS})
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) {
		return checkAndOpen(path, flags)
	}
	return fd, err
}

// checkAndOpen stands in for openat2 before Linux 5.6 and in containers that
// forbid it. A link that appears between its two steps goes unnoticed.
func checkAndOpen(path string, flags int) (int, error) {
	if resolved, err := resolveLinks(path); err == nil && resolved != path {
		return -1, unix.ELOOP
	}
	return unix.Open(path, flags|unix.O_NOFOLLOW, 0)
}
