package search

import (
	"regexp/syntax"
	"slices"
	"testing"
)

func TestSpellings(t *testing.T) {
	for pattern, want := range map[string][]string{
		`ErrShort|ErrLong`:    {"ErrShort", "ErrLong"},
		`Read|ReadAll`:        {"Read", "ReadAll"},
		`(get|put)(Name|Age)`: {"getName", "getAge", "putName", "putAge"},
		`one|t.o`:             nil,
		`(one|two)+`:          nil,
		`one|(?i:two)`:        nil,
		`one|t\x{FFFD}o`:      nil,
		`(ab|cd)(ab|cd)(ab|cd)(ab|cd)(ab|cd)(ab|cd)`: nil,
	} {
		tree, err := syntax.Parse(pattern, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		if got := spellings(tree); !slices.Equal(got, want) {
			t.Errorf("%s: want %q, got %q", pattern, want, got)
		}
	}
}
