package disk

import (
	"strings"

	"golang.org/x/sys/unix"
)

// metadata is what a file has besides its content, for a file that is made anew in its stead.
type metadata struct {
	Mode       uint32
	UID, GID   int
	Attributes map[string][]byte
}

func readMetadata(path string) (*metadata, error) {
	fd, err := OpenFD(path, unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return nil, err
	}
	mode := uint32(stat.Mode) & 0o7777 //nolint:unconvert // Mode is narrower on macOS.
	return &metadata{Mode: mode, UID: int(stat.Uid), GID: int(stat.Gid), Attributes: readAttributes(fd)}, nil
}

// applyTo sets the mode, and as much of the rest as is allowed.
func (m *metadata) applyTo(fd int) error {
	mode := m.Mode
	if unix.Fchown(fd, m.UID, m.GID) != nil {
		mode &^= unix.S_ISUID | unix.S_ISGID // they would speak for another owner
	}
	writeAttributes(fd, m.Attributes)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) == nil && uint32(stat.Mode)&0o7777 == mode { //nolint:unconvert // Mode is narrower on macOS.
		return nil // some file systems have one mode for all files, and refuse to set it
	}
	return unix.Fchmod(fd, mode)
}

// readAttributes returns the extended attributes that may be read. On Linux they include
// access lists and security labels.
func readAttributes(fd int) map[string][]byte {
	if size, err := unix.Flistxattr(fd, nil); err != nil || size == 0 {
		return nil
	}
	buf := make([]byte, 64<<10)
	n, err := unix.Flistxattr(fd, buf)
	if err != nil {
		return nil
	}
	attributes := map[string][]byte{}
	for name := range strings.SplitSeq(string(buf[:n]), "\x00") {
		if n, err := unix.Fgetxattr(fd, name, buf); err == nil {
			attributes[name] = append([]byte{}, buf[:n]...)
		}
	}
	return attributes
}

// writeAttributes sets the extended attributes that it is allowed to.
func writeAttributes(fd int, attributes map[string][]byte) {
	for name, value := range attributes {
		_ = unix.Fsetxattr(fd, name, value, 0)
	}
}
