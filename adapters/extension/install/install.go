package install

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/adapters/extension/install/staging"
	"github.com/luc-harness/luc/api"
)

// Install says what a source holds. With Accept, it installs exactly those files, in
// place of any other version of the module.
func (s Store) Install(ctx context.Context, p api.InstallParams) (api.Contents, error) {
	d, err := s.directory(p.Scope)
	if err != nil {
		return api.Contents{}, err
	}
	if err := d.checkWritable(); err != nil {
		return api.Contents{}, err
	}
	from, err := parseSource(p.Source, p.Cwd, s.UserHome)
	if err != nil {
		return api.Contents{}, err
	}
	c, err := s.stage(ctx, from, p.Accept)
	if err != nil {
		return api.Contents{}, err
	}
	defer c.tree.Close()
	if err := c.checkValid(); err != nil {
		return api.Contents{}, err
	}
	if err := ctx.Err(); err != nil {
		return api.Contents{}, err
	}
	c.contents.Scope = d.scope
	c.contents.Dir = filepath.Join(d.path, c.manifest.folder())
	if p.Accept == "" {
		err = d.preview(c)
	} else {
		err = d.update(func(all *records, work string) error { return d.install(c, all, work) })
	}
	if err != nil {
		return api.Contents{}, err
	}
	return c.contents, nil
}

// preview checks that a candidate can be installed, and keeps it for the user's answer unless it already is.
func (d directory) preview(c *candidate) error {
	unlock := d.records.RLock()
	defer unlock()
	old, err := d.replacedBy(c.manifest)
	if err != nil {
		return err
	}
	if c.markIfInstalled(old) {
		return nil
	}
	return c.tree.Keep()
}

// install swaps the new files in under the old version's name, and then renames the folder.
// That way exactly one whole version is present at every moment.
func (d directory) install(c *candidate, all *records, work string) error {
	old, err := d.replacedBy(c.manifest)
	if err != nil {
		return err
	}
	if c.markIfInstalled(old) {
		return nil
	}
	target := c.contents.Dir
	if _, err := os.Stat(target); err != nil && isLink(target) { // A link that leads nowhere is not listed.
		old = append(old, api.Package{Dir: target})
	}
	next := filepath.Join(work, "next")
	if err := c.tree.MoveTo(next); err != nil {
		return err
	}
	current := target
	if len(old) > 0 {
		current = old[0].Dir
		if err := discard(old[1:], work); err != nil {
			return err
		}
	}
	if err := staging.Swap(next, current); err != nil {
		return err
	}
	if current != target {
		if err := os.Rename(current, target); err != nil {
			return err
		}
	}
	c.contents.Installed = true
	c.contents.InstalledAt = time.Now().UTC().Truncate(time.Second)
	all.Packages = slices.DeleteFunc(all.Packages, func(r record) bool { return strings.EqualFold(r.Module, c.contents.Name) })
	all.Packages = append(all.Packages, c.record())
	return nil
}

// replacedBy returns the installed packages that a new package would replace. It fails if
// something that luc must not replace is in the way.
func (d directory) replacedBy(m manifest) ([]api.Package, error) {
	var old []api.Package
	for _, p := range d.list() {
		folder := filepath.Base(p.Dir)
		namedByLuc := strings.HasPrefix(strings.ToLower(folder), strings.ToLower(folderPrefix(m.Module)))
		sameModule := strings.EqualFold(p.Name, m.Module)
		unknownModule := p.Name == folder // list falls back on the folder's name.
		switch {
		case namedByLuc && (sameModule || unknownModule):
			old = append(old, p)
		case sameModule:
			return nil, invalid("%s holds %s and was put there by hand; move it away first", p.Dir, p.Name)
		case strings.EqualFold(folder, m.folder()):
			return nil, invalid("%s needs the folder %s, which holds %s; remove that first", m.Module, p.Dir, p.Name)
		}
	}
	return old, nil
}

// markIfInstalled reports whether the candidate would only replace an exact copy of itself.
// If so, the candidate's contents describe that copy from now on.
func (c *candidate) markIfInstalled(old []api.Package) bool {
	if len(old) != 1 || old[0].Dir != c.contents.Dir || isLink(old[0].Dir) {
		return false
	}
	if digest, err := download.Digest(old[0].Dir); err != nil || digest != c.tree.Digest {
		return false
	}
	c.contents.Package = old[0]
	c.contents.Installed = true
	return true
}

func (c *candidate) record() record {
	p := c.contents.Package
	return record{
		Module:      p.Name,
		Version:     p.Version,
		Scope:       string(p.Scope),
		SourceType:  p.SourceType,
		Source:      p.Source,
		Revision:    p.Revision,
		InstalledAt: p.InstalledAt.Format(time.RFC3339),
		Dir:         p.Dir,
		Digest:      c.manifest.digest,
	}
}
