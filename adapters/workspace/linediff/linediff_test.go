package linediff

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// asLines makes a line of each letter.
func asLines(letters string) []byte {
	var text []byte
	for _, letter := range []byte(letters) {
		text = append(text, letter, '\n')
	}
	return text
}

func wantComplete(t *testing.T, c Comparison) {
	t.Helper()
	var rebuilt []byte
	at := 0
	for _, change := range c.changes {
		rebuilt = append(rebuilt, c.before[at:change.removed.start.offset]...)
		rebuilt = append(rebuilt, c.after[change.added.start.offset:change.added.end.offset]...)
		at = change.removed.end.offset
	}
	if !bytes.Equal(append(rebuilt, c.before[at:]...), c.after) {
		t.Errorf("the changes do not turn %.100q into %.100q", c.before, c.after)
	}
}

// longestCommon is the textbook's way to find how many lines a shortest edit keeps.
func longestCommon(a, b lines) int {
	row := make([]int, b.count()+1)
	for i := range a.count() {
		next := make([]int, len(row))
		for j := range b.count() {
			next[j+1] = max(next[j], row[j+1])
			if bytes.Equal(a.slice(i, i+1), b.slice(j, j+1)) {
				next[j+1] = row[j] + 1
			}
		}
		row = next
	}
	return row[b.count()]
}

func FuzzCompare(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 2))
	text := func() []byte {
		data := make([]byte, r.IntN(40))
		for i := range data {
			data[i] = "ab\n\n"[r.IntN(4)]
		}
		return data
	}
	for range 200 {
		f.Add(text(), text(), text())
	}
	f.Fuzz(func(t *testing.T, before, after, other []byte) {
		c := Compare(before, after)
		wantComplete(t, c)
		c.AppendHunks(nil, math.MaxInt)
		a := split(before, 1000)
		b := split(after, 1000)
		added, removed := c.Counts()
		kept := longestCommon(a, b)
		if a.isWhole() && b.isWhole() && (added != b.count()-kept || removed != a.count()-kept) {
			t.Errorf("+%d -%d is not the shortest edit, which keeps %d lines", added, removed, kept)
		}
		one, oneOK := Merge(before, after, other)
		two, twoOK := Merge(before, other, after)
		if oneOK != twoOK || !bytes.Equal(one, two) {
			t.Errorf("the order matters to Merge: %q, %q", one, two)
		}
	})
}

func TestANewBlockStaysInOnePiece(t *testing.T) {
	got := Compare(asLines("1a_b2"), asLines("3ax_y_b4")).AppendHunks(nil, math.MaxInt)
	if !strings.Contains(string(got), " a\n+x\n+_\n+y\n _\n b\n") {
		t.Errorf("%s", got)
	}
}

func TestLargeTexts(t *testing.T) {
	var before, after []byte
	for i := range 20_000 {
		before = fmt.Appendf(before, "%d\n}\n", i)
		after = fmt.Appendf(after, "%d;\n}\n", i)
	}
	if added, removed := Compare(before, after).Counts(); added != 20_000 || removed != 20_000 {
		t.Errorf("a change of every other line counts as +%d -%d", added, removed)
	}

	r := rand.New(rand.NewPCG(3, 4))
	noise := func() (text []byte) {
		for range WindowLines + 1000 {
			text = append(text, byte('a'+r.IntN(20)), '\n')
		}
		return text
	}
	before = noise()
	wantComplete(t, Compare(before, noise()))
	if _, ok := Merge(before, noise(), append(before, "end\n"...)); ok {
		t.Error("a rewrite was merged")
	}
}
