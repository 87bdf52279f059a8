package install

import (
	"bytes"
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"
	"golang.org/x/net/html"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const maxPageBytes = 2 << 20

// obtain returns the folder of a source's files, which is in scratch unless the
// source is a folder itself. Links are let through, for validation to list.
func (s Store) obtain(ctx context.Context, from source, scratch string) (dir, revision string, err error) {
	dir = filepath.Join(scratch, "files")
	switch from.kind {
	case localPath:
		return from.address, "", nil
	case gitURL:
		revision, err = s.fromGit(ctx, from.address, from.ref, dir)
		return dir, revision, err
	case modulePath:
		revision, err = s.fromModule(ctx, from, dir)
		return dir, revision, err
	case archiveURL:
		file, err := os.Create(filepath.Join(scratch, "archive"))
		if err != nil {
			return "", "", err
		}
		if err := cmp.Or(s.Fetcher.Download(ctx, from.address, file, download.MaxBytes), file.Close()); err != nil {
			return "", "", err
		}
		from.address = file.Name()
	}
	err = download.Unpack(from.address, dir, download.Options{Links: true})
	return unwrap(dir), "", err
}

func (s Store) fromGit(ctx context.Context, repository, ref, dir string) (revision string, err error) {
	revision, err = orOverSSH(repository, func(address string) (string, error) {
		if err := os.RemoveAll(dir); err != nil {
			return "", err
		}
		return s.Fetcher.Git(ctx, address, ref, dir, download.Options{Links: true, Skip: isIgnored})
	})
	if err != nil {
		return "", err
	}
	// A name like v2 is as likely a branch.
	tagged := versionOf(strings.TrimPrefix(ref, "refs/tags/"))
	if id, _ := readIdentity(dir); strings.Count(tagged, ".") >= 2 && id.Version != "" && semver.Compare(id.Version, tagged) != 0 {
		return "", invalid("the tag is %s, but its %s gives the version %s; its author must make them agree, or you can name the commit, @%.12s", tagged, manifestName, id.Version, revision)
	}
	return revision, nil
}

func (s Store) fromModule(ctx context.Context, from source, dir string) (revision string, err error) {
	repository := "https://" + from.address
	var page bytes.Buffer
	if s.Fetcher.Download(ctx, repository+"?go-get=1", &page, maxPageBytes) == nil {
		repository = cmp.Or(goImport(page.Bytes(), from.address), repository)
	}
	tags, err := orOverSSH(repository, func(address string) ([]string, error) { return s.Fetcher.Tags(ctx, address) })
	if err != nil {
		return "", err
	}
	tags = slices.DeleteFunc(tags, func(tag string) bool { return versionOf(tag) == "" || from.ref != "" && versionOf(tag) != from.ref })
	if len(tags) == 0 {
		shown := tool.PublicURL(repository)
		return "", api.Errorf(api.CodeNotFound, "%s has no tag %s; git+%s installs its default branch", shown, cmp.Or(from.ref, "that is a version"), shown)
	}
	tag := slices.MaxFunc(tags, func(a, b string) int { return semver.Compare(versionOf(a), versionOf(b)) })
	if revision, err = s.fromGit(ctx, repository, "refs/tags/"+tag, dir); err != nil {
		return "", err
	}
	if id, _ := readIdentity(dir); id.Module != "" && !strings.EqualFold(id.Module, from.address) {
		return "", invalid("%s calls itself %s in its %s; install it by that name, or by its git URL", from.address, id.Module, manifestName)
	}
	return revision, nil
}

// goImport returns the git repository that a page names for a module. A page on the
// web may not point at this machine's files, or at an address that is not encrypted.
func goImport(page []byte, module string) string {
	for tokens := html.NewTokenizer(bytes.NewReader(page)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		if token.Data != "meta" || !slices.Contains(token.Attr, html.Attribute{Key: "name", Val: "go-import"}) {
			continue
		}
		for _, attribute := range token.Attr {
			f := strings.Fields(attribute.Val)
			if attribute.Key == "content" && len(f) >= 3 && f[1] == "git" && strings.HasPrefix(strings.ToLower(module)+"/", strings.ToLower(f[0])+"/") &&
				(strings.HasPrefix(f[2], "https://") || strings.HasPrefix(f[2], "ssh://")) {
				return f[2]
			}
		}
	}
	return ""
}

// orOverSSH tries a plain https repository again over SSH, which is how many people
// reach their private ones. If both fail, the error is the first.
func orOverSSH[T any](repository string, try func(address string) (T, error)) (T, error) {
	result, err := try(repository)
	if u, bad := url.Parse(repository); err != nil && bad == nil && u.Scheme == "https" && u.User == nil && u.Port() == "" {
		if result, err := try("git@" + u.Host + ":" + strings.TrimPrefix(u.Path, "/")); err == nil {
			return result, nil
		}
	}
	return result, err
}
