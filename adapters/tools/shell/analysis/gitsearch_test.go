package analysis

import (
	"slices"
	"testing"
)

func TestGitStashShowMayEndWithDashes(t *testing.T) {
	dir, _ := newRepository(t, ".git/HEAD")
	for command, want := range map[string][]string{
		"git stash show --":          {"--"},
		"git stash show -p stash --": {"stash", "--"},
	} {
		_, searches := AnalyzeSearches(command, dir, func(string) string { return "" })
		if len(searches) != 1 {
			t.Fatalf("%s makes %d searches", command, len(searches))
		}
		if git := searches[0].Git; git.Command != "stash show" || !slices.Equal(git.Operands, want) {
			t.Errorf("%s is screened as %+v", command, git)
		}
	}
}
