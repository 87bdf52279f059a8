package confine

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	readRights = unix.LANDLOCK_ACCESS_FS_READ_FILE
	// fileRights are those that can be granted on something other than a folder.
	fileRights  = readRights | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	writeRights = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// LandlockABI returns the kernel's version of Landlock, or 0 if it has none.
func LandlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

// landlock restricts the calling thread. On top of namespaces it stops what a
// read-only mount lets through: connecting to a socket and writing to a FIFO.
func (s Spec) landlock() error {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: writeRights}
	if s.Landlock >= ABITruncate {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if s.Landlock >= ABISockets {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	if !s.Namespaces {
		attr.Handled_access_fs |= readRights
		if s.Landlock >= ABISignals {
			attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
		}
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))
	for _, l := range s.Layers {
		if err := grant(ruleset, l.Path, s.rightsOf(l)&attr.Handled_access_fs); err != nil {
			return fmt.Errorf("%s: %w", l.Path, err)
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func (s Spec) rightsOf(l Layer) uint64 {
	switch {
	case l.Kind == Read:
		return readRights
	case l.Kind == Devices:
		return fileRights
	case l.Kind == Write && s.Namespaces: // a command may call the servers of earlier commands
		return writeRights | fileRights | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	case l.Kind == Write:
		return writeRights | fileRights
	}
	return 0
}

func grant(ruleset uintptr, path string, rights uint64) error {
	if rights == 0 {
		return nil
	}
	fd, err := openExact(path)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) {
		return nil // and so it stays denied
	}
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if !isDir(fd) {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
		ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
