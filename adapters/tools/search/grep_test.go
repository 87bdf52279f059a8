package search

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/luc-harness/luc/adapters/system/disk/text"
)

func content(pattern string, more ...any) input {
	in := input{"pattern": pattern, "output_mode": "content"}
	for pair := range slices.Chunk(more, 2) {
		in[pair[0].(string)] = pair[1]
	}
	return in
}

func TestEveryFieldHasItsEffect(t *testing.T) {
	tr := newTree(t, map[string]string{"a.go": "one\ntwo two\nthree\nfour\nTwo\n", "src/b.py": "two", "src/c.ts": "two\n"})
	tr.gives("Grep", input{"pattern": "two"}, "a.go", "src/b.py", "src/c.ts")
	tr.gives("Grep", input{"pattern": "two", "path": "src"}, "src/b.py", "src/c.ts")
	tr.gives("Grep", input{"pattern": "two", "type": "Python"}, "src/b.py")
	tr.gives("Grep", input{"pattern": "two", "output_mode": "count", "-i": true}, "a.go:2", "src/b.py:1", "src/c.ts:1")
	for _, glob := range []string{"*.{py,ts}", "*.py,*.ts", "*.py *.ts", "src/**", "./src/*", "!*.go", tr.path("src/*")} {
		tr.gives("Grep", input{"pattern": "two", "glob": glob}, "src/b.py", "src/c.ts")
	}
	tr.gives("Grep", input{"pattern": "two", "glob": "!src/"}, "a.go")
	tr.gives("Grep", content("two", "glob", "src/*", "path", "src", "type", "ts"), "src/c.ts:1:two")
	tr.gives("Grep", content("one", "-n", false, "-A", 1), "a.go:one", "a.go-two two")
	tr.gives("Grep", content("three", "-B", 1), "a.go-2-two two", "a.go:3:three")
	tr.gives("Grep", content("three", "-C", 1, "-B", 0), "a.go:3:three", "a.go-4-four")
	tr.gives("Grep", content("two$", "-C", 1), "a.go-1-one", "a.go:2:two two", "a.go-3-three", "--", "src/b.py:1:two", "--", "src/c.ts:1:two")
	tr.gives("Grep", content("two.thr", "multiline", true, "-A", 1), "a.go:2:two two", "a.go:3:three", "a.go-4-four")
	tr.says("Grep", content("two.thr"), "No matches")
	tr.gives("Grep", content("two", "head_limit", 1), "a.go:2:two two",
		"[Truncated at head_limit: found 3 matches in 3 files. Narrow the search, or continue with offset=1.]")
	tr.gives("Grep", input{"pattern": "two", "head_limit": 3}, "a.go", "src/b.py", "src/c.ts")
}

func TestOptionsForLinesGiveLines(t *testing.T) {
	tr := newTree(t, map[string]string{"f": "a\nb\nc\n"})
	for option, want := range map[string][]string{
		"-A": {"f:2:b", "f-3-c"}, "-B": {"f-1-a", "f:2:b"}, "-C": {"f-1-a", "f:2:b", "f-3-c"}, "context": {"f-1-a", "f:2:b", "f-3-c"},
	} {
		tr.gives("Grep", input{"pattern": "b", option: 1}, want...)
	}
	tr.gives("Grep", input{"pattern": "b", "-n": true}, "f:2:b")
	tr.gives("Grep", input{"pattern": "b", "path": "f"}, "f:2:b")
	tr.gives("Grep", input{"pattern": "b", "-C": 1, "output_mode": "files_with_matches"}, "f")
	tr.gives("Grep", input{"pattern": "b", "-C": 1, "names_only": true}, "f")
}

func TestTheFieldsOfOtherHarnesses(t *testing.T) {
	tr := newTree(t, map[string]string{"f": "a1 b22\r\n\nc3 f(x)\n", ".gitignore": "out\n", "out/g": "built"})
	notes := ignoredNote("1 path")
	tr.gives("Grep", input{"pattern": `\d*`, "-o": true, "glob": "f"}, "f:1:1", "f:1:22", "f:3:3", notes)
	tr.gives("Grep", input{"pattern": `^\w`, "-o": true, "path": "f"}, "f:1:a", "f:3:c")
	tr.gives("Grep", input{"pattern": `a|2\s+c|x`, "-o": true, "multiline": true, "path": "f"}, "f:1:a", "f:1:2", "f:2:", "f:3:c", "f:3:x")
	tr.gives("Grep", input{"pattern": "f(", "literal": true}, "f", notes)
	tr.gives("Grep", input{"pattern": "BUILT", "case_sensitive": false, "no_ignore": true}, "out/g")
}

func TestPagesOfMatchesAddUp(t *testing.T) {
	tr := newTree(t, nil)
	for i := range 70 {
		tr.put(fmt.Sprintf("f%02d", i), "x\n-\n-\n-\nx\n")
	}
	whole, err := tr.call("Grep", content("x", "-A", 1))
	tr.must(err)
	tr.env.OutputLimit = 600
	var lines []string
	for {
		got, err := tr.call("Grep", content("x", "-A", 1, "offset", len(lines)))
		tr.must(err)
		page, note, more := strings.Cut(got, "\n[")
		lines = append(lines, strings.Split(page, "\n")...)
		if !more {
			break
		}
		if !strings.Contains(note, "found 140 matches in 70 files") || !strings.Contains(note, fmt.Sprintf("offset=%d.", len(lines))) {
			t.Fatalf("after %d lines: %s", len(lines), note)
		}
	}
	if got := strings.Join(lines, "\n"); got != whole {
		t.Errorf("got %q, want %q", got, whole)
	}
}

func TestCountingHasALimit(t *testing.T) {
	tr := newTree(t, map[string]string{"f": strings.Repeat("x\n", maxCountedMatches+5)})
	tr.says("Grep", content("x"), "found at least 100000 matches in 1 file.")
	tr.gives("Grep", input{"pattern": "x", "output_mode": "count"}, "f:100005")
	tr.says("Grep", content("x", "offset", maxOffset+1), "error: at most 10000")
}

func TestGrepSaysWhatIsWrong(t *testing.T) {
	tr := newTree(t, map[string]string{"a.go": "x", "binary": "x\x00"})
	tr.must(unix.Mkfifo(tr.path("fifo"), 0o644))
	for want, in := range map[string]input{
		"missing closing )": content("f("), "lookaround": content("a(?=b)"), "set multiline": content(`a\nb`), "empty": content(""),
		"negative": content("x", "-A", -1), "unknown type": content("x", "type", "cobweb"), "malformed": content("x", "glob", "*.{go"),
		"does not exist": content("x", "path", "nowhere"), "binary file": content("x", "path", "binary"),
		"named pipe": content("x", "path", "fifo"), "a device": content("x", "path", "/dev/zero"),
		"excludes": content("x", "path", "a.go", "type", "py"),
	} {
		tr.says("Grep", in, "error: "+want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	tr := newTree(t, map[string]string{
		"bom": "\uFEFFword\n", "crlf": "word\r\n", "latin1": "caf\xe9\nword", "utf16": string(text.UTF16LE.Encode([]byte("word\r\n"))),
	})
	for _, multiline := range []bool{false, true} {
		tr.gives("Grep", content("^word$", "multiline", multiline), "bom:1:word", "crlf:1:word", "latin1:2:word", "utf16:1:word")
		tr.gives("Grep", input{"pattern": `\r$`, "multiline": multiline}, "crlf", "utf16")
	}
}

func TestLongLines(t *testing.T) {
	filler := strings.Repeat("é", 40_000)
	tr := newTree(t, map[string]string{"min.js": filler + "needle" + filler + "\nneedle\n", "over": strings.Repeat("x", maxWindow+2)})
	tr.says("Grep", content("needle", "type", "js"), "min.js:1:[…]éé")
	tr.says("Grep", content("needle", "type", "js"), "éneedleé")
	tr.says("Grep", content("needle", "type", "js"), "é[…]\nmin.js:2:needle")
	tr.says("Grep", input{"pattern": "needle"}, "over the limit of 16 MiB")
}

// plainGrep is the obvious way to compute what Grep shows for a file named f.
func plainGrep(lines []string, matches func(i int) bool, before, after int) []string {
	marks := make([]string, len(lines))
	for i := range lines {
		if matches(i) {
			for j := max(0, i-before); j <= min(len(lines)-1, i+after); j++ {
				marks[j] = max(marks[j], "-")
			}
			marks[i] = ":"
		}
	}
	var out []string
	for i, mark := range marks {
		if mark != "" && out != nil && marks[i-1] == "" && before+after > 0 {
			out = append(out, "--")
		}
		if mark != "" {
			out = append(out, fmt.Sprint("f", mark, i+1, mark, lines[i]))
		}
	}
	return out
}

func TestContextAcrossWindows(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	tr := newTree(t, nil)
	tr.env.OutputLimit = 4 << 20
	for round := range 24 {
		lines := make([]string, 2000)
		for i := range lines {
			lines[i] = strings.Repeat("x", rng.IntN(400))
			if i == 1500 || rng.IntN([]int{4, 12, 900}[round%3]) == 0 {
				lines[i] += "Hit"
			}
		}
		tr.put("f", strings.Join(lines, "\n")+"\n"[:rng.IntN(2)])
		before, after := []int{0, 2, 7, 700}[rng.IntN(4)], []int{0, 2, 7, 700}[rng.IntN(4)]
		want := plainGrep(lines, func(i int) bool { return strings.HasSuffix(lines[i], "Hit") }, before, after)
		tr.gives("Grep", content("Hit", "-B", before, "-A", after, "-i", round%2 == 0), want...)
	}
}

// The literals must never hide a match from the regexp, in either mode.
func FuzzGrep(f *testing.F) {
	for _, pattern := range []string{
		"kiss", "(?i)KISS", "(?i)σας", "(?i)é", "a|b|", "(ab|cd)+e?", "x{0,2}y", `a.*c (C|x)`, "(?i:AB)c|Cd", `\x{FFFD}`, `^$`, `\bcd\b`, `[^a]`, `b\sa`, `y*`, `\Qa|`,
	} {
		f.Add(pattern, "Kiſſ\nΣΑΣ É\n\nab\nab\nabc Cd\ny\xe9\n a|cd")
	}
	tr := newTree(f, nil)
	f.Fuzz(func(t *testing.T, pattern, file string) {
		tr := tree{TB: t, env: tr.env}
		pattern = strings.ToValidUTF8(pattern, "")
		re, err := regexp.Compile("(?m)" + pattern)
		if _, ours := compile(pattern, false, false); err != nil || ours != nil ||
			file == "" || len(file) > maxLine || strings.ContainsAny(file, "\r\x00") || text.Detect([]byte(file)) != text.Plain {
			return
		}
		tr.put("f", file)
		lines := strings.Split(strings.TrimSuffix(file, "\n"), "\n")
		spanned := map[int]bool{}
		for _, span := range regexp.MustCompile("(?ms)"+pattern).FindAllStringIndex(file, -1) {
			for at := span[0]; at < max(span[1], span[0]+1); at++ {
				spanned[strings.Count(file[:at], "\n")] = true
			}
		}
		for multiline, matches := range map[bool]func(int) bool{
			false: func(i int) bool { return re.MatchString(lines[i]) },
			true:  func(i int) bool { return spanned[i] },
		} {
			// FindAll leaves out an empty match that touches the one before it.
			if multiline && slices.ContainsFunc([]string{"", "\n", "a", "\n\n"}, re.MatchString) {
				continue
			}
			want := plainGrep(lines, matches, 1, 0)
			for i := range want {
				want[i] = string(text.Valid([]byte(want[i])))
			}
			if want == nil {
				want = []string{"No matches."}
				if utf8.RuneCountInString(pattern) < len(pattern) && !utf8.ValidString(file) {
					want = append(want, "[Passed over 1 non-UTF-8 file (f); only ASCII can match in those.]")
				}
			}
			tr.gives("Grep", content(pattern, "path", "f", "-B", 1, "multiline", multiline), want...)
		}
	})
}

// The alphabet has the bytes that differ only in the case bit without being letters.
func TestNeedleFindsWhatAPlainSearchFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(length int) string {
		const alphabet = "aAzZq@`[{\xc1\xe1"
		text := make([]byte, length)
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(text)
	}
	fold := strings.NewReplacer("A", "a", "Z", "z").Replace
	for range 20_000 {
		text, haystack := draw(1+random.IntN(3)), draw(random.IntN(70))
		from := random.IntN(len(haystack) + 1)
		for foldCase, i := range map[bool]int{false: strings.Index(haystack[from:], text), true: strings.Index(fold(haystack[from:]), fold(text))} {
			want := from + i
			if i < 0 {
				want = len(haystack)
			}
			if got := newNeedle(text, foldCase).index([]byte(haystack), from); got != want {
				t.Fatalf("%q in %q from %d, folded %v: at %d, want %d", text, haystack, from, foldCase, got, want)
			}
		}
	}
}

func FuzzSplitGlobs(f *testing.F) {
	f.Add(`*.{a,b}, [ ,]x a\ b`)
	f.Fuzz(func(t *testing.T, list string) {
		bare := strings.NewReplacer(",", "", " ", "").Replace
		if got := splitGlobs(list); bare(strings.Join(got, "")) != bare(list) || slices.Contains(got, "") {
			t.Errorf("%q splits into %q", list, got)
		}
	})
}

func BenchmarkGrep(b *testing.B) {
	tr := newTree(b, nil)
	for i := range 5000 {
		tr.put(fmt.Sprintf("d%d/f%d.go", i/20, i), strings.Repeat("\tif err := step(ctx); err != nil {\n", 200))
	}
	for b.Loop() {
		tr.says("Grep", input{"pattern": `func \w+Handler\(`}, "No matches")
	}
}
