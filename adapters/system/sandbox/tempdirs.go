package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// tempDirs keeps one temporary folder for each session. A folder's name starts
// with its daemon's pid, so that a later daemon can clear away after a crash.
type tempDirs struct {
	root  string
	swept atomic.Bool

	mu        sync.Mutex // every session needs it, so it is never held across I/O
	bySession map[string]string
}

func newTempDirs(dir string) *tempDirs {
	return &tempDirs{root: filepath.Join(dir, "tmp"), bySession: map[string]string{}}
}

// of returns the session's folder, with links resolved, and makes it if need be.
func (t *tempDirs) of(session string) (string, error) {
	if !t.swept.Swap(true) {
		t.removeAbandoned()
	}
	t.mu.Lock()
	known, made := t.bySession[session]
	t.mu.Unlock()
	if made && os.Chmod(known, 0o700) == nil {
		return known, nil
	}
	if err := os.MkdirAll(t.root, 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(follow(t.root).end, strconv.Itoa(os.Getpid())+"-")
	if err != nil {
		return "", err
	}
	chosen := t.replace(session, known, dir)
	if chosen != dir {
		_ = os.Remove(dir) // it is empty
	}
	return chosen, nil
}

// replace returns the session's folder: dir, unless another command has replaced
// old first.
func (t *tempDirs) replace(session, old, dir string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if current, made := t.bySession[session]; made && current != old {
		return current
	}
	t.bySession[session] = dir
	return dir
}

func (t *tempDirs) remove(session string) {
	t.mu.Lock()
	dir, made := t.bySession[session]
	delete(t.bySession, session)
	t.mu.Unlock()
	if made {
		removeTree(dir)
	}
}

func (t *tempDirs) removeAll() {
	t.mu.Lock()
	all := t.bySession
	t.bySession = map[string]string{}
	t.mu.Unlock()
	for _, dir := range all {
		removeTree(dir)
	}
}

// removeAbandoned removes the folders of all other daemons, since only one at a time has the state folder.
// Their pids prove nothing: one that was just killed is still there, and after a reboot it is another program's.
func (t *tempDirs) removeAbandoned() {
	entries, _ := os.ReadDir(t.root)
	for _, entry := range entries {
		prefix, _, named := strings.Cut(entry.Name(), "-")
		pid, err := strconv.Atoi(prefix)
		if named && err == nil && pid != os.Getpid() {
			removeTree(filepath.Join(t.root, entry.Name()))
		}
	}
}

// removeTree also removes folders that a command made read-only.
func removeTree(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = os.Chmod(dir, 0o700)
	if root, err := os.OpenRoot(dir); err == nil {
		defer root.Close()
		_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = root.Chmod(path, 0o700)
			}
			return nil
		})
	}
	_ = os.RemoveAll(dir)
}
