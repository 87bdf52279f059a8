package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const maxFile = 4 << 20

var (
	errIrregular = errors.New("not a regular file")
	errOpaque    = errors.New("leads where only git itself can follow")
)

// resolve returns path, as seen from the resolved dir, without links. It fails with
// errOpaque for a path such as /proc/self/cwd/x, which differs from one process to
// the next. Unlike disk.Resolve it needs every part to exist, as git does.
func resolve(dir, path string) (string, error) {
	const maxLinks = 255 // more than any kernel follows
	links := 0
	for {
		if strings.HasPrefix(path, "/") {
			dir = "/"
		}
		var name string
		name, path, _ = strings.Cut(strings.TrimLeft(path, "/"), "/")
		if name == "" {
			return dir, nil
		}
		path = strings.TrimLeft(path, "/")
		next := filepath.Join(dir, name)
		if next == "/proc" || next == "/dev/fd" {
			return "", errOpaque
		}
		target, err := os.Readlink(next)
		switch {
		case errors.Is(err, unix.EINVAL): // no link
			dir = next
		case errors.Is(err, unix.ENAMETOOLONG) || links == maxLinks:
			return "", errOpaque
		case err != nil:
			return "", errors.Unwrap(err)
		default:
			path = target + "/" + path
			links++
		}
	}
}

// followPointer reads a file in dir that holds a path, and resolves that path.
func followPointer(dir, name string) (string, error) {
	path, err := resolve(dir, name)
	if err != nil {
		return "", err
	}
	path, err = readPointer(path)
	if err != nil {
		return "", err
	}
	return resolve(dir, path)
}

// readPointer reads a file that holds one path, which ends where it does for git.
func readPointer(path string) (string, error) {
	data, err := readStart(path, maxFile)
	pointer, _, _ := strings.Cut(strings.TrimRight(string(data), "\r\n"), "\x00")
	return pointer, err
}

// readFile reads all of a file, as seen from the resolved dir. No error names a path.
func readFile(dir, name string, limit int) ([]byte, error) {
	path, err := resolve(dir, name)
	if err != nil {
		return nil, err
	}
	data, err := readStart(path, limit+1)
	if len(data) > limit {
		return nil, fmt.Errorf("larger than %d MiB", limit>>20)
	}
	return data, err
}

// readStart reads up to limit bytes of a regular file. It opens no device or pipe.
func readStart(path string, limit int) ([]byte, error) {
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil {
		return nil, err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return nil, errIrregular
	}
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	data := make([]byte, min(stat.Size, int64(limit)))
	for done := 0; done < len(data); {
		n, err := unix.Read(fd, data[done:])
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return nil, err
		case n == 0:
			return data[:done], nil
		default:
			done += n
		}
	}
	return data, nil
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR)
}
