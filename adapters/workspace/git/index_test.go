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
