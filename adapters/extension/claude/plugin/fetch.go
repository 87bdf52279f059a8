package plugin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/engine/tool"
)

// obtain writes the files of a source into dir, which is new, and returns their
// commit if they have one.
func (s Store) obtain(ctx context.Context, from source, dir, scratch string) (revision string, err error) {
	archive := filepath.Join(scratch, "archive")
	switch from.Kind {
	case localFolder:
		return "", copyFolder(from.Path, from.within, dir)
	case "github", "git", "url":
		return s.Fetcher.Git(ctx, from.gitURL(), cmp.Or(from.SHA, from.Ref), dir, download.Options{Links: true})
	case "git-subdir":
		return s.obtainSubdir(ctx, from, dir, filepath.Join(scratch, "repository"))
	case localArchive:
		archive = from.Path
	case "archive":
		err = s.download(ctx, from, archive)
	case "npm":
		archive, err = s.pack(ctx, from, scratch)
	default:
		err = refuse("luc cannot fetch from a source of the kind %q; it knows github, url, git-subdir, npm and archive", from.Kind)
	}
	if err != nil {
		return "", err
	}
	return "", unpack(archive, dir, filepath.Join(scratch, "unpacked"))
}

func (s Store) obtainSubdir(ctx context.Context, from source, dir, repository string) (revision string, err error) {
	folder, err := below(repository, from.Path)
	if err != nil {
		return "", refuse("%v", err)
	}
	elsewhere := func(name string) bool {
		path := filepath.Join(repository, name)
		return !tool.Within(path, folder) && !tool.Within(folder, path)
	}
	if revision, err = s.Fetcher.Git(ctx, from.gitURL(), cmp.Or(from.SHA, from.Ref), repository, download.Options{Links: true, Skip: elsewhere}); err != nil {
		return "", err
	}
	if !exists(folder) {
		return "", notFound("%s has no folder %q", from.shown(), from.Path)
	}
	return revision, copyFolder(folder, repository, dir)
}

func (s Store) download(ctx context.Context, from source, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	sum := sha256.New()
	if err := cmp.Or(s.Fetcher.Download(ctx, from.URL, io.MultiWriter(file, sum), download.MaxBytes), file.Close()); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); from.SHA256 != "" && !strings.EqualFold(got, from.SHA256) {
		return refuse("%s has the SHA-256 %s, not the one that its marketplace gives; update the marketplace, or tell its owner", from.shown(), got)
	}
	return nil
}

// unpack drops the folder that an archive wraps its files in.
func unpack(archive, dir, scratch string) error {
	if err := download.Unpack(archive, scratch, download.Options{Links: true}); err != nil {
		return err
	}
	top := download.Top(scratch)
	if slices.Contains([]string{metaDir, "commands", "agents", "skills", "hooks", "bin"}, filepath.Base(top)) {
		top = scratch
	}
	return copyFolder(top, top, dir) // which judges the links from their new root
}

func exists(path string) bool { _, err := os.Stat(path); return err == nil }
