package gitignore

import (
	"path"
	"strings"
	"testing"
)

func TestPatterns(t *testing.T) {
	// A path that ends in a slash is a directory.
	for file, c := range map[string]struct{ ignored, kept []string }{
		"\uFEFF*.o\r\n\r\n!keep.o\r\n": {[]string{"a.o", "d/.o", "d.o/"}, []string{"keep.o", "a.oo"}},
		"/top\nd/x":                    {[]string{"top", "d/x"}, []string{"d/top", "e/d/x"}},
		"out/":                         {[]string{"out/", "d/out/"}, []string{"out"}},
		"a/**":                         {[]string{"a/b", "a/b/c"}, []string{"a/", "b/a/c"}},
		"**/a/**/b":                    {[]string{"a/b", "x/a/a/y/b"}, []string{"a/b/c", "b"}},
		"a/*c\nx**y":                   {[]string{"a/bc", "xzy"}, []string{"a/b/c", "x/y"}},
		"#no\n\\#a\n\\!b\nc  \nd\\  ":  {[]string{"#a", "!b", "c", "d "}, []string{"#no", "c ", "d"}},
		"[]a-c-]\n[!a-z]x":             {[]string{"]", "b", "-", "Ax"}, []string{"d", "ax"}},
		"[[:digit:]]?":                 {[]string{"1a"}, []string{"a1", "1", "1é"}},
		"[a\nb\\\n[[:no:]]":            {nil, []string{"[a", "a", "b", "b\\", "n"}},
		strings.Repeat("*a", 50) + "*b*\n" + strings.Repeat("**/a/", 50) + "b": {nil, []string{strings.Repeat("a", 200), strings.Repeat("a/", 200)}},
	} {
		rules := (*Rules)(nil).With("/r", []byte(file))
		for want, paths := range map[bool][]string{true: c.ignored, false: c.kept} {
			for _, p := range paths {
				if p, isDir := strings.CutSuffix(p, "/"); rules.Ignores("/r/"+p, isDir) != want {
					t.Errorf("%q ignores %q: want %v", file, p, want)
				}
			}
		}
	}
}

// Where the two syntaxes are the same, path.Match is a second opinion.
func FuzzPattern(f *testing.F) {
	f.Add("a*[b-d]?/\\e", "axbz/e")
	f.Add("!**/[[:alpha:]]/** ", "a/b")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		got := (*Rules)(nil).With("/", []byte("/"+pattern)).Ignores("/"+name, false)
		unlike := func(r rune) bool { return r <= ' ' || r > '~' || r == '!' || r == ':' }
		if strings.ContainsFunc(pattern+name, unlike) || strings.Contains(pattern, "**") || name == "" || path.Clean("/"+name) != "/"+name ||
			(strings.Contains(pattern, "[") && strings.ContainsAny(pattern+name, "/-")) {
			return
		}
		if want, err := path.Match(pattern, name); err == nil && got != want {
			t.Errorf("%q on %q: got %v", pattern, name, got)
		}
	})
}
