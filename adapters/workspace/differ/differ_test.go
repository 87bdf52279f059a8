package differ

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/workspace"
)

var _ workspace.Differ = Differ{}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func git(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("git", args...)
	cmd.Dir = dir
	cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)}
	return cmd
}

func file(path string, mode uint32, data string) workspace.Version {
	return workspace.Version{Path: path, FileState: api.FileState{Kind: api.KindFile, Mode: mode}, Data: []byte(data)}
}

func link(path, target string) workspace.Version {
	return workspace.Version{Path: path, FileState: api.FileState{Kind: api.KindLink}, Data: []byte(target)}
}

// recorded spells a version's path as an api.PathChange does.
func recorded(v workspace.Version) workspace.Version {
	if !utf8.ValidString(v.Path) || strings.HasPrefix(v.Path, `"`) {
		v.Path = strconv.Quote(v.Path)
	}
	return v
}

// wantTree checks that a folder has just some versions.
func wantTree(t *testing.T, dir string, versions []workspace.Version) {
	t.Helper()
	found := map[string]workspace.Version{}
	check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		name := path[len(dir)+1:]
		if info.Mode()&fs.ModeSymlink != 0 {
			target, err := os.Readlink(path)
			found[name] = link(name, target)
			return err
		}
		data, err := os.ReadFile(path)
		found[name] = file(name, uint32(info.Mode().Perm()), string(data))
		return err
	}))
	for _, want := range versions {
		got := found[want.Path]
		if gitMode(got) != gitMode(want) || !bytes.Equal(got.Data, want.Data) {
			t.Errorf("%q is %s %.200q, want %s %.200q", want.Path, gitMode(got), got.Data, gitMode(want), want.Data)
		}
		delete(found, want.Path)
	}
	for name := range found {
		t.Errorf("%q is left over", name)
	}
}

// wantApplies checks that git turns each of before into its after by one patch, and back.
func wantApplies(t *testing.T, before, after []workspace.Version) {
	t.Helper()
	dir := t.TempDir()
	var forward, reversible strings.Builder
	restored := slices.Clone(before)
	for i, old := range before {
		diff := Differ{}.Diff(recorded(old), recorded(after[i]), true)
		forward.WriteString(diff.Patch)
		if old.Kind == api.KindLink && old.Kind != after[i].Kind || old.Exists() && old.Mode != after[i].Mode {
			restored[i] = after[i] // some versions of git lose the mode when they reverse these
		} else {
			reversible.WriteString(diff.Patch)
		}
		if !old.Exists() {
			continue
		}
		path := filepath.Join(dir, old.Path)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if old.Kind == api.KindLink {
			check(t, os.Symlink(string(old.Data), path))
		} else {
			check(t, os.WriteFile(path, old.Data, fs.FileMode(old.Mode)))
		}
	}
	apply := func(patch string, want []workspace.Version, options ...string) {
		t.Helper()
		if !utf8.ValidString(patch) {
			t.Error("the patch is not UTF-8")
		}
		cmd := git(dir, append([]string{"apply"}, options...)...)
		cmd.Stdin = strings.NewReader(patch)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("git apply %v: %v\n%s", options, err, out)
		}
		wantTree(t, dir, want)
	}
	apply(forward.String(), after)
	apply(reversible.String(), restored, "--reverse")
}

// randomLines returns lines of which some share, in percent, are repeated ones.
func randomLines(r *rand.Rand, count, repeated int) []string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprintf("line %d\n", r.Uint64())
		if r.IntN(100) < repeated {
			lines[i] = []string{"\n", "}\n", "\treturn\r\n"}[r.IntN(3)]
		}
	}
	return lines
}

func randomEdits(r *rand.Rand, lines []string, edits, repeated int) []string {
	for range edits {
		size := []int{2, 3, 3, 12}[r.IntN(4)]
		start := r.IntN(len(lines) + 1)
		end := min(len(lines), start+r.IntN(size))
		lines = slices.Concat(lines[:start], randomLines(r, r.IntN(size), repeated), lines[end:])
	}
	return lines
}

func TestGitAppliesRandomChanges(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	names := []string{
		"plain", "with space", "end ", " start", "tab\t", "new\nline", `"quoted"`, `back\slash`, "é 世", "a b/c", "-x", "cr\r", "'q'",
	}
	if runtime.GOOS == "linux" {
		names = append(names, "latin\xe9")
	}
	odd := []string{
		"\x00", "\xff\n", "\ufeff", "\r", "-- a/x\n", "\\ No newline at end of file\n", "diff --git a/x b/x\n", "no newline", " \n",
	}
	version := func(path string, lines []string) workspace.Version {
		if r.IntN(3) == 0 {
			lines = slices.Insert(slices.Clone(lines), r.IntN(2)*len(lines), odd[r.IntN(len(odd))])
		}
		switch r.IntN(10) {
		case 0:
			return workspace.Version{Path: path}
		case 1:
			return link(path, []string{"target", "../other", "caf\xe9"}[r.IntN(3)])
		case 2:
			return file(path, 0o644, "")
		case 3:
			return file(path, 0o755, strings.Join(lines, ""))
		}
		return file(path, 0o644, strings.Join(lines, ""))
	}
	var before, after []workspace.Version
	for i := range 600 {
		name := func() string { return fmt.Sprintf("%s%d%s", names[r.IntN(len(names))], i, names[r.IntN(len(names))]) }
		repeated := r.IntN(3) * 50
		lines := randomLines(r, r.IntN(60), repeated)
		path := name()
		before = append(before, version(path, lines))
		if r.IntN(4) == 0 {
			path = name()
		}
		after = append(after, version(path, randomEdits(r, lines, r.IntN(5), repeated)))
	}
	wantApplies(t, before, after)
}

func TestARenamedLinkSaysThatItIsOne(t *testing.T) {
	patch := Differ{}.Diff(recorded(link("a", "target")), recorded(link("b", "target")), true).Patch
	patch += Differ{}.Diff(workspace.Version{Path: "a/new"}, recorded(file("a/new", 0o644, "1\n")), true).Patch
	dir := t.TempDir()
	check(t, os.Symlink("target", filepath.Join(dir, "a")))
	cmd := git(dir, "apply")
	cmd.Stdin = strings.NewReader(patch)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("a folder cannot take the link's place: %v\n%s", err, out)
	}
}

func TestGitAppliesLargeChanges(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	long := strings.Join(randomLines(r, 130_000, 20), "")
	blob := strings.Repeat("\x00", maxCopy+1000)
	var before, after []workspace.Version
	for i, test := range [][2]string{
		{long, "first\n" + long + "last\n"},
		{strings.Join(randomLines(r, 9000, 100), ""), strings.Join(randomLines(r, 9000, 100), "")},
		{blob + "a", blob + "b"},
	} {
		before = append(before, file(strconv.Itoa(i), 0o644, test[0]))
		after = append(after, file(strconv.Itoa(i), 0o644, test[1]))
	}
	wantApplies(t, before, after)
	for _, i := range []int{0, 2} {
		if patch := (Differ{}).Diff(before[i], after[i], true).Patch; len(patch) > 1000 {
			t.Errorf("the small change %d has a patch of %d bytes", i, len(patch))
		}
	}
}

func TestDiffDescribesTheChange(t *testing.T) {
	none := workspace.Version{}
	for _, test := range []struct {
		before, after workspace.Version
		want          string
	}{
		{none, file("a", 0o644, "1\n2"), "added a  +2 -0 false"},
		{file("a", 0o644, "1\n"), none, "deleted a  +0 -1 false"},
		{file("a", 0o644, "1\n2\n"), file("b", 0o644, "1\n3\n4\n"), "renamed b a +2 -1 false"},
		{file("a", 0o644, "1"), link("a", "1"), "modified a  +1 -1 false"},
		{file("a", 0o644, "1\n"), file("a", 0o644, "\xe9\n"), "modified a  +0 -0 true"},
	} {
		d := Differ{}.Diff(test.before, test.after, false)
		got := fmt.Sprintf("%s %s %s +%d -%d %v%s", d.Status, d.Path, d.OldPath, d.Added, d.Removed, d.Binary, d.Patch)
		if got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
	d := Differ{}.Diff(file("a", 0o644, "1"), file("a", 0o600, "1"), true)
	if d.Patch != "" || !strings.Contains(d.Withheld, "0644 to 0600") {
		t.Errorf("a change of permissions gives %+v", d)
	}
}

func gitMerge(t *testing.T, dir string, base, ours, theirs []byte) (merged []byte, ok bool) {
	t.Helper()
	for name, data := range map[string][]byte{"base": base, "ours": ours, "theirs": theirs} {
		check(t, os.WriteFile(filepath.Join(dir, name), data, 0o644))
	}
	merged, err := git(dir, "merge-file", "-p", "ours", "base", "theirs").Output()
	var exit *exec.ExitError
	if errors.As(err, &exit) && exit.ExitCode() > 0 && exit.ExitCode() < 128 {
		return nil, false
	}
	check(t, err)
	return merged, true
}

func TestMergeAgreesWithGit(t *testing.T) {
	const rounds = 150
	dir := t.TempDir()
	// Repeated lines can leave it open where a change is. Git then picks a place, and Merge may refuse.
	for _, test := range []struct{ repeated, maxRefusedPercent int }{{0, 0}, {30, 8}, {100, 40}} {
		r := rand.New(rand.NewPCG(5, uint64(test.repeated)))
		var clean, refused int
		for range rounds {
			lines := randomLines(r, r.IntN(60), test.repeated)
			common := randomEdits(r, lines, r.IntN(4)/3, test.repeated)
			text := func(lines []string) []byte {
				joined := []byte(strings.Join(lines, ""))
				if r.IntN(10) == 0 {
					return bytes.TrimSuffix(joined, []byte("\n"))
				}
				return joined
			}
			base := text(lines)
			ours := text(randomEdits(r, common, 1+r.IntN(3), test.repeated))
			theirs := text(randomEdits(r, common, 1+r.IntN(2), test.repeated))
			want, wantOK := gitMerge(t, dir, base, ours, theirs)
			got, ok := Differ{}.Merge(base, ours, theirs)
			if ok && (!wantOK || !bytes.Equal(got, want)) {
				t.Errorf("base %q\nours %q\ntheirs %q\ngive %q\ngit: %v %q", base, ours, theirs, got, wantOK, want)
			}
			if wantOK {
				clean++
			}
			if wantOK && !ok {
				refused++
			}
		}
		t.Logf("%d%% repeated lines: git merges %d of %d, of which Merge refuses %d", test.repeated, clean, rounds, refused)
		if clean < rounds/4 || clean == rounds || refused*100 > clean*test.maxRefusedPercent {
			t.Error("those numbers are out of bounds")
		}
	}
}

func TestMergeCases(t *testing.T) {
	for _, test := range []struct{ name, base, ours, theirs, want string }{
		{"a function after an edited one", "a {\n1\n}\n", "a {\n1\n}\n\nb {\n2\n}\n", "a {\n3\n}\n", "a {\n3\n}\n\nb {\n2\n}\n"},
		{"Latin-1", "\xe9\n-\n2\n", "\xe8\n-\n2\n", "\xe9\n-\n3\n", "\xe8\n-\n3\n"},
		{"neighbours", "1\n2\n", "x\n2\n", "1\ny\n", ""},
		{"binary", "\x00\n-\n2\n", "\x00x\n-\n2\n", "\x00\n-\n3\n", ""},
	} {
		got, ok := Differ{}.Merge([]byte(test.base), []byte(test.ours), []byte(test.theirs))
		if string(got) != test.want || ok != (test.want != "") {
			t.Errorf("%s: %q, %v", test.name, got, ok)
		}
	}
}
