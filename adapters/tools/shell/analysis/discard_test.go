package analysis

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/engine/tool"
)

// dirtyRepository has a change in every tracked file, and in staged.go that change is staged.
// new.txt, src/new.go and copy/c.go are not tracked, and docs is a branch as well as a folder.
const dirtyRepository = `git init -q -b main . && mkdir -p src/deep docs lib && ln -s notes link
tracked='a.go notes staged.go src/c.go src/deep/d.go docs/x.md'
for f in $tracked; do echo old >$f; done
printf '[submodule "lib"]\n\tpath = lib\n' >.gitmodules
git add . && git commit -qm first && git branch docs && git pack-refs --all && git branch other && mkdir copy
for f in $tracked new.txt src/new.go copy/c.go; do echo "work in $f" >$f; done
git add staged.go`

func bashIn(dir, script string) error {
	cmd := exec.Command("bash", "-c", script)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com",
	}
	return cmd.Run()
}

func discardsOf(command, dir string) []tool.Discard {
	return Analyze(command, dir, func(string) string { return "" }).Discards
}

// TestDiscardsAreWhatIsReallyLost runs each command, and compares the work that is gone with what was foretold.
func TestDiscardsAreWhatIsReallyLost(t *testing.T) {
	template := realTempDir(t)
	must(t, bashIn(template, dirtyRepository))
	untracked := strings.Fields("copy/c.go new.txt src/new.go")
	all := append(strings.Fields("a.go docs/x.md notes src/c.go src/deep/d.go staged.go"), untracked...)
	for _, command := range []string{
		"git reset --hard", "git reset --har HEAD", "git reset", "git reset --soft HEAD", "cd src && git reset -q --hard",
		"git checkout .", "git checkout -- a.go staged.go", "git checkout HEAD staged.go", "git checkout HEAD -- src",
		"git checkout a.go notes", "git checkout other", "git checkout docs", "git checkout -- docs", "git checkout -b notes",
		"git checkout -f other", "git checkout -f", "git checkout '*.go'", "git checkout *.go", "git checkout -- 'src/*.go'",
		"git checkout link", "git -C src checkout :/notes", "git -C src checkout .", "git -C src restore ':(top)docs' ../a.go",
		"git switch other", "git switch --discard-changes other", "git switch -fc next main", "git switch --force-create next",
		"git restore .", "git restore --staged .", "git restore -SW staged.go", "git restore --source HEAD '*'", "git clean -fd",
		"git clean -fdn", "git clean -fX", "cd src; git clean -f", "git clean -f new.txt", "git stash", "git stash -u", "git stash -k",
		"git stash push -m a.go src", "git stash -- notes", "git stash save a.go", "git stash list", "git stash pop", "git stash create",
		"git rm -f a.go", "git rm a.go", "git rm -rf --cached src", "git read-tree --reset -u HEAD", "git read-tree --reset HEAD",
		"git checkout-index -fa", "git checkout-index -f notes", "git checkout-index -a", "git ls-files -m | xargs git checkout",
		"git ls-files -o | xargs rm", "git ls-files '*.go' | xargs rm", "git commit -qam x", "rm a.go new.txt", "rm src", "rm -rf src",
		"rm link", "rm -f missing", "unlink notes", "rm src/*.go", "env timeout 60 rm notes", "bash -c 'cd src && rm c.go'",
		"for f in a.go notes; do rm $f; done", "find src -delete", "find . -name '*.go' -delete", "find . -type d -empty -delete",
		"find src -maxdepth 1 -type f -delete", "find . -name deep -prune -exec rm -rf {} +", "find . -name '*.md' | xargs rm",
		"find . -name '*.pyc' -delete", "find . -name '*.go' | grep none | xargs rm -f", "cp a.go notes", "cp a.go link", "cp a.go fresh",
		"cp -n a.go notes", "cp copy/c.go src", "cp -R copy/. src", "cp -R copy src", "cp /dev/null a.go", "echo x >tmp && mv tmp notes",
		"echo x >tmp && mv tmp link", "echo x >c.go && mv c.go src/", "cp a.go /dev/null",
	} {
		dir := realTempDir(t)
		must(t, exec.Command("cp", "-RP", template+"/.", dir).Run())
		discards := discardsOf(command, dir)
		_ = bashIn(dir, command) // some are meant to fail
		for _, name := range all {
			foretold := slices.ContainsFunc(discards, func(d tool.Discard) bool {
				reaches := d.Tracked && (!d.KeepsStaged || name != "staged.go")
				if slices.Contains(untracked, name) {
					reaches = d.Untracked
				}
				return reaches && slices.ContainsFunc(d.Paths, func(path string) bool { return tool.Within(dir+"/"+name, path) })
			})
			content, _ := os.ReadFile(dir + "/" + name)
			if lost := string(content) != "work in "+name+"\n"; lost != foretold {
				t.Errorf("%s: %s is lost: %v, but the discards are %+v", command, name, lost, discards)
			}
		}
	}
}

func TestDiscardsOfCommandsThatAreNotRun(t *testing.T) {
	dir := realTempDir(t)
	must(t, bashIn(dir, dirtyRepository))
	for command, want := range map[string]string{
		"git reset --merge":                          ".",
		"git checkout -- $(cat list)":                ".",
		"git checkout $(cat list)":                   ".",
		"git checkout $(git merge-base main other)":  "",
		"git -C src restore --pathspec-from-file x":  ".",
		"git restore ':(icase)NOTES'":                ".",
		"git restore src ':!src/deep'":               "src",
		"cd $(cat list) && git restore a.go":         ".",
		"cd $(cat list) && rm a.go":                  "",
		"cat list | xargs rm":                        "",
		"git --work-tree=copy checkout -f":           "copy",
		"GIT_WORK_TREE=copy git reset --hard":        "copy",
		"git worktree remove --force copy":           "copy",
		"git worktree remove copy":                   "",
		"git submodule update --init --force":        "lib",
		"git submodule update --force src":           "",
		"git submodule update":                       "",
		"ssh host git reset --hard":                  "",
		"sudo shred -n 1 link":                       "notes",
		"truncate -s 0 a.go; truncate -s +1 notes":   "a.go",
		"mv -t src copy/c.go; mv --backup a.go link": "src/c.go",
		"mv a.go b.go; mv copy src":                  "",
		"while true; do rm a.go; x=$x.; done":        "a.go",
	} {
		var got []string
		for _, discard := range discardsOf(command, dir) {
			for _, path := range discard.Paths {
				relative, err := filepath.Rel(dir, path)
				must(t, err)
				got = append(got, relative)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s discards %q, want %q", command, got, want)
		}
	}
	if got := discardsOf("nice git -C src clean -f", dir); len(got) != 1 || got[0].Command != "git -C src clean -f" {
		t.Errorf("got %+v", got)
	}
}
