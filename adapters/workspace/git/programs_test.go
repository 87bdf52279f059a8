package git

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

const standIn = "#!/bin/sh\n: >\"$HOME/ran\"\nexit 1\n"

func (s scratch) reports(dir string, want ...string) {
	s.Helper()
	if got := s.find(dir).Programs(); !slices.Equal(got, want) {
		s.Errorf("%s:\n got %q\nwant %q", dir, got, want)
	}
}

func TestOrdinaryRepositoriesNameNoProgram(t *testing.T) {
	s := newScratch(t)
	s.sh(family + `git init -q --object-format=sha256 wide; cd wide; : >a; : >b; git add .
git -C ../lib -c index.recordEndOfIndexEntries=true update-index --force-write-index`)
	for _, dir := range []string{"main", "lib", "tree", "bare.git", "baretree", "main/lib", "libtree", "apart", "wide"} {
		s.reports(dir)
	}
}

func TestWhatGitRunsIsReported(t *testing.T) {
	const (
		attribute = `echo '* diff=x filter=x' >.gitattributes; echo two >sub/file; `
		embedded  = `git clone -q . in; git add in; cp x.sh in; git -C in config core.fsmonitor ./x.sh; `
		monitor   = "core.fsmonitor = ./x.sh"
	)
	for _, c := range []struct{ setUp, command, want string }{
		{`git config core.fsmonitor ./x.sh`, "status", monitor},
		{`git config core.fsmonitor "$PWD/x.sh"`, "status", "core.fsmonitor = <work tree>/x.sh"},
		{attribute + `git config diff.external ./x.sh`, "diff", "diff.external = ./x.sh"},
		{attribute + `git config diff.x.textconv ./x.sh`, "diff", "diff.x.textconv = ./x.sh"},
		{attribute + `git config filter.x.clean ./x.sh`, "diff", "filter.x.clean = ./x.sh"},
		{`cp x.sh .git/hooks/post-index-change; touch -t 200001010000 sub/file`, "status", "hooks/post-index-change " + digest(standIn)},
		{`git config includeIf.gitdir:/.path ../sub/a; git config -f sub/a include.path b; git config -f sub/b core.fsmonitor ./x.sh`, "status", monitor},
		{`git config extensions.worktreeConfig true; git config --worktree core.fsmonitor ./x.sh`, "status", monitor},
		{`git submodule -q add "$PWD" lib; cp x.sh lib; git -C lib config core.fsmonitor ./x.sh`, "status", "submodule lib: " + monitor},
		{embedded, "status", "submodule in: " + monitor},
		{embedded + `: >i; git add -N i; git update-index --index-version 4`, "status", "submodule in: " + monitor},
		{embedded + `: >i; git add -N i; git update-index --split-index`, "status", "submodule in: " + monitor},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			s := newScratch(t)
			s.put("main/x.sh", standIn)
			s.sh("cd main; " + c.setUp)
			s.sh("rm -f ran")
			s.reports("main", c.want)
			s.sh("cd main; git " + c.command + " || :")
			if _, err := os.Stat(s.path("ran")); err != nil {
				t.Errorf("git %s did not run the program", c.command)
			}
		})
	}
}

func TestSettings(t *testing.T) {
	s := newScratch(t)
	for config, want := range map[string]string{
		"\uFEFF[CORE]\r\n\tPager = le\\\r\nss # why\r\n":             "core.pager = less",
		"[gpg.ssh] program = x":                                      "gpg.ssh.program = x",
		"[core]hooksPath=.husky":                                     "core.hookspath = .husky",
		"[core]worktree=../sub":                                      "core.worktree = ../sub",
		"[alias]a=!x\nb=status":                                      "alias.a = !x",
		"[pager]log=x\ndiff=false":                                   "pager.log = x",
		`[remote "o"]url=ext::x`:                                     "remote.o.url = ext::x",
		`[remote "o"]promisor`:                                       "remote.o.promisor = true",
		`[url "ext::x"]insteadOf=y`:                                  "url.ext::x.insteadof = y",
		`[submodule "a"]update=!x`:                                   "submodule.a.update = !x",
		"[core]editor=a\\nb\u202e":                                   `core.editor = "a\nb\u202e"`,
		"[include]path=~/more":                                       "~/more cannot be checked: " + errOpaque.Error(),
		"[include]path=refs":                                         "refs cannot be checked: not a regular file",
		"[include]path=/proc/self/cwd/more":                          "/proc/self/cwd/more cannot be checked: " + errOpaque.Error(),
		"[core]\n[core":                                              "config cannot be checked: malformed at line 2",
		"[core \"fsmonitor\x00\"]a=x":                                "config cannot be checked: malformed at line 1",
		strings.Repeat("\n", maxFile+1):                              "config cannot be checked: larger than 4 MiB",
		"[core]fsmonitor=true\nhooksPath=/dev/null\nworktree=..":     "",
		"[include]path=absent\npath=config\n[credential]helper=":     "",
		"[remote \"o\"]url=ssh://[::1]/x\n[submodule \"a\"]update=x": "",
	} {
		s.put("main/.git/config", config)
		if got := strings.Join(s.find("main").Programs(), "\n"); got != want {
			t.Errorf("%.80q:\n got %q\nwant %q", config, got, want)
		}
	}
}

func TestCredentialsAreLeftOutYetChangeTheLine(t *testing.T) {
	s := newScratch(t)
	for _, config := range []string{
		`[credential]helper="!echo %s"`, `[credential "https://me:%s@example.com"]helper=x`,
		`[credential "https://example.com/?t=%s"]helper=x`, `[remote "o"]url=ext::x https://%s@example.com`,
		`[core]sshCommand=sshpass -p %s ssh`, `[alias]a=!T=%s x`, `[alias]a=!curl -H 'Authorization: Bearer %s'`,
		`[alias]a=!x me:%s@example.com`, `[alias]a=!x ghp_%s0123456789abcdefghij`,
	} {
		var lines []string
		for _, secret := range []string{"hunter2", "hunter3"} {
			s.put("main/.git/config", fmt.Sprintf(config, secret))
			lines = append(lines, s.find("main").Programs()...)
		}
		if len(lines) != 2 || lines[0] == lines[1] || strings.Contains(lines[0], "hunter") {
			t.Errorf("%s: got %q", config, lines)
		}
	}
}

func TestWorktreesAndSubmodulesThatAreNotCheckedOut(t *testing.T) {
	s := newScratch(t)
	s.sh(`cd main; git worktree add -q ../tree; git config core.pager "$PWD/x"; git submodule -q add "$PWD" deep/lib
git -C deep/lib config core.editor x; git submodule -q deinit -f deep/lib`)
	s.reports("tree", "core.pager = <work tree>/x")
	s.reports("main", "core.pager = <work tree>/x", "submodule deep/lib: core.editor = x")
}

func TestWhatCannotBeCheckedIsReported(t *testing.T) {
	s := newScratch(t)
	s.sh(`mkdir pointer; echo 'gitdir: /proc/self/cwd/real' >pointer/.git
cd main/.git; rm config; mkfifo config; echo nonsense >index; cd
git init -q table; cd table; : >a; : >b; git -c index.threads=2 add .`)
	s.reports("table", "index cannot be checked: "+errIndex.Error())
	s.reports("pointer", ".git cannot be checked: "+errOpaque.Error())
	s.reports("main", "config cannot be checked: not a regular file", "index cannot be checked: "+errIndex.Error())
}

func BenchmarkPrograms(b *testing.B) {
	for _, files := range []int{1, 500, 20_000} {
		b.Run(fmt.Sprint(files, "files"), func(b *testing.B) {
			s := newScratch(b)
			s.sh(fmt.Sprintf(`git clone -q main clone; cd clone; id=$(git rev-parse HEAD:sub/file)
seq %d | sed "s|^|100644 $id 0	some/folder/file|" | git update-index --index-info`, files))
			r := s.find("clone")
			for b.Loop() {
				if lines := r.Programs(); lines != nil {
					b.Fatal(lines)
				}
			}
		})
	}
}
