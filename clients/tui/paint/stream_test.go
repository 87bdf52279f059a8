package paint

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

func answer(t testing.TB) string {
	data, err := os.ReadFile("testdata/answer.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// streamed writes text in random pieces, and looks at the live part now and then.
func streamed(t *testing.T, s *Style, text string, width int, r *rand.Rand) (lines []string) {
	stream := s.NewStream(width)
	for text != "" {
		n := min(len(text), 1+r.IntN(1<<r.IntN(8)))
		lines, text = append(lines, stream.Write(text[:n])...), text[n:]
		if r.IntN(8) == 0 {
			checkSafe(t, stream.Live())
		}
	}
	return append(lines, stream.Close()...)
}

// Random Markdown with numbered words, all of which must come out.
func TestAnySplitGivesTheSameLines(t *testing.T) {
	pieces := []string{
		"\n", "\n", "\n", "\n\n", "\r\n", "\r", " ", "  ", "\t", "\n    ", "\n- ", "\n  - ", "\n1. ", "\n> ", "- [ ] ", "\n# ", "\n---\n",
		"*", "**", "~~", "`", "_", "[", "](", ")", "![", "<b ", ">", "<!--", "-->", "\\", "|", "\na|b\n-|-\n", "\n|", "&#27;", "&#x202e;", "&amp;",
		"\x1b[2J", "\u009b", "\u202e", "\xff\xfe", "\xe6", "日本語", "👩‍👩‍👧", "/*", "*/", `"`,
		strings.Repeat("so on ", 70), strings.Repeat("語", 150), strings.Repeat(" ", 400),
	}
	s := colored()
	codeMarks := regexp.MustCompile("[`~ \t]")
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		code, width := seed%2 == 0, []int{1, 2, 10, 40, 80}[r.IntN(5)]
		var text string
		words := 0
		for range r.IntN(120) {
			switch n := r.IntN(30); {
			case n < 8:
				text, words = text+string(rune(0x400+words)), words+1
			case n == 8 && code:
				text += []string{"\n```go\n", "\n```\n", "\n  ~~~js\n"}[r.IntN(3)]
			default:
				text += pieces[r.IntN(len(pieces))]
			}
		}
		want := s.Markdown(text, width)
		checkSafe(t, want)
		if got := streamed(t, s, text, width, r); !slices.Equal(got, want) {
			t.Fatalf("seed %d: %q\ngot  %q\nwant %q", seed, text, got, want)
		}
		shown := stripped(want)
		for i := range words {
			if !strings.ContainsRune(shown, rune(0x400+i)) {
				t.Fatalf("seed %d: %c of %q is not in %q", seed, 0x400+i, text, shown)
			}
		}
		prose := codeMarks.ReplaceAllString(text, "") + "\n- > 10. a b\n- [x] " + strings.Repeat("so 日本 ", 99)
		for _, line := range s.Markdown(prose, width) {
			if ansi.StringWidth(line) > max(width, 2) {
				t.Fatalf("seed %d: %q is wider than %d", seed, line, width)
			}
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add(answer(f), uint8(40), uint64(1))
	f.Add("> - a|b\n>   -|-\n>   &#27;|\xe6\x97\r\n"+strings.Repeat("*a* `b` [c](d) ", 60), uint8(1), uint64(2))
	s := NewStyle(nil, true, colorprofile.ANSI256)
	s.lexers.maxBudget = 0 // FuzzCode has the lexers, whose colours depend on the clock
	f.Fuzz(func(t *testing.T, text string, width uint8, seed uint64) {
		want := s.Markdown(text, int(width))
		checkSafe(t, want)
		if got := streamed(t, s, text, int(width), rand.New(rand.NewPCG(seed, 0))); !slices.Equal(got, want) {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	})
}

func TestWhenLinesFinish(t *testing.T) {
	stream := plain().NewStream(40)
	for _, step := range []struct{ delta, finished, live string }{
		{"one \xe6\x97", "", "one"},
		{"\xa5\r", "", "one 日"},
		{"\n\n- a\n", "one 日", "|• a"},
		{"- b\n", "|• a", "• b"},
		{"```go\nx\ny", "• b||go|x", "y"},
		{"\n``", "y", ""},
		{"`\n\na|b\n-|-\n1|2\n", "", "|a  b|─  ─|1  2"},
		{"333|4\n\n", "|a    b|───  ─|1    2|333  4", ""},
	} {
		finished, live := strings.Join(stream.Write(step.delta), "|"), strings.Join(stream.Live(), "|")
		if finished != step.finished || live != step.live {
			t.Errorf("after %q: finished %q, live %q", step.delta, finished, live)
		}
	}
	stream.Write("one two")
	stream.Live()
	stream.SetWidth(3)
	if live, rest := stream.Live(), stream.Close(); !slices.Equal(live, rest) || strings.Join(rest, "|") != "|one|two" {
		t.Errorf("after SetWidth: live %q, then %q", live, rest)
	}
	if live, rest := stream.Live(), stream.Close(); live != nil || rest != nil {
		t.Errorf("after Close: live %q, then %q", live, rest)
	}
}

func TestLongParagraphHasNoSeams(t *testing.T) {
	for _, c := range [][2]string{
		{"some **bold words** and [a link](to) here, ", "some bold words and a link (to) here, "},
		{"日本語の**文章**", "日本語の文章"},
		{"a *b\nc* d\n", "a b\nc d\n"},
	} {
		var want []string
		for _, line := range (spans{{text: strings.TrimSpace(strings.Repeat(c[1], 200))}}).wrap(37) {
			want = append(want, line.String())
		}
		if got := plain().Markdown(strings.Repeat(c[0], 200), 37); !slices.Equal(got, want) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

// endless holds texts that go on for ever: a start, and what repeats.
var endless = map[string][2]string{
	"words":     {"", "some **bold** words "},
	"one word":  {"", "x"},
	"marks":     {"e", "\u0301"},
	"lines":     {"", "a\n"},
	"brackets":  {"", "[*`a_"},
	"nesting":   {"", "> - "},
	"list":      {"", "- an item with `code`\n"},
	"table":     {"a|b|c\n-|-|-\n", "one|`two`|three\n"},
	"code":      {"```go\n", "\tif x := f(1, \"a\"); x > 2 { // b\n"},
	"comment":   {"```c\n/*", " a comment\n"},
	"code line": {"```js\n", "a=1;"},
}

func TestLiveStaysShort(t *testing.T) {
	for name, text := range endless {
		stream, most := plain().NewStream(80), 16
		if name == "table" {
			most = batchRows + 2
		}
		stream.Write(text[0])
		for range 100 {
			stream.Write(strings.Repeat(text[1], 1+250/len(text[1])))
			if live := stream.Live(); len(live) > most || len(fmt.Sprint(live)) > 2*maxRowBytes {
				t.Fatalf("%s: %d lines, %d bytes", name, len(live), len(fmt.Sprint(live)))
			}
		}
	}
}

// BenchmarkSecond streams 5,000 deltas of five bytes, and draws 60 frames.
func BenchmarkSecond(b *testing.B) {
	run := func(name, start, part string) {
		b.Run(name, func(b *testing.B) {
			stream := colored().NewStream(80)
			text := strings.Repeat(part, 1+25_000/len(part))
			stream.Write(start + text)
			for b.Loop() {
				for i := 0; i < len(text); i += 5 {
					if stream.Write(text[i:min(i+5, len(text))]); i%415 == 0 {
						stream.Live()
					}
				}
			}
		})
	}
	run("answer", "", answer(b))
	for name, text := range endless {
		run(name, text[0], text[1])
	}
}
