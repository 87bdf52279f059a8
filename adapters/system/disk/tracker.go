package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/engine/asset"
)

const (
	maxAssetBytes = 4 << 20
	// timestampResolution is the time within which a file system may give two changes one time.
	timestampResolution = 20 * time.Millisecond
)

// Tracker is asset.Files. It remembers what it was asked for, so that a few
// system calls can tell whether a new reading would differ. The zero value is
// ready; once the reading is done, Stale is safe for concurrent use.
type Tracker struct {
	stamps map[string]stamp
	// changedRecently says that a file was so new that a further change might not alter its stamp.
	changedRecently bool
}

// stamp changes whenever a file does. It is zero for a file that is not there.
type stamp struct{ inode, size, changed int64 }

func stampOf(path string) stamp {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return stamp{}
	}
	return stamp{int64(stat.Ino), stat.Size, stat.Ctim.Nano()}
}

// Stat implements asset.Files.
func (t *Tracker) Stat(path string) (fs.FileInfo, error) {
	before := stampOf(path) // first, so that a change in between shows
	info, err := os.Stat(path)
	if errors.Is(err, syscall.ENOTDIR) {
		err = fs.ErrNotExist
	}
	if t.stamps == nil {
		t.stamps = map[string]stamp{}
	}
	// That nothing is there follows from what is known of the folder above.
	_, parentIsTracked := t.stamps[filepath.Dir(path)]
	if err == nil || !parentIsTracked || isLink(path) {
		t.stamps[path] = before
	}
	if err == nil && time.Since(time.Unix(0, before.changed)).Abs() < timestampResolution {
		t.changedRecently = true
	}
	return info, err
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// ReadFile implements asset.Files.
func (t *Tracker) ReadFile(path string) ([]byte, error) {
	info, err := t.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Size() > maxAssetBytes {
		return nil, fmt.Errorf("%s is over the limit of 4 MiB; shorten it", path)
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	if !strings.EqualFold(filepath.Ext(resolved), filepath.Ext(path)) { // such as a key, passed off as a skill
		return nil, fmt.Errorf("%s is a link to another kind of file, %s; put a copy in its place", path, resolved)
	}
	return Load(resolved)
}

// ReadDir implements asset.Files.
func (t *Tracker) ReadDir(path string) (entries []asset.Entry) {
	if info, err := t.Stat(path); err != nil || !info.IsDir() {
		return nil
	}
	listed, _ := os.ReadDir(path) // a folder that cannot be read holds nothing
	for _, entry := range listed {
		isDir := entry.IsDir()
		if entry.Type() == fs.ModeSymlink {
			info, err := t.Stat(filepath.Join(path, entry.Name()))
			isDir = err == nil && info.IsDir()
		}
		entries = append(entries, asset.Entry{Name: entry.Name(), IsDir: isDir})
	}
	return entries
}

// Stale reports whether anything that was looked at may have changed.
func (t *Tracker) Stale() bool {
	for path, was := range t.stamps {
		if stampOf(path) != was {
			return true
		}
	}
	return t.changedRecently
}
