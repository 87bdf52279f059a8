package install

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/api"
)

// Install says what a source holds. With Accept, it installs just those files, in
// place of any other version of the module.
func (s Store) Install(ctx context.Context, p api.InstallParams) (api.Contents, error) {
	sh, err := s.shelf(p.Scope)
	if err == nil {
		err = sh.writable()
	}
	if err != nil {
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
	defer c.Close()
	if err := cmp.Or(c.refusal(), ctx.Err()); err != nil {
		return api.Contents{}, err
	}
	c.contents.Scope, c.contents.Dir = sh.scope, filepath.Join(sh.dir, c.id.folder())
	if p.Accept == "" {
		err = sh.offer(c)
	} else {
		err = sh.change(func(work string, records []record) ([]record, error) { return sh.put(c, work, records) })
	}
	if err != nil {
		return api.Contents{}, err
	}
	return c.contents, nil
}

// offer keeps a candidate for the user's answer, unless it is in place.
func (sh shelf) offer(c *candidate) error {
	defer sh.lock(syscall.LOCK_SH)()
	if _, err := sh.predecessors(c); err != nil || c.contents.Installed {
		return err
	}
	return c.Keep()
}

// predecessors returns the folders that a candidate would replace. If it is in place
// already, it marks it so.
func (sh shelf) predecessors(c *candidate) (old []api.Package, err error) {
	for _, p := range sh.list() {
		folder := filepath.Base(p.Dir)
		managed := strings.HasPrefix(strings.ToLower(folder), strings.ToLower(folderPrefix(c.id.Module)))
		// A folder goes by its own name if nothing says which module it holds.
		switch same := strings.EqualFold(p.Name, c.id.Module); {
		case managed && (same || p.Name == folder):
			old = append(old, p)
		case same:
			return nil, invalid("%s holds %s and was put there by hand; move it away first", p.Dir, p.Name)
		case strings.EqualFold(folder, c.id.folder()):
			return nil, invalid("%s needs the folder %s, which holds %s; remove that first", c.id.Module, p.Dir, p.Name)
		}
	}
	if len(old) == 1 && old[0].Dir == c.contents.Dir && !isLink(old[0].Dir) {
		if digest, err := download.Digest(old[0].Dir); err == nil && digest == c.Digest {
			c.contents.Package, c.contents.Installed = old[0], true
		}
	}
	return old, nil
}

// put swaps the new files in under the old version's name, and then renames that. So
// there is exactly one whole version at every moment.
func (sh shelf) put(c *candidate, work string, records []record) ([]record, error) {
	old, err := sh.predecessors(c)
	if err != nil || c.contents.Installed {
		return records, err
	}
	next, target := filepath.Join(work, "next"), c.contents.Dir
	if err := download.Copy(c.Dir, next, download.Options{}); err != nil {
		return nil, err
	}
	if _, err := os.Stat(target); err != nil && isLink(target) { // it leads nowhere, so it is not listed
		old = append(old, api.Package{Dir: target})
	}
	place := target
	if len(old) > 0 {
		place = old[0].Dir
		err = discard(old[1:], work)
	}
	if err == nil {
		err = download.Replace(next, place)
	}
	if err == nil && place != target {
		err = os.Rename(place, target)
	}
	p := &c.contents
	p.Installed, p.InstalledAt = true, time.Now().UTC().Truncate(time.Second)
	return append(without(records, p.Name), record{
		Module: p.Name, Version: p.Version, Scope: string(p.Scope), SourceType: p.SourceType, Source: p.Source,
		Revision: p.Revision, InstalledAt: p.InstalledAt.Format(time.RFC3339), Dir: target, Digest: c.id.digest,
	}), err
}

func isLink(path string) bool { _, err := os.Readlink(path); return err == nil }
