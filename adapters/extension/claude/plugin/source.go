package plugin

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/engine/tool"
)

// source is where a plugin or a marketplace comes from, as Claude Code's files say it.
type source struct {
	Kind     string `yaml:"source"`
	Repo     string `yaml:"repo"`
	URL      string `yaml:"url"`
	Path     string `yaml:"path"`
	Ref      string `yaml:"ref"`
	SHA      string `yaml:"sha"`
	SHA256   string `yaml:"sha256"`
	Package  string `yaml:"package"`
	Version  string `yaml:"version"`
	Registry string `yaml:"registry"`

	// within is the folder that a local source may not leave.
	within string
}

// Only the user can name these kinds of source. A marketplace's entry that has one is refused.
const (
	localFolder  = "local folder"
	localArchive = "local archive"
)

// parseSource reads what the user typed: a path, a URL or owner/repo. A git source
// may end in #ref.
func parseSource(text, cwd, userHome string) (source, error) {
	address, ref, _ := strings.Cut(text, "#")
	plain, _, _ := strings.Cut(strings.ToLower(address), "?")
	isWeb := strings.HasPrefix(plain, "https://") || strings.HasPrefix(plain, "http://")
	if isWeb && slices.Contains([]string{".zip", ".tgz", ".gz", ".json"}, path.Ext(plain)) {
		return source{Kind: "archive", URL: address}, nil
	}
	local, err := disk.Resolve(cwd, userHome, text)
	if info, statErr := os.Stat(local); text != "" && err == nil && statErr == nil {
		if !info.IsDir() {
			return source{Kind: localArchive, Path: local}, nil
		}
		return source{Kind: localFolder, Path: local, within: local}, nil
	}
	if host, _, ok := strings.Cut(address, ":"); ok && !strings.Contains(host, "/") {
		return source{Kind: "git", URL: address, Ref: ref}, nil
	}
	if repo, tag, _ := strings.Cut(address, "@"); isRepo(repo) {
		return source{Kind: "github", Repo: repo, Ref: cmp.Or(ref, tag)}, nil
	}
	return source{}, notFound("there is nothing at %q; give a folder, an archive, a git URL or owner/repo", text)
}

// isRepo reports whether text has the form owner/repo.
func isRepo(text string) bool {
	owner, name, _ := strings.Cut(text, "/")
	return checkName(owner) == nil && checkName(name) == nil
}

func (s source) isLocal() bool { return s.Kind == localFolder || s.Kind == localArchive }

func (s source) gitURL() string {
	if repo := cmp.Or(s.Repo, s.URL); isRepo(repo) {
		return "https://github.com/" + strings.TrimSuffix(repo, ".git") + ".git"
	}
	return cmp.Or(s.URL, s.Repo)
}

// address is the source as the user would type it. It may hold a password.
func (s source) address() string {
	if s.Kind == "npm" {
		return withVersion(s.Package, "@", s.Version)
	}
	if url := s.gitURL(); url != "" {
		return withVersion(url, "#", cmp.Or(s.SHA, s.Ref))
	}
	return s.Path
}

// withVersion appends a version after a mark such as @, unless the version is empty.
func withVersion(name, mark, version string) string {
	if version == "" {
		return name
	}
	return name + mark + version
}

// shown is the address without credentials.
func (s source) shown() string { return shownAddress(s.address()) }

// shownAddress returns an address without credentials, but with its #ref.
func shownAddress(address string) string {
	if !strings.Contains(address, "://") {
		return address
	}
	url, ref, _ := strings.Cut(address, "#")
	return withVersion(tool.PublicURL(url), "#", ref)
}

// withoutQuery returns an address up to its query or #ref.
func (s source) withoutQuery() string {
	address, _, _ := strings.Cut(s.shown(), "#")
	return strings.TrimSuffix(address, "?"+tool.Redacted)
}

// sourceType returns the SourceType for an api.Package.
func (s source) sourceType() string {
	switch s.Kind {
	case localFolder:
		return "folder"
	case localArchive, "archive":
		return "archive"
	case "npm":
		return "npm"
	}
	return "git"
}

// name is what a plugin from this source is called if it declares no name.
func (s source) name() string {
	name := filepath.Base(strings.ReplaceAll(s.withoutQuery(), ":", "/"))
	for _, suffix := range []string{".git", ".zip", ".tgz", ".tar.gz"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}
