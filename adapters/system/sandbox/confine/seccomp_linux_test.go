package confine

import (
	"errors"
	"fmt"
	"testing"

	"golang.org/x/sys/unix"
)

// The sockets are made and closed, never connected.
func TestFilteredCalls(t *testing.T) {
	if LandlockABI() < ABITruncate {
		t.Skip("needs Landlock ABI 3")
	}
	socket := func(family, kind int) error {
		fd, err := unix.Socket(family, kind, 0)
		if err == nil {
			unix.Close(fd)
		}
		return err
	}
	pair := func(kind int) error {
		fds, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
		if err == nil {
			unix.Close(fds[0])
			unix.Close(fds[1])
		}
		return err
	}
	err := Spec{Landlock: ABITruncate}.Run(func() (failures error) {
		_, _, keys := unix.Syscall(unix.SYS_KEYCTL, unix.KEYCTL_GET_KEYRING_ID, 0, 0)
		_, _, ring := unix.Syscall(unix.SYS_IO_URING_SETUP, 0, 0, 0)
		for name, c := range map[string]struct{ got, want error }{
			"UDP": {socket(unix.AF_INET, unix.SOCK_DGRAM), unix.EACCES}, "vsock": {socket(unix.AF_VSOCK, unix.SOCK_STREAM), unix.EACCES},
			"stream pair": {pair(unix.SOCK_STREAM), nil}, "datagram pair": {pair(unix.SOCK_DGRAM), unix.EACCES},
			"keyctl": {keys, unix.ENOSYS}, "io_uring": {ring, unix.ENOSYS},
		} {
			if !errors.Is(c.got, c.want) {
				failures = errors.Join(failures, fmt.Errorf("%s: got %w, want %w", name, c.got, c.want))
			}
		}
		return failures
	})
	if err != nil {
		t.Error(err)
	}
	if err := socket(unix.AF_INET, unix.SOCK_DGRAM); err != nil {
		t.Errorf("the rest of the process is confined too: %v", err)
	}
}
