package install

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
)

// workPrefix starts the folders in which a change is prepared. The lookup passes
// over names with a dot.
const workPrefix = ".luc-work-"

// shelf is the packages folder of one scope. Its folders are the truth, as they are
// for the lookup; installed.json only says where they came from.
type shelf struct {
	scope api.InstallScope
	dir   string
	files *disk.Files
}

// shelf follows the links in the user's own folder, but not a repository's.
func (s Store) shelf(scope api.InstallScope) (shelf, error) {
	if scope == api.ForProject {
		root, err := disk.Resolve("/", "", s.Workspace)
		return shelf{scope, filepath.Join(root, ".luc", "packages"), s.Files}, err
	}
	dir, err := disk.Resolve("/", "", filepath.Join(s.Home, "packages"))
	return shelf{api.ForUser, dir, s.Files}, err
}

// writable says why the shelf may not be changed, if so.
func (sh shelf) writable() error {
	for _, path := range []string{filepath.Dir(sh.dir), sh.dir, sh.ledger()} {
		if isLink(path) {
			return invalid("%s is a symbolic link, and luc changes no packages through one; put a copy in its place", path)
		}
	}
	if _, err := sh.records(); err != nil {
		return err
	}
	return disk.CheckWrite(sh.ledger(), nil)
}

// lock keeps out the daemons of other homes, which share a project's shelf. Where
// the file system has no such locks, changes still take turns through disk.Files.
func (sh shelf) lock(how int) (unlock func()) {
	dir, err := os.OpenFile(sh.dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return func() {}
	}
	for errors.Is(syscall.Flock(int(dir.Fd()), how), syscall.EINTR) {
	}
	return func() { dir.Close() }
}

// list returns a package for each folder. The caller holds the lock.
func (sh shelf) list() (packages []api.Package) {
	records, _ := sh.records() // without them, only the sources are unknown
	for _, entry := range new(disk.Tracker).ReadDir(sh.dir) {
		if !entry.IsDir || strings.HasPrefix(entry.Name, ".") {
			continue
		}
		var r record
		if i := slices.IndexFunc(records, func(r record) bool { return r.folder() == entry.Name }); i >= 0 {
			r = records[i]
		}
		dir := filepath.Join(sh.dir, entry.Name)
		id, _ := readIdentity(dir)
		at, _ := time.Parse(time.RFC3339, r.InstalledAt)
		packages = append(packages, api.Package{
			Name: cmp.Or(id.Module, r.Module, entry.Name), Version: cmp.Or(id.Version, r.Version), Description: id.Description,
			Scope: sh.scope, Source: r.Source, SourceType: r.SourceType, Revision: r.Revision, Dir: dir, InstalledAt: at,
		})
	}
	return packages
}

// find returns the folders that hold a module, or that have that name.
func (sh shelf) find(name string) []api.Package {
	return slices.DeleteFunc(sh.list(), func(p api.Package) bool {
		return !strings.EqualFold(p.Name, name) && filepath.Base(p.Dir) != name
	})
}

// change runs edit with the shelf to itself. edit gets an empty folder on the same
// file system, which is removed afterwards, and returns the records as they are to be.
func (sh shelf) change(edit func(work string, records []record) ([]record, error)) error {
	if err := sh.writable(); err != nil {
		return err
	}
	if err := os.MkdirAll(sh.dir, 0o755); err != nil {
		return err
	}
	defer sh.lock(syscall.LOCK_EX)()
	// Update refuses a link that has appeared in the path since the check.
	return sh.files.Update(sh.ledger(), func(current []byte) ([]byte, error) {
		records, err := parseRecords(sh.ledger(), current)
		if err != nil {
			return nil, err
		}
		defer sh.clearWork()
		work, err := os.MkdirTemp(sh.dir, workPrefix)
		if err != nil {
			return nil, err
		}
		if records, err = edit(work, records); err != nil {
			return nil, err
		}
		return encodeRecords(records)
	})
}

// clearWork removes what a crash has left, too.
func (sh shelf) clearWork() {
	names, _ := fs.Glob(os.DirFS(sh.dir), workPrefix+"*")
	for _, name := range names {
		_ = os.RemoveAll(filepath.Join(sh.dir, name)) // the next change tries again
	}
}

// discard moves packages into the work folder, each in one step. Of a link, only the
// link goes.
func discard(packages []api.Package, work string) error {
	for _, p := range packages {
		if err := os.Rename(p.Dir, filepath.Join(work, filepath.Base(p.Dir))); err != nil {
			return err
		}
	}
	return nil
}
