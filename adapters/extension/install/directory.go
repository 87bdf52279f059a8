package install

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/extension/install/recordfile"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
)

// workPrefix starts the name of a folder in which a change is prepared. The search for
// assets skips names that start with a dot.
const workPrefix = ".luc-work-"

// directory is the "packages" folder of one scope. The folders in it decide what is installed,
// here as in the search for assets. Its installed.json only says where they came from.
type directory struct {
	scope   api.InstallScope
	path    string
	records recordfile.File[records]
}

// records is the content of installed.json.
type records struct {
	Packages []record `json:"packages" yaml:"packages"`
}

// record says where a package came from. A repository may have written it, so no path in it is ever opened.
type record struct {
	Module      string `json:"module" yaml:"module"`
	Version     string `json:"version" yaml:"version"`
	Scope       string `json:"scope" yaml:"scope"`
	SourceType  string `json:"source_type" yaml:"source_type"`
	Source      string `json:"source" yaml:"source"`
	Revision    string `json:"source_revision,omitempty" yaml:"source_revision"`
	InstalledAt string `json:"installed_at" yaml:"installed_at"`
	Dir         string `json:"package_dir" yaml:"package_dir"`
	Digest      string `json:"manifest_digest" yaml:"manifest_digest"`
}

func (r record) folder() string { return folderPrefix(r.Module) + r.Version }

func parseRecords(path string, data []byte) (records, error) {
	var all records
	if _, err := configfile.Read(path, data, &all); err != nil {
		return records{}, invalid("%v; mend or delete the file, which only says where the packages came from", err)
	}
	if all.Packages == nil {
		all.Packages = []record{} // The file never holds null.
	}
	return all, nil
}

// directory returns the directory of a scope. It follows the links in the user's own folder,
// but not the links in a repository.
func (s Store) directory(scope api.InstallScope) (directory, error) {
	if scope == api.ForProject {
		root, err := disk.Resolve("/", "", s.Workspace)
		return s.directoryAt(api.ForProject, filepath.Join(root, ".luc", "packages")), err
	}
	path, err := disk.Resolve("/", "", filepath.Join(s.Home, "packages"))
	return s.directoryAt(api.ForUser, path), err
}

func (s Store) directoryAt(scope api.InstallScope, path string) directory {
	return directory{scope: scope, path: path, records: recordfile.File[records]{
		Path: filepath.Join(path, "installed.json"), Umask: disk.DefaultUmask, Files: s.Files, Parse: parseRecords,
	}}
}

// directories returns the directory of a scope or, without a scope, the user's and then the project's.
// If the project is the user's home folder, the two are the same and count once.
func (s Store) directories(scope api.InstallScope) ([]directory, error) {
	first, err := s.directory(scope)
	if err != nil {
		return nil, err
	}
	if scope == "" {
		if project, err := s.directory(api.ForProject); err == nil && project.path != first.path {
			return []directory{first, project}, nil
		}
	}
	return []directory{first}, nil
}

func (d directory) readRecords() (records, error) {
	data, err := disk.Load(d.records.Path)
	if err != nil {
		return records{}, err
	}
	return parseRecords(d.records.Path, data)
}

// checkWritable returns the reason why the directory may not be changed, if there is one.
func (d directory) checkWritable() error {
	for _, path := range []string{filepath.Dir(d.path), d.path, d.records.Path} {
		if isLink(path) {
			return invalid("%s is a symbolic link, and luc changes no packages through one; put a copy in its place", path)
		}
	}
	if _, err := d.readRecords(); err != nil {
		return err
	}
	return disk.CheckWrite(d.records.Path, nil)
}

// list returns a package for each folder. The caller holds the lock of the records.
func (d directory) list() []api.Package {
	all, _ := d.readRecords() // Without the records, only the sources are unknown.
	var packages []api.Package
	for _, entry := range new(disk.Tracker).ReadDir(d.path) {
		if !entry.IsDir || strings.HasPrefix(entry.Name, ".") {
			continue
		}
		var r record
		if i := slices.IndexFunc(all.Packages, func(r record) bool { return r.folder() == entry.Name }); i >= 0 {
			r = all.Packages[i]
		}
		dir := filepath.Join(d.path, entry.Name)
		m, _ := readManifest(dir)
		installedAt, _ := time.Parse(time.RFC3339, r.InstalledAt)
		packages = append(packages, api.Package{
			Name:        cmp.Or(m.Module, r.Module, entry.Name),
			Version:     cmp.Or(m.Version, r.Version),
			Description: m.Description,
			Scope:       d.scope,
			Source:      r.Source,
			SourceType:  r.SourceType,
			Revision:    r.Revision,
			Dir:         dir,
			InstalledAt: installedAt,
		})
	}
	return packages
}

// find returns the packages whose module or folder has this name. The caller holds the lock of the records.
func (d directory) find(name string) []api.Package {
	return slices.DeleteFunc(d.list(), func(p api.Package) bool {
		return !strings.EqualFold(p.Name, name) && filepath.Base(p.Dir) != name
	})
}

// update calls change under the exclusive lock, and saves the records. It gives change an empty
// work folder on the same file system, which is removed afterwards.
func (d directory) update(change func(all *records, work string) error) error {
	if err := d.checkWritable(); err != nil {
		return err
	}
	if err := os.MkdirAll(d.path, 0o755); err != nil {
		return err
	}
	return d.records.Update(func(all *records) error {
		defer d.removeWorkFolders()
		work, err := os.MkdirTemp(d.path, workPrefix)
		if err != nil {
			return err
		}
		if err := change(all, work); err != nil {
			return err
		}
		slices.SortStableFunc(all.Packages, func(a, b record) int { return strings.Compare(a.Module, b.Module) })
		return nil
	})
}

// removeWorkFolders removes every work folder, including any that a crash has left.
func (d directory) removeWorkFolders() {
	names, _ := fs.Glob(os.DirFS(d.path), workPrefix+"*")
	for _, name := range names {
		_ = os.RemoveAll(filepath.Join(d.path, name)) // The next update tries again.
	}
}

// discard moves packages into the work folder, each in one step. If a package is a link, only the link is moved.
func discard(packages []api.Package, work string) error {
	for _, p := range packages {
		if err := os.Rename(p.Dir, filepath.Join(work, filepath.Base(p.Dir))); err != nil {
			return err
		}
	}
	return nil
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}
