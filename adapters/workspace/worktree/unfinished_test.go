package worktree

import "testing"

func TestCreateFinishesWhatAKillHasLeft(t *testing.T) {
	const mark = `mkdir -p ../trees; touch ../trees/.x@unfinished; `
	for name, c := range map[string]struct{ left, status string }{
		"only the marker":    {mark, ""},
		"an empty folder":    {mark + `git branch luc/x; mkdir ../trees/x`, ""},
		"no files yet":       {mark + `git worktree add -q --no-checkout -b luc/x ../trees/x`, ""},
		"git's own lock":     {`git worktree add -q --no-checkout --lock --reason initializing -b luc/x ../trees/x; echo mine >../trees/x/new`, "?? new"},
		"a folder set aside": {mark + `git worktree add -q --no-checkout -b luc/x ../trees/x; cd ../trees; echo mine >x/a; mv x .x@unfinished-1`, "M a"},
		"whole, and in use":  {mark + `git worktree add -q -b luc/x ../trees/x; cd ../trees/x; git rm -q a`, "D  a"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.sh(s.repo, c.left)
			w := s.create("x")
			status := s.sh(w.Path, `git status --short`)
			beside := s.sh(s.parent, `ls -A`)
			if status != c.status || beside != "x" || w.Branch != "luc/x" {
				t.Errorf("status %q, in the parent %q, branch %q", status, beside, w.Branch)
			}
		})
	}
}
