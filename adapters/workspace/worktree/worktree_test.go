package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	os.Exit(m.Run())
}

// site is a folder with a repository of one commit, and a place for worktrees.
type site struct {
	Git
	t                 *testing.T
	dir, repo, parent string
}

func newSite(t *testing.T) *site {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	pool := proc.NewPool(t.TempDir())
	t.Cleanup(pool.Close)
	s := &site{t: t, dir: dir, repo: dir + "/my repo", parent: dir + "/trees"}
	s.Git = Git{Processes: pool.For(proc.Owner{}), Umask: 0o022, Environ: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0",
	}}
	s.sh(dir, `git config --global user.name test; git config --global user.email test@example.com
		git init -q -b main "my repo"; cd "my repo"; echo 1 >a; echo '*.log' >.gitignore; git add .; git commit -qm first`)
	return s
}

func (s *site) sh(dir, script string) string {
	s.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append([]string{"REPO=" + s.repo}, s.Environ...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (s *site) create(name string) api.Worktree {
	s.t.Helper()
	w, err := s.Create(s.t.Context(), s.repo, s.parent, name, nil)
	check(s.t, err)
	w.Stage = ""
	return w
}

func (s *site) leave(w api.Worktree) string {
	s.t.Helper()
	kept, err := s.Leave(s.t.Context(), w)
	check(s.t, err)
	return kept
}

func (s *site) wantNoTrace() {
	s.t.Helper()
	entries, _ := os.ReadDir(s.parent)
	if left := s.sh(s.repo, `git branch --list 'luc/*'; git worktree list | tail -n +2`); left != "" || len(entries) > 0 {
		s.t.Errorf("left behind: %s %v", left, entries)
	}
}

// snapshot lists every file of the site, git's own too, with its time and size.
func (s *site) snapshot() (all string) {
	check(s.t, filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			all += fmt.Sprintln(path, info.ModTime(), info.Size())
		}
		return err
	}))
	return all
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if api.CodeOf(err) != api.CodeInvalidParams || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

func TestCreateStartsFromHeadAndLeavesTheRepositoryAlone(t *testing.T) {
	s := newSite(t)
	head := s.sh(s.repo, `echo mine >a; mkdir sub ../trees; ln -s trees ../link; git rev-parse HEAD`)
	client := s.Git
	client.Umask, client.Environ = 0o077, append([]string{"GIT_DIR=/nowhere", "GIT_INDEX_FILE=" + s.repo + "/.git/index"}, s.Environ...)
	w, err := client.Create(t.Context(), s.repo+"/sub", s.dir+"/link", "fix-1.2", nil)
	if want := (api.Worktree{Name: "fix-1.2", Path: s.parent + "/fix-1.2", Branch: "luc/fix-1.2", Base: head, From: s.repo, Stage: api.StageCheckedOut}); err != nil || w != want {
		t.Fatalf("got %+v, %v", w, err)
	}
	if got := s.sh(w.Path, `cat a; git branch --show-current; git status -s; ls -l a | cut -c1-10; cd "$REPO"; git status -sb`); got != "1\nluc/fix-1.2\n-rw-------\n## main\n M a" {
		t.Error(got)
	}
	if kept := s.leave(w) + s.leave(w); kept != "" {
		t.Error(kept)
	}
	s.wantNoTrace()
}

func TestAParentInTheRepositoryStaysOutOfItsStatus(t *testing.T) {
	s := newSite(t)
	s.parent = s.repo + "/.luc/worktrees"
	w := s.create("")
	if got := s.sh(w.Path, `touch new; git status -s; git -C "$REPO" status -s`); got != "?? new" {
		t.Error(got)
	}
	s.sh(w.Path, `rm .git`)
	_, err := s.Leave(t.Context(), w)
	refused(t, err, "no longer a worktree")
	_, err = s.Create(t.Context(), s.repo, s.parent, w.Name, nil)
	refused(t, err, "is no worktree")
}

func TestCreateEntersWhatExists(t *testing.T) {
	s := newSite(t)
	w := s.create("x")
	s.sh(w.Path, `echo 2 >a; git commit -qam second; echo draft >b; git -C "$REPO" commit -q --allow-empty -m later`)
	before := s.snapshot()
	if again := s.create("x"); again != w || s.snapshot() != before {
		t.Errorf("got %+v, or a file changed", again)
	}
	for _, removal := range []string{`rm -r ../trees/x`, `git worktree remove ../trees/x`} {
		s.sh(s.repo, removal)
		if again := s.create("x"); again != w || s.sh(w.Path, `cat a`) != "2" {
			t.Errorf("after %s: %+v", removal, again)
		}
	}
	s.sh(w.Path, `git switch -qc topic`)
	if w = s.create("x"); w.Branch != "topic" || s.leave(w) != "" || s.sh(s.repo, `git show topic:a`) != "2" {
		t.Errorf("got %+v", w)
	}
	s.wantNoTrace()
}

func TestCreateRefuses(t *testing.T) {
	s := newSite(t)
	create := func(g Git, repository, name string) error {
		_, err := g.Create(t.Context(), repository, s.parent, name, nil)
		return err
	}
	for _, name := range []string{"..", "../x", "a/b", "-f", ".x", "a b", "a..b", "a.", "a.lock", "é", "a@{1}", "a\n", strings.Repeat("a", 65)} {
		refused(t, create(s.Git, s.repo, name), "cannot name a worktree")
	}
	refused(t, create(Git{Processes: s.Processes}, s.repo, "x"), "not on PATH")
	refused(t, create(s.Git, s.dir, "x"), "is not in a git repository")
	s.sh(s.dir, `git init -q empty`)
	refused(t, create(s.Git, s.dir+"/empty", "x"), "has no commit")
	s.sh(s.repo, `git branch luc`)
	refused(t, create(s.Git, s.repo, "x"), "'refs/heads/luc' exists")
	s.sh(s.repo, `git branch -d luc; echo 'a filter=f' >.git/info/attributes; git config filter.f.smudge false; git config filter.f.required true`)
	refused(t, create(s.Git, s.repo, "x"), "filter f failed")
	s.wantNoTrace()

	s.sh(s.repo, `rm .git/info/attributes; mkdir -p ../trees/folder; ln -s "$REPO" ../trees/link; git worktree add -q --lock --reason initializing ../trees/half`)
	refused(t, create(s.Git, s.repo, "folder"), "is no worktree")
	refused(t, create(s.Git, s.repo, "link"), "is no worktree")
	refused(t, create(s.Git, s.repo, "half"), "files are missing")
	_, err := s.Leave(t.Context(), api.Worktree{Name: "x", Path: s.repo, From: s.repo})
	refused(t, err, "no longer a worktree")
}

func TestLeaveKeepsWork(t *testing.T) {
	const commit = `echo 2 >a; git commit -qam second; `
	const submodule = `git -c protocol.file.allow=always submodule -q add "$REPO" lib; git commit -qm lib; git branch saved; `
	for name, c := range map[string]struct{ script, want string }{
		"changed":          {`echo 2 >a`, "on the branch luc/x. It has 1 changed file (a)."},
		"deleted":          {`rm a`, "1 changed file (a)"},
		"staged":           {`echo 2 >a; git add a; echo 1 >a`, "1 changed file (a)"},
		"untracked":        {`git config status.showUntrackedFiles no; touch "b c" d e f g h`, `6 untracked paths ("b c", d, e, f, g, …)`},
		"ignored":          {`touch run.log`, "1 ignored path (run.log)"},
		"nested":           {`git init -q inner`, "1 untracked path (inner/)"},
		"assume-unchanged": {`git update-index --assume-unchanged a; echo 2 >a`, "skip-worktree file (a)"},
		"skip-worktree":    {`git update-index --skip-worktree a; echo 2 >a`, "skip-worktree file (a)"},
		"commit":           {commit, "1 unmerged commit"},
		"detached":         {`git switch -q --detach; ` + commit, "on a detached HEAD at"},
		"detached earlier": {`git switch -q --detach; ` + commit + `git switch -q luc/x`, "1 unmerged commit"},
		"other branch":     {commit + `git switch -qc topic main`, "branch topic (it was made on luc/x). It has 1 unmerged commit"},
		"own ref":          {commit + `git update-ref refs/worktree/w HEAD; git reset -q --hard main`, "1 unmerged commit"},
		"merge":            {`git switch -qc topic; git commit -q --allow-empty -m e; git switch -q luc/x; git merge --no-ff --no-commit topic`, "a merge in progress"},
		"rebase":           {`GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD`, "a rebase in progress"},
		"bisection":        {`git bisect start`, "a bisection in progress"},
		"lock":             {`git worktree lock .`, "a lock"},
		"submodule":        {submodule, "1 submodule (lib)"},
		"submodule's past": {submodule + `git submodule -q deinit lib`, "history of a submodule"},
		"unborn branch":    {`git checkout -q --orphan fresh`, "2 changed files"},
		"folder deleted":   {`git switch -q --detach; ` + commit + `rm -r "$PWD"`, "its folder is missing"},
		"worktree removed": {commit + `git worktree remove .`, "is gone, but its branch luc/x is kept"},
		"base left behind": {`cd "$REPO"; git commit -q --amend -m other`, "1 unmerged commit"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			w := s.create("x")
			s.sh(w.Path, c.script)
			before := s.snapshot()
			if kept := s.leave(w); !strings.Contains(kept, c.want) || !strings.Contains(kept, w.Path) {
				t.Errorf("got %q, want %q", kept, c.want)
			}
			if s.snapshot() != before {
				t.Error("a file changed")
			}
		})
	}
}

func TestLeaveRemovesWhatIsSafeElsewhere(t *testing.T) {
	const commit = `echo 2 >a; git commit -qam second; `
	for name, script := range map[string]string{
		"merged":           commit + `git commit -q --amend -m better; git -C "$REPO" merge -q luc/x`,
		"pushed":           commit + `git update-ref refs/remotes/origin/x HEAD`,
		"detached holder":  commit + `git -C "$REPO" switch -q --detach luc/x`,
		"renamed":          commit + `git branch -m topic`,
		"stashed":          `echo 2 >a; git stash -q`,
		"touched":          `touch -t 200001010000 a; mkdir empty`,
		"sparse":           `git sparse-checkout set --no-cone /.gitignore`,
		"unused submodule": `mkdir lib; git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),lib"; git commit -qm lib; git tag saved`,
		"folder deleted":   `rm -r "$PWD"`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			w := s.create("x")
			s.sh(w.Path, script)
			if kept := s.leave(w); kept != "" {
				t.Error(kept)
			}
			s.wantNoTrace()
		})
	}
}

func TestAWorktreeOutlivesTheOneItWasMadeFrom(t *testing.T) {
	s := newSite(t)
	outer := s.create("outer")
	head := s.sh(outer.Path, `git commit -q --allow-empty -m second; git rev-parse HEAD`)
	inner, err := s.Create(t.Context(), outer.Path, s.parent, "inner", nil)
	if err != nil || inner.Base != head || inner.From != outer.Path {
		t.Fatalf("got %+v, %v", inner, err)
	}
	if kept := s.leave(outer); kept != "" {
		t.Error(kept)
	}
	if kept := s.leave(inner); !strings.Contains(kept, "1 unmerged commit") {
		t.Errorf("got %q", kept)
	}
}

func TestNoHookOrMonitorRuns(t *testing.T) {
	s := newSite(t)
	s.sh(s.repo, `for h in post-checkout reference-transaction post-index-change monitor; do
			printf '#!/bin/sh\necho %s >>"$HOME/ran"\n' $h >.git/hooks/$h; chmod +x .git/hooks/$h
		done; git config core.fsmonitor "'$REPO/.git/hooks/monitor'"`)
	if kept := s.leave(s.create("x")); kept != "" || exists(s.dir+"/ran") {
		t.Fatalf("kept %q; ran %s", kept, s.sh(s.dir, `cat ran`))
	}
	if ran := s.sh(s.repo, `{ git worktree add ../plain; git status; } >/dev/null 2>&1; sort -u ../ran`); len(strings.Fields(ran)) != 4 {
		t.Errorf("plain git ran only %q", ran)
	}
}

func TestSixteenAtOnce(t *testing.T) {
	s := newSite(t)
	var shared, own [16]api.Worktree
	atOnce := func(do func(i int) error) {
		var all sync.WaitGroup
		for i := range own {
			all.Go(func() {
				if err := do(i); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
	}
	atOnce(func(i int) (err error) {
		if own[i], err = s.Create(t.Context(), s.repo, s.parent, "", nil); err == nil {
			shared[i], err = s.Create(t.Context(), s.repo, s.parent, "shared", nil)
		}
		return err
	})
	if got := s.sh(s.parent, `cat */a`); len(strings.Fields(got)) != 17 {
		t.Errorf("the worktrees hold %q", got)
	}
	atOnce(func(i int) error {
		_, first := s.Leave(t.Context(), own[i])
		_, second := s.Leave(t.Context(), shared[i])
		return errors.Join(first, second)
	})
	s.wantNoTrace()
}

func TestWaitingForAnotherCanBeCancelled(t *testing.T) {
	s := newSite(t)
	r, err := s.open(s.repo)
	check(t, err)
	other, err := r.lock(t.Context())
	check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Create(ctx, s.repo, s.parent, "x", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	other.Close()
	s.create("x")
}

func FuzzListings(f *testing.F) {
	f.Add("worktree /a\nHEAD 00\nbranch refs/heads/b\nlocked why\n\nworktree /b\nbare\n")
	f.Add("?? a\x00!! b\x00 M c\x00")
	f.Add("S 100644 ab 0\ta\x00H 160000 ab 0\tb\x00")
	f.Add("fix-1.2")
	f.Fuzz(func(t *testing.T, text string) {
		var changed []string
		for _, change := range parseStatus(text) {
			changed = append(changed, change.path)
		}
		if name := nameFrom(text); !isValidName(name) || !isValidName(numbered(name, 1000)) {
			t.Errorf("%q became the name %q", text, name)
		}
		all := func(entry) bool { return true }
		for _, names := range [][]string{changed, parseIndex(text).paths(all), parseTree(text).paths(all)} {
			if phrase := strings.Join(appendCount(nil, "file", names), ""); strings.ContainsAny(phrase, "\x00\n\x1b") {
				t.Errorf("%q has a control character", phrase)
			}
		}
		for _, w := range parseList(text) {
			if !strings.Contains(text, w.path) {
				t.Errorf("the path %q is made up", w.path)
			}
		}
		if path := filepath.Join("/parent", text); isValidName(text) && (filepath.Base(path) != text || !tool.Within(path, "/parent")) {
			t.Errorf("%q passes for a name", text)
		}
	})
}
