package install

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

func TestAPackageFromInstallToRemoval(t *testing.T) {
	s := newStore(t)
	from := plant(t, s.UserHome+"/planner", sample(module, "1.0.0"))
	plant(t, from, map[string]string{".git/config": "", ".env": "", ".gitignore": "", "tools/.gitkeep": "", "Read_Me.md": "", "mcp.json": "{}", "agents/a.md": ""})
	p := api.InstallParams{Where: api.Where{Cwd: s.Workspace}, Source: "~/planner"}
	shown, err := s.Install(t.Context(), p)
	check(t, err)
	same(t, fmt.Sprint(shown.Assets[0].Source, " ", shown.Assets[0].Runs, " ", shown.Installed, shown.Remote), "tools/plan.yaml tools/run.sh false false")
	same(t, names(s.Home), "")

	plant(t, from, map[string]string{"tools/run.sh": "changed since"})
	p.Accept = shown.Digest
	done, err := s.Install(t.Context(), p)
	check(t, err)
	same(t, done.Dir, s.Home+"/packages/example.com_team_planner@v1.0.0")
	same(t, names(done.Dir)+"; "+names(done.Dir+"/tools"), ".gitignore Read_Me.md agents luc.pkg.yaml mcp.json tools; plan.yaml run.sh")
	same(t, read(done.Dir+"/tools/run.sh"), "echo 1.0.0")
	var file struct{ Packages []map[string]string }
	check(t, json.Unmarshal([]byte(read(s.Home+"/packages/installed.json")), &file))
	if want := (map[string]string{
		"module": module, "version": "v1.0.0", "scope": "user", "source_type": "local_path", "source": from, "package_dir": done.Dir,
		"installed_at": done.InstalledAt.Format(time.RFC3339), "manifest_digest": tool.Digest([]byte(read(from + "/" + manifestName))),
	}); !maps.Equal(file.Packages[0], want) {
		t.Errorf("recorded %v", file.Packages)
	}

	_, err = install(t, s, "", "../planner")
	check(t, err)
	same(t, read(done.Dir+"/tools/run.sh"), "changed since")
	p.Accept = ""
	shown, err = s.Install(t.Context(), p)
	check(t, err)
	same(t, shown.Installed, true)

	plant(t, from, sample(module, "2.0.0"))
	for _, scope := range []api.InstallScope{api.ForUser, api.ForProject} {
		_, err = install(t, s, scope, from)
		check(t, err)
	}
	same(t, names(s.Home+"/packages"), "example.com_team_planner@v2.0.0 installed.json")
	list, err := s.List(t.Context(), api.Where{})
	check(t, err)
	same(t, fmt.Sprint(len(list.Packages), " ", list.Packages[0].Scope, " ", list.Packages[0].Source), "2 user "+from)
	inspected, err := s.Inspect(t.Context(), api.Named{Name: module})
	check(t, err)
	same(t, inspected.Package, list.Packages[1])
	same(t, inspected.Assets[0].Source, "tools/plan.yaml")

	removed, err := s.Remove(t.Context(), api.Named{Name: strings.ToUpper(module)})
	check(t, err)
	same(t, removed, list.Packages[0])
	same(t, names(s.Home+"/packages")+read(s.Home+"/packages/installed.json"), "installed.json{\n  \"packages\": []\n}\n")
	_, err = s.Remove(t.Context(), api.Named{Name: module})
	refused(t, err, "not installed for the user")
	_, err = s.Inspect(t.Context(), api.Named{Where: api.Where{Scope: api.ForUser}, Name: module})
	refused(t, err, "not installed")
	same(t, names(s.Staging), "")
}

func TestInstallsAtOnceLeaveOneWholeVersionThroughout(t *testing.T) {
	s := newStore(t)
	_, err := install(t, s, api.ForProject, plant(t, t.TempDir(), sample(module, "0.1.0")))
	check(t, err)
	dir, done := s.Workspace+"/.luc/packages", make(chan struct{})
	var installs, watcher sync.WaitGroup
	watcher.Go(func() {
		for ended := false; !ended; {
			select {
			case <-done:
				ended = true
			default:
			}
			if now := names(dir); strings.Count(now, "planner@") != 1 && now == names(dir) { // one listing alone may span a rename
				t.Errorf("the store holds %s", now)
				return
			}
		}
	})
	for i := range 8 {
		other := s
		other.Files = disk.NewFiles() // as of another daemon
		for _, name := range []string{module, fmt.Sprint("example.com/team/other", i)} {
			from := plant(t, t.TempDir(), sample(name, fmt.Sprintf("1.%d.0", i%4)))
			installs.Go(func() {
				if _, err := install(t, other, api.ForProject, from); err != nil {
					t.Error(err)
				}
			})
		}
	}
	installs.Wait()
	close(done)
	watcher.Wait()
	list, err := s.List(t.Context(), api.Where{})
	check(t, err)
	same(t, len(list.Packages), 9)
	same(t, len(strings.Fields(names(dir))), 10)
	for _, p := range list.Packages {
		same(t, read(p.Dir+"/tools/run.sh")+p.SourceType, "echo "+p.Version[1:]+localPath)
	}
}

func TestARepositoryCannotAimAChangeElsewhere(t *testing.T) {
	from := plant(t, t.TempDir(), sample(module, "2.0.0"))
	project := api.Named{Where: api.Where{Scope: api.ForProject}, Name: module}
	for name, c := range map[string]struct{ path, content, refusal string }{
		".luc":           {".luc", "->OUT", "symbolic link"},
		"packages":       {".luc/packages", "->OUT/packages", "symbolic link"},
		"installed.json": {".luc/packages/installed.json", "->OUT/packages/installed.json", "symbolic link"},
		"a package":      {".luc/packages/example.com_team_planner@v1.0.0", "->OUT/packages/example.com_team_planner@v1.0.0", ""},
		"a dead link":    {".luc/packages/example.com_team_planner@v2.0.0", "->OUT/new", ""},
		"a work folder":  {".luc/packages/" + workPrefix + "1", "->OUT/packages", ""},
		"a record":       {".luc/packages/installed.json", `{"packages":[{"module":"` + module + `","version":"/../../../../out","package_dir":"OUT"}]}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore(t)
			outside := plant(t, s.UserHome+"/out", map[string]string{"packages/installed.json": "{}"})
			victim := plant(t, outside+"/packages/example.com_team_planner@v1.0.0", sample(module, "1.0.0"))
			plant(t, s.Workspace, map[string]string{c.path: strings.ReplaceAll(c.content, "OUT", outside)})
			if _, err := install(t, s, api.ForProject, from); c.refusal != "" {
				refused(t, err, c.refusal)
			} else {
				check(t, err)
			}
			_, err := s.Remove(t.Context(), project)
			same(t, err == nil, c.refusal == "")
			same(t, names(outside)+" "+names(outside+"/packages"), "packages example.com_team_planner@v1.0.0 installed.json")
			same(t, read(victim+"/tools/run.sh")+read(outside+"/packages/installed.json"), "echo 1.0.0{}")
		})
	}
}

func TestNothingOfOthersIsReplaced(t *testing.T) {
	s := newStore(t)
	_, err := install(t, s, "", plant(t, t.TempDir(), sample("example.com/a_b/c", "1.0.0")))
	check(t, err)
	_, err = install(t, s, "", plant(t, t.TempDir(), sample("example.com/a/b_c", "1.0.0")))
	refused(t, err, "holds example.com/a_b/c")

	from := plant(t, s.Home+"/packages/draft", sample(module, "1.0.0"))
	_, err = install(t, s, "", from)
	refused(t, err, "by hand")

	plant(t, s.Home+"/packages", map[string]string{"installed.json": "{\n<<<<<<<", "bare/tools/x": ""})
	_, err = s.Remove(t.Context(), api.Named{Name: "bare"})
	refused(t, err, "installed.json:2")
	list, err := s.List(t.Context(), api.Where{})
	check(t, err)
	same(t, len(list.Packages), 3)
	plant(t, s.Home+"/packages", map[string]string{"installed.json": "\ufeff{\r\n}\r\n"})
	_, err = s.Remove(t.Context(), api.Named{Name: "bare"})
	check(t, err)
	same(t, names(s.Home+"/packages"), "draft example.com_a_b_c@v1.0.0 installed.json")

	s.Workspace = s.UserHome
	list, err = s.List(t.Context(), api.Where{})
	check(t, err)
	same(t, len(list.Packages), 2)
}

func TestValidateListsEveryFault(t *testing.T) {
	s := newStore(t)
	from := plant(t, t.TempDir(), map[string]string{
		manifestName: "schema: luc.pkg/v2\nmodule: a/b\n\nversion: one\nluc_version: '>=9'\n", "tools/bad.yaml": "name: x\ncommand: [a]\n",
		"docs/l": "->" + s.Home, "src/main.go": "", "themes": "", ".github/l": "->..",
	})
	p := api.SourceParams{Where: api.Where{Cwd: s.Workspace}, Source: from}
	contents, err := s.Validate(t.Context(), p)
	check(t, err)
	_, installErr := install(t, s, "", from)
	_, packErr := s.Pack(t.Context(), p)
	var places []string
	for _, d := range contents.Diagnostics {
		places = append(places, fmt.Sprint(d.Source, ":", d.Line))
		refused(t, installErr, d.String())
		refused(t, packErr, d.String())
	}
	same(t, strings.Join(places, " "), "luc.pkg.yaml:1 luc.pkg.yaml:2 luc.pkg.yaml:4 luc.pkg.yaml:5 tools/bad.yaml:2 docs/l:0 src:0 themes:0")
	same(t, names(s.Home)+names(s.Workspace)+names(s.Staging), "")

	for source, want := range map[string]string{from + "/src": "luc.pkg.yaml: this file is missing", from + "/themes": "neither a tar.gz"} {
		p.Source = source
		contents, err := s.Validate(t.Context(), p)
		if err != nil || len(contents.Diagnostics) != 1 || !strings.Contains(contents.Diagnostics[0].String(), want) {
			t.Errorf("%s: %v, %v", source, contents.Diagnostics, err)
		}
	}
}

func TestPackInThePackagesOwnFolder(t *testing.T) {
	s := newStore(t)
	from := plant(t, t.TempDir(), sample(module, "1.0.0"))
	p := api.SourceParams{Where: api.Where{Cwd: from}, Source: "."}
	file, err := s.Pack(t.Context(), p)
	check(t, err)
	same(t, file.Path, from+"/planner-v1.0.0.tar.gz")
	first := read(file.Path)
	_, err = s.Pack(t.Context(), p)
	check(t, err)
	same(t, read(file.Path) == first, true)
	done, err := install(t, s, "", file.Path)
	check(t, err)
	if info, err := os.Stat(filepath.Join(done.Dir, "tools/run.sh")); err != nil || info.Mode() != 0o755 || done.Remote {
		t.Errorf("%v, %v, remote: %v", info, err, done.Remote)
	}

	plant(t, from, map[string]string{manifestName: read(from+"/"+manifestName) + "name: ../My Plans\n"})
	check(t, os.Remove(file.Path))
	file, err = s.Pack(t.Context(), p)
	check(t, err)
	same(t, file.Path, from+"/My-Plans-v1.0.0.tar.gz")
}
