package worktree

import (
	"testing"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/workspace"
)

func file(path, content string) workspace.Version {
	return workspace.Version{Path: path, FileState: api.FileState{Kind: api.KindFile, Mode: 0o644}, Data: []byte(content)}
}

func (s *site) commit(message string, files ...workspace.Version) {
	s.t.Helper()
	var paths []string
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	check(s.t, s.CheckCommit(s.t.Context(), s.repo, paths))
	id, err := s.Commit(s.t.Context(), s.repo, files, message)
	check(s.t, err)
	s.want(s.repo, `git rev-parse HEAD`, id)
}

func (s *site) hook(name, script string) {
	s.sh(s.repo, "cat >.git/hooks/"+name+" <<'END'\n#!/bin/sh\n"+script+"\nEND\nchmod +x .git/hooks/"+name)
}

func TestCommitTakesOnlyTheGivenContents(t *testing.T) {
	s := newSite(t)
	s.sh(s.repo, `touch gone staged unstaged folder; git add .; git commit -qm more
		echo 1 >staged; git add staged; echo 1 >unstaged; printf '2\nmine\n' >a; rm gone folder; mkdir folder; touch folder/x`)
	s.hook("commit-msg", `echo "Hooked-$LC_ALL" >>"$1"`)
	tool := file(":tool", "run")
	tool.Mode = 0o755
	link := workspace.Version{Path: "link", FileState: api.FileState{Kind: api.KindLink}, Data: []byte("a")}
	files := []workspace.Version{
		file("a", "2\n"), {Path: "gone"}, {Path: "never"}, {Path: "folder"}, file("folder/x", ""),
		file(`"\"q"`, "q"), file("x.log", ""), tool, link,
	}
	for range 2 {
		s.commit("# $(task)", files...)
		s.want(s.repo, `git log --format=%B%an -1; git rev-list --count HEAD; git show HEAD:a HEAD:link; echo; cat a`,
			"# $(task) Hooked- test 3 2 a 2 mine")
		s.want(s.repo, `git ls-tree -r HEAD | cut -c1-6,53-`,
			`100644 "\"q" 100644 .gitignore 100755 :tool 100644 a 100644 folder/x 120000 link 100644 staged 100644 unstaged`)
		s.want(s.repo, `git diff --cached --name-only; git diff --name-only --diff-filter=M`, "staged a unstaged")
	}
}

func TestCommitConvertsAsGitAddDoes(t *testing.T) {
	s := newSite(t)
	s.sh(s.repo, rot13+`echo '*.txt text' >>.gitattributes; printf 'old\r\n' >dos; mkdir d; touch d/x; git add .; git commit -qm x
		git config core.autocrlf true; git update-index --assume-unchanged a; git sparse-checkout set other`)
	s.commit("task", file("x.rot", "one\n"), file("x.txt", "t\r\n"), file("a", "2\r\n"), file("dos", "new\r\n"), file("d/x", "x\n"))
	s.want(s.repo, `git show HEAD:x.rot HEAD:x.txt HEAD:a HEAD:dos HEAD:d/x | tr '\r' R; git ls-files -v a d; git diff --cached`,
		"pointer bar t 2 newR x h a S d/x")
}

func TestCommitSignsAndMayBeTheFirst(t *testing.T) {
	s := newSite(t)
	s.sh(s.dir, `git init -q fresh; cd fresh; git config commit.gpgSign true; git config gpg.program "$HOME/sign"
		printf '#!/bin/sh\ncat >/dev/null; printf "\\n[GNUPG:] SIG_CREATED \\n" >&2; echo signature\n' >../sign; chmod +x ../sign`)
	s.repo = s.dir + "/fresh"
	s.commit("task", file("a", "1"))
	s.want(s.repo, `git cat-file commit HEAD | grep gpgsig; git ls-files`, "gpgsig signature a")
}

func TestCommitRefuses(t *testing.T) {
	for name, c := range map[string]struct{ script, path, want string }{
		"merge": {`git switch -qc t; git commit -q --allow-empty -m e; git switch -q main
			git merge --no-ff --no-commit t`, "a", "merge is in progress"},
		"rebase":    {`GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD`, "a", "rebase is in progress"},
		"lock":      {`touch .git/index.lock`, "a", "index.lock"},
		"identity":  {`rm ../.gitconfig; git config user.useConfigOnly true`, "a", "user.email"},
		"submodule": {withSubmodules, "lib/file", "inside the submodule"},
		"staged":    {`echo 3 >a; git add a`, "a", "staged changes in 1 file (a)"},
		"removal":   {`git rm -q a`, "a", "staged changes"},
		"outside":   {``, "../a", "not the path"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.sh(s.repo, c.script)
			before := s.snapshot()
			refused(t, s.CheckCommit(t.Context(), s.repo, []string{c.path}), c.want)
			_, err := s.Commit(t.Context(), s.repo, []workspace.Version{file(c.path, "2")}, "task")
			refused(t, err, c.want)
			if s.snapshot() != before {
				t.Error("a file changed")
			}
		})
	}
}

func TestAHookMayRefuseTheCommit(t *testing.T) {
	s := newSite(t)
	s.hook("pre-commit", `echo "lint: $(git diff --cached --name-only)"; exit 1`)
	_, err := s.Commit(t.Context(), s.repo, []workspace.Version{file("a", "2")}, "task")
	refused(t, err, "lint: a")
	s.want(s.repo, `git status -s; git rev-list --count HEAD`, "1")
}

func TestARepeatMendsTheIndex(t *testing.T) {
	s := newSite(t)
	s.sh(s.repo, `touch gone; git add .; git commit -qm more; rm gone; echo 2 >a; touch new`)
	// The first hook changes what is committed. The second stops Commit where a kill could.
	s.hook("pre-commit", `echo formatted >a; git add a`)
	s.hook("post-commit", `touch .git/index.lock`)
	files := []workspace.Version{file("a", "2\n"), file("new", ""), {Path: "gone"}}
	_, err := s.Commit(t.Context(), s.repo, files, "task")
	refused(t, err, "was made")
	s.want(s.repo, `rm .git/index.lock .git/hooks/post-commit; git diff --no-renames --cached --name-only`, "a gone new")
	for range 2 {
		s.commit("task", files...)
		s.want(s.repo, `git status -s; git rev-list --count HEAD; git show HEAD:a`, "3 formatted")
	}
}

func TestTheUsersOwnCommitIsNotTakenForTheOneThatFailed(t *testing.T) {
	s := newSite(t)
	s.hook("pre-commit", `rm "$0"; exit 1`)
	_, err := s.Commit(t.Context(), s.repo, []workspace.Version{file("a", "2")}, "task")
	refused(t, err, "git commit failed")
	s.sh(s.repo, `touch b; git add b; git commit -qm mine --date=2001-01-01T00:00:00; git rm -q --cached b`)
	s.commit("task", file("a", "2"))
	s.want(s.repo, `git log --format=%s; git diff --cached --name-status`, "task mine first D b")
}
