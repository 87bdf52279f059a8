package install

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/adapters/extension/install/staging"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
)

// candidate is a private copy of a package, so that what is checked is what is
// installed or packed, whatever happens to its source.
type candidate struct {
	tree     *staging.Tree
	manifest manifest
	contents api.Contents
}

// stage fetches and describes the package of a source. The caller must close the candidate's tree.
func (s Store) stage(ctx context.Context, from source, accept string) (*candidate, error) {
	var rejected []api.Diagnostic
	key := strings.Join([]string{"package", from.kind, from.address, from.ref}, "\x00")
	tree, err := staging.Area(s.Staging).Stage(key, accept, func(dir, scratch string) (api.Package, error) {
		files, revision, err := s.fetch(ctx, from, scratch)
		if err != nil {
			return api.Package{}, err
		}
		rejected, err = copyPackage(files, dir)
		return api.Package{Revision: revision}, err
	})
	if err != nil {
		return nil, err
	}
	m, contents := s.describe(tree.Dir)
	contents.Source = from.String()
	contents.SourceType = from.kind
	contents.Revision = tree.Package.Revision
	contents.Digest = tree.Digest
	contents.Remote = from.isRemote()
	contents.Diagnostics = append(contents.Diagnostics, rejected...)
	return &candidate{tree: tree, manifest: m, contents: contents}, nil
}

// localSource parses a source that must be on this machine.
func (s Store) localSource(p api.SourceParams) (source, error) {
	from, err := parseSource(p.Source, p.Cwd, s.UserHome)
	if err == nil && from.isRemote() {
		return source{}, invalid("%s is no folder or archive on this machine; fetch it first", from)
	}
	return from, err
}

// checkValid returns an error that lists the package's faults, if it has any.
func (c *candidate) checkValid() error {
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
// diagnostics; an error means that the source was not found.
func (s Store) Validate(ctx context.Context, p api.SourceParams) (api.Contents, error) {
	from, err := s.localSource(p)
	if err != nil {
		return api.Contents{}, err
	}
	c, err := s.stage(ctx, from, "")
	if api.CodeOf(err) == api.CodeInvalidParams {
		return api.Contents{Assets: []api.Asset{}, Diagnostics: []api.Diagnostic{{Source: from.address, Message: err.Error()}}}, nil
	}
	if err != nil {
		return api.Contents{}, err
	}
	defer c.tree.Close()
	return c.contents, nil
}

// Pack writes a valid package into Cwd as <name>-<version>.tar.gz, in place of any
// earlier archive of that name.
func (s Store) Pack(ctx context.Context, p api.SourceParams) (api.FileRef, error) {
	from, err := s.localSource(p)
	if err != nil {
		return api.FileRef{}, err
	}
	c, err := s.stage(ctx, from, "")
	if err != nil {
		return api.FileRef{}, err
	}
	defer c.tree.Close()
	if err := c.checkValid(); err != nil {
		return api.FileRef{}, err
	}
	stem := c.manifest.archivePrefix() + c.manifest.Version
	path := filepath.Join(p.Cwd, stem+".tar.gz")
	err = disk.ReplaceFrom(path, 0o644, func(w io.Writer) error { return download.Pack(w, c.tree.Dir, stem) })
	if err != nil {
		return api.FileRef{}, invalid("cannot write %s: %v", path, err)
	}
	return api.FileRef{Path: path}, nil
}
