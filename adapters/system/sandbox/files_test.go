package sandbox

import (
	"os"
	"strings"
	"testing"

	"github.com/luc-harness/luc/engine/tool"
)

func TestWritesStayInside(t *testing.T) {
	t.Parallel()
	f := confined(t)
	f.write("added \"\n\xff/file", "")
	f.policy.Writable = append(f.policy.Writable, f.home+"/added \"\n\xff", f.home+"/missing")
	f.works(`mkdir -p a/b && echo x >a/f && ln a/f a/b/g && mv a/f . && echo x >~/added*/file && mkdir -p "$GOCACHE"`)
	f.prints("cat ~/notes", "plain")
	f.fails("echo x >~/notes", "touch ~/new", "rm ~/notes", "chmod 777 ~/notes", "touch ~/notes", "mkdir ~/missing",
		"ln ~/notes hard", "ln -s ~/notes soft && echo x >soft", "mv ~/work ~/moved", "echo x >/proc/self/root/$HOME/notes")
	if !exists(f.work+"/a/b/g") || !exists(f.policy.Caches+"/gocache") || f.outside("cat ~/notes") != "plain" {
		t.Error("the writes did not land where they should")
	}
}

func TestHiddenCannotBeRead(t *testing.T) {
	t.Parallel()
	f := confined(t)
	f.write("work/conf/key", "hunter2")
	f.write("vault/token", "hunter2")
	f.outside("ln -s vault ~/.linked")
	f.policy.Hidden = append(f.policy.Hidden, f.home+"/.linked")
	f.fails("cat ~/.ssh/id", "cat ~/.netrc", "cat ~/state/luc.db", `cat "$GOCACHE"/../../../luc.db`, "cat ~/vault/token", "grep -r hunter2 ~",
		"cat conf/key", "echo x >conf/key", "mv conf other", "mv conf/key key", "ln conf/key key", "touch ~/state/new", "chmod 777 ~/.ssh")
	f.prints("echo x >conf/other; cat conf/other", "x")

	f.write(".absent", "hunter2")
	f.fails("cat ~/.absent")
}

func TestExceptionsInsideHidden(t *testing.T) {
	t.Parallel()
	f := confined(t)
	f.write("state/blobs/script", "echo sourced")
	f.write("state/blobs/other", "hunter2")
	f.write("state/outputs/log", "logged")
	f.policy.Readable = []string{f.state + "/outputs"}
	f.prints("cat ~/state/outputs/log", "logged")
	f.fails("echo x >~/state/outputs/log", "cat ~/state/blobs/script")

	var output strings.Builder
	cmd := f.bash("exec 2>&-; . ~/state/blobs/script; cat ~/state/blobs/other", &output)
	cmd.Reads = []string{f.state + "/blobs/script"}
	must(must(f.processes().Start(cmd)).Wait(t.Context()))
	if output.String() != "sourced\n" {
		t.Errorf("got %q", output.String())
	}
}

func TestTemporaryFolderBelongsToTheSession(t *testing.T) {
	t.Parallel()
	f := confined(t)
	f.works(`echo kept >/tmp/note; mkdir -p /tmp/locked/in; chmod 0 /tmp/locked`)
	f.pool.Trim()
	f.prints(`cat "$TMPDIR/note"`, "kept")
	other := *f
	other.owner.Session = "other"
	other.prints("ls -A /tmp", "")

	f.sandbox.EndSession("other")
	f.sandbox.EndSession("s")
	if left := f.outside("ls -A ~/state/tmp"); left != "" {
		t.Errorf("left behind: %s", left)
	}
}

func TestEverythingBelowTmp(t *testing.T) {
	t.Parallel()
	f := newFixtureIn(t, "/tmp").needNamespaces()
	f.works(`echo x >made && touch /tmp/scratch && mkdir "$GOCACHE"`)
	f.fails("cat ~/.netrc", "cat ~/state/luc.db", "mkdir .luc/x", "mv ~ /tmp/moved")
	f.prints("cat made", "x")
	if !exists(f.work + "/made") {
		t.Error("the write was lost")
	}
}

func TestReadOnlyPathsHold(t *testing.T) {
	t.Parallel()
	need(t, "git")
	f := confined(t)
	f.write("work/.luc/config.yaml", "real")
	f.write("work/shared/agents/a.md", "real")
	f.outside("git init -q && ln -s shared/agents .agents")
	const listing = "find . -printf '%p %y %m\n' | sort; cat .git/config .luc/* .agents/*"
	before := f.outside(listing)
	f.fails("git config a.b c", "echo x >>.git/config", "rm .git/config", "touch .git/hooks/pre-commit", "mv .git/hooks .git/old", "mv .git old",
		"echo x >.git/commondir", "ln .git/config alias", "echo x >.luc/config.yaml", "chmod 777 .luc", "mv .luc old",
		"mkdir -p .claude && touch .claude/settings.json", "rmdir .claude", "echo x >.mcp.json", "rm -r .mcp.json",
		"rm .agents", "echo x >.agents/a.md", "mv shared old")
	if after := f.outside(listing); after != before {
		t.Errorf("the workspace went from\n%s\nto\n%s", before, after)
	}
}

func TestGitWorksBesidePlaceholders(t *testing.T) {
	t.Parallel()
	need(t, "git")
	f := confined(t)
	f.outside("git init -q --template=")
	running, _ := f.begin("echo; exec sleep 300")
	f.prints("git status --porcelain --untracked-files=all", "?? README")
	f.prints("git add -A && git commit -qm first && git ls-files", "README")
	f.prints("touch new && git stash -uq && git clean -fdq && git checkout -qb side && git gc -q && git status --porcelain", "")
	if got := f.outside("git add -A && git status --porcelain && git log --format=%s"); got != "first" {
		t.Errorf("outside, git says %q", got)
	}
	_, _ = stop(running)
	if got := f.outside("ls -A; ls -d .git/{hooks,commondir,config.worktree,luc-*} 2>/dev/null; true"); got != ".git\nREADME" {
		t.Errorf("left behind: %s", got)
	}
}

func TestLinkedWorktree(t *testing.T) {
	t.Parallel()
	need(t, "git")
	f := confined(t)
	f.outside("cd ~ && rm -r work && git init -q main && cd main && git commit -qm first --allow-empty && git worktree add -q ../work")
	f.policy.Writable = append(f.policy.Writable, f.home+"/main/.git")
	f.works("touch new && git add -A && git commit -qm second")
	f.fails("echo 'gitdir: elsewhere' >.git", "rm .git")
}

func TestPlaceholdersLastAsLongAsAnyProcess(t *testing.T) {
	t.Parallel()
	f := confined(t)
	f.outside("mkfifo go done")
	f.works("(read <go; mkdir -p .claude/made .git/hooks; echo >done) &")
	second := assemble(f.home) // another daemon comes and goes
	second.t = t
	second.works("true")
	second.pool.Close()
	f.write("work/.luc/config.yaml", "the user's")
	f.prints("cat .luc/config.yaml", "the user's")
	f.outside("echo >go; read <done; rm go done")
	f.pool.End(f.owner)
	if got := f.outside("ls -A; find . -perm -1000"); got != ".luc\nREADME" {
		t.Errorf("the workspace holds %q", got)
	}
}

func TestBadPoliciesRunNothing(t *testing.T) {
	t.Parallel()
	f := confined(t)
	f.works("ln -s ~ added")
	for path, want := range map[string]string{"relative": "absolute", "/": "all of /", f.work + "/added": "through the link"} {
		_, err := f.sandbox.For(f.owner, Policy{Writable: []string{f.work, path}}).Start(f.bash("touch ran", nil))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
	if _, err := f.processes().Start(tool.Command{Path: "/no/such", Dir: f.work}); err == nil || exists(f.work+"/ran") || exists(f.work+"/.luc") {
		t.Errorf("error %v, or something was left", err)
	}
}

func TestClosedFoldersOpenNothing(t *testing.T) {
	t.Parallel()
	if os.Geteuid() == 0 {
		t.Skip("needs an ordinary user")
	}
	f := confined(t)
	f.write("work/conf/key", "hunter2")
	f.works("chmod 0 conf")
	if _, err := f.processes().Start(f.bash("chmod 700 conf; cat conf/key", nil)); err == nil || !strings.Contains(err.Error(), "chmod u+rwx") {
		t.Errorf("got %v", err)
	}
	f.outside("chmod u+rwx conf; chmod 500 .")
	f.fails("chmod 700 . && mkdir .claude")
}

func TestRootWorksInAnotherUsersWorkspace(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	f := confined(t)
	f.outside("chown -R 4242:4242 ~/work ~/notes")
	f.works("echo x >>README && chmod 600 README && touch new")
	f.fails("chown 0 ~/notes")
}
