package instructions

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

// tree holds files by their paths below a home folder. "-> target" is a link.
type tree map[string]string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// plant returns a loader for the workspace ~/repo that may read all but secrets.
func plant(t testing.TB, cwd string, files tree) Loader {
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for name, content := range files {
		path := filepath.Join(home, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
	must(t, os.MkdirAll(filepath.Join(home, cwd), 0o755))
	return Loader{
		Home: home, Global: []string{home + "/.claude", home + "/.luc"}, Workspace: home + "/repo", Cwd: filepath.Join(home, cwd),
		Readable: func(path string) bool { return !strings.Contains(path[len(home):], "secret") },
	}
}

func wantFiles(t *testing.T, l Loader, files []File, want string) {
	t.Helper()
	var got []string
	for _, f := range files {
		if name, ok := strings.CutPrefix(f.Path, l.Home+"/"); ok {
			got = append(got, name)
		}
	}
	if !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("got %q, want %q", got, strings.Fields(want))
	}
}

func wantProblems(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, strings.Contains) {
		t.Errorf("got the problems %q, want %q", got, want)
	}
}

func TestOrder(t *testing.T) {
	const order = `.claude/CLAUDE.md .claude/rules/a.md .luc/AGENTS.md agents.md repo/Agents.MD repo/claude.md repo/.claude/CLAUDE.md
		repo/.claude/rules/a/z.MD repo/.claude/rules/b.md repo/CLAUDE.local.md repo/sub/AGENTS.md`
	files := tree{"repo/sub/deeper/AGENTS.md": "no", "repo/.claude/rules/x.txt": "no", "repo/.claude/rules/._b.md": "no", "repo/sub/CLAUDE.md": " \n"}
	for _, name := range strings.Fields(order) {
		files[name] = name
	}
	l := plant(t, "repo/sub", files)
	set := l.Load()
	wantFiles(t, l, set.Files, order)
	wantProblems(t, set.Problems)
}

func TestEachOnce(t *testing.T) {
	l := plant(t, "repo/a/b", tree{
		"repo/AGENTS.md": "See @x.md\n", "repo/CLAUDE.md": "-> AGENTS.md", "repo/x.md": "x @AGENTS.md",
		"repo/a/AGENTS.md": "See @x.md\r\n", "repo/a/x.md": "another x",
		"repo/a/b/AGENTS.md": "b", "repo/a/b/CLAUDE.md": "@AGENTS.md", "link": "-> repo",
	})
	l.Workspace, l.Cwd = l.Home+"/link", l.Home+"/link/a/b"
	set := l.Load()
	wantFiles(t, l, set.Files, "repo/AGENTS.md repo/x.md repo/a/x.md repo/a/b/AGENTS.md repo/a/b/CLAUDE.md")
	wantProblems(t, set.Problems)
}

func TestImports(t *testing.T) {
	files := tree{
		"repo/AGENTS.md": "Read @docs/1.md, (@~/mine.md#top). Not `@no.md`, @scope/pkg, @docs or me@no.md. **@a\\ b.md**",
		"repo/no.md":     "no", "mine.md": "mine", "repo/a b.md": "spaced",
	}
	for i := 1; i <= 6; i++ {
		files[fmt.Sprintf("repo/docs/%d.md", i)] = fmt.Sprintf("@%d.md", i+1)
	}
	l := plant(t, "repo", files)
	set := l.Load()
	last := len(set.Files) - 1
	wantFiles(t, l, set.Files[:last], "repo/AGENTS.md repo/docs/1.md repo/docs/2.md repo/docs/3.md repo/docs/4.md repo/docs/5.md mine.md")
	if set.Files[last].Text != "spaced" {
		t.Errorf("got %q", set.Files[last])
	}
	wantProblems(t, set.Problems, "6.md, which was left out: imports go 5 levels")
}

func TestAProjectIsNotTrusted(t *testing.T) {
	l := plant(t, "repo", tree{
		".claude/CLAUDE.md": "@more.md @~/repo/shared.md", ".claude/more.md": "@~/secret/mine", ".luc/AGENTS.md": "-> ../secret/linked",
		"secret/mine": "mine", "secret/linked": "linked", "secret/key": "KEY", "secret/rules/key.md": "KEY",
		"repo/shared.md": "shared @~/secret/key", "repo/AGENTS.md": "@alias @../secret/key", "repo/alias": "-> ../secret/key",
		"repo/CLAUDE.md": "-> ../secret/key", "repo/.claude": "-> ../secret", "repo/sub/AGENTS.md": "-> ../alias",
	})
	const allowed = ".claude/CLAUDE.md .claude/more.md secret/mine repo/shared.md secret/linked repo/AGENTS.md"
	set := l.Load()
	wantFiles(t, l, set.Files, allowed)
	wantProblems(t, set.Problems, "shared.md imports", "AGENTS.md imports", "CLAUDE.md was left out: it links to", "key.md was left out: it links to")
	files, problems := set.For(l.Workspace + "/sub/x.go")
	wantFiles(t, l, files, "")
	wantProblems(t, problems, "add a Read rule")
	l.Readable = nil
	wantFiles(t, l, l.Load().Files, allowed)
}

func TestFor(t *testing.T) {
	l := plant(t, "repo/here", tree{
		".luc/rules/go.md":            "---\npaths: *.go, !*_test.go\n---\ngo @../style.md",
		".luc/style.md":               "style",
		"repo/AGENTS.md":              "root",
		"repo/.claude/rules/web.md":   "---\nPaths:\n  - ./a/**/*.{js,ts}\n  - docs/\n  - '['\n  - '" + strings.Repeat("{*,*}", 9) + "'\n---\nweb",
		"repo/a/AGENTS.md":            "a @../AGENTS.md",
		"repo/a/CLAUDE.md":            "root",
		"repo/a/.claude/rules/all.md": "all",
		"repo/a/.claude/rules/b.md":   "---\npaths: [b/*]\n---\nb",
		"repo/a/b/claude.md":          "deep",
		"other/AGENTS.md":             "other",
	})
	set := l.Load()
	wantFiles(t, l, set.Files, "repo/AGENTS.md")
	wantProblems(t, set.Problems, `"[" is not a valid glob`, "too many")
	for path, want := range map[string]string{
		"repo/here/x.go":   ".luc/rules/go.md .luc/style.md",
		"repo/x_test.go":   "",
		"repo/docs/a/b":    "repo/.claude/rules/web.md",
		"repo/here/a/x.js": "",
		"repo/a/x.txt":     "repo/a/AGENTS.md repo/a/.claude/rules/all.md",
		"repo/a/b/x.ts":    "repo/.claude/rules/web.md repo/a/AGENTS.md repo/a/.claude/rules/all.md repo/a/.claude/rules/b.md repo/a/b/claude.md",
		"other/x.go":       "",
	} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			files, problems := set.For(filepath.Join(l.Home, path))
			wantFiles(t, l, files, want)
			wantProblems(t, problems)
		})
	}
}

func TestText(t *testing.T) {
	l := plant(t, "repo", tree{
		"repo/AGENTS.md":          string(text.UTF16LE.Encode([]byte("é\r\n"))),
		"repo/CLAUDE.md":          "\uFEFFa\xff\r\n",
		"repo/.claude/rules/r.md": "\uFEFF\r\n---\r\ndescription: a: b\r\n---\r\nrule\r\n",
	})
	var got []string
	for _, f := range l.Load().Files {
		got = append(got, f.Text)
	}
	if want := []string{"é\n", "a\uFFFD\n", "rule\n"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOddFiles(t *testing.T) {
	large := strings.Repeat("x", maxFileSize-1)
	l := plant(t, "repo", tree{
		"repo/CLAUDE.md": "@binary @huge @1 @2", "repo/binary": "a\x00", "repo/huge": large + "xx", "repo/1": large, "repo/2": large,
		"repo/.claude/rules/a\nb.md": "-> gone", "repo/.claude/rules/loop": "-> .", "repo/CLAUDE.local.md": "-> CLAUDE.local.md",
	})
	must(t, unix.Mkfifo(l.Cwd+"/AGENTS.md", 0o644))
	set := l.Load()
	wantFiles(t, l, set.Files, "repo/CLAUDE.md repo/1")
	wantProblems(t, set.Problems, "named pipe", "not text", "4 MiB", "8 MiB", "a?b.md was left out: it links to a file that does not exist", "loop of symbolic links")
}

func TestCrowds(t *testing.T) {
	files := tree{"Claude.md": strings.Repeat("@a ", maxSteps+9), "repo/AGENTS.md": "still read"}
	for i := range fewEntries {
		files[fmt.Sprint(i)] = ""
	}
	l := plant(t, "repo", files)
	set := l.Load()
	if n := len(set.Files); n != 2 || set.Files[1].Text != "still read" {
		t.Errorf("got %d files", n)
	}
	wantProblems(t, set.Problems, "more than 4096")
}

func BenchmarkLoad(b *testing.B) {
	files := tree{"repo/AGENTS.md": strings.Repeat("Run the tests before you commit.\n", 100)}
	for i := range 20 {
		files[fmt.Sprint("repo/file", i)] = ""
	}
	l := plant(b, "repo/a", files) // five deep in /tmp
	for b.Loop() {
		if len(l.Load().Files) != 1 {
			b.Fatal("not one file")
		}
	}
}
