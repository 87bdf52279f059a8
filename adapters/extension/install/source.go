package install

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// The kinds of source, as installed.json spells them.
const (
	localPath    = "local_path"
	localArchive = "local_archive"
	archiveURL   = "archive_url"
	gitURL       = "git_url"
	modulePath   = "module_path"
)

// source says where a package is.
type source struct {
	kind string
	// address is an absolute path, a URL or a module.
	address string
	// ref is a git ref, or a module's version. It is empty for the newest.
	ref string
}

func (s source) isRemote() bool { return s.kind != localPath && s.kind != localArchive }

// String returns the source as a user would type it, without credentials.
func (s source) String() string {
	text := s.address
	if s.isRemote() {
		text = tool.PublicURL(text)
	}
	if s.kind == gitURL && strings.Contains(text, "://") {
		text = "git+" + text
	}
	if s.ref != "" {
		text += "@" + s.ref
	}
	return text
}

// parseSource reads what a user typed in the folder cwd.
func parseSource(text, cwd, home string) (source, error) {
	text = strings.TrimSpace(text)
	if strings.Contains(text, "://") {
		return parseURL(text)
	}
	path := filepath.Join(cwd, text)
	switch {
	case text == "":
		return source{}, invalid("name a package's folder, archive, URL or module path")
	case filepath.IsAbs(text):
		path = filepath.Clean(text)
	case home != "" && (text == "~" || strings.HasPrefix(text, "~/")):
		path = filepath.Join(home, text[1:])
	}
	if info, err := os.Stat(path); err == nil {
		if info.IsDir() {
			return source{kind: localPath, address: path}, nil
		}
		return source{kind: localArchive, address: path}, nil
	}
	login, repository, hasColon := strings.Cut(text, ":")
	if hasColon && strings.Index(login, "@") > 0 && !strings.Contains(login, "/") { // This is user@host:path.
		repository, ref := cutRef(repository)
		return source{kind: gitURL, address: strings.TrimPrefix(login, "git+") + ":" + repository, ref: ref}, nil
	}
	module, version, _ := strings.Cut(text, "@")
	host, _, _ := strings.Cut(module, "/")
	switch {
	case !isModule(module) || !strings.Contains(host, "."):
		return source{}, api.Errorf(api.CodeNotFound,
			"there is no %s; name a folder or an archive, a URL, or a module like example.com/owner/name@v1.2.0", path)
	case version == "" || strings.EqualFold(version, "latest"):
		return source{kind: modulePath, address: module}, nil
	case normalizeVersion(version) == "":
		return source{}, invalid("%q is no version; give one like @v1.2.0 or @latest, or use git+https://%s", version, text)
	}
	return source{kind: modulePath, address: module, ref: normalizeVersion(version)}, nil
}

func parseURL(text string) (source, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	scheme, isGit := strings.CutPrefix(strings.ToLower(scheme), "git+")
	authority, path, _ := strings.Cut(rest, "/")
	path, ref := cutRef(path)
	switch {
	case isGit || scheme == "ssh" || scheme == "git" || strings.HasSuffix(strings.TrimSuffix(path, "/"), ".git"):
		return source{kind: gitURL, address: scheme + "://" + authority + "/" + path, ref: ref}, nil
	case scheme == "http" || scheme == "https":
		return source{kind: archiveURL, address: scheme + "://" + rest}, nil
	}
	return source{}, invalid("cannot fetch %s; give a path, an http or https URL of an archive, or a git URL that starts with git+",
		tool.PublicURL(text))
}

// cutRef splits path@ref. It does not split at an @ that starts a folder's name, nor a path with a query.
func cutRef(path string) (rest, ref string) {
	if at := strings.LastIndex(path, "@"); at > 0 && path[at-1] != '/' && !strings.Contains(path, "?") {
		return path[:at], path[at+1:]
	}
	return path, ""
}
