package search

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func (tr tree) git(args ...string) string {
	tr.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "core.ignoreCase=false"}, args...)...)
	cmd.Dir, cmd.Env = tr.env.Workspace, []string{"GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	tr.must(err)
	return string(out)
}

func ignoredNote(count string) string {
	return "[Passed over " + count + " that git ignores; give such a file or directory as path to search it.]"
}

func TestIgnoresWhatGitIgnores(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	pick := func(from ...string) string { return from[rng.IntN(len(from))] }
	rules := func() string {
		file := pick("", "\uFEFF")
		for range 1 + rng.IntN(5) {
			file += pick("", "", "", "!", "!", "#") + pick("", "", "/")
			for i := range 1 + rng.IntN(3) {
				file += strings.Repeat("/", min(i, 1)) + pick("a", "b", "ab", "*", "**", "**", "***", "?", "*.o", "x*", "*b", "x.?", "[ab]", "[!a]", "[a-c]*",
					"[[:alpha:]].c", "[]x].o", "[b-a]", `\a`, `\#n`, `s\ `, "s ", "[", "*a**", `\[z]`, "??")
			}
			file += pick("", "", "", "/", " ") + pick("\n", "\r\n")
		}
		return file
	}
	tr := newTree(t, nil)
	tr.env.OutputLimit = 1 << 20
	tr.git("init", "-q")
	dirs := []string{"", "a/", "b/", "a/a/", "a/b/", "b/ab/", "a/b/a/"}
	for _, dir := range dirs {
		for _, name := range []string{"c", "x.o", "x.c", "#n", "s ", "[z]", "ø"} {
			tr.put(dir+name, "")
		}
	}
	for range 200 {
		var shown string
		for _, name := range []string{".git/info/exclude", ".gitignore", "a/.gitignore", "a/b/.gitignore"} {
			file := rules()
			tr.put(name, file)
			shown += fmt.Sprintf("%s: %q\n", name, file)
		}
		want := strings.FieldsFunc(tr.git("ls-files", "-z", "--others", "--exclude-standard"), func(r rune) bool { return r == 0 })
		for _, start := range []string{"", "a/b/"} {
			want := slices.DeleteFunc(slices.Clone(want), func(path string) bool { return !strings.HasPrefix(path, start) })
			if len(want) == 0 {
				continue // the start may itself be ignored
			}
			if start != "" && tr.gitIgnores(start+"qqqqqqqq") {
				continue // all in it is ignored, so naming it asks for that
			}
			text, err := tr.call("Glob", input{"pattern": start + "**"})
			tr.must(err)
			text, _, _ = strings.Cut(text, "\n[Passed over")
			if got := slices.Sorted(strings.SplitSeq(text, "\n")); !slices.Equal(got, want) {
				t.Fatalf("%sfrom %q:\n got %q\nwant %q", shown, start, got, want)
			}
		}
	}
}

func (tr tree) gitIgnores(path string) bool {
	cmd := exec.Command("git", "check-ignore", "-q", path)
	cmd.Dir = tr.env.Workspace
	cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
	return cmd.Run() == nil
}

func TestNamedDirectoryIsSearchedThoughIgnored(t *testing.T) {
	tr := newTree(t, map[string]string{".gitignore": "deps/\n*.js\n", "deps/lib/a.js": "needle", "src/b.js": "needle"})
	tr.says("Grep", input{"pattern": "needle"}, "No matches")
	tr.says("Grep", input{"pattern": "needle", "path": "src"}, "No matches")
	tr.gives("Grep", input{"pattern": "needle", "path": "deps/lib"}, "deps/lib/a.js")
	tr.gives("Grep", input{"pattern": "needle", "path": "src/b.js"}, "src/b.js:1:needle")
}

func TestEachRepositoryHasItsOwnRules(t *testing.T) {
	tr := newTree(t, map[string]string{".gitignore": "*.a\n", "x.a": "", "x.b": "", "x.c": ""})
	tr.git("init", "-q")
	tr.git("commit", "-q", "--allow-empty", "-m", "start")
	tr.git("worktree", "add", "-q", "linked")
	tr.git("init", "-q", "nested")
	tr.put(".git/info/exclude", "*.b\n")
	tr.put("nested/.git/info/exclude", "*.c\n")
	for _, name := range []string{"linked/x.a", "linked/x.b", "nested/x.a", "nested/x.b", "nested/x.c"} {
		tr.put(name, "")
	}
	tr.gives("Glob", input{"pattern": "**/x.*"}, "linked/x.a", "nested/x.a", "nested/x.b", "x.c", ignoredNote("4 paths"))
}
