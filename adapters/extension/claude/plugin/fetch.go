package plugin

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/engine/tool"
)

// sourceFetcher gets the files of a plugin or a marketplace. It knows nothing of what is installed.
type sourceFetcher struct{ download.Fetcher }

// fetch writes the files of a source into dir, which is new, and returns their
// commit if they have one.
func (f sourceFetcher) fetch(ctx context.Context, from source, dir, scratch string) (revision string, err error) {
	archive := filepath.Join(scratch, "archive")
	switch from.Kind {
	case localFolder:
		return "", copyFolder(from.Path, from.within, dir)
	case "github", "git", "url":
		return f.Git(ctx, from.gitURL(), cmp.Or(from.SHA, from.Ref), dir, download.Options{Links: true})
	case "git-subdir":
		return f.fetchSubdir(ctx, from, dir, filepath.Join(scratch, "repository"))
	case localArchive:
		archive = from.Path
	case "archive":
		err = f.download(ctx, from, archive)
	case "npm":
		archive, err = f.npmPack(ctx, from, scratch)
	default:
		err = invalid("luc cannot fetch from a source of the kind %q; it knows github, url, git-subdir, npm and archive", from.Kind)
	}
	if err != nil {
		return "", err
	}
	return "", unpack(archive, dir, filepath.Join(scratch, "unpacked"))
}

// fetchMarketplace is like fetch, but also accepts the URL of a marketplace.json by itself.
func (f sourceFetcher) fetchMarketplace(ctx context.Context, from source, dir, scratch string) error {
	if from.Kind != "archive" || !strings.EqualFold(filepath.Ext(from.withoutQuery()), ".json") {
		_, err := f.fetch(ctx, from, dir, scratch)
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, manifestDir), 0o755); err != nil {
		return err
	}
	return f.download(ctx, from, filepath.Join(dir, catalogFile))
}

// fetchSubdir copies one folder of a git repository into dir. The folder repository is scratch space.
func (f sourceFetcher) fetchSubdir(ctx context.Context, from source, dir, repository string) (revision string, err error) {
	folder, err := pathInside(repository, from.Path)
	if err != nil {
		return "", invalid("%v", err)
	}
	elsewhere := func(name string) bool {
		path := filepath.Join(repository, name)
		return !tool.Within(path, folder) && !tool.Within(folder, path)
	}
	options := download.Options{Links: true, Skip: elsewhere}
	revision, err = f.Git(ctx, from.gitURL(), cmp.Or(from.SHA, from.Ref), repository, options)
	if err != nil {
		return "", err
	}
	if !exists(folder) {
		return "", notFound("%s has no folder %q", from.shown(), from.Path)
	}
	return revision, copyFolder(folder, repository, dir)
}

// download saves a source's URL at path, and checks its SHA-256 if the source gives one.
func (f sourceFetcher) download(ctx context.Context, from source, path string) error {
	sum, err := f.DownloadFile(ctx, from.URL, path)
	if err != nil {
		return err
	}
	if from.SHA256 != "" && !strings.EqualFold(sum, from.SHA256) {
		return invalid("%s has the SHA-256 %s, not the one that its marketplace gives; "+
			"update the marketplace, or tell its owner", from.shown(), sum)
	}
	return nil
}

// unpack writes an archive's files into dir, without the folder that they may be wrapped in.
func unpack(archive, dir, scratch string) error {
	if err := download.Unpack(archive, scratch, download.Options{Links: true}); err != nil {
		return err
	}
	top := download.Top(scratch)
	if slices.Contains([]string{manifestDir, "commands", "agents", "skills", "hooks", "bin"}, filepath.Base(top)) {
		top = scratch // The only folder is a part of the plugin, not a wrapper.
	}
	return copyFolder(top, top, dir) // This checks the links again, from their new root.
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
