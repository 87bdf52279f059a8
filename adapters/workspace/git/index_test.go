package git

import (
	"crypto/sha1"
	"slices"
	"strings"
	"testing"
)

func FuzzParseIndex(f *testing.F) {
	s := newScratch(f)
	want := []string{"sub/" + strings.Repeat("long/", 40) + "lib", "sub/m"}
	for _, path := range want {
		s.sh(`cd main; git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),` + path + `"`)
	}
	for _, version := range []string{"2", "4"} {
		data := []byte(s.sh("cd main; git update-index --index-version " + version + "; cat .git/index"))
		if got, err := parseIndex(data, sha1.Size); err != nil || !slices.Equal(got.gitlinks, want) {
			f.Errorf("version %s: got %q, %v", version, got.gitlinks, err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, _ := parseIndex(data, sha1.Size)
		for _, path := range got.gitlinks {
			if path == "" || strings.Contains(path, "\x00") {
				t.Errorf("%q is no path", path)
			}
		}
	})
}

func FuzzParseEntries(f *testing.F) {
	s := newScratch(f)
	s.sh("cd main; git read-tree --empty; echo 1 >one; echo 22 >two; git add one two; git update-index --skip-worktree two")
	object := strings.TrimSpace(s.sh("cd main; git hash-object one"))
	for _, version := range []string{"3", "4"} {
		data := []byte(s.sh("cd main; git update-index --index-version " + version + "; cat .git/index"))
		got, _, err := parseEntries(data, sha1.Size)
		if err != nil || len(got) != 2 || got[0].Object != object || got[0].Size != 2 || got[0].Flagged || !got[1].Flagged {
			f.Errorf("version %s: got %+v, %v", version, got, err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, _, _ := parseEntries(data, sha1.Size)
		for _, entry := range got {
			if entry.Path == "" || strings.Contains(entry.Path, "\x00") {
				t.Errorf("%q is no path", entry.Path)
			}
		}
	})
}
