package files

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestGitAppliesTheDiffs(t *testing.T) {
	s := newSession(t)
	rng := rand.New(rand.NewPCG(3, 4))
	line := func() string { return []string{"a\n", "b\n", "\n", "c\r\n", fmt.Sprintln(rng.Int())}[rng.IntN(5)] }
	var patch strings.Builder
	want := map[string]string{}
	for i := range 400 {
		var lines []string
		for range rng.IntN([]int{5, 30, 30, 900}[i%4]) {
			lines = append(lines, line())
		}
		before := strings.Join(lines, "") + []string{"", "end"}[rng.IntN(2)]
		for range 1 + rng.IntN(1+len(lines)/4) {
			at := rng.IntN(len(lines) + 1)
			lines = slices.Replace(lines, at, min(len(lines), at+rng.IntN(3)), []string{line(), line()}[:rng.IntN(3)]...)
		}
		name := fmt.Sprint("f", i)
		want[name] = strings.Join(lines, "") + []string{"", "end"}[rng.IntN(2)]
		s.put(name, before)
		patch.WriteString(unifiedDiff(name, []byte(before), []byte(want[name])))
	}
	apply := exec.Command("git", "apply", "-p0", "--whitespace=nowarn")
	apply.Dir, apply.Stdin = s.env.Dir, strings.NewReader(patch.String())
	apply.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + s.path("..")}
	if out, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for name, content := range want {
		s.holds(name, content)
	}
}

func TestManySmallChangesStaySmall(t *testing.T) {
	var before strings.Builder
	for i := range 500 {
		fmt.Fprintf(&before, "old %d\n", i)
		for j := range 9 {
			fmt.Fprintf(&before, "same %d %d\n", i, j)
		}
	}
	diff := unifiedDiff("f", []byte(before.String()), []byte(strings.ReplaceAll(before.String(), "old", "new")))
	if hunks := strings.Count(diff, "\n@@"); hunks != 500 || strings.Contains(diff, "-same") {
		t.Errorf("%d hunks in %d bytes", hunks, len(diff))
	}
}

func TestIncompleteDiffsAreBoundedAndStillDiffer(t *testing.T) {
	for name, start := range map[string]string{
		"many lines": strings.Repeat("\n", 300_000), "long lines": strings.Repeat("some words\n", 40_000),
		"one line": strings.Repeat("é", 1<<19), "binary": "\x00",
	} {
		one, other := unifiedDiff("f", []byte(start+"1"), []byte("new\n")), unifiedDiff("f", []byte(start+"2"), []byte("new\n"))
		if one == other || len(one) > maxDiffBytes+500 || !utf8.ValidString(one) {
			t.Errorf("%s: %d bytes, ending in %q", name, len(one), one[max(0, len(one)-300):])
		}
	}
	if unifiedDiff("f", []byte("\xe8"), []byte("e")) == unifiedDiff("f", []byte("\xe9"), []byte("e")) {
		t.Error("two Latin-1 files give the same diff")
	}
}

func TestSmallChangeDeepInALargeFile(t *testing.T) {
	filler := strings.Repeat("x\n", 300_000)
	want := "--- f\n+++ f\n@@ -299998,7 +299998,7 @@\n x\n x\n x\n-a\n+b\n x\n x\n x\n"
	if got := unifiedDiff("f", []byte(filler+"a\n"+filler), []byte(filler+"b\n"+filler)); got != want {
		t.Errorf("got %.300q", got)
	}
}

func BenchmarkDiffOfRepetitiveText(b *testing.B) {
	before := []byte(strings.Repeat(strings.Repeat("x\n", 50)+"a\n", 160_000))
	after := []byte(strings.ReplaceAll(string(before), "a", "b"))
	for b.Loop() {
		unifiedDiff("f", before, after)
	}
}
