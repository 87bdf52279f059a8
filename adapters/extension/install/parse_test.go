package install

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestSources(t *testing.T) {
	for text, want := range map[string]source{
		"git+https://me@example.com/a/b@topic/one": {gitURL, "https://me@example.com/a/b", "topic/one"},
		"https://example.com/@a/b.git":             {gitURL, "https://example.com/@a/b.git", ""},
		"ssh://git@example.com/a/b@v1.0.0":         {gitURL, "ssh://git@example.com/a/b", "v1.0.0"},
		"git@example.com:a/b.git@main":             {gitURL, "git@example.com:a/b.git", "main"},
		"HTTPS://example.com/b@1.tgz":              {archiveURL, "https://example.com/b@1.tgz", ""},
		"example.com/a/b@1.2.0":                    {modulePath, "example.com/a/b", "v1.2.0"},
		"some/missing/folder":                      {},
		"./missing@v1.0.0":                         {},
		"ftp://example.com/a.tgz":                  {},
		"":                                         {},
	} {
		if got, err := parseSource(" "+text+"\n", t.TempDir(), ""); got != want || (err == nil) != (want != source{}) {
			t.Errorf("%q: %#v, %v", text, got, err)
		}
	}
}

func TestLucVersion(t *testing.T) {
	for want, constraints := range map[[2]bool][]string{
		{true, true}:   {"0.1.0", "=v0.1", ">=0.1.0 <1", ">= 0.0.9, <= 0.1.0", ">=2 || >0.0.1"},
		{false, true}:  {"0.2.0", ">0.1.0", "<0.1.0", ">=0.1.0,<0.1.0", "1 || 2"},
		{false, false}: {"", "^0.1.0", "=>0.1.0", ">=", "0.1.0 ||"},
	} {
		for _, constraint := range constraints {
			if holds, valid := allowsAPIVersion(constraint); [2]bool{holds, valid} != want {
				t.Errorf("%q: holds %v, valid %v", constraint, holds, valid)
			}
		}
	}
}

func TestAManifestAsPeopleSaveIt(t *testing.T) {
	id, faults := parseManifest([]byte("\ufeff\r\nSchema: luc.pkg/v1\r\n\r\nMODULE: " + module + " \r\nversion: 1.10\r\nluc_version: 0.1\r\nother: 1\r\n"))
	same(t, len(faults), 0)
	same(t, id.folder(), "example.com_team_planner@v1.10")
}

func FuzzManifest(f *testing.F) {
	f.Add(sample(module, "1.0.0-rc.1+b")[manifestName] + "name: ../x\n")
	f.Add(sample("../../x", "1")[manifestName])
	f.Fuzz(func(t *testing.T, text string) {
		id, faults := parseManifest([]byte(text))
		for _, name := range []string{id.folder(), id.archivePrefix()} {
			if len(faults) == 0 && (name != filepath.Base(name) || name[0] == '.' || len(id.folder()) > 255) {
				t.Errorf("%q is no plain name", name)
			}
		}
	})
}

func FuzzSource(f *testing.F) {
	for _, seed := range []string{"git+https://me:x@example.com/a@b", "git@example.com:a.git", module + "@latest", "~/x"} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		from, err := parseSource(text, dir, dir)
		if err == nil && (!from.isRemote() && !filepath.IsAbs(from.address) || from.kind == archiveURL && !strings.HasPrefix(from.String(), "http")) {
			t.Errorf("%q gives %#v", text, from)
		}
	})
}
