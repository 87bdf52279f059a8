package mcp

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestNamesDoNotDependOnTheOrderOfTheList(t *testing.T) {
	long := strings.Repeat("x", 80)
	names := []string{"a.b", "a/b", "a_b", long + "1", long + "2"}
	first := qualify("mcp__s__", names)
	slices.Reverse(names)
	if again := qualify("mcp__s__", names); len(first) != len(names) || !maps.Equal(first, again) {
		t.Errorf("%v, and reversed %v", first, again)
	}
}
