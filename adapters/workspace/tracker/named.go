package tracker

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/workspace/index"
	"github.com/luc-harness/luc/api"
)

// The bounds of a folder that is covered only because work names it.
const (
	MaxNamedFiles = 200
	MaxNamedBytes = 16 << 20
)

func (r *recording) covers(path string) bool {
	_, found := r.Named[path]
	return found
}

// names reports whether the work names a path, or a folder above it other than the workspace.
func (r *recording) names(path string) bool {
	return r.covers(path) || slices.ContainsFunc(ancestors(path), func(dir string) bool { return slices.Contains(r.Targets, dir) })
}

// isNamed reports whether open work covers a path, whatever the index says of it.
func (f *folder) isNamed(path string) bool {
	return slices.ContainsFunc(f.open, func(r *recording) bool { return r.covers(path) })
}

func (f *folder) isIndexed(path string) bool {
	return f.view != nil && !filepath.IsAbs(path) && f.view.index.Has(path)
}

// pin saves what is at the paths that new work names. That includes the folders that it would have to make for them.
func (f *folder) pin(r *recording) error {
	var wanted []string
	for _, absolute := range r.Work.Paths {
		path := f.relative(filepath.Clean(absolute))
		if f.barred(path) != "" {
			r.Barred[path] = f.barredStamp(path)
			err := f.copyIfNamed(absolute)
			if err != nil {
				return err
			}
			continue
		}
		if path == index.Root { // it is covered as a whole, or declined
			continue
		}
		r.Targets = append(r.Targets, path)
		wanted = append(wanted, path)
		for _, dir := range ancestors(path) {
			if !f.holds(dir, entry{}) {
				break
			}
			wanted = append(wanted, dir)
		}
		if f.isIndexed(path) && f.entries[path].Kind == api.KindDirectory {
			r.Indexed = append(r.Indexed, path)
		}
		members, stamp, fits := f.members(path)
		if !fits {
			r.Large[path] = stamp
		}
		wanted = append(wanted, members...)
	}
	for _, path := range wanted {
		old := f.entries[path]
		how := beyondLimit
		if !old.exists() && !f.isNamed(path) {
			how |= adopt
		}
		if old.Borrowed || old.Why != "" {
			how |= ownCopy
		}
		err := f.observe(path, how)
		r.Named[path] = f.entries[path]
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) barredStamp(path string) uint64 {
	stat, _ := f.stat(path) // what is not there has the zero Stat
	return stampOf(stat)
}

// unpin forgets the paths that were covered only for work that is no longer open.
func (f *folder) unpin(r *recording) {
	for path := range r.Named {
		if !f.isNamed(path) && !f.isIndexed(path) {
			f.set(path, entry{})
		}
	}
}

// observeNamed looks at the paths that open work names, and at what has appeared in the folders among them.
func (f *folder) observeNamed() error {
	var err error
	for _, r := range f.open {
		f.coverNewMembers(r)
		for _, path := range slices.Collect(maps.Keys(r.Named)) {
			err = cmp.Or(err, f.observe(path, 0))
		}
	}
	return err
}

func (f *folder) coverNewMembers(r *recording) {
	for _, target := range r.Targets {
		_, isLarge := r.Large[target]
		if isLarge || slices.Contains(r.Indexed, target) {
			continue
		}
		members, _, fits := f.members(target)
		if !fits {
			r.uncover(target, whyLarge())
		}
		for _, path := range members {
			if !r.covers(path) {
				r.Named[path] = f.entries[path]
				r.unsaved = true
			}
		}
	}
}

// uncoverNamed names the paths that the work has changed although they could not be covered.
func (f *folder) uncoverNamed(r *recording) {
	for path, stamp := range r.Large {
		_, now, _ := f.members(path)
		if now != stamp {
			r.uncover(path, whyLarge())
		}
	}
	for path, stamp := range r.Barred {
		if f.barredStamp(path) != stamp {
			r.uncover(path, f.barred(path))
		}
	}
}

func whyLarge() string {
	return fmt.Sprintf("it is a folder that is ignored or outside the checkpoints, and unreadable or over %d files or %s",
		MaxNamedFiles, sizeText(MaxNamedBytes))
}

// members returns all that is below a directory which the index does not have, if that fits the bounds.
// The stamp is a digest of as much as was looked at.
func (f *folder) members(dir string) (members []string, stamp uint64, fits bool) {
	stat, err := f.stat(dir)
	if err != nil || !stat.IsDir() || f.isIndexed(dir) {
		return nil, 0, true
	}
	stamp = stat.Stamp()
	size := int64(0)
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		names, err := f.firstNames(queue[0], MaxNamedFiles+1)
		if err != nil {
			return nil, stamp, false
		}
		for _, name := range names {
			path := f.relative(filepath.Join(f.absolute(queue[0]), name))
			stat, err := f.stat(path)
			if isGone(err) || f.barred(path) != "" || f.isIndexed(path) {
				continue
			}
			members = append(members, path)
			stamp += stat.Stamp()
			if stat.IsDir() {
				queue = append(queue, path)
			} else if stat.Size <= f.MaxFileBytes {
				size += stat.Size
			}
			if len(members) > MaxNamedFiles || size > MaxNamedBytes {
				return nil, stamp, false
			}
		}
		if len(names) > MaxNamedFiles {
			return nil, stamp, false
		}
	}
	return members, stamp, true
}

func (f files) firstNames(dir string, limit int) ([]string, error) {
	fd, err := disk.OpenFD(f.absolute(dir), unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), dir)
	defer file.Close()
	names, err := file.Readdirnames(limit)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	return names, err
}
