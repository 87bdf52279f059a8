package install

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/api"
)

// candidate is a private copy of a package, so that what is checked is what is
// installed or packed, whatever happens to its source.
type candidate struct {
	*download.Staged
	id       identity
	contents api.Contents
}

// stage returns the package of a source, which the caller must Close.
func (s Store) stage(ctx context.Context, from source, accept string) (*candidate, error) {
	var misfits []api.Diagnostic
	key := strings.Join([]string{"package", from.kind, from.address, from.ref}, "\x00")
	staged, err := download.Staging(s.Staging).Stage(key, accept, func(dir, scratch string) (api.Package, error) {
		files, revision, err := s.obtain(ctx, from, scratch)
		if err == nil {
			misfits, err = copyPayload(files, dir)
		}
		return api.Package{Revision: revision}, err
	})
	if err != nil {
		return nil, err
	}
	id, contents := s.describe(staged.Dir)
	contents.Source, contents.SourceType, contents.Revision = from.String(), from.kind, staged.Package.Revision
	contents.Digest, contents.Remote = staged.Digest, from.remote()
	contents.Diagnostics = append(contents.Diagnostics, misfits...)
	return &candidate{staged, id, contents}, nil
}

func (s Store) local(p api.SourceParams) (source, error) {
	from, err := parseSource(p.Source, p.Cwd, s.UserHome)
	if err == nil && from.remote() {
		err = invalid("%s is no folder or archive on this machine; fetch it first", from)
	}
	return from, err
}

// refusal lists the faults, if there are any.
func (c *candidate) refusal() error {
	if len(c.contents.Diagnostics) == 0 {
		return nil
	}
	var faults strings.Builder
	for _, d := range c.contents.Diagnostics {
		faults.WriteString("\n  " + d.String())
	}
	return invalid("%s is no valid package:%s", c.contents.Source, &faults)
}

// Validate checks a folder or an archive. What is wrong with the package is in the
// diagnostics; an error says that it is not there.
func (s Store) Validate(ctx context.Context, p api.SourceParams) (api.Contents, error) {
	from, err := s.local(p)
	if err != nil {
		return api.Contents{}, err
	}
	c, err := s.stage(ctx, from, "")
	if api.CodeOf(err) == api.CodeInvalidParams {
		return api.Contents{Assets: []api.Asset{}, Diagnostics: []api.Diagnostic{{Source: from.address, Message: err.Error()}}}, nil
	} else if err != nil {
		return api.Contents{}, err
	}
	defer c.Close()
	return c.contents, nil
}

// Pack writes a valid package into Cwd as <name>-<version>.tar.gz, in place of any
// earlier one.
func (s Store) Pack(ctx context.Context, p api.SourceParams) (api.FileRef, error) {
	from, err := s.local(p)
	if err != nil {
		return api.FileRef{}, err
	}
	c, err := s.stage(ctx, from, "")
	if err != nil {
		return api.FileRef{}, err
	}
	defer c.Close()
	if err := c.refusal(); err != nil {
		return api.FileRef{}, err
	}
	stem := c.id.archivePrefix() + c.id.Version
	path := filepath.Join(p.Cwd, stem+".tar.gz")
	file, err := os.CreateTemp(p.Cwd, workPrefix)
	if err == nil {
		defer os.Remove(file.Name())
		err = cmp.Or(download.Pack(file, c.Dir, stem), file.Chmod(0o644), file.Close())
	}
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return api.FileRef{}, invalid("cannot write %s: %v", path, err)
	}
	return api.FileRef{Path: path}, nil
}
