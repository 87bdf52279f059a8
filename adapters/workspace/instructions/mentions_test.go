package instructions

import (
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/extension/document/markdown"
)

func TestMentions(t *testing.T) {
	for source, want := range map[string]string{
		"@a\n- see (@b), **@c** or [@d](d)":   "a b), c** d",
		`me@example.com \@a @ x/@b @c\ d`:     `c\ d`,
		"`@a` ``x ` @b`` @c `x\n@d`":          "c",
		"a stray ` @a\n\n@b `":                "a b",
		"- one ` @a\n- two ` @b":              "a b",
		"```sh\n@a\n\n~~~\n@b\n```\n@c":       "c",
		"````\n```\n@a\n```\n````\n@b":        "b",
		"1. ~~~\n   @a\n   ~~~\n@b":           "b",
		"> ```\n> @a\n> ```\n> @b":            "b",
		"```@a``` @b\n@c":                     "b c",
		"@a\n```\n@b":                         "a",
		"<!-- @a\n\n@b --> @c\n<!-- @d -->\n": "c",
	} {
		if got := strings.Join(slices.Collect(mentions(source)), " "); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

func FuzzMentions(f *testing.F) {
	f.Add("@a `@b`\n- ```\n@c\n```\n<!-- @d --> (@e\\ f#g).")
	f.Fuzz(func(t *testing.T, source string) {
		for mention := range mentions(source) {
			if mention == "" || strings.ContainsAny(mention, "`\n") || !strings.Contains(source, "@"+mention) || len(markdown.CandidatePaths(mention)) == 0 {
				t.Errorf("got %q", mention)
			}
		}
		fence := strings.Repeat("~", len(source)+3)
		if got := slices.Collect(mentions(fence + "\n" + source + "\n" + fence + "\n@end")); !slices.Equal(got, []string{"end"}) {
			t.Errorf("in a fence, got %q", got)
		}
	})
}
