package plugin

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	os.Exit(m.Run())
}

const (
	aSkill = "---\ndescription: d\n---\nbody\n"
	aHook  = `{"Stop":[{"hooks":[{"type":"command","command":"${CLAUDE_PLUGIN_ROOT}/stop.sh"}]}]}`
)

type tree map[string]string

// in writes the files below dir, and returns it. "-> target" is a link.
func (files tree) in(dir string) string {
	for name, content := range files {
		path := filepath.Join(dir, name)
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			check(os.Symlink(target, path))
		} else {
			check(os.WriteFile(path, []byte(content), 0o755))
		}
	}
	return dir
}

func tempDir(t *testing.T) string { return must(filepath.EvalSymlinks(t.TempDir())) }

// machine is a user's store, whose git knows no remote protocol.
type machine struct {
	Store
	t *testing.T
}

func newMachine(t *testing.T) machine {
	t.Parallel()
	dir, pool := tempDir(t), proc.NewPool(t.TempDir())
	t.Cleanup(pool.Close)
	tree{".gitconfig": "[url \"file://" + dir + "/hub/\"]\ninsteadOf = https://github.com/\n", "work/README": ""}.in(dir)
	return machine{Store{
		Home: dir + "/luc", Workspace: dir + "/work", Staging: dir + "/staging", UserHome: dir,
		Getenv: func(string) string { return "" }, Files: disk.NewFiles(),
		Fetcher: download.Fetcher{Processes: pool.For(proc.Owner{}), Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}},
	}, t}
}

func (m machine) elsewhere() machine { m.Workspace += "2"; return m }

// publish commits files to what stands in for github.com/repo, and returns the commit.
func (m machine) publish(repo string, files tree) string {
	cmd := exec.Command("sh", "-c", "git init -q -b main && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm c && git rev-parse HEAD")
	cmd.Dir, cmd.Env = files.in(filepath.Join(m.UserHome, "hub", repo+".git")), m.Fetcher.Environ
	return strings.TrimSpace(string(must(cmd.Output())))
}

func (m machine) add(source string) (api.Marketplace, error) {
	return m.AddMarketplace(m.t.Context(), api.SourceParams{Where: api.Where{Cwd: m.UserHome}, Source: source})
}

// market adds a folder as a marketplace with these entries.
func (m machine) market(name, entries string, files tree) {
	tree{catalogFile: `{"name":"` + name + `","plugins":[` + entries + `]}`}.in(files.in(filepath.Join(m.UserHome, name)))
	must(m.add("./" + name))
}

func (m machine) install(source string, scope api.InstallScope) (api.Contents, error) {
	params := api.InstallParams{Where: api.Where{Cwd: m.UserHome, Scope: scope}, Source: source}
	shown, err := m.Install(m.t.Context(), params)
	if err != nil {
		return shown, err
	}
	params.Accept = shown.Digest
	return m.Install(m.t.Context(), params)
}

func named(name string, scope api.InstallScope) api.Named {
	return api.Named{Where: api.Where{Scope: scope}, Name: name}
}

func (m machine) enable(name string, scope api.InstallScope, on bool) api.Package {
	return must(m.Enable(m.t.Context(), api.EnableParams{Named: named(name, scope), Enabled: on}))
}

func (m machine) enabled() ([]Located, []api.Diagnostic) {
	return Enabled(&disk.Tracker{}, m.Home, m.Workspace, m.projectSettings())
}

// on lists the plugins that are on, with a ? after those that wait for trust.
func (m machine) on() (ids []string) {
	plugins, _ := m.enabled()
	for _, p := range plugins {
		if p.TurnedOffBy != "" {
			continue
		}
		ids = append(ids, p.ID+map[bool]string{true: "?"}[p.Project])
	}
	return ids
}

func (m machine) loaded() (found asset.Found) {
	plugins, _ := m.enabled()
	for _, p := range plugins {
		found.Add(Load(&disk.Tracker{}, p, false))
	}
	return found
}

// names lists the assets, and hooks by their kind alone.
func names(found asset.Found) (all []string) {
	for _, a := range found.Assets {
		if a.Kind == api.KindHook {
			all = append(all, "hook")
		} else {
			all = append(all, string(a.Kind)+" "+a.Name)
		}
	}
	return all
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T { check(err); return v }

func same[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in: %s", part, text)
		}
	}
}

// refusal returns the message of an error that the user is to blame for.
func refusal[T any](_ T, err error) string {
	if err == nil || api.CodeOf(err) == api.CodeInternal {
		return "no refusal"
	}
	return err.Error()
}
