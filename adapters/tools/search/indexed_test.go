package search

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/adapters/workspace/index"
	"github.com/luc-harness/luc/adapters/workspace/indexpool"
)

// withIndex returns the same workspace, searched through an index.
func (tr tree) withIndex(noEvents bool) tree {
	tr.indexes = indexpool.New(indexpool.Options{NoEvents: noEvents, Excluded: []string{tr.path("b/state")}, Eager: true})
	tr.Cleanup(tr.indexes.Close)
	return tr
}

// warm returns when the index is up to date, and each file that is old enough has its filter.
func (tr tree) warm() {
	tr.says("Grep", input{"pattern": "nowhere to be found", "no_ignore": true}, "No matches")
	tr.indexes.Workspace(tr.env.Workspace).Wait()
}

// scrambler changes a workspace at random. Many of its changes fail, which is fine.
type scrambler struct {
	tree
	random  *rand.Rand
	outside string
}

func (s scrambler) oneOf(choices ...string) string { return choices[s.random.IntN(len(choices))] }

func (s scrambler) dir() string {
	return filepath.Join(s.oneOf("", "a", "b"), s.oneOf("", "a", "b", "state"))
}

func (s scrambler) file() string {
	return s.path(filepath.Join(s.dir(), s.oneOf("c", "d.go", "e.go", "F.GO", "é.txt", "guarded", ".luc-1.tmp")))
}

// content has the same length in the same encoding, whatever its words.
func (s scrambler) content() []byte {
	var content string
	for range 3 {
		word := s.oneOf("alpha", "ALPHA", "gamma", "kiss", "Kiſſ", "\u212aISS", "naïve", "NAÏVE", "日本語", "AB12", "end", "start")
		content += word + strings.Repeat(" ", 10-len(word)) + s.oneOf("end\n", "go\r\n", "it: ")
	}
	switch s.random.IntN(10) {
	case 0:
		return text.UTF16LE.Encode([]byte(content))
	case 1:
		return text.UTF16BE.Encode([]byte(content))
	case 2:
		return text.UTF8BOM.Encode([]byte(content))
	case 3:
		return []byte("\x00\x01\x02" + content[3:])
	case 4:
		return []byte("\xe9" + content[1:])
	}
	return []byte(content)
}

// rewrite changes a file in place, and keeps its time.
func (s scrambler) rewrite(path string) {
	info, err := os.Lstat(path)
	if err == nil && info.Mode().IsRegular() {
		s.must(os.WriteFile(path, s.content(), 0o600))
		s.must(os.Chtimes(path, time.Time{}, info.ModTime()))
	}
}

func (s scrambler) change() {
	path := s.file()
	rules := []byte(s.oneOf("", "a", "b/", "/c", "*\n!b\n!*.go", "a/c", "*.go\n!e.go"))
	switch s.random.IntN(24) {
	case 0:
		_ = os.RemoveAll(s.oneOf(path, path, s.path("a/a"), s.path("b/a")))
	case 1:
		_ = os.Rename(path, s.file())
	case 2:
		_ = unix.Rename(s.path(s.oneOf("a", "a/a", "a/b", "b/a")), s.path(s.oneOf("b", "a/a", "b/b", "b/a")))
	case 3:
		_ = os.WriteFile(s.path(filepath.Join(s.dir(), ".gitignore")), rules, 0o600)
	case 4:
		_ = os.Remove(s.path(filepath.Join(s.dir(), ".gitignore")))
	case 5:
		s.put(".git/info/exclude", string(rules))
	case 6:
		_ = os.Symlink(s.oneOf(s.file(), s.path(s.dir())), s.path(filepath.Join(s.dir(), s.oneOf("link", "link.go"))))
	case 7:
		_ = os.Link(path, s.file())
	case 8, 9, 10: // no watched directory has an event for this
		_ = os.Remove(s.outside)
		_ = os.Link(path, s.outside)
		s.rewrite(s.outside)
	case 11:
		s.rewrite(s.outside)
	case 12, 13, 14:
		s.rewrite(path)
	default:
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		_ = os.WriteFile(path, s.content(), 0o600)
	}
}

func (s scrambler) grepInput() input {
	pattern := s.oneOf("alpha", "gamma|start", "kiss", "naïve", "日本語", `^start\s+end`, `[A-Z]{2}[0-9]{2}`, `(?i:alph)A +it`, `end\nstart`)
	return input{"pattern": pattern, "-i": s.random.IntN(2) == 0, "multiline": strings.Contains(pattern, `\n`)}
}

// ripgrep returns the sorted files in which ripgrep finds what Grep is asked for.
func (tr tree) ripgrep(program string, in input) []string {
	args := []string{"--no-config", "--no-ignore-global", "--no-ignore-parent", "--hidden", "--crlf", "-l"}
	args = append(args, "-g", "!.git", "-g", "!guarded")
	if in["-i"] == true {
		args = append(args, "-i")
	}
	cmd := exec.Command(program, append(args, "-e", fmt.Sprint(in["pattern"]), ".")...)
	cmd.Dir = tr.env.Dir
	cmd.Env = []string{}
	out, err := cmd.Output()
	exit, exited := errors.AsType[*exec.ExitError](err)
	if !exited || exit.ExitCode() != 1 {
		tr.must(err)
	}
	return slices.Sorted(strings.FieldsSeq(strings.ReplaceAll(string(out), "./", "")))
}

func filesIn(result string) []string {
	files := slices.DeleteFunc(strings.Split(result, "\n"), func(line string) bool { return line[0] == '[' || line == "No matches." })
	slices.Sort(files)
	return files
}

func TestIndexedSearchesAmidChanges(t *testing.T) {
	ripgrep, err := exec.LookPath("rg")
	if err != nil {
		t.Log("ripgrep is not installed, so only the plain walk is compared")
	}
	for seed, owner := range []string{"searches", "checkpoints", "no events"} {
		t.Run(owner, func(t *testing.T) {
			t.Parallel()
			plain := newTree(t, map[string]string{".git/HEAD": "ref: refs/heads/main\n", ".git/objects/.keep": "", ".git/refs/.keep": ""})
			plain.env.Hidden = func(path string) bool { return filepath.Base(path) == "guarded" }
			indexed := plain.withIndex(owner == "no events")
			var claimed *index.Index
			if owner == "checkpoints" {
				var release func()
				claimed, release = indexed.indexes.Claim(plain.env.Workspace)
				defer release()
			}
			s := scrambler{tree: plain, random: rand.New(rand.NewPCG(uint64(seed), 7)), outside: filepath.Join(t.TempDir(), "link")}
			same := func(name string, in input) string {
				want, wantErr := plain.call(name, in)
				got, err := indexed.call(name, in)
				if got != want || fmt.Sprint(err) != fmt.Sprint(wantErr) {
					t.Fatalf("%s %v\n got %q, %v\nwant %q, %v", name, in, got, err, want, wantErr)
				}
				return got
			}
			for round := range 160 {
				if claimed != nil && round%3 == 0 {
					_, err := claimed.Update(t.Context())
					plain.must(err)
				}
				if round%10 == 0 {
					time.Sleep(30 * time.Millisecond) // a file gets no filter within a tick of the clock, and is then simply read
					indexed.warm()
				}
				for range 1 + s.random.IntN(4) {
					s.change()
				}
				in := s.grepInput()
				got := same("Grep", in)
				if ripgrep != "" && in["multiline"] == false && round%2 == 0 {
					want := plain.ripgrep(ripgrep, in)
					if !slices.Equal(filesIn(got), want) {
						t.Fatalf("round %d, %v: got %q, but ripgrep has %q", round, in, got, want)
					}
				}
				in = s.grepInput()
				in["path"] = s.dir()
				in["output_mode"] = s.oneOf("content", "count")
				in["glob"] = s.oneOf("", "*.go", "!a")
				in["no_ignore"] = round%5 == 0
				same("Grep", in)
				pattern := s.oneOf("**", "**/*.go", "*/*", "**/", "**/*.{go,txt}", "a/**/c", "**/a")
				same("Glob", input{"pattern": pattern, "path": s.oneOf("", s.dir()), "case_sensitive": round%2 == 0})
				want, _ := CompletePath(t.Context(), nil, plain.env, "ago", 20)
				paths, _ := CompletePath(t.Context(), indexed.indexes, plain.env, "ago", 20)
				if !slices.Equal(paths, want) {
					t.Fatalf("round %d: completed %q, want %q", round, paths, want)
				}
			}
		})
	}
}

func TestAWarmSearchReadsOnlyTheDirectoriesThatChanged(t *testing.T) {
	tr := newTree(t, map[string]string{"a/a/1": "x", "a/b/1": "x", "c/1": "x"}).withIndex(false)
	tr.warm()
	if tr.indexes.Workspace(tr.env.Workspace).Listings() == nil {
		t.Skip("there are no file events here")
	}
	entriesRead := func(root string) int64 {
		w := newWalker(newReport(tr.env, paging{}), func(entry) bool { return true })
		w.indexed = indexFor(tr.indexes, tr.env, root)
		_ = slices.Collect(w.files(t.Context(), tr.env.Workspace, root))
		w.indexed.Wait()
		return w.entriesRead.Load()
	}
	before := entriesRead(tr.env.Dir)
	tr.put("a/b/2", "x")
	got := []int64{before, entriesRead(tr.path("c")), entriesRead(tr.env.Dir), entriesRead(tr.env.Dir)}
	if !slices.Equal(got, []int64{0, 0, 2, 0}) {
		t.Errorf("the walks read %v entries", got)
	}
}
