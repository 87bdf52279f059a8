package confine

import (
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// Run calls fork on a thread that is confined, and that ends afterwards. A
// child inherits the confinement; the rest of this process is unchanged.
func (s Spec) Run(fork func() error) error {
	done := make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() { // the main thread cannot end, so keep it out of the way
			defer runtime.UnlockOSThread()
			done <- s.Run(fork)
			return
		}
		if err := s.apply(); err != nil {
			done <- fmt.Errorf("set up the sandbox: %w", err)
			return
		}
		done <- fork()
	}()
	return <-done
}

// apply confines the calling thread. The capabilities go last, since the mounts need them.
func (s Spec) apply() error {
	// This thread shares its memory with unconfined threads, so no child may trace it.
	dumpableErr := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	privilegesErr := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	if err := errors.Join(dumpableErr, privilegesErr); err != nil {
		return fmt.Errorf("prctl: %w", err)
	}
	if s.Namespaces {
		if err := mountAll(s.Layers); err != nil {
			return err
		}
	}
	if s.Landlock > 0 || !s.Namespaces {
		if err := s.landlock(); err != nil {
			return fmt.Errorf("landlock: %w", err)
		}
	}
	if err := s.filterSyscalls(); err != nil {
		return fmt.Errorf("seccomp: %w", err)
	}
	if err := s.dropCapabilities(); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	return nil
}

// dropCapabilities leaves root only what it needs in a workspace that another
// user owns. With no_new_privs set, no exec brings the others back.
func (s Spec) dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	var keep uint32
	if unix.Geteuid() == 0 {
		keep = 1 << unix.CAP_DAC_OVERRIDE
		if s.Namespaces { // read-only mounts stop chmod and chown; Landlock does not
			keep |= 1<<unix.CAP_CHOWN | 1<<unix.CAP_FOWNER
		}
	}
	keep &= sets[0].Permitted
	sets = [2]unix.CapUserData{{Effective: keep, Permitted: keep}}
	return unix.Capset(&header, &sets[0])
}

// openExact returns a handle on path itself, even if that is a symbolic link,
// and fails if a folder above it is a link.
func openExact(path string) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{
		Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
}

func isDir(fd int) bool {
	var stat unix.Stat_t
	return unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR
}
