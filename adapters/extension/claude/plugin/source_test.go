package plugin

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/extension/install/download"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

func zipped(files tree) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range files {
		must(must(archive.Create(name)).Write([]byte(content)))
	}
	check(archive.Close())
	return out.Bytes()
}

// serve returns the address of a server of the files, in which $URL is that address.
func serve(t *testing.T, files tree) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if content, ok := files[r.URL.Path]; ok {
			fmt.Fprint(w, strings.ReplaceAll(content, "$URL", "http://"+r.Host))
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestEachSourceOfAnEntry(t *testing.T) {
	m := newMachine(t)
	pinned := m.publish("o/one", tree{"commands/old.md": "x"})
	m.publish("o/one", tree{"commands/later.md": "x"})
	m.publish("o/mono", tree{"tools/sub/commands/sub.md": "x", "other/link": "-> /etc"})
	archive := zipped(tree{"wrap/commands/zip.md": "x"})
	url := serve(t, tree{"/p.zip": string(archive)})
	m.publish("o/market", tree{"p/bare/commands/bare.md": "x", "p/bare/skills": "-> ../../shared", "shared/s/SKILL.md": aSkill, catalogFile: `{"name":"m","metadata":{"pluginRoot":"./p"},"plugins":[
		{"name":"a","source":"bare"},
		{"name":"b","source":{"source":"github","repo":"o/one","ref":"main","sha":"` + pinned + `"}},
		{"name":"c","source":{"source":"url","url":"https://github.com/o/one.git","ref":"main"}},
		{"name":"d","source":{"source":"git-subdir","url":"o/mono","path":"tools/sub"}},
		{"name":"e","source":{"source":"archive","url":"` + url + `/p.zip","sha256":"` + tool.Digest(archive) + `"}}]}`})
	must(m.add("o/market"))
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		c := must(m.install(name, ""))
		same(t, name, []bool{c.Remote, c.Revision == pinned}, true, name == "b")
	}
	same(t, "assets", names(m.loaded()), "plugin a", "command a:bare", "skill a:s", "plugin b", "command b:old",
		"plugin c", "command c:later", "command c:old", "plugin d", "command d:sub", "plugin e", "command e:zip")
}

func TestSourcesWithoutAMarketplace(t *testing.T) {
	m := newMachine(t)
	m.publish("o/repo", tree{"commands/c.md": "x"})
	tree{"file.zip": string(zipped(tree{"commands/c.md": "x"})), "folder/SKILL.md": aSkill}.in(m.UserHome)
	url := strings.Replace(serve(t, tree{"/web.zip": string(zipped(tree{manifestFile: `{"name":"named"}`}))}), "//", "//me:hunter2@", 1)
	for _, source := range []string{"o/repo@main", "https://github.com/o/repo.git#main", "file.zip", "~/folder", url + "/web.zip?key=hunter2"} {
		must(m.install(source, ""))
	}
	same(t, "assets", names(m.loaded()), "plugin file", "command file:c", "plugin folder", "skill folder:folder", "plugin named", "plugin repo", "command repo:c")
	same(t, "the password is recorded", []bool{bytes.Contains(must(os.ReadFile(recordsPath(m.Home))), []byte("hunter2"))}, false)
}

func TestAPackageFromNpmRunsNoScript(t *testing.T) {
	if _, err := exec.LookPath("npm"); err != nil {
		t.Skip("needs npm")
	}
	m := newMachine(t)
	script := `"touch ` + m.UserHome + `/ran"`
	about := `"name":"@acme/lint","version":"1.2.0","scripts":{"prepare":` + script + `,"prepack":` + script + `,"install":` + script + `}`
	var tarball bytes.Buffer
	check(download.Pack(&tarball, tree{"package.json": "{" + about + "}", "commands/c.md": "x"}.in(tempDir(t)), "package"))
	registry := serve(t, tree{
		"/lint.tgz":   tarball.String(),
		"/@acme/lint": `{"name":"@acme/lint","dist-tags":{"latest":"1.2.0"},"versions":{"1.2.0":{` + about + `,"dist":{"tarball":"$URL/lint.tgz"}}}}`,
	})
	m.market("m", `{"name":"lint","source":{"source":"npm","package":"@acme/lint","version":"^1.0","registry":"`+registry+`"}}`, nil)
	must(m.install("lint", ""))
	same(t, "assets", names(m.loaded()), "plugin lint", "command lint:c")
	same(t, "a script ran", []bool{exists(m.UserHome + "/ran")}, false)
}

func TestWhatCannotBeInstalled(t *testing.T) {
	m := newMachine(t)
	url := serve(t, tree{"/p.zip": string(zipped(tree{"commands/c.md": "x"}))})
	tree{"private/commands/c.md": "x", "notes/a.txt": "", "my plugin/commands/c.md": "x"}.in(m.UserHome)
	m.market("m", `{"name":"up","source":"../private"},{"name":"link","source":"./link"},{"name":"leaky","source":"./leaky"},
		{"name":"../../x","source":"./ok"},7,{"name":"none"},{"name":"gone","source":"./gone"},{"name":"twice","source":"./ok"},
		{"name":"pip","source":{"source":"pip","package":"a"}},{"name":"sly","source":{"source":"local folder","path":"/"}},
		{"name":"sub","source":{"source":"git-subdir","url":"o/r","path":"../.."}},
		{"name":"npm","source":{"source":"npm","package":"a","version":"file:../private"}},
		{"name":"sum","source":{"source":"archive","url":"`+url+`/p.zip","sha256":"00"}}`,
		tree{"link": "-> ../private", "leaky/commands": "-> ../../private/commands", "ok/commands/c.md": "x"})
	m.market("n", `{"name":"twice","source":"./"}`, nil)
	for source, want := range map[string]string{
		"up": "not inside", "link": "leads out", "leaky": "outside the folder", "../../x@m": "nothing at", "none": "no source", "gone": "no folder",
		"twice": "twice@m or twice@n", "pip": `kind "pip"`, "sly": "neither a path", "sub": "not inside", "npm": "no npm package", "sum": "SHA-256",
		"nosuch": "no marketplace offers", "nosuch@m": "marketplace update m", "a@nosuch": "marketplace add", "": "nothing at",
		"./n": "is a marketplace", "./notes": "is no plugin", "./my plugin": "needs a name", "notes/a.txt": "neither a tar.gz",
	} {
		has(t, source+": "+refusal(m.install(source, "")), want)
	}
	same(t, "installed", m.on())
	has(t, fmt.Sprint(must(m.ListMarketplaces(t.Context(), api.Where{}))), `cannot be installed: "../../x" cannot be a name`)
}

func TestMarketplaces(t *testing.T) {
	m := newMachine(t)
	listing := func(name, entries string) tree {
		return tree{catalogFile: `{"name":"` + name + `","plugins":[` + entries + `]}`, "lint/commands/c.md": "x"}
	}
	m.publish("o/m", listing("acme", ""))
	must(m.add("o/m"))
	must(m.add(serve(t, tree{"/m.json": "\ufeff" + listing("web", "")[catalogFile]}) + "/m.json"))
	m.publish("o/m", listing("acme", lint))
	has(t, refusal(m.install("lint@acme", "")), "offers no plugin")
	same(t, "offered", []int{len(must(m.UpdateMarketplace(t.Context(), named("acme", ""))).Marketplaces[0].Plugins)}, 1)
	m.publish("o/m", tree{catalogFile: "{\n,"})
	has(t, refusal(m.UpdateMarketplace(t.Context(), named("acme", ""))), "acme was not updated", "marketplace.json:2:")
	must(m.install("lint@acme", ""))

	for name, want := range map[string]string{"acme": "marketplace remove acme", "../up": "cannot be a name", "local": "keeps the name"} {
		has(t, refusal(m.add(listing(name, "").in(tempDir(t))+"/"+catalogFile)), want)
	}
	has(t, refusal(m.add("work")), "it has no .claude-plugin/marketplace.json")
	m.market("folder", "", nil)
	must(m.RemoveMarketplace(t.Context(), named("acme", "")))
	must(m.RemoveMarketplace(t.Context(), named("folder", "")))
	has(t, refusal(m.RemoveMarketplace(t.Context(), named("..", ""))), "no marketplace")
	same(t, "the copy and the user's folder", []bool{exists(marketplaceCopies(m.Home, "acme")), exists(m.UserHome + "/folder")}, false, true)
	same(t, "the plugin stays", names(m.loaded()), "plugin lint", "command lint:c")
}
