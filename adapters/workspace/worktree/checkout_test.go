package worktree

import (
	"cmp"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/luc-harness/luc/api"
)

// withSubmodules gives the repository the submodule lib, which has the submodule deep, and an unused
// submodule. Their origins are then deleted.
const withSubmodules = `alias sub='git -c protocol.file.allow=always submodule -q'
	for r in deep lib; do git init -q ../$r; (cd ../$r; echo $r >file; echo '*.log' >.gitignore; git add .; git commit -qm $r); done
	(cd ../lib; sub add ../deep deep; git commit -qm deep)
	sub add --name vendor/the.lib ../lib lib; sub add ../deep unused; sub update --init --recursive; git commit -qm submodules
	sub deinit unused; rm -rf ../lib ../deep
	`

func (s *site) reserve(name string) api.Worktree {
	s.t.Helper()
	w, err := s.Reserve(s.t.Context(), s.repo, s.parent, name)
	check(s.t, err)
	return w
}

func (s *site) checkOut(name string, copyPatterns ...string) api.Worktree {
	s.t.Helper()
	w := s.reserve(name)
	check(s.t, s.CheckOut(s.t.Context(), w, copyPatterns))
	return w
}

// want runs a script, and compares the words that it prints.
func (s *site) want(dir, script, want string) {
	s.t.Helper()
	got := strings.Join(strings.Fields(s.sh(dir, script)), " ")
	if got != want {
		s.t.Errorf("%s\n got %q\nwant %q", script, got, want)
	}
}

func (s *site) wantRemovedByLeave(w api.Worktree) {
	s.t.Helper()
	kept := s.leave(w)
	if kept != "" {
		s.t.Error(kept)
	}
	s.wantNoTrace()
}

func TestReserveMakesAFreeNameOfAnyText(t *testing.T) {
	s := newSite(t)
	s.sh(s.repo, `git branch luc/branch; git branch luc/tree/leaf; git pack-refs --all; mkdir -p ../trees/folder`)
	long := strings.Repeat("a", 64)
	for _, c := range [][2]string{
		{"fix_1.2", "fix_1.2"}, {"FIX_1.2", "FIX_1.2-2"}, {"fix_1.2", "fix_1.2-3"},
		{" Café: ../über!\n", "Cafe-uber"}, {"x.lock", "x-lock"},
		{"branch", "branch-2"}, {"tree", "tree-2"}, {"folder", "folder-2"}, {long + "b", long}, {long, long[2:] + "-2"},
	} {
		w := s.reserve(c[0])
		if w.Name != c[1] || w.Branch != "luc/"+c[1] || exists(w.Path) || !Unfinished(w.Path) || !Missing(w) {
			t.Errorf("%q became %+v", c[0], w)
		}
	}
	name := s.reserve("日本語").Name
	if !isValidName(name) {
		t.Errorf("got %q", name)
	}

	s.sh(s.repo, `git worktree add -q ../linked; git init -q ../empty`)
	w, err := s.Reserve(t.Context(), s.dir+"/linked", s.dir+"/other trees", "x-lock")
	if err != nil || w.Name != "x-lock-2" {
		t.Errorf("another checkout of the repository got %+v, %v", w, err)
	}
	_, err = s.Reserve(t.Context(), s.dir+"/empty", s.parent, "x")
	refused(t, err, "has no commit")
	_, err = s.Reserve(t.Context(), s.dir, s.parent, "x")
	refused(t, err, "is not in a git repository")
	_, err = Git{Processes: s.Processes}.Reserve(t.Context(), s.repo, s.parent, "x")
	refused(t, err, "not on PATH")
}

func TestCheckoutsRunAtOnce(t *testing.T) {
	s := newSite(t)
	// Each checkout waits in a filter, until all have got there.
	s.sh(s.repo, `mkfifo ../arrived ../go; echo 'a filter=wait' >.git/info/attributes
		git config filter.wait.smudge 'echo >"$HOME/arrived"; read -r line <"$HOME/go"; cat'`)
	arrived, err := os.OpenFile(s.dir+"/arrived", os.O_RDWR, 0)
	check(t, err)
	defer arrived.Close()
	proceed, err := os.OpenFile(s.dir+"/go", os.O_RDWR, 0)
	check(t, err)
	defer proceed.Close()
	var trees [4]api.Worktree
	var all sync.WaitGroup
	for i := range trees {
		all.Go(func() {
			var err error
			trees[i], err = s.Reserve(t.Context(), s.repo, s.parent, "x")
			err = cmp.Or(err, s.CheckOut(t.Context(), trees[i], nil))
			if err != nil {
				t.Error(err)
				_, _ = arrived.WriteString("\n")
			}
		})
	}
	for range trees {
		_, err = arrived.Read(make([]byte, 1))
		check(t, err)
	}
	check(t, s.Remove(t.Context(), s.reserve("meanwhile")))
	_, err = proceed.WriteString(strings.Repeat("\n", len(trees)))
	check(t, err)
	all.Wait()
	s.want(s.parent, `ls -A; cat */a`, "x x-2 x-3 x-4 1 1 1 1")
}

func TestCheckOutStartsAtTheBaseAndCanBeRepeated(t *testing.T) {
	s := newSite(t)
	w := s.reserve("x")
	s.sh(s.repo, `echo 2 >a; git commit -qam later; echo secret >a.log`)
	check(t, s.CheckOut(t.Context(), w, nil))
	s.want(w.Path, `cat a; git branch --show-current; ls -A ..`, "1 luc/x x")
	before := s.snapshot()
	check(t, s.CheckOut(t.Context(), w, []string{"*"}))
	if s.snapshot() != before || Missing(w) {
		t.Error("a whole worktree was changed, or counts as missing")
	}
	check(t, s.Remove(t.Context(), w))
	check(t, s.CheckOut(t.Context(), w, []string{"*"}))
	s.want(w.Path, `cat a a.log`, "1 secret")
}

func TestCheckOutFillsSubmodulesWithoutTheirOrigins(t *testing.T) {
	s := newSite(t)
	s.sh(s.repo, withSubmodules+`echo mine >lib/file; echo key >lib/deep/key.log; git -C lib commit -qam 'not recorded'`)
	before := s.sh(s.repo, `git status -s; git submodule status --recursive`)
	w := s.checkOut("x", "key.log")
	s.want(w.Path, `cat lib/file lib/deep/file lib/deep/key.log; ls -A unused; git status -s; git submodule status --recursive | cut -c1`,
		"lib deep key -")
	s.want(w.Path, `git -C lib remote get-url origin; git submodule -q update lib; git -C lib status -s`, s.dir+"/lib")
	s.wantRemovedByLeave(w)
	if after := s.sh(s.repo, `git status -s; git submodule status --recursive`); after != before {
		t.Errorf("the checkout went from %q to %q", before, after)
	}

	for script, want := range map[string]string{
		`echo 2 >lib/deep/file`: "1 changed file (lib/deep/file)",
		`touch lib/new`:         "1 untracked path (lib/new)",
		`touch unused/new`:      "1 submodule (unused)",
		`cd lib; git commit -q --allow-empty -m lost; git checkout -q HEAD^`: "1 submodule (lib)",
		`cd lib; echo 2 >file; git stash -q`:                                 "1 submodule (lib)",
	} {
		w = s.checkOut("x")
		s.sh(w.Path, script)
		kept := s.leave(w)
		if !strings.Contains(kept, want) {
			t.Errorf("after %s: %q", script, kept)
		}
		check(t, s.MarkSaved(t.Context(), w, Applied))
		s.wantRemovedByLeave(w)
	}
}

func TestCheckOutGoesOnAfterASubmoduleHasFailed(t *testing.T) {
	s := newSite(t)
	s.sh(s.repo, withSubmodules+`git clone -q lib ../ahead; git -C ../ahead commit -q --allow-empty -m ahead
		git update-index --cacheinfo "160000,$(git -C ../ahead rev-parse HEAD),lib"; git commit -qm pulled`)
	w := s.reserve("x")
	refused(t, s.CheckOut(t.Context(), w, nil), "git submodule update")
	if !Missing(w) {
		t.Error("the worktree passes for whole")
	}
	s.sh(w.Path, `echo draft >mine.log; mv ../../ahead ../../lib`)
	check(t, s.CheckOut(t.Context(), w, nil))
	s.want(w.Path, `git -C lib log -1 --format=%s; cat lib/deep/file mine.log; ls -A ..`, "ahead deep draft x")
}

func TestTheCheckoutMayBeASubmoduleOrALinkedWorktree(t *testing.T) {
	s := newSite(t)
	s.sh(s.repo, withSubmodules+`git worktree add -q ../linked`)
	for from, script := range map[string]string{s.repo + "/lib": `cat deep/file`, s.dir + "/linked": `ls -A lib; echo deep`} {
		s.repo = from
		w := s.checkOut("x")
		s.want(w.Path, script+`; git status -s; echo new >new`, "deep")
		s.wantDifference(w.Path, w.Base, "new=absent")
		s.commit("task", file("new", "new\n"))
		s.want(from, `git show HEAD:new; git status -s`, "new D new")
		check(t, s.Remove(t.Context(), w))
		s.want(from, `git branch --list 'luc/*'; git worktree list | grep trees || true`, "")
	}
}

func TestCheckOutCopiesIgnoredFiles(t *testing.T) {
	s := newSite(t)
	s.sh(s.repo, `printf '.env*\ncache/\nbuild/\nout\n' >>.gitignore; echo tracked >.env.tracked; mkdir ../outside; ln -s ../../outside out
		git add -f .; git commit -qm ignore; git rm -q --cached .env.tracked out; echo mine >.env.tracked; rm out; mkdir out; touch out/.env
		printf '\357\273\277cache/\r\n\r\n!.env.no\r\nbuild/keep\r\nuntracked\r\n' >.worktreeinclude
		mkdir -p new/deep cache/empty cache/ro cache/repo/.git build
		echo secret >.env; chmod 600 .env; touch .env.no new/deep/.env new/code untracked other.log
		touch build/keep build/drop cache/repo/.git/x
		echo x >cache/ro/tool; chmod 555 cache/ro/tool cache/ro; ln -s "$HOME/outside" cache/link; mkfifo cache/fifo
		touch ../outside/.env`)
	t.Cleanup(func() { check(t, removeAll(s.repo)) })
	w := s.checkOut("x", ".env*", "../outside/.env")
	s.want(w.Path, `find . | LC_ALL=C sort`, ". ./.env ./.env.tracked ./.git ./.gitignore ./a ./build ./build/keep ./cache ./cache/empty "+
		"./cache/link ./cache/repo ./cache/ro ./cache/ro/tool ./new ./new/deep ./new/deep/.env ./out")
	s.want(w.Path, `cat .env .env.tracked; ls -ld .env cache/link cache/ro cache/ro/tool | cut -c1-4; ls -A ../../outside`,
		"secret tracked -rw- lrwx dr-x -r-x .env")
	s.sh(w.Path, `echo edited >.env`)
	kept := s.leave(w)
	if !strings.Contains(kept, "It has 1 ignored path (.env).") {
		t.Errorf("got %q", kept)
	}
	s.sh(w.Path, `echo secret >.env`)
	s.wantRemovedByLeave(w)
}

func TestWorktreesInTheRepositoryAreNotCopied(t *testing.T) {
	s := newSite(t)
	s.parent = s.repo + "/.luc/trees"
	s.sh(s.repo, `touch a.log`)
	s.checkOut("first", "*")
	s.want(s.checkOut("second", "*").Path, `find . -name '*.log'`, "./a.log")
}

func TestMarksCoverOnlyWhatWasThere(t *testing.T) {
	const setUp = `echo modules/ >>.gitignore; mkdir modules; touch modules/x lock.json setup.log
		git init -q inner; head -c 5000000 /dev/zero >big`
	for name, c := range map[string]struct{ script, want string }{
		"nothing":        {`touch modules/more lock.json; git add lock.json`, ""},
		"changed again":  {`echo more >>.gitignore`, "1 changed file (.gitignore)"},
		"mode":           {`chmod +x lock.json`, "1 untracked path (lock.json)"},
		"large":          {`echo 1 >>big`, "1 untracked path (big)"},
		"nested":         {`touch inner/new`, "1 untracked path (inner/)"},
		"only in index":  {`echo 1 >lock.json; git add lock.json; : >lock.json`, "1 changed file (lock.json)"},
		"deleted":        {`rm a`, "1 changed file (a)"},
		"name not UTF-8": {`touch "$(printf 'caf\351')" || touch caf`, "1 untracked path"},
		"commit":         {`git commit -q --allow-empty -m work`, "1 unmerged commit"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			w := s.checkOut("x")
			s.sh(w.Path, setUp)
			check(t, s.MarkSaved(t.Context(), w, Prepared))
			s.sh(w.Path, c.script)
			if c.want != "" {
				check(t, s.MarkSaved(t.Context(), w, Applied))
				check(t, s.Unmark(w, Applied))
				kept := s.leave(w)
				if !strings.Contains(kept, "It has "+c.want) || strings.Contains(kept, ";") {
					t.Errorf("got %q, want %q", kept, c.want)
				}
				check(t, s.MarkSaved(t.Context(), w, Applied))
			}
			s.wantRemovedByLeave(w)
			check(t, s.Unmark(w, Applied))
		})
	}
}

func TestAppliedCoversNothingIgnored(t *testing.T) {
	s := newSite(t)
	w := s.checkOut("x")
	s.sh(w.Path, `touch same.log edited.log`)
	check(t, s.MarkSaved(t.Context(), w, Prepared))
	s.sh(w.Path, `echo 2 >a; echo 2 >edited.log; mkdir new.log; touch new.log/x`)
	check(t, s.MarkSaved(t.Context(), w, Applied))
	kept := s.leave(w)
	if !strings.HasSuffix(kept, "It has 2 ignored paths (edited.log, new.log/).") {
		t.Errorf("got %q", kept)
	}
}

func TestPreparedCoversNoCommit(t *testing.T) {
	s := newSite(t)
	w := s.checkOut("x")
	s.sh(w.Path, `git commit -q --allow-empty -m work; git worktree remove .`)
	check(t, s.CheckOut(t.Context(), w, nil))
	check(t, s.MarkSaved(t.Context(), w, Prepared))
	kept := s.leave(w)
	if !strings.Contains(kept, "1 unmerged commit") {
		t.Errorf("got %q", kept)
	}
}

func TestRemoveLeavesNothing(t *testing.T) {
	const trash = `mv ../x ../.x@removed-A; cd "$REPO"; `
	for name, script := range map[string]string{
		"work": `echo 2 >a; git commit -qam work; touch new
			mkdir -p ro/deep; touch ro/deep/x; chmod 0 ro/deep; chmod 555 ro`,
		"locked in a rebase":  `git worktree lock .; GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD`,
		"killed after rename": trash,
		"killed after record": trash + `git worktree prune`,
		"killed after branch": trash + `git worktree prune; git branch -D luc/x`,
		"half made":           `rm .git; touch ../.x@unfinished ../.x@staging; mkdir ../.x@unfinished-A`,
		"checkout gone":       `mv "$REPO" "$REPO.gone"`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			w := s.checkOut("x")
			s.sh(w.Path, script)
			check(t, s.Remove(t.Context(), w))
			check(t, s.Remove(t.Context(), w))
			if exists(s.parent) {
				t.Errorf("left behind: %s", s.sh(s.parent, `ls -A`))
			}
			if exists(s.repo) {
				s.wantNoTrace()
			}
		})
	}
}

func TestRemoveSparesWhatIsNotItsOwn(t *testing.T) {
	s := newSite(t)
	w := s.checkOut("x")
	s.sh(w.Path, `git switch -qc topic; git -C "$REPO" switch -q luc/x`)
	check(t, s.Remove(t.Context(), w))
	s.want(s.repo, `git branch`, "* luc/x main topic")

	for _, script := range []string{
		`mkdir x`, `git init -q x`, `ln -s "$REPO" x`, `git clone -q "$REPO" ../c; git -C ../c worktree add -q ../trees/x`,
	} {
		s.sh(s.dir, `rm -rf trees; mkdir trees; cd trees; `+script)
		refused(t, s.Remove(t.Context(), w), "no longer a worktree")
		s.want(s.parent, `ls -A`, "x")
	}
	s.sh(s.parent, `rm -rf x "$REPO"; mkdir x`)
	refused(t, s.Remove(t.Context(), w), "no longer a git worktree")
}

func TestListAndSweep(t *testing.T) {
	s := newSite(t)
	root := s.dir + "/root"
	s.parent = root + "/project"
	want := []api.Worktree{s.reserve("reserved"), s.checkOut("whole")}
	want[1].Stage = ""
	for i := range want {
		want[i].Base = ""
	}
	s.sh(root, `mkdir -p project/.old@removed-A/ro gone/.x@removed-B
		touch project/.old@removed-A/ro/x; chmod 555 project/.old@removed-A/ro`)
	got := List(root)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	check(t, Sweep(root))
	s.want(root, `ls -A; LC_ALL=C ls -A project`, "project .reserved@unfinished whole")
	for _, w := range slices.Backward(got) {
		s.leave(w)
	}
	s.want(root, `ls -A`, "")
	s.wantNoTrace()
	check(t, Sweep(s.dir+"/none"))
}
