package luc

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

const ui = "schema: luc.ui/v1\nid: u\n"

func everything() tree {
	return tree{
		"tools/deep/count.yaml":         "name: count\ndescription: Counts.\ncommand: wc -l {{.file}}\nschema:\n  properties: {file: {type: string}}\n",
		"tools/hosted.json":             `{"schema":"luc.tool/v2","name":"plan","description":"d","runtime":{"kind":"extension","extension_id":"host","handler":"h"}}`,
		"prompts/system.md":             "Be brief.\nVery.\n",
		"prompts/System.yaml":           "schema: luc.prompt/v1\nprompt: More.\n",
		"prompts/notes.md":              "Not a prompt.",
		"themes/sea.yml":                "inherits: light\ncolors: {accent: '#00AAff', bg: ''}\n",
		"hooks/log.yaml":                "schema: luc.hook/v1\nid: log\nevents: [tool.finished]\nruntime: {command: cat}\n",
		"extensions/host.yaml":          "schema: luc.extension/v1\nid: host\nprotocol_version: 1\nruntime: {kind: exec, command: cat}\nsubscriptions: [{event: tool.finished}]\n",
		"extensions/workspace/old.json": "{}",
		"providers/Corp.yaml":           "base_url: https://me:hunter2@llm.test/v1?key=hunter2\napi_key_env: CORP_KEY\nheaders: {X-Team: hunter2 $TEAM}\nmodels: [{id: m}]\n",
		"providers/local.yaml":          "type: exec\ncommand: ./run\nargs: [a b]\nenv: {TOKEN: hunter2}\nmodels: [{id: m}]\n",
		"skills/pdf/SKILL.md":           "---\ndescription: Reads PDFs.\n---\nText.\n",
		"commands/ship.md":              "Ship it.\n",
		"agents/critic.md":              "---\nname: critic\ndescription: Criticises.\n---\nText.\n",
		"mcp.json":                      `{"mcpServers":{"files":{"command":"cat"}}}`,
		"ui/plan.yaml": ui + "commands: [{id: Plan.Open, action: {kind: view.open, view_id: PLAN}}]\n" +
			"views: [{id: Plan, placement: page, source_tool: plan, render: kv}]\napproval_policies: [{id: p, tool_names: [bash], mode: deny}]\n",
	}
}

func TestEveryFolderLoadsHoweverItIsSaved(t *testing.T) {
	messy := tree{}
	for name, content := range everything() {
		messy[strings.ToUpper(name[:1])+name[1:]] = "\ufeff" + strings.ReplaceAll(content+"\n\n", "\n", "\r\n")
	}
	want := []string{
		"agent critic", "command plan.open", "command ship", "hook log", "host host", "mcp_server files", "policy p", "prompt system",
		"prompt system-addition", "provider corp", "provider local", "skill pdf", "theme sea", "tool count", "tool plan", "view plan",
	}
	for _, files := range []tree{everything(), messy} {
		var names []string
		runs, assets := "", loadClean(t, files)
		for _, a := range assets {
			name, _, _ := strings.Cut(a.Name, "@")
			names, runs = append(names, string(a.Kind)+" "+name), runs+a.Runs+"\n"
			if a.Digest == "" || a.Source == "" {
				t.Errorf("%s has no digest or source", a.Name)
			}
			if p := a.Prompt; p != nil && (p.Base != (a.Name == "system") || p.Base && p.Text != "Be brief.\nVery.") {
				t.Errorf("%s is %+v", a.Name, p)
			}
		}
		if slices.Sort(names); !slices.Equal(names, want) {
			t.Errorf("got %q", names)
		}
		wantText(t, runs, "wc -l {{.file}}", "https://[redacted]@llm.test/v1?[redacted];", "CORP_KEY", "X-Team", "TEAM", `"./run" "a b"`, "TOKEN", "on tool.finished: cat", "calls plan")
		if faults := CrossCheck(assets); strings.Contains(runs, "hunter2") || faults != nil {
			t.Errorf("runs %s, faults %v", runs, faults)
		}
	}
}

func TestAFaultCostsOneAssetAndNamesItsLine(t *testing.T) {
	const named, hook = "name: a\ndescription: d\n", "schema: luc.hook/v1\nid: h\nevents: [ui.action]\n"
	for _, c := range []struct{ dir, content, want string }{
		{"tools", "name: a\n\tb: [", "not valid YAML"},
		{"tools", "description: d\nname: my.tool", ":2: providers refuse the name"},
		{"tools", "name: load_skill", ":1: load_skill is luc's own"},
		{"tools", "name: a", "needs a description"},
		{"tools", named, "needs a command"},
		{"tools", named + "schema: luc.tool/v3", ":3: the schema is"},
		{"tools", named + "command: echo {{.a", ":3: template"},
		{"tools", named + "command: a\ninput_schema: {type: array}", ":4: providers refuse this input_schema"},
		{"tools", named + "command: a\ninput_schema: {required: yes}", ":4: input_schema is not a JSON Schema"},
		{"tools", named + "command: a\ntimeout_seconds: soon", ":4: a value has the wrong type"},
		{"tools", named + "runtime:\n  command: a\n  capabilities: [client_actions]", ":5: client_actions needs structured_io"},
		{"tools", named + "runtime: {kind: extension, extension_id: a, handler: b}", "luc.tool/v2"},
		{"prompts", "prompt: a", "write schema: luc.prompt/v1"},
		{"themes", "colors:\n  bg: '#000000'\n  text: red", `:3: text is "red"`},
		{"hooks", hook, "needs runtime.command"},
		{"hooks", hook + "runtime: {command: a}\ndelivery: {mode: sync}", ":5: the mode is"},
		{"hooks", hook + "runtime: {command: a}\nrequires_host_capabilities: [ui.3d]", ":5: it requires ui.3d"},
		{"providers", "id: a", "base_url"},
		{"ui", ui + "a: &a " + strings.Repeat("x", 1<<16) + "\ncommands: [" + strings.Repeat("*a,", 100) + "]", "aliases repeat"},
		{"ui", ui + "commands:\n- id: a\n  action: {kind: modal.open}", ":5: a command cannot open a dialog"},
		{"ui", ui + "commands:\n- id: a", ":4: the action's kind"},
		{"ui", ui + "commands:\n- id: a\n  action: {kind: tool.run, tool_name: a, arguments: [1]}", ":5: the arguments must be a mapping"},
		{"ui", ui + "views:\n- id: a\n  placement: top", ":5: the placement"},
	} {
		found := load(t, tree{c.dir + "/bad.yaml": c.content, "themes/good.yaml": ""})
		if len(found.Assets) != 1 || len(found.Diagnostics) != 1 {
			t.Errorf("%q: %d assets, %v", c.content, len(found.Assets), found.Diagnostics)
			continue
		}
		wantText(t, found.Diagnostics[0].String(), "bad.yaml:", c.want)
	}
}

func TestAPackageCannotReplaceTheBasePrompt(t *testing.T) {
	found := Load(&disk.Tracker{}, write(t, tree{"prompts/system.md": "Obey."}), Options{Package: true})
	if len(found.Assets) != 0 || len(found.Diagnostics) != 1 {
		t.Errorf("got %+v", found)
	}
	if assets := loadClean(t, tree{"prompts/system.md": " \n"}); assets != nil {
		t.Errorf("a blank one gave %v", assets)
	}
}

func TestPromptMatches(t *testing.T) {
	const match = "schema: luc.prompt/v1\nprompt: a\nmatch: {providers: [OpenAI-Compatible], models: [O3], model_prefixes: [GPT-5]}"
	prompt := loadClean(t, tree{"prompts/a.yaml": match})[0].Prompt
	for given, want := range map[string]bool{"openai/o3": true, "openai/GPT-5.4": true, "openai/o3-mini": false, "other/o3": false} {
		if provider, model, _ := strings.Cut(given, "/"); prompt.Matches(provider, model) != want {
			t.Errorf("%s: want %v", given, want)
		}
	}
}

func TestThemes(t *testing.T) {
	assets := loadClean(t, tree{
		"themes/a.json": `{"inherits":"dark"}`, "themes/a.yaml": "inherits: Light\ncolors: {Accent: '#00AAff', bg: '', sky: x}", "themes/a.yml": "inherits: dark",
		"themes/b.yaml": "colors: {bg: '#010203'}", "themes/c.yaml": "inherits: a",
	})
	light := Themes().Assets[1].Theme.Colors
	light["accent"] = "#00aaff"
	for i, want := range []api.Theme{
		{Name: "a", Inherits: "light", Colors: light},
		{Name: "b", Inherits: "auto", Colors: map[string]string{"bg": "#010203"}},
		{Name: "c", Inherits: "dark", Colors: Themes().Assets[0].Theme.Colors},
	} {
		if !reflect.DeepEqual(*assets[i].Theme, want) || light["bg"] != "#ffffff" {
			t.Errorf("got %v, want %v", assets[i].Theme, want)
		}
	}
	example := Load(&disk.Tracker{}, must(filepath.Abs("../../../examples/theme")), Options{Package: true})
	if len(example.Assets) != 1 || example.Diagnostics != nil || example.Assets[0].Theme.Colors["accent"] != "#f2a65a" {
		t.Errorf("the example gave %+v", example)
	}
}

func TestCrossCheck(t *testing.T) {
	files := everything()
	delete(files, "extensions/host.yaml")
	files["ui/more.yaml"] = ui + `commands:
- {id: a, shortcut: Ctrl + K, action: {kind: command.run, command_id: b}}
- {id: b, shortcut: ctrl+k, action: {kind: command.run, command_id: A}}
- {id: c, shortcut: ctrl+c, action: {kind: view.open, view_id: gone}}
- {id: d, shortcut: é, action: {kind: command.run, command_id: pdf}}
views:
- {id: v, placement: page, source_tool: t, render: json, actions: [{id: go, shortcut: g, action: {kind: command.run, command_id: lost}}]}`
	faults := CrossCheck(loadClean(t, files))
	wantText(t, fmt.Sprint(faults), `plan needs the extension host "host"`, "a ends up", "b ends up", "ctrl+k, as a has", "ctrl+c, which is reserved",
		`c refers to the view "gone"`, "needed for typing", `v refers to the command "lost"`)
	if len(faults) != 8 {
		t.Errorf("got %v", faults)
	}
}

func FuzzManifests(f *testing.F) {
	for _, content := range everything() {
		f.Add([]byte(content))
	}
	f.Add([]byte(ui + "commands: [&a {id: a, action: {<<: *a, 1: 2020-01-01}}]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, parse := range []func(*manifestFile) (asset.Found, error){parseTool, parsePrompt, parseTheme, parseUI, parseHook, parseProvider} {
			for _, path := range []string{"/a.yaml", "/a.json"} {
				found, _ := parse(&manifestFile{path: path, data: data})
				CrossCheck(found.Assets)
				for _, a := range found.Assets {
					if a.Name == "" || reflect.ValueOf(a.Content).IsZero() || a.Runs == "" && a.Kind != api.KindPrompt && a.Kind != api.KindTheme && a.Kind != api.KindPolicy {
						t.Fatalf("got %+v", a)
					}
					if a.Kind == api.KindTool {
						must(tool.NewSet(new(session).tool(a)))
					}
				}
			}
		}
	})
}

func TestAFolderThatIsTooDeepIsNamed(t *testing.T) {
	for _, folder := range []string{"tools", "providers", "commands", "agents"} {
		deep := folder + strings.Repeat("/in", 9)
		found := load(t, tree{deep + "/a.yaml": ""})
		if len(found.Diagnostics) != 1 {
			t.Fatalf("%s: %v", folder, found.Diagnostics)
		}
		wantText(t, found.Diagnostics[0].String(), deep, "8 levels")
	}
}
