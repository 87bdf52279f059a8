package config

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			s, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
			return s
		}
	}
	for path, text := range (texts{
		"home/config.yaml":   "# mine\nmodel: a/é😀\nmax_turns: 1_0\npermission:\n  mode: auto\ntool_env:\n  pass:\n    - A\n    - B\nnotify:\n",
		"home/settings.json": "{\n\t\"model\"\n\t:\t\"a\\/é\\ud83d\\ude00\",\n\t\"max_turns\": 10,\n\t\"permission\": {\"mode\": \"auto\"},\n\t\"tool_env\": {\"pass\": [\"A\", \"B\"]}, \"notify\": null\n}\n",
	}) {
		for name, respell := range map[string]func(string) string{
			"plain":       strings.Clone,
			"BOM":         func(s string) string { return "\ufeff" + s },
			"CRLF":        strings.NewReplacer("\n", "\r\n").Replace,
			"blank lines": strings.NewReplacer("\n", " \n\n").Replace,
			"letter case": strings.NewReplacer("model", "Model", "permission", "PERMISSION", "auto", "Auto").Replace,
			"UTF-16LE":    utf16(unicode.LittleEndian),
			"UTF-16BE":    utf16(unicode.BigEndian),
			"Latin-1":     strings.NewReplacer("# mine", "# caf\xe9").Replace,
		} {
			s, err := load(t, texts{path: respell(text), "xdg/settings.json": respell("\n"), "xdg/config.yaml": respell("# mine\n---\n")}, nil)
			if err != nil || s.Model != "a/é😀" || s.MaxTurns != 10 || s.Permission.Mode != "auto" || !slices.Equal(s.ToolEnv.Pass, []string{"A", "B"}) {
				t.Errorf("%s, %s: %+v, %v", path, name, s, err)
			}
		}
	}
}

func TestAValueInAnotherEncodingIsNotGuessed(t *testing.T) {
	_, err := load(t, texts{"home/config.yaml": "\n\nmodel: caf\xe9"}, nil)
	wantError(t, err, "config.yaml:3: model has a character that cannot be read; save the file as UTF-8")
}

func TestBlanksThatYAMLRefusesAreNamed(t *testing.T) {
	for _, text := range []string{"request:\n\tretries: 1", "model:\u00a0a\nmax_turns: 1"} {
		_, err := load(t, texts{"home/config.yaml": text}, nil)
		wantError(t, err, "tabs or no-break spaces")
	}
}

func TestTheItemsOfAListStayWhole(t *testing.T) {
	command := []string{"/opt/My Tools/server", "--checks=a,b"}
	set, err := Edit("config.yaml", nil, "lsp.servers.set.command", command)
	if err != nil {
		t.Fatal(err)
	}
	s, err := load(t, texts{"xdg/config.yaml": string(set), "home/config.yaml": `
lsp.servers.list.command: [/opt/My Tools/server, "--checks=a,b"]
lsp.servers.line.command: server --stdio
ui.agent_statuses: ["Thinking, slowly", Reading]`}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][]string{"set": command, "list": command, "line": {"server", "--stdio"}} {
		if got := s.LSP.Servers[name].Command; !slices.Equal(got, want) {
			t.Errorf("%s: %q", name, got)
		}
	}
	if got := s.UI.AgentStatuses; !slices.Equal(got, []string{"Thinking, slowly", "Reading"}) {
		t.Errorf("%q", got)
	}
}

func TestClaudeCodesPermissionsHideNoOtherSetting(t *testing.T) {
	const permissions = `"permissions": {"deny": ["WebFetch"]}`
	s, err := load(t, texts{"home/settings.json": `{"max_turns": 5, "env": {"A": "b"}, "sandbox": {"enabled": true}, ` + permissions + `, "permission": {"deny": ["Bash"]}}`}, nil)
	if err != nil || s.MaxTurns != 5 || len(s.Rules) != 2 {
		t.Errorf("in luc's own file: %+v, %v", s, err)
	}
	save(t, "ci.json", `{"model": "opus", "env": {}, `+permissions+`}`)
	if s, err := NewLoader().Load(Place{File: "ci.json"}, noEnv); err != nil || s.Model != "" || len(s.Rules) != 1 {
		t.Errorf("in a file of Claude Code: %+v, %v", s, err)
	}
}
