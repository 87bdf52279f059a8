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
	// Links keeps symbolic links that stay inside the tree. Without it, any is refused.
	Links bool
	// Skip, if set, leaves out a path and all below it. Paths are relative and clean.
	Skip func(path string) bool

	maxBytes   int64 // zero but in tests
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
	name   string
	mode   fs.FileMode
	size   int64
	body   io.Reader // of a regular file
	target string    // of a link
}

// source calls visit for each of its entries.
type source func(visit func(entry) error) error

// tree is a folder that is being filled.
type tree struct {
	Options
	root    *os.Root
	folders map[string]bool
	links   []entry
	bytes   int64
	entries int
}

// write fills dir, which is new or empty. After an error, the caller removes it.
func write(from source, dir string, o Options) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	o.maxBytes, o.maxEntries = cmp.Or(o.maxBytes, MaxBytes), cmp.Or(o.maxEntries, MaxEntries)
	t := tree{Options: o, root: root, folders: map[string]bool{".": true}}
	if err := from(t.add); err != nil {
		return err
	}
	// Links come last, so that nothing is written through one.
	for _, link := range t.links {
		if err := root.Symlink(link.target, link.name); err != nil {
			return clash(link.name, err)
		}
	}
	return nil
}

func (t *tree) add(e entry) error {
	if !filepath.IsLocal(e.name) {
		return refuse("%q would land outside the folder; pack it again with relative paths", e.name)
	}
	switch e.name = path.Clean(e.name); {
	case strings.Count(e.name, "/") >= maxDepth:
		return refuse("%.80q is nested deeper than the limit of %d folders", e.name, maxDepth)
	case t.skips(e.name):
		return nil
	case e.mode.IsDir():
		return t.addFolder(e.name)
	}
	if err := cmp.Or(t.count(), t.addFolder(path.Dir(e.name))); err != nil {
		return err
	}
	switch e.mode.Type() {
	case 0:
		return t.addFile(e)
	case fs.ModeSymlink:
		return t.addLink(e)
	}
	return refuse("%q is a hard link, a device, a pipe or a socket; put a plain file in its place", e.name)
}

func (t *tree) count() error {
	if t.entries++; t.entries > t.maxEntries {
		return refuse("there are more files and folders than the limit of %d", t.maxEntries)
	}
	return nil
}

func (t *tree) addFolder(name string) error {
	if t.folders[name] {
		return nil
	}
	if err := cmp.Or(t.count(), t.addFolder(path.Dir(name))); err != nil {
		return err
	}
	t.folders[name] = true
	return clash(name, t.root.Mkdir(name, 0o755))
}

func (t *tree) addFile(e entry) error {
	if e.size < 0 || e.size > t.maxBytes-t.bytes {
		return refuse("with %q, the files are over the limit of %d MiB", e.name, t.maxBytes>>20)
	}
	t.bytes += e.size
	file, err := t.root.OpenFile(e.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return clash(e.name, err)
	}
	// Reading on to the end makes a zip file check its sum.
	n, err := io.Copy(file, io.LimitReader(e.body, e.size+1))
	if err == nil && n != e.size {
		err = refuse("%q changed while it was read; try again", e.name)
	}
	return cmp.Or(err, file.Chmod(e.mode.Perm()&0o755|0o600), file.Close())
}

// addLink can judge by the text alone: a clean target climbs only at its start,
// through real folders, and from there passes only links that are judged alike.
func (t *tree) addLink(e entry) error {
	switch e.target = path.Clean(e.target); {
	case !t.Links:
		return refuse("%q is a symbolic link; put a copy in its place", e.name)
	case path.IsAbs(e.target) || !filepath.IsLocal(path.Join(path.Dir(e.name), e.target)):
		return refuse("%q is a link to %q, outside the folder; put a copy in its place", e.name, e.target)
	}
	t.links = append(t.links, entry{name: e.name, target: e.target})
	return nil
}

func clash(name string, err error) error {
	if errors.Is(err, fs.ErrExist) {
		return refuse("%q is there twice, perhaps in another letter case; keep one", name)
	}
	return err
}
