package tracker

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// settle makes git's index later than the files, so that its entries are not racy.
const settle = `; git status >/dev/null; touch -t 209901010000 .git/index`

func TestACleanRepositoryIsNotCopied(t *testing.T) {
	t.Parallel()
	const files = "echo 1 >a; mkdir d; echo 2 >d/b; ln -s a l; "
	for name, setup := range map[string]string{
		"settled":   files + commitAll + settle,
		"racy":      files + commitAll,
		"copied":    files + commitAll + "; cp -R . ../copy; rm -rf .git a d l; cp -R ../copy/. .",
		"version 4": files + commitAll + "; git update-index --index-version 4" + settle,
		"split":     files + commitAll + "; git update-index --split-index" + settle,
		"sha256":    files + "git init -q --object-format=sha256; git add -A; git commit -qm first" + settle,
		"worktree":  "mkdir ../main; cd ../main; " + files + commitAll + "; git worktree add -q --detach '../my work'",
		"submodule": "mkdir ../lib; (cd ../lib; echo 2 >b; " + commitAll + "); echo 1 >a; git init -q;" +
			"git -c protocol.file.allow=always submodule add -q ../lib d; git add -A; git commit -qm first",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, false, setup)
			const listGit = "find . -path '*/.git/*' -type f -exec ls -li {} + -exec cksum {} +"
			before := s.sh(listGit)
			s.expect(s.run("true"))
			if len(s.pool.Live()) != 0 {
				t.Fatalf("%d files were copied", len(s.pool.Live()))
			}
			s.expect(s.run("echo 3 >a; rm d/b"), "a 644:1 644:3", "d/b 644:2 -")
			if s.sh(listGit) != before {
				t.Fatal("something in .git was written")
			}
		})
	}
}

func TestTheObjectIsNotAlwaysTheFile(t *testing.T) {
	t.Parallel()
	const rot13 = "git init -q; git config filter.r.clean 'tr a-mn-z n-za-m'; git config filter.r.smudge 'tr a-mn-z n-za-m'; "
	const mine = "echo abc >a; "
	for name, setup := range map[string]string{
		"filter":           rot13 + "echo 'a filter=r' >.gitattributes; " + mine + commitAll,
		"line endings":     `git init -q; printf 'abc\r\n' >a; git -c core.autocrlf=true add a; git commit -qm a`,
		"ident":            "echo 'a ident' >.gitattributes; echo '$Id$' >a; " + commitAll + "; rm a; git checkout -q a",
		"assume-unchanged": "echo xyz >a; " + commitAll + "; git update-index --assume-unchanged a; " + mine + "true",
		"skip-worktree":    "echo xyz >a; " + commitAll + "; git update-index --skip-worktree a; " + mine + "true",
		"same mtime":       "echo xyz >a; " + commitAll + "; git config core.trustctime false; cp -p a ../b; " + mine + "touch -r ../b a",
		"staged":           "echo xyz >a; " + commitAll + "; " + mine + "git add a",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, false, setup+settle)
			want, err := os.ReadFile(s.root + "/a")
			check(t, err)
			changes := s.run("git read-tree HEAD; git prune; rm a")
			got, err := s.options.Contents.Read(changes.Changes[0].Before.Content)
			check(t, err)
			if string(got) != string(want) {
				t.Fatalf("got %q, want %q", got, want)
			}
		})
	}
}

func TestGitMayDropItsObjects(t *testing.T) {
	bothWays(t, "echo 1 >a; echo 2 >b; echo 3 >c; "+commitAll, func(t *testing.T, s *site) {
		changes := s.run("echo 4 >a")
		s.sh("git rm -q --cached b; git commit -qa --amend -m again; git reflog expire --expire=now --all; git gc -q --prune=now")
		s.expect(changes, "a 644:1 644:4")
		s.expect(s.run("rm b"), "b 644:2 -")
		s.expect(s.run("rm -rf .git"), ".git ! removed")
		s.expect(s.run("rm c"), "c 644:3 -")
	})
}

func TestRemovingGitAlongWithFiles(t *testing.T) {
	bothWays(t, "mkdir d; echo 1 >d/a; "+commitAll, func(t *testing.T, s *site) {
		s.expect(s.run("rm -rf .git d", ".git", "d"), "d 755/ -", "d/a 644:1 -", ".git ! removed")
	})
}

func TestTheUsersCheckoutIsNotCopied(t *testing.T) {
	bothWays(t, "echo 1 >a; "+commitAll+"; git checkout -qb other; echo 2 | tee a b; "+commitAll, func(t *testing.T, s *site) {
		s.sh("git checkout -q main")
		s.expect(s.run("true"))
		s.sh("git checkout -q other")
		s.expect(s.run("true"))
		if s.options.Contents.Size() != 0 {
			t.Fatal("clean files were copied")
		}
		s.begin("one", false)
		s.sh("rm a b")
		s.expect(s.onlyInterrupted(), "a 644:2 -", "b 644:2 -")
	})
}

func TestGitsOwnStateIsNamed(t *testing.T) {
	bothWays(t, "echo 1 >a; "+commitAll+"; git checkout -qb topic/one; echo 2 >a", func(t *testing.T, s *site) {
		s.expect(s.run("git status; git diff; git log"))
		s.expect(s.run("git add a"), ".git ! index")
		s.expect(s.run("git commit -qm second"), ".git ! refs")
		s.expect(s.run("git checkout -q main"), "a 644:2 644:1", ".git ! refs")
	})
}

func TestNestedRepository(t *testing.T) {
	bothWays(t, "echo '*.txt' >.gitignore; "+commitAll+"; mkdir n; cd n; echo 1 >a.txt; "+commitAll, func(t *testing.T, s *site) {
		s.expect(s.run("rm -rf n"), "n 755/ -", "n/a.txt 644:1 -", "n/.git ! removed")
	})
}

func TestWithoutGitToRun(t *testing.T) {
	t.Parallel()
	s := newSite(t, false, "echo 1 >a; echo 2 >b; "+commitAll)
	s.expect(s.run("echo 3 >a"), "a 644:1 644:3")
	s.settings.Git = nil
	s.expect(s.run("rm -rf b .git"), "b 644:2 -", ".git ! removed")
}

func TestUncommitted(t *testing.T) {
	t.Parallel()
	s := newSite(t, false, "echo '*.o' >.gitignore; mkdir d; echo 1 | tee clean dirty staged gone 'd/*' d/x; "+commitAll+`
		echo 2 | tee dirty staged new a.o 'd/*' d/x; git add staged; rm gone
		mkdir n; cd n; echo 1 | tee clean dirty; `+commitAll+"; echo 2 >dirty")
	expect := func(below string, want ...string) {
		t.Helper()
		files, err := s.tracker().Uncommitted(t.Context(), []string{filepath.Join(s.root, below)})
		check(t, err)
		var got []string
		for _, file := range files {
			if file.State.Content != s.options.Contents.ID([]byte("2\n")) {
				t.Errorf("%s has the wrong content", file.Path)
			}
			got = append(got, file.Path+map[bool]string{true: "?"}[file.Untracked]+map[bool]string{true: "+"}[file.Staged])
		}
		if !slices.Equal(got, want) {
			t.Fatalf("below %s: got %q, want %q", below, got, want)
		}
	}
	expect(".", "d/*", "d/x", "dirty", "n/dirty", "new?", "staged+")
	expect("..", "d/*", "d/x", "dirty", "n/dirty", "new?", "staged+")
	expect("d/*", "d/*")
	expect("n/dirty", "n/dirty")
	expect("clean")
	expect("missing/file")
	s.settings.Git = nil
	expect(".", "d/*", "d/x", "dirty", "n/dirty", "new?")
	s.sh("rm -rf .git")
	expect("new")
}
