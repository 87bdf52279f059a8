package download

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// The limits of one tree.
const (
	MaxBytes   = 256 << 20
	MaxEntries = 50_000
	maxDepth   = 64
)

// Options say what a tree may hold.
type Options struct {
	// Links keeps symbolic links that stay inside the tree. Without it, every link is refused.
	Links bool
	// Skip, if set, leaves out a path and all below it. Paths are relative and clean.
	Skip func(path string) bool

	// Tests set these to lower the limits.
	maxBytes   int64
	maxEntries int
}

func (o Options) skips(name string) bool {
	for ; o.Skip != nil && name != "."; name = path.Dir(name) {
		if o.Skip(name) {
			return true
		}
	}
	return false
}

// entry is one name in a folder or an archive.
type entry struct {
	name string
	mode fs.FileMode
	size int64
	// A regular file has a body, and a symbolic link has a target.
	body   io.Reader
	target string
}

// walker calls visit for each entry of a folder or an archive.
type walker func(visit func(entry) error) error

// treeWriter fills a folder with entries, and enforces the limits.
type treeWriter struct {
	Options
	root    *os.Root
	folders map[string]bool
	links   []entry
	bytes   int64
	entries int
}

// write fills dir, which is new or empty. After an error, the caller removes it.
func writeTree(walk walker, dir string, o Options) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	o.maxBytes = cmp.Or(o.maxBytes, MaxBytes)
	o.maxEntries = cmp.Or(o.maxEntries, MaxEntries)
	t := treeWriter{Options: o, root: root, folders: map[string]bool{".": true}}
	if err := walk(t.add); err != nil {
		return err
	}
	// Links come last, so that nothing is written through one.
	for _, link := range t.links {
		if err := root.Symlink(link.target, link.name); err != nil {
			return explainDuplicate(link.name, err)
		}
	}
	return nil
}

func (t *treeWriter) add(e entry) error {
	if !filepath.IsLocal(e.name) {
		return invalid("%q would land outside the folder; pack it again with relative paths", e.name)
	}
	e.name = path.Clean(e.name)
	switch {
	case strings.Count(e.name, "/") >= maxDepth:
		return invalid("%.80q is nested deeper than the limit of %d folders", e.name, maxDepth)
	case t.skips(e.name):
		return nil
	case e.mode.IsDir():
		return t.addFolder(e.name)
	}
	if err := t.makeRoom(e.name); err != nil {
		return err
	}
	switch {
	case e.mode.IsRegular():
		return t.addFile(e)
	case e.mode.Type() == fs.ModeSymlink:
		return t.addLink(e)
	}
	return invalid("%q is a hard link, a device, a pipe or a socket; put a plain file in its place", e.name)
}

// makeRoom counts a new entry against the limit, and creates the folders above it.
func (t *treeWriter) makeRoom(name string) error {
	t.entries++
	if t.entries > t.maxEntries {
		return invalid("there are more files and folders than the limit of %d", t.maxEntries)
	}
	return t.addFolder(path.Dir(name))
}

func (t *treeWriter) addFolder(name string) error {
	if t.folders[name] {
		return nil
	}
	if err := t.makeRoom(name); err != nil {
		return err
	}
	t.folders[name] = true
	return explainDuplicate(name, t.root.Mkdir(name, 0o755))
}

func (t *treeWriter) addFile(e entry) error {
	if e.size < 0 || e.size > t.maxBytes-t.bytes {
		return invalid("with %q, the files are over the limit of %d MiB", e.name, t.maxBytes>>20)
	}
	t.bytes += e.size
	file, err := t.root.OpenFile(e.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return explainDuplicate(e.name, err)
	}
	defer file.Close()
	// Reading on to the end makes a zip file verify its checksum.
	n, err := io.Copy(file, io.LimitReader(e.body, e.size+1))
	if err != nil {
		return err
	}
	if n != e.size {
		return invalid("%q changed while it was read; try again", e.name)
	}
	if err := file.Chmod(e.mode.Perm()&0o755 | 0o600); err != nil {
		return err
	}
	return file.Close()
}

// addLink refuses a link that leads outside the tree. The text of the target is enough to tell: a clean
// path has ".." only at its start, where it climbs through real folders, and any link that it passes
// after that has been checked in the same way.
func (t *treeWriter) addLink(e entry) error {
	e.target = path.Clean(e.target)
	switch {
	case !t.Links:
		return invalid("%q is a symbolic link; put a copy in its place", e.name)
	case path.IsAbs(e.target) || !filepath.IsLocal(path.Join(path.Dir(e.name), e.target)):
		return invalid("%q is a link to %q, outside the folder; put a copy in its place", e.name, e.target)
	}
	t.links = append(t.links, entry{name: e.name, target: e.target})
	return nil
}

func explainDuplicate(name string, err error) error {
	if errors.Is(err, fs.ErrExist) {
		return invalid("%q is there twice, perhaps in another letter case; keep one", name)
	}
	return err
}
