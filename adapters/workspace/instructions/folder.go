package instructions

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk"
)

// How much of a folder is listed. Those above the workspace, such as /tmp, can
// be huge and seldom matter.
const (
	fewEntries  = 64
	manyEntries = 2048
)

// find returns, for each name, the paths in dir that have it in any letter case.
// In a folder that is too large or may not be listed, it tries the usual spellings.
func find(dir string, limit int, names ...string) [][]string {
	found := make([][]string, len(names))
	entries, err := list(dir, limit)
	if isMissing(err) {
		return found
	}
	for i, name := range names {
		if err != nil || len(entries) == limit {
			found[i] = trySpellings(dir, name)
			continue
		}
		for _, entry := range entries {
			if len(entry) == len(name) && strings.EqualFold(entry, name) {
				found[i] = append(found[i], filepath.Join(dir, entry))
			}
		}
		slices.Sort(found[i])
	}
	return found
}

// trySpellings stops at the first spelling, since a disk that ignores case has them all.
func trySpellings(dir, name string) []string {
	lower := strings.ToLower(name)
	for _, spelling := range slices.Compact([]string{name, lower, strings.ToUpper(name[:1]) + lower[1:]}) {
		path := filepath.Join(dir, spelling)
		if unix.Lstat(path, new(unix.Stat_t)) == nil {
			return []string{path}
		}
	}
	return nil
}

// list returns at most limit names of a folder, in no order.
func list(dir string, limit int) ([]string, error) {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), dir)
	defer file.Close()
	names, err := file.Readdirnames(limit)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return names, err
}

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) }

// resolveFolder returns dir without links. Most paths have no link, which one system call shows.
func resolveFolder(dir string) string {
	if !filepath.IsAbs(dir) {
		return dir
	}
	if fd, err := disk.OpenFD(dir, unix.O_RDONLY|unix.O_DIRECTORY); err == nil {
		unix.Close(fd)
	} else if resolved, err := disk.Resolve("", "", dir); err == nil {
		return resolved
	}
	return filepath.Clean(dir)
}
