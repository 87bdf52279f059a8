package plugin

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

func TestWhatAPluginHolds(t *testing.T) {
	for name, c := range map[string]struct {
		files  tree
		entry  string
		want   []string
		faults []string
	}{
		"the default places": {
			files: tree{"commands/git/push.md": "x", "agents/a.md": aSkill, "skills/s/SKILL.md": aSkill, "hooks/hooks.json": `{"hooks":` + aHook + `}`, ".mcp.json": `{"db":{"command":"db"}}`},
			want:  []string{"plugin dir", "command dir:git:push", "agent dir:a", "skill dir:s", "hook", "mcp_server plugin:dir:db"},
		},
		"a lone skill": {files: tree{"SKILL.md": aSkill}, want: []string{"plugin dir", "skill dir:dir"}},
		"a manifest as Windows saves it wins over the entry": {
			files: tree{manifestFile: "\ufeff\r\n{\"Name\": \"own\",\r\n\"version\": 2, \"hooks\": null}\r\n", "Commands/c.md": "x"},
			entry: `{"name":"listed"}`, want: []string{"plugin own", "command own:c"},
		},
		"further places add, and none counts twice": {
			files: tree{
				manifestFile:    `{"name":"p","commands":["./commands/c.md","./more"],"skills":["./skills/s","./"],"hooks":"./hooks/hooks.json"}`,
				"commands/c.md": "x", "more/m.md": "x", "skills/s/SKILL.md": aSkill, "SKILL.md": aSkill, "a.md": aSkill, "hooks/hooks.json": `{"hooks":` + aHook + `}`,
			},
			entry: `{"name":"p","agents":"./a.md"}`,
			want:  []string{"plugin p", "command p:c", "skill p:s", "hook", "command p:m", "skill p:dir", "agent p:a"},
		},
		"inline objects": {
			files: tree{manifestFile: `{"name":"p","hooks":{"hooks":` + aHook + `},"mcpServers":{"db":{"command":"db"}},"lspServers":{}}`},
			entry: `{"name":"p","hooks":` + aHook + `}`, want: []string{"plugin p", "hook", "mcp_server plugin:p:db", "hook"},
		},
		"an entry that stands alone": {
			files: tree{manifestFile: `{"name":"own"}`, "commands/c.md": "x", "skills/a/SKILL.md": aSkill, "skills/b/SKILL.md": aSkill},
			entry: `{"name":"p","strict":false,"skills":["./skills/b"]}`, want: []string{"plugin p", "skill p:b"},
		},
		"one that lists nothing": {files: tree{"commands/c.md": "x"}, entry: `{"name":"p","strict":false}`, want: []string{"plugin p", "command p:c"}},
		"bad paths cost only themselves": {
			files: tree{manifestFile: "{\"name\":\"p\",\"commands\":[\n\"./../out.md\",\n\"/etc\",\n\"./gone\",\n{}]}", "commands/c.md": "x", "../out.md": "x"},
			want:  []string{"plugin p", "command p:c"}, faults: []string{"plugin.json:2: the path", "plugin.json:3: the path", "plugin.json:4: the plugin has no ./gone", "plugin.json:5: commands must"},
		},
		"a broken manifest":     {files: tree{manifestFile: "{\n\"name\": }", "commands/c.md": "x"}, want: []string{"plugin dir", "command dir:c"}, faults: []string{"plugin.json:2: this is not valid JSON"}},
		"a name that is a path": {files: tree{manifestFile: `{"name":"../x"}`}, want: []string{"plugin dir"}, faults: []string{"cannot be a name"}},
		"no folder":             {faults: []string{"missing or empty"}},
	} {
		t.Run(name, func(t *testing.T) {
			base := tempDir(t)
			p := At(c.files.in(base+"/dir")+"/", base)
			if c.entry != "" {
				p.Entry = filepath.Join(tree{entryFile: c.entry}.in(base), entryFile)
			}
			found := Load(&disk.Tracker{}, p, false)
			same(t, "assets", names(found), c.want...)
			same(t, fmt.Sprint(found.Diagnostics), []int{len(found.Diagnostics)}, len(c.faults))
			has(t, fmt.Sprint(found.Diagnostics), c.faults...)
			for _, a := range found.Assets {
				same(t, "package", []string{a.Package}, "dir@inline")
			}
		})
	}
}

func TestVariablesAndPrograms(t *testing.T) {
	dir := tree{
		manifestFile:  `{"name":"p","userConfig":{"port":{"default":8080},"motto":{"default":"a\"b"},"key":{}},"mcpServers":{"b":{"command":"b${user_config.port}"}}}`,
		"agents/a.md": aSkill + "${CLAUDE_PLUGIN_ROOT} ${CLAUDE_PLUGIN_DATA} ${user_config.port} ${user_config.key}",
		".mcp.json":   `{"a":{"command":"${user_config.motto}"}}`, "bin/tool": "",
	}.in(tempDir(t) + "/p")
	found := Load(&disk.Tracker{}, At(dir+"/", "/luc"), false)
	has(t, fmt.Sprint(found.Assets[1].Agent), dir+" /luc/plugins/data/p@inline 8080 ${user_config.key}")
	same(t, "commands", []string{found.Assets[2].Definition.(mcp.Definition).Command, found.Assets[3].Runs}, `a"b`, "b8080")
	has(t, found.Assets[0].Runs, dir+"/bin", "tool")
	same(t, "environment", found.Assets[0].Extension(hook.Session{}).Environ([]string{"PATH=/bin"}), "PATH=/bin:"+dir+"/bin")
}

type noMisses struct {
	disk.Tracker
	t *testing.T
}

func (n *noMisses) note(path string) {
	if !exists(path) {
		n.t.Errorf("looked for %s", path)
	}
}

func (n *noMisses) ReadFile(path string) ([]byte, error) {
	n.note(path)
	return n.Tracker.ReadFile(path)
}
func (n *noMisses) Stat(path string) (fs.FileInfo, error) { n.note(path); return n.Tracker.Stat(path) }
func (n *noMisses) ReadDir(path string) []asset.Entry     { n.note(path); return n.Tracker.ReadDir(path) }

func TestOnlyWhatIsThereIsLookedAt(t *testing.T) {
	found := Load(&noMisses{t: t}, At(tree{"commands/c.md": "x"}.in(tempDir(t)+"/p"), "/luc"), false)
	same(t, "assets", names(found), "plugin p", "command p:c")
	same(t, "the plugin runs something", []bool{found.Assets[0].Extension != nil}, false)
}

func FuzzCatalog(f *testing.F) {
	for _, source := range []string{`"./a"`, `"a"`, `"../a"`, `{"source":"npm","package":"a"}`, `{"source":"local folder","path":"/"}`} {
		f.Add([]byte(`{"name":"m","metadata":{"pluginRoot":"./p"},"plugins":[{"name":"a","source":` + source + `},7]}`))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := parseCatalog("/m", data)
		for _, e := range c.entries {
			from, err := c.source(e)
			if err == nil && from.isLocal() && !tool.Within(from.Path, "/m") {
				t.Errorf("%q is outside", from.Path)
			}
			if err == nil && filepath.Dir(pluginCopies("/h", e.Name+"@"+c.name)) != "/h/plugins/installed" {
				t.Errorf("%q steers a path", e.Name)
			}
		}
		if err == nil && filepath.Dir(marketplaceCopies("/h", c.name)) != "/h/plugins/marketplaces" {
			t.Errorf("%q steers a path", c.name)
		}
	})
}

func TestASourceKeepsItsWholeRef(t *testing.T) {
	for _, text := range []string{"https://example.com/r.git", "https://example.com/r.git#main", "https://example.com/r.git#c#"} {
		if from, err := parseSource(text, "/nowhere", "/nowhere"); err != nil || from.address() != text {
			t.Errorf("%q is recorded as %q, %v", text, from.address(), err)
		}
	}
}

func FuzzSource(f *testing.F) {
	for _, text := range []string{"o/r", "o/r@v1", "git@example.com:o/r.git#main", "https://example.com/a.zip?x", "o/r##"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		first, err := parseSource(text, "/nowhere", "/nowhere")
		if err != nil || first.isLocal() {
			return
		}
		if again, err := parseSource(first.address(), "/nowhere", "/nowhere"); err != nil || again.address() != first.address() {
			t.Errorf("%q is recorded as %q, which is read as %q, %v", text, first.address(), again.address(), err)
		}
	})
}
