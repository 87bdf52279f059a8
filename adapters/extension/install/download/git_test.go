package download

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/proc"
)

func newFetcher(t *testing.T, home string, more ...string) Fetcher {
	pool := proc.NewPool(t.TempDir())
	t.Cleanup(pool.Close)
	return Fetcher{Processes: pool.For(proc.Owner{}), Environ: append(more, "PATH="+os.Getenv("PATH"), "HOME="+home, "GIT_CONFIG_NOSYSTEM=1")}
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func commit(t *testing.T, dir string, files map[string]string) string {
	git(t, plant(t, dir, files), "init", "-q", "-b", "main")
	git(t, dir, "add", ".")
	git(t, dir, "commit", "-qm", "change")
	return git(t, dir, "rev-parse", "HEAD")
}

func TestGitFindsEveryKindOfRef(t *testing.T) {
	repository, f := t.TempDir(), newFetcher(t, t.TempDir())
	first := commit(t, repository, map[string]string{"x": "1"})
	git(t, repository, "tag", "-am", "release", "v1.0.0")
	git(t, repository, "tag", "20260101")
	git(t, repository, "branch", "topic/one")
	second := commit(t, repository, map[string]string{"x": "2"})
	git(t, repository, "branch", first[:8])
	git(t, repository, "branch", "abcdef12")
	git(t, repository, "update-server-info")
	server := httptest.NewServer(http.FileServer(http.Dir(repository)))
	defer server.Close()
	for _, url := range []string{"file://" + repository, server.URL + "/.git"} {
		for ref, want := range map[string]string{"": second, "v1.0.0": first, "20260101": first, "topic/one": first, first: first, first[:8]: first} {
			outer := t.TempDir()
			revision, err := f.Git(t.Context(), url, ref, filepath.Join(outer, "dir"), Options{})
			if got := harvest(t, outer); err != nil || revision != want || !maps.Equal(got, map[string]string{"dir/x": map[string]string{first: "1", second: "2"}[want]}) {
				t.Errorf("%s at %q: %s, %q, %v", url, ref, revision, got, err)
			}
		}
		if tags, err := f.Tags(t.Context(), url); !slices.Equal(tags, []string{"20260101", "v1.0.0"}) {
			t.Errorf("tags %q, %v", tags, err)
		}
	}
	for ref, want := range map[string]string{"absent": "couldn't find remote ref absent", "abcdef12": "has no commit abcdef12"} {
		_, err := f.Git(t.Context(), repository, ref, t.TempDir(), Options{})
		refused(t, err, want)
	}
}

func TestGitRunsNothingAndRewritesNothing(t *testing.T) {
	repository, home, mine := t.TempDir(), t.TempDir(), t.TempDir()
	files := map[string]string{".gitattributes": "* filter=mark export-subst\nhidden export-ignore\n", "hidden": "$Format:%H$", "run": "#!/bin/sh", "l": "->run"}
	commit(t, repository, files)
	mark := filepath.Join(home, "hooks", "reference-transaction")
	plant(t, home, map[string]string{
		"hooks/reference-transaction": "#!/bin/sh\ntouch " + mine + "/ran\n",
		".gitconfig":                  "[core]\nhooksPath=" + filepath.Dir(mark) + "\n[filter \"mark\"]\nsmudge=" + mark + "\n[protocol]\nallow=always\n[url \"ext::" + mark + " \"]\ninsteadOf=file:///alias\n",
	})
	f := newFetcher(t, home, "GIT_DIR="+mine, "GIT_OBJECT_DIRECTORY="+mine, "GIT_WORK_TREE="+mine)
	dir := t.TempDir()
	_, err := f.Git(t.Context(), repository, git(t, repository, "rev-parse", "--short=12", "HEAD"), dir, Options{Links: true})
	if got := harvest(t, dir); err != nil || !maps.Equal(got, files) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, c := range [][3]string{
		{repository, "", "symbolic link"}, {"ext::" + mark, "", "no git URL"}, {"--upload-pack=" + mark, "", "no git URL"}, {"other://x", "", "no git URL"},
		{"file:///alias", "", "not allowed"}, {repository, "--upload-pack=" + mark, "no branch"}, {repository, "main:other", "no branch"},
	} {
		_, err := f.Git(t.Context(), c[0], c[1], t.TempDir(), Options{})
		refused(t, err, c[2])
	}
	if entries, _ := os.ReadDir(mine); len(entries) > 0 {
		t.Errorf("git left %v", entries)
	}
}

func TestGitNeitherPromptsNorTellsSecrets(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	home := t.TempDir()
	plant(t, home, map[string]string{"ask": "#!/bin/sh\ntouch " + home + "/asked\n"})
	f := newFetcher(t, home, "GIT_ASKPASS="+home+"/ask", "SSH_ASKPASS="+home+"/ask")
	for _, login := range []string{"", "hunter2@", "me:hunter2@"} {
		_, err := f.Git(t.Context(), strings.Replace(server.URL, "//", "//"+login, 1)+"/r.git", "", t.TempDir(), Options{})
		if refused(t, err, "credentials"); strings.Contains(err.Error(), "hunter2") {
			t.Error(err)
		}
	}
	if _, err := os.Stat(home + "/asked"); err == nil {
		t.Error("git asked for a password")
	}
	_, err := Fetcher{}.Tags(t.Context(), server.URL)
	refused(t, err, "not on PATH")
}
