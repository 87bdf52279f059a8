package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// scratch is a folder in which real git runs without the user's configuration.
type scratch struct {
	testing.TB
	dir string
}

// newScratch returns a folder with the repository "main", which has one commit.
func newScratch(t testing.TB) scratch {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := scratch{t, dir}
	s.sh(`git init -q main; cd main; mkdir sub; echo one >sub/file; git add .; git commit -qm one`)
	return s
}

func (s scratch) path(name string) string { return filepath.Join(s.dir, name) }

func (s scratch) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), name, args...)
	cmd.Dir = s.dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	return cmd
}

func (s scratch) sh(script string) string {
	s.Helper()
	out, err := s.command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (s scratch) put(name, content string) {
	s.Helper()
	if err := os.WriteFile(s.path(name), []byte(content), 0o755); err != nil {
		s.Fatal(err)
	}
}

func (s scratch) find(name string) Repository {
	s.Helper()
	r, ok := Find(s.path(name))
	if !ok {
		s.Fatalf("no repository at %s", name)
	}
	return r
}

const family = `git clone -q --bare main bare.git; git clone -q main lib
git -C main worktree add -q ../tree; git -C bare.git worktree add -q ../baretree
git -C main submodule -q add ../lib lib; git -C main/lib worktree add -q "$HOME/libtree"
git init -q main/nested; git init -q --separate-git-dir apart.git apart
`

func TestFindAgreesWithGit(t *testing.T) {
	s := newScratch(t)
	s.sh(family + `mkdir -p main/empty/.git main/badhead/.git/objects main/badhead/.git/refs linked crlf broken
echo nonsense >main/badhead/.git/HEAD; ln -s ../main/.git linked/.git
printf 'gitdir: ../main/.git\r\n' >crlf/.git; mv broken main; echo 'gitdir: gone' >main/broken/.git`)
	for dir, root := range map[string]string{
		"main": "main", "main/sub": "main", "tree/sub": "tree", "main/lib/sub": "main/lib", "libtree": "libtree",
		"bare.git/refs": "bare.git", "baretree": "baretree", "main/.git/objects": "main/.git", "main/nested": "main/nested",
		"apart": "apart", "main/empty": "main", "main/badhead": "main", "linked": "linked", "crlf": "crlf",
	} {
		dirs := strings.Split(s.sh("cd "+dir+"; git rev-parse --path-format=absolute --git-dir --git-common-dir"), "\n")
		if got, want := s.find(dir), (Repository{Root: s.path(root), Dir: dirs[0], Common: dirs[1]}); got != want {
			t.Errorf("%s: got %+v, want %+v", dir, got, want)
		}
	}
	for _, dir := range []string{".", "main/broken"} {
		byGit := s.command("git", "-C", dir, "rev-parse").Run() == nil
		if r, ok := Find(s.path(dir)); ok != byGit {
			t.Errorf("%s: got %+v, %v", dir, r, ok)
		}
	}
}

func TestIdentityIsSharedOnlyWithRealWorktrees(t *testing.T) {
	s := newScratch(t)
	s.sh(family + `mkdir pointer link filelink copy own
echo "gitdir: $HOME/main/.git" >pointer/.git; ln -s ../main/.git link/.git
ln -s ../tree/.git filelink/.git; cp tree/.git copy/.git
cp -R main/.git/worktrees/tree own/.git; echo "$HOME/main/.git" >own/.git/commondir; echo "$HOME/own/.git" >own/.git/gitdir
git clone -q --bare main main/inner.git; git -C main/inner.git worktree add -q "$HOME/claim"
git -C main/inner.git config core.worktree "$HOME/main"`)
	for dir, want := range map[string]string{
		"main/sub": "main", "tree": "main", "bare.git": "bare.git", "baretree": "bare.git",
		"main/lib": "main/lib", "libtree": "main/lib", "main/nested": "main/nested", "claim": "main/inner.git",
		"pointer": "pointer", "link": "link", "filelink": "filelink", "copy": "copy", "own": "own",
	} {
		if got := s.find(dir).Identity(); got != s.path(want) {
			t.Errorf("%s: got %s, want %s", dir, got, s.path(want))
		}
	}
}
