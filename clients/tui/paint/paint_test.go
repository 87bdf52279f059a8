package paint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api/render"
)

var sgr = regexp.MustCompile("\x1b\\[[0-9;]*m")

// colored never runs out of time, so that a busy machine changes no colour.
func colored() *Style {
	s := NewStyle(nil, true, colorprofile.TrueColor)
	s.lexers.maxBudget = time.Minute
	return s
}

func plain() *Style { return NewStyle(nil, true, colorprofile.NoTTY) }

func stripped(lines []string) string { return sgr.ReplaceAllString(strings.Join(lines, "\n"), "") }

// checkSafe wants nothing but safe text and SGR, closed on each line.
func checkSafe(t *testing.T, lines []string) {
	t.Helper()
	for _, line := range lines {
		codes, text := sgr.FindAllString(line, -1), sgr.ReplaceAllString(line, "")
		if render.Safe(text) != text || strings.Contains(text, "\n") || codes != nil && codes[len(codes)-1] != reset {
			t.Fatalf("unsafe line %q", line)
		}
	}
}

func TestGreyStaysGreyAmong256Colours(t *testing.T) {
	for dark, want := range map[bool]string{true: "\x1b[38;5;246ma\x1b[m", false: "\x1b[38;5;242ma\x1b[m"} {
		got := NewStyle(nil, dark, colorprofile.ANSI256).Paint(Muted, "a")
		if got != want {
			t.Errorf("dark %v: %q", dark, got)
		}
	}
}

func TestProfiles(t *testing.T) {
	theme := map[string]string{"accent": "#ff0000", "text": "#123456", "warn": "nonsense"}
	for profile, want := range map[colorprofile.Profile]string{
		colorprofile.TrueColor: "\x1b[38;2;255;0;0ma\x1b[m",
		colorprofile.ANSI256:   "\x1b[38;5;196ma\x1b[m",
		colorprofile.ANSI:      "\x1b[34ma\x1b[m",
		colorprofile.ASCII:     "a",
		colorprofile.NoTTY:     "a",
	} {
		s := NewStyle(theme, false, profile)
		if got := s.Paint(Accent, "a") + s.Paint(Text, "b"); got != want+"b" {
			t.Errorf("%v: %q", profile, got)
		}
	}
	if got := NewStyle(theme, false, colorprofile.TrueColor).Paint(Warn, "a"); got != "\x1b[38;2;154;103;0ma\x1b[m" {
		t.Errorf("default colour: %q", got)
	}
	s := NewStyle(theme, true, colorprofile.ASCII)
	if got := s.Bold(s.Reverse("a") + "b\n\nc"); got != "\x1b[1m\x1b[7ma\x1b[m\x1b[1mb\x1b[m\n\n\x1b[1mc\x1b[m" {
		t.Errorf("nested: %q", got)
	}
	for _, code := range sgr.FindAllString(strings.Join(s.Markdown(answer(t), 80), ""), -1) {
		if regexp.MustCompile(`\d\d`).MatchString(code) {
			t.Errorf("a colour without colours: %q", code)
		}
	}
}

func TestWrap(t *testing.T) {
	for _, c := range []struct {
		text  string
		width int
		want  string
	}{
		{"  one two three", 10, "  one two |three"},
		{"  abcdefgh", 5, "  abc|defgh"},
		{"a\r\n\nb", 5, "a||b"},
		{"a日本語", 4, "a日|本語"},
		{"日本語。", 6, "日本|語。"},
		{"👩‍👩‍👧👩‍👩‍👧e\u0301", 1, "👩‍👩‍👧|👩‍👩‍👧|e\u0301"},
		{"\tab cd", 11, "\tab |cd"},
		{"ab", -1, "a|b"},
		{"\x1b[2J", 20, `\x1b[2J`},
	} {
		if got := strings.Join(Wrap(c.text, c.width), "|"); got != c.want {
			t.Errorf("Wrap(%q, %d) = %q, want %q", c.text, c.width, got, c.want)
		}
	}
}

func TestMarkdown(t *testing.T) {
	for _, c := range [][2]string{
		{"", ""},
		{"\ufeff# Title #\r\ntext\r\n\r\n\r\nmore\r\n", "Title\n\ntext\n\nmore"},
		{"Title\n===\n#tag C#", "Title\n\n#tag C#"},
		{"one two three four five six seven", "one two three four five\nsix seven"},
		{"*a* **b** ~~c~~ `*d*`\n~/e ~/f \\*g \\&lt; &lt;", "a b c `*d*`\n~/e ~/f *g &lt; <"},
		{"[a](b \"c\") [d](d) ![e](f)", "a (b \"c\") d e (f)"},
		{"[a][1]\n\n[1]: http://b", "[a][1]\n\n[1]: http://b"},
		{"<div id=\"*a*\">\n<!-- b -->\n</div>", "<div id=\"*a*\">\n<!-- b -->\n</div>"},
		{"- one two three four five six\n\t- b\nlazy\n-\n- c", "• one two three four\n  five six\n  ◦ b\n    lazy\n•\n• c"},
		{"9. a\n  - b\n\n10. c\n\n    d", "9. a\n   ◦ b\n\n10. c\n\n    d"},
		{"- [ ] a\n- [X] b", "[ ] a\n[✓] b"},
		{"> a\n>\n> > b\n\n> c", "│ a\n│\n│ │ b\n\n│ c"},
		{"a\n* * *\nb", "a\n\n" + strings.Repeat("─", 24) + "\n\nb"},
		{"- a\n  ```sh\n  \tb  c is far too long to fit in\n\n  ```\n- d", "• a\n\nsh\n\tb  c is far too long to fit in\n\n\n• d"},
		{"````\n```\n# a\n````\nb", "```\n# a\n\nb"},
		{"a\n\n    *b*\n\n\tc\nd", "a\n\n    *b*\n\n\tc\nd"},
		{"x\n|a|bb|c|\n|-|-:|:-:|\n|日本|1|`\\|`|\n|1|2|3|4|\ny", "x\n\na     bb   c\n────  ──  ───\n日本   1  `|`\n1      2  3|4\n\ny"},
		{"a|b\n-|-\n1|one two three four five six\n2|x<br>y", "a  b\n─  ─────────────────────\n1  one two three four\n   five six\n\n2  x\n   y"},
		{"a|b|c\n-|-|-\nlong enough|long enough|long enough", "a: long enough\nb: long enough\nc: long enough"},
		{"&#27;[2J &#x9b; &rlm;", `\x1b[2J \u009b \u200f`},
		{"[a](&#27;) \x1b]52;\a", `a (\x1b) \x1b]52;\a`},
	} {
		if got := strings.Join(plain().Markdown(c[0], 24), "\n"); got != c[1] {
			t.Errorf("%q:\n%s\nwant:\n%s", c[0], got, c[1])
		}
	}
	got := NewStyle(nil, true, colorprofile.ASCII).Markdown("**a *b* c** ~~d~~", 3)
	if want := []string{"\x1b[1ma \x1b[m\x1b[1;3mb\x1b[m", "\x1b[1mc\x1b[m \x1b[9md\x1b[m"}; !slices.Equal(got, want) {
		t.Errorf("emphasis: %q", got)
	}
}

// Each sample's "if 1" is inside a construct that opened on an earlier line, and its 42 after the end.
func TestCodeKeepsStateAcrossLines(t *testing.T) {
	s := colored()
	const block = "/* a\nb\nif 1\n*/\nint x = 42;"
	for _, c := range []struct {
		language, code string
		role           Role
	}{
		{"go", block, Muted}, {"src/my dir/A.JS", block, Muted}, {"ts", block, Muted}, {"rust,ignore", block, Muted},
		{"c", block, Muted}, {"cpp", block, Muted}, {"java", block, Muted}, {"sql", block, Muted},
		{"css", "/* a\nif 1\n*/ p { order: 42; }", Muted},
		{"go title=x", "a := `b\nif 1\n` + 42", Success},
		{"js", "a = `b\nif 1\n` + 42", Success},
		{"rs", "let a = r#\"b\nif 1\n\"#; 42", Success},
		{"py", "def f():\n  \"\"\"a\nif 1\n\"\"\"\n  return 42", Success},
		{"sh", "cat <<'EOF'\nit's\nif 1\nEOF\nexit 42", Success},
		{"sh", "echo 'a\nif 1\n' \"b\nc\" 42", Success},
		{"lua", "--[[ a\nif 1\n]] x = 42", Muted},
		{"Gemfile", "=begin\nif 1\n=end\nx = 42", Muted},
		{"toml", "a = \"\"\"\nif 1\n\"\"\"\nb = 42", Success},
		{"html", "<!-- a\nif 1\n--><script>\nx = 42\n</script>", Muted},
	} {
		lines := s.Code(c.language, c.code)
		if !slices.Contains(lines, s.Paint(c.role, "if 1")) || !strings.Contains(strings.Join(lines, ""), s.Paint(Warn, "42")) ||
			stripped(lines) != c.code {
			t.Errorf("%s: %q", c.language, lines)
		}
	}
	for language, code := range map[string]string{"json": "{\n\"a\": [\n42]}", "a.yml": "a:\n  b: 42", "Dockerfile.dev": "RUN exit 42"} {
		if lines := s.Code(language, code); !strings.Contains(lines[len(lines)-1], s.Paint(Warn, "42")) {
			t.Errorf("%s: %q", language, lines)
		}
	}
	if got := s.Code("unknown", "\tif 1\x1b\r\n\n"); !slices.Equal(got, []string{`	if 1\x1b`, ""}) {
		t.Errorf("unknown language: %q", got)
	}
}

// Unbounded, each of these lines would take years.
func TestCodeGivesUpOnHostileLines(t *testing.T) {
	s := NewStyle(nil, true, colorprofile.TrueColor)
	for language, start := range map[string]string{"js": `"`, "docker": `CMD ["`} {
		code := strings.Repeat(start+strings.Repeat(`\`, 100)+"]\n", 20) + "x"
		if got := stripped(s.Code(language, code)); got != code {
			t.Errorf("%s: %q", language, got)
		}
	}
}

func TestADiffQuotedAsCode(t *testing.T) {
	s := colored()
	got := s.Code("diff", "--- a\n+++ b\n@@ -1,2 +1,2 @@\n \tx\n--- c\n+++ \x1b\n--- d\n")
	want := []string{
		s.Bold("--- a"), s.Bold("+++ b"), s.Paint(cyan, "@@ -1,2 +1,2 @@"), " \tx",
		s.Paint(Error, "--- c"), s.Paint(Success, `+++ \x1b`), s.Bold("--- d"),
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func FuzzCode(f *testing.F) {
	s := NewStyle(nil, true, colorprofile.ANSI256)
	for i := range languages() {
		f.Add(uint8(i), "}) /* a\n*/ \"b\x1b\n' <<é\n\xff<style>`\n@@ -1,x +\n")
	}
	f.Fuzz(func(t *testing.T, n uint8, code string) {
		lines := s.Code(languages()[int(n)%len(languages())].name, code)
		checkSafe(t, lines)
		if want := strings.TrimSuffix(render.Safe(strings.TrimPrefix(code, "\ufeff")), "\n"); stripped(lines) != want {
			t.Fatalf("got %q, want %q", lines, want)
		}
		width := int(n)%20 + 2
		wrapped := Wrap(code, width)
		if strings.Join(wrapped, "") != strings.ReplaceAll(render.Safe(code), "\n", "") {
			t.Fatalf("Wrap: %q", wrapped)
		}
		for _, line := range wrapped {
			if ansi.StringWidth(line) > width {
				t.Fatalf("%q is wider than %d", line, width)
			}
		}
	})
}

func ExampleStyle_Markdown() {
	style := NewStyle(nil, true, colorprofile.NoTTY)
	fmt.Println(strings.Join(style.Markdown("# Plan\n- read the **whole** file first", 20), "\n"))
	// Output:
	// Plan
	//
	// • read the whole
	//   file first
}
