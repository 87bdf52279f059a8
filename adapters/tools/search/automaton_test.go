package search

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

func drawFrom(random *rand.Rand, most int, parts ...string) string {
	var drawn strings.Builder
	for range 1 + random.IntN(most) {
		drawn.WriteString(parts[random.IntN(len(parts))])
	}
	return drawn.String()
}

func TestAutomatonMissesNoMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	ruledOut := 0
	for range 1500 {
		pattern := drawFrom(random, 5, "a", "k", "é", "日", ".", `\w`, `\W`, `\s`, `\pL`, "[^a]", `\x{FFFD}`, `\r`,
			"^", "$", `\A`, `\z`, `\b`, `\B`, "*", "+", "?", "{2}", "|", "(a|é)")
		multiline := random.IntN(3) == 0
		e, err := compile(pattern, random.IntN(2) == 0, multiline)
		if err != nil {
			continue
		}
		a := newAutomaton(e.program, multiline)
		for range 30 {
			text := []byte(drawFrom(random, 6, "a", "A", "k", "\u212a", "é", "É", "日", " ", "\r", "\n", "\r\n", "\xe9", "\x80"))
			next := a.next(text, 0)
			if next == len(text) {
				ruledOut++
			}
			if multiline && next == len(text) && e.re.Match(text) {
				t.Fatalf("%q matches %q", pattern, text)
			}
			for at := 0; !multiline && at < len(text) && lineEnd(text, at) <= next; at = lineEnd(text, at) {
				if e.re.Match(e.body(text[at:lineEnd(text, at)])) {
					t.Fatalf("%q matches %q at %d, before %d", pattern, text, at, next)
				}
			}
		}
	}
	if ruledOut < 10_000 {
		t.Errorf("only %d texts were ruled out", ruledOut)
	}
}

func TestAFullAutomatonLeavesLinesToTheRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var lines []string
	for range 300 {
		lines = append(lines, drawFrom(random, 200, "a", "b", "c", "d"))
	}
	tr := newTree(t, map[string]string{"f": strings.Join(lines, "\n") + "\n" + strings.Repeat("ad", 7) + "ax\n"})
	tr.gives("Grep", input{"pattern": "[ab][a-d]{14}[xy]", "output_mode": "count"}, "f:1")
}

func TestNameCheckPassesEveryMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 20_000 {
		pattern := drawFrom(random, 6, "a", "b", "/", "*", "**", "?", "{", "}", ",", "{a,b}", "{a,}", "[", "]", `\`)
		if checkGlob(pattern) != nil {
			continue
		}
		passes := nameCheck(pattern, strings.ToLower)
		for range 20 {
			name := drawFrom(random, 3, "a", "b", ",", "{", "}")
			path := drawFrom(random, 1, "", "a/", "a/b/") + name
			if doublestar.MatchUnvalidated(pattern, path) && !passes(name) {
				t.Fatalf("%q matches %q", pattern, path)
			}
		}
	}
}
