package install

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/luc-harness/luc/api"
)

// release commits and tags files, and returns the commit.
func release(t *testing.T, dir, tag string, files map[string]string) string {
	cmd := exec.Command("sh", "-ec", `git init -qb main; git add .; git -c user.name=test -c user.email=test@example.com commit -qm change
		git tag "$0"; git update-server-info; git rev-parse HEAD`, tag)
	cmd.Dir, cmd.Env = plant(t, dir, files), []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	check(t, err)
	return strings.TrimSpace(string(out))
}

func TestGitAndArchiveURLs(t *testing.T) {
	s, dir := newStore(t), t.TempDir()
	first := release(t, dir, "v1.0.0", sample(module, "1.0.0"))
	second := release(t, dir, "v3.0.0", sample(module, "2.0.0"))
	file, err := s.Pack(t.Context(), api.SourceParams{Where: api.Where{Cwd: dir}, Source: "."})
	check(t, err)
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	archive := server.URL + strings.TrimPrefix(file.Path, dir)
	for _, c := range [][2]string{
		{"git+file://" + dir + "@v1.0.0", "v1.0.0 git_url " + first},
		{server.URL + "/.git", "v2.0.0 git_url " + second},
		{"git+" + server.URL + "/.git@" + first[:7], "v1.0.0 git_url " + first},
		{strings.Replace(archive, "//", "//me:hunter2@", 1) + "?token=hunter2", "v2.0.0 archive_url "},
	} {
		done, err := install(t, s, "", c[0])
		check(t, err)
		same(t, fmt.Sprint(done.Version, " ", done.SourceType, " ", done.Revision), c[1])
		same(t, done.Remote && done.Installed, true)
		same(t, read(done.Dir+"/tools/run.sh"), "echo "+done.Version[1:])
	}
	records := read(s.Home + "/packages/installed.json")
	same(t, strings.Contains(records, strings.TrimPrefix(archive, "http://")) && !strings.Contains(records, "hunter2"), true)
	_, err = install(t, s, "", "git+file://"+dir+"@v3.0.0")
	refused(t, err, "gives the version v2.0.0")
	_, err = s.Validate(t.Context(), api.SourceParams{Source: archive})
	refused(t, err, "no folder or archive on this machine")
}

type pages map[string]string

func (p pages) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	if page, ok := p[r.URL.String()]; ok {
		fmt.Fprint(w, page)
	} else {
		w.WriteHeader(http.StatusNotFound)
	}
	return w.Result(), nil
}

func TestModulePaths(t *testing.T) {
	s, root := newStore(t), t.TempDir()
	// Git's own rewriting keeps every address on this machine.
	plant(t, s.UserHome, map[string]string{".gitconfig": fmt.Sprintf(
		"[url \"%s/web/\"]\ninsteadOf=https://\n[url \"%[1]s/ssh/\"]\ninsteadOf=git@example.com:\n", root)})
	for _, version := range []string{"1.9.0", "1.10.0"} {
		release(t, root+"/web/example.com/code/p", "v"+version, sample(module, version))
	}
	release(t, root+"/ssh/team/private", "1.0.0", sample("example.com/team/private", "1.0.0"))
	s.Fetcher.Transport = pages{
		"https://" + module + "?go-get=1": `<meta name="go-import" content="example.com/team/plan git https://example.com/wrong">
			<META content='` + module + ` git https://example.com/code/p' name=go-import />`,
		"https://example.com/team/local?go-get=1": `<meta name="go-import" content="example.com/team/local git file://` + root + `/ssh/team/private">`,
	}
	for source, want := range map[string]string{module + "@latest": "v1.10.0", module + "@1.9.0": "v1.9.0", "example.com/team/private": "v1.0.0"} {
		done, err := install(t, s, "", source)
		check(t, err)
		same(t, done.Version+" "+done.SourceType, want+" module_path")
	}
	for source, want := range map[string]string{
		module + "@v2.0.0": "has no tag v2.0.0", module + "@main": "is no version", "example.com/code/p@latest": "calls itself " + module,
		"example.com/team/local": "cannot fetch https://example.com/team/local",
	} {
		_, err := install(t, s, "", source)
		refused(t, err, want)
	}
}
