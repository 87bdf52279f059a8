package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

const module = "example.com/team/planner"

func TestMain(m *testing.M) {
	proc.Supervise()
	os.Exit(m.Run())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || api.CodeOf(err) == api.CodeInternal {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

// loadTools stands in for the loader of the formats.
func loadTools(files asset.Files, dir string) (found asset.Found) {
	paths, _ := configfile.List(files, api.KindTool, filepath.Join(dir, "tools"), true, ".yaml")
	for _, path := range paths {
		var tool struct{ Name, Command string }
		data, _ := files.ReadFile(path)
		if _, err := configfile.Read(path, data, &tool); err != nil {
			found.Diagnostics = append(found.Diagnostics, configfile.Diagnose(api.KindTool, path, err))
			continue
		}
		runs := filepath.Join(filepath.Dir(path), tool.Command)
		found.Assets = append(found.Assets, asset.Asset{Asset: api.Asset{Kind: api.KindTool, Name: tool.Name, Source: path, Runs: runs}})
	}
	return found
}

func newStore(t *testing.T) Store {
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	pool := proc.NewPool(t.TempDir())
	t.Cleanup(pool.Close)
	check(t, os.Mkdir(root+"/project", 0o755))
	return Store{
		Home: root + "/.luc", Workspace: root + "/project", Staging: root + "/staging", UserHome: root, Files: disk.NewFiles(), Load: loadTools,
		Fetcher: download.Fetcher{Processes: pool.For(proc.Owner{}), Environ: []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + root, "GIT_CONFIG_NOSYSTEM=1", "GIT_SSH_COMMAND=false",
		}},
	}
}

// plant writes files. Content that starts with -> is a link.
func plant(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "->"); ok {
			check(t, os.Symlink(target, path))
		} else {
			check(t, os.WriteFile(path, []byte(content), 0o755))
		}
	}
	return dir
}

func sample(module, version string) map[string]string {
	return map[string]string{
		manifestName:      "schema: luc.pkg/v1\nmodule: " + module + "\nversion: " + version + "\nluc_version: '>=0.1.0'\n",
		"tools/plan.yaml": "name: plan\ncommand: run.sh\n", "tools/run.sh": "echo " + version,
	}
}

func install(t *testing.T, s Store, scope api.InstallScope, source string) (api.Contents, error) {
	p := api.InstallParams{Where: api.Where{Cwd: s.Workspace, Scope: scope}, Source: source}
	shown, err := s.Install(t.Context(), p)
	if err != nil {
		return shown, err
	}
	p.Accept = shown.Digest
	return s.Install(t.Context(), p)
}

func names(dir string) string {
	var list []string
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		list = append(list, e.Name())
	}
	return strings.Join(list, " ")
}

func read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
