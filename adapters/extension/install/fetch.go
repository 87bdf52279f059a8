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

// fetch returns the folder of a source's files, which is in scratch unless the
// source is a folder itself. Links are let through, for validation to list.
func (s Store) fetch(ctx context.Context, from source, scratch string) (dir, revision string, err error) {
	dir = filepath.Join(scratch, "files")
	archive := from.address
	switch from.kind {
	case localPath:
		return from.address, "", nil
	case gitURL:
		revision, err = s.fetchGit(ctx, from.address, from.ref, dir)
		return dir, revision, err
	case modulePath:
		revision, err = s.fetchModule(ctx, from, dir)
		return dir, revision, err
	case archiveURL:
		archive = filepath.Join(scratch, "archive")
		if _, err := s.Fetcher.DownloadFile(ctx, from.address, archive); err != nil {
			return "", "", err
		}
	}
	err = download.Unpack(archive, dir, download.Options{Links: true})
	return packageRoot(dir), "", err
}

// fetchGit writes a commit's files into dir. If ref is the tag of a version, the manifest must give that version.
func (s Store) fetchGit(ctx context.Context, repository, ref, dir string) (revision string, err error) {
	revision, err = retryOverSSH(repository, func(address string) (string, error) {
		if err := os.RemoveAll(dir); err != nil {
			return "", err
		}
		return s.Fetcher.Git(ctx, address, ref, dir, download.Options{Links: true, Skip: isIgnored})
	})
	if err != nil {
		return "", err
	}
	tagged := normalizeVersion(strings.TrimPrefix(ref, "refs/tags/"))
	isVersionTag := strings.Count(tagged, ".") >= 2 // A name like v2 is just as likely a branch.
	m, _ := readManifest(dir)
	if isVersionTag && m.Version != "" && semver.Compare(m.Version, tagged) != 0 {
		return "", invalid("the tag is %s, but its %s gives the version %s; its author must make them agree, "+
			"or you can name the commit, @%.12s", tagged, manifestName, m.Version, revision)
	}
	return revision, nil
}

// fetchModule finds a module's repository as the go command would, and writes the files of the
// wanted version, or else of the newest, into dir.
func (s Store) fetchModule(ctx context.Context, from source, dir string) (revision string, err error) {
	repository := "https://" + from.address
	var page bytes.Buffer
	if s.Fetcher.Download(ctx, repository+"?go-get=1", &page, maxPageBytes) == nil {
		repository = cmp.Or(goImport(page.Bytes(), from.address), repository)
	}
	tags, err := retryOverSSH(repository, func(address string) ([]string, error) { return s.Fetcher.Tags(ctx, address) })
	if err != nil {
		return "", err
	}
	tags = slices.DeleteFunc(tags, func(tag string) bool {
		version := normalizeVersion(tag)
		return version == "" || (from.ref != "" && version != from.ref)
	})
	if len(tags) == 0 {
		shown := tool.PublicURL(repository)
		wanted := cmp.Or(from.ref, "that is a version")
		return "", api.Errorf(api.CodeNotFound, "%s has no tag %s; git+%s installs its default branch", shown, wanted, shown)
	}
	tag := slices.MaxFunc(tags, func(a, b string) int { return semver.Compare(normalizeVersion(a), normalizeVersion(b)) })
	revision, err = s.fetchGit(ctx, repository, "refs/tags/"+tag, dir)
	if err != nil {
		return "", err
	}
	if m, _ := readManifest(dir); m.Module != "" && !strings.EqualFold(m.Module, from.address) {
		return "", invalid("%s calls itself %s in its %s; install it by that name, or by its git URL", from.address, m.Module, manifestName)
	}
	return revision, nil
}

// goImport returns the git repository that a page's go-import tag names for a module, or "".
func goImport(page []byte, module string) string {
	tokens := html.NewTokenizer(bytes.NewReader(page))
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		if token.Data != "meta" || !slices.Contains(token.Attr, html.Attribute{Key: "name", Val: "go-import"}) {
			continue
		}
		for _, attribute := range token.Attr {
			fields := strings.Fields(attribute.Val)
			if attribute.Key != "content" || len(fields) < 3 {
				continue
			}
			prefix, vcs, repository := fields[0], fields[1], fields[2]
			coversModule := strings.HasPrefix(strings.ToLower(module)+"/", strings.ToLower(prefix)+"/")
			// A page on the web may not point at this machine's files, or at an address that is not encrypted.
			isEncrypted := strings.HasPrefix(repository, "https://") || strings.HasPrefix(repository, "ssh://")
			if vcs == "git" && coversModule && isEncrypted {
				return repository
			}
		}
	}
	return ""
}

// retryOverSSH calls try with a repository's address. If a plain https address fails, it tries again over
// SSH, which is how many people reach their private repositories. If both fail, it returns the first error.
func retryOverSSH[T any](repository string, try func(address string) (T, error)) (T, error) {
	result, err := try(repository)
	if err == nil {
		return result, nil
	}
	u, parseErr := url.Parse(repository)
	if parseErr != nil || u.Scheme != "https" || u.User != nil || u.Port() != "" {
		return result, err
	}
	if overSSH, sshErr := try("git@" + u.Host + ":" + strings.TrimPrefix(u.Path, "/")); sshErr == nil {
		return overSSH, nil
	}
	return result, err
}
