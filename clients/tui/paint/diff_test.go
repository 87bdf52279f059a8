package paint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

const gitPatch = `diff --git a/old name.go b/new name.go
similarity index 90%
rename from old name.go
rename to new name.go
--- a/old name.go` + "\t" + `
+++ b/new name.go` + "\t" + `
@@ -9,2 +9,2 @@
--- a comment
+++ another
 	same
@@ -1200 +1200,2 @@ func f() {
-one two
\ No newline at end of file
+one two three four five six seven eight nine
+ten
diff --git a/run.sh b/run.sh
old mode 100644
new mode 100755
diff --git "a/\303\251\033.png" "b/\303\251\033.png"
new file mode 100644
index 0000000..1111111
GIT binary patch
literal 3
KcmZQzWC8#H2LJ>B

diff --git a/gone b/gone
deleted file mode 100644
--- a/gone
+++ /dev/null
@@ -1 +0,0 @@
-bye
`

func TestADiffHasNumbersAndSaysTheRestInWords(t *testing.T) {
	got := stripped(plain().Diff(gitPatch, DiffOptions{Width: 40}))
	want := `new name.go  renamed from old name.go
   9 - -- a comment
   9 + ++ another
  10       same
 ···   func f() {
1200 - one two
       No newline at end of file
1200 + one two three four five six ` + `
     + seven eight nine
1201 + ten

run.sh  made executable

é\x1b.png  new file, binary

gone  deleted
  1 - bye`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestDiffOptions(t *testing.T) {
	const one = "--- /w/a\n+++ /w/a\n@@ -1,2 +1,2 @@\n-a\n-b\n+c\n+d\n"
	const cut = "--- /w/b\n+++ /w/b\n@@ -1,9 +1,9 @@\n-a\n\\ Cut here\n"
	for _, c := range []struct {
		diff    string
		options DiffOptions
		want    string
	}{
		{one, DiffOptions{Titled: true, MaxRows: 4}, "  1 - a\n  2 - b\n  1 + c\n  2 + d"},
		{one, DiffOptions{Dir: "/w", MaxRows: 3, More: "!"}, "a\n  1 - a\n… 3 more lines!"},
		{cut + one, DiffOptions{Titled: true, MaxRows: 6}, "/w/b\n  1 - a\n      Cut here\n\n/w/a\n… 4 more lines"},
		{"no diff\n-at all", DiffOptions{}, "      no diff\n      -at all"},
		{"@@ -1 +1 @@\n-a\r\n+b\r\n", DiffOptions{}, "  1 - a\n  1 + b"},
		{"@@ -1 +1 @@\n-a\r\n+a\n", DiffOptions{}, "  1 - a\\r\n  1 + a"},
	} {
		c.options.Width = 40
		got := stripped(plain().Diff(c.diff, c.options))
		if got != c.want {
			t.Errorf("%q: got\n%s\nwant\n%s", c.diff, got, c.want)
		}
	}
}

// markedWords returns the parts of some rows that have the format of changed words.
func markedWords(s *Style, rows []string) []string {
	var starts []string
	for _, side := range []diffSide{addedSide(), removedSide()} {
		_, word := s.sideFormats(side)
		starts = append(starts, regexp.QuoteMeta(s.startSequence(word)))
	}
	pattern := regexp.MustCompile(".(?:" + strings.Join(starts, "|") + ")([^\x1b]*)") // The dot skips the gutter.
	var words []string
	for _, match := range pattern.FindAllStringSubmatch(strings.Join(rows, "\n"), -1) {
		words = append(words, match[1])
	}
	return words
}

func TestChangedWordsAreMarkedOnEveryTerminal(t *testing.T) {
	const diff = "--- a.go\n+++ a.go\n@@ -1,2 +1,3 @@\n-total := price * count\n-unrelated()\n" +
		"+// A new line comes first.\n+total := price * amount + 1\n+nothing = alike\n"
	for _, profile := range []colorprofile.Profile{colorprofile.TrueColor, colorprofile.ANSI256, colorprofile.ANSI, colorprofile.ASCII} {
		for _, dark := range []bool{true, false} {
			s := NewStyle(nil, dark, profile)
			got := markedWords(s, s.Diff(diff, DiffOptions{Width: 60}))
			if !slices.Equal(got, []string{"count", "amount + 1"}) {
				t.Errorf("%v, dark %v: marked %q", profile, dark, got)
			}
		}
	}
}

func TestTheSidesOfADiffAreHighlightedApart(t *testing.T) {
	s := colored()
	rows := s.Diff("--- a.go\n+++ a.go\n@@ -1,2 +1,2 @@\n-/* open\n+x()\n return\n", DiffOptions{Width: 40, Titled: true})
	comment := s.draw(spans{{"/* open", format{role: Muted, fill: removedSide().lineFill}}})
	if !strings.Contains(rows[0], comment) || !strings.Contains(rows[2], s.Paint(blue, "return")) {
		t.Errorf("%q", rows)
	}
}

func TestTheEndOfAHugeDiffIsDrawnWithoutTheRest(t *testing.T) {
	const lines = 50_000
	diff := fmt.Sprintf("--- a.go\n+++ a.go\n@@ -1,%d +1,%[1]d @@\n", lines) +
		strings.Repeat("-return old\n", lines) + strings.Repeat("+return new\n", lines)
	s := colored()
	view := s.NewDiffView(ParsePatch(diff)[0])
	rows := view.Rows(2*lines-1, 18)
	if stripped(rows) != "50000 + return new" || !slices.Equal(markedWords(s, rows), []string{"new"}) || len(view.blocks) != 1 {
		t.Errorf("%q, after highlighting %d blocks", rows, len(view.blocks))
	}
}

func TestAPaintedLineKeepsItsColoursAcrossRows(t *testing.T) {
	s := colored()
	line := ParsePainted(s.Paint(Error, "one two") + "\tx\x1b[2J")
	if line.Text != `one two x\x1b[2J` || line.RowEnds(5)[0] != 4 {
		t.Fatalf("%q ends its rows at %v", line.Text, line.RowEnds(5))
	}
	got := s.Row(line, 4, 7, []Match{{Start: 2, End: 5}})
	if got != s.Reverse("t")+s.Paint(Error, "wo") {
		t.Errorf("%q", got)
	}
}

func FuzzDiff(f *testing.F) {
	f.Add(gitPatch, uint8(30))
	f.Add("--- a.py\n+++ a.py\n@@ -1 +1 @@\n-你好\t\x1b[2J é\r\n+你们\t\xff\x1b[2J é\n", uint8(7))
	s := NewStyle(nil, true, colorprofile.TrueColor)
	f.Fuzz(func(t *testing.T, diff string, n uint8) {
		options := DiffOptions{Width: int(n) + 2}
		rows := s.Diff(diff, options)
		checkSafe(t, rows)
		for _, row := range rows {
			if ansi.StringWidth(ansi.Strip(row)) > options.Width {
				t.Fatalf("%q is wider than %d", row, options.Width)
			}
		}
		if stripped(rows) != stripped(s.Undecorated().Diff(diff, options)) {
			t.Fatal("the undecorated style has another layout")
		}
		line := ParsePainted(diff)
		checkSafe(t, []string{s.Row(line, 0, len(line.Text), nil)})
	})
}
