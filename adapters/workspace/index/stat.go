package index

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"time"

	"golang.org/x/sys/unix"
)

// Stat is the stat data by which a change shows. No program can set Ctime.
type Stat struct {
	Mode, Links  uint32
	Size         int64
	Mtime, Ctime int64 // in nanoseconds
	Inode        uint64
}

// StatAt returns the stat data of an entry of an open directory, or of an absolute path. It follows no final link.
func StatAt(dir int, name string) (Stat, error) {
	var raw unix.Stat_t
	err := statAt(dir, name, &raw)
	if err != nil {
		return Stat{}, err
	}
	return StatOf(&raw), nil
}

func statAt(dir int, name string, raw *unix.Stat_t) error {
	for {
		err := unix.Fstatat(dir, name, raw, unix.AT_SYMLINK_NOFOLLOW)
		if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// DirID tells a directory from all others that exist.
type DirID struct{ device, inode uint64 }

// DirIDAt returns the DirID of a directory, which is named as for StatAt. It fails if that may not be entered.
func DirIDAt(dir int, name string) (DirID, error) {
	var raw unix.Stat_t
	err := statAt(dir, name+"/.", &raw)
	return DirID{uint64(raw.Dev), raw.Ino}, err //nolint:unconvert // Dev is narrower on macOS.
}

// StatOf converts the system's stat data.
func StatOf(raw *unix.Stat_t) Stat {
	return Stat{
		Mode:  uint32(raw.Mode), //nolint:unconvert // Mode is narrower on macOS.
		Links: uint32(raw.Nlink),
		Size:  raw.Size,
		Mtime: raw.Mtim.Nano(),
		Ctime: raw.Ctim.Nano(),
		Inode: raw.Ino,
	}
}

// IsDir reports whether it is a directory.
func (s Stat) IsDir() bool { return s.Mode&unix.S_IFMT == unix.S_IFDIR }

// IsFile reports whether it is a regular file.
func (s Stat) IsFile() bool { return s.Mode&unix.S_IFMT == unix.S_IFREG }

// IsLink reports whether it is a symbolic link.
func (s Stat) IsLink() bool { return s.Mode&unix.S_IFMT == unix.S_IFLNK }

// Racy reports whether the file could change again and keep this stat data, which was taken at
// the given time or later. A file system's clock moves in ticks, and on some a tick is two seconds.
func (s Stat) Racy(taken time.Time) bool {
	tick := 25 * time.Millisecond
	if s.Ctime%int64(10*time.Millisecond) == 0 {
		tick += 2 * time.Second
	}
	return s.Ctime > taken.Add(-tick).UnixNano()
}

// Stamp is a digest of the stat data. It is the same in every process.
func (s Stat) Stamp() uint64 {
	data := make([]byte, 0, 40)
	for _, field := range [...]uint64{uint64(s.Mode), uint64(s.Size), uint64(s.Mtime), uint64(s.Ctime), s.Inode} {
		data = binary.LittleEndian.AppendUint64(data, field)
	}
	digest := fnv.New64a()
	digest.Write(data)
	return digest.Sum64()
}
