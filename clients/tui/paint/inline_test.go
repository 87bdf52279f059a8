package paint

import (
	"strings"
	"testing"
)

func TestInline(t *testing.T) {
	for source, want := range map[string]string{
		"***a** b* _c_d_ ~~e~~ ~f~ ~~~g~~~":  "a b c_d e ~f~ ~~~g~~~",
		"`` `a` `` b\\\nc  \nd":              "``a`` b\nc\nd",
		`\*&copy;&#35;&#x41;&notes; & \a`:    `*©#A&notes; & \a`,
		"[a *b*](<c d> 'e') [](f) [g][h]":    `a b (c d "e") (f) [g][h]`,
		"<ab:c*d*> <a b='*c*'> <!-- *d* -->": "ab:c*d* <a b='*c*'> <!-- *d* -->",
	} {
		if got := plain().inline(source, format{}).String(); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

// BenchmarkHostileInline shows the same speed at both sizes, if time is linear.
func BenchmarkHostileInline(b *testing.B) {
	s := colored()
	for _, c := range [][2]string{
		{"[", "]"}, {"*a ", "b_ "}, {"*a", "*a"}, {"a**b", "c* "}, {"*", "a*"}, {"\\``", ""}, {"<", ""}, {"<!--", ""},
		{"<a b='", ""}, {"[a](", ""}, {"[a](b (", ""}, {"![", "](a)"}, {"[", "[a](b)"}, {"&", "a"}, {"\\a", ""},
	} {
		for _, size := range []int{1 << 10, 16 << 10} {
			source := strings.Repeat(c[0], size) + strings.Repeat(c[1], size)
			b.Run(c[0]+c[1], func(b *testing.B) {
				b.SetBytes(int64(len(source)))
				for b.Loop() {
					s.Markdown(source, 80)
				}
			})
		}
	}
}
