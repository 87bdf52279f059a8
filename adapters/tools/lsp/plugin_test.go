package lsp

import (
	"testing"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/engine/asset"
)

func pluginServers(text string) []PluginServer {
	node, err := configfile.Parse(".lsp.json", []byte(text))
	if err != nil {
		return nil
	}
	return asset.Definitions[PluginServer](Parse(".lsp.json", node, asset.Origin{Plugin: "kit"}).Assets...)
}

func TestWhichServerAFileGets(t *testing.T) {
	plain := pluginServers(`{"go":{"command":"gopls","extensionToLanguage":{".go":"go"}}}`)
	other := pluginServers(`{"go":{"command":"other","extensionToLanguage":{".go":"go"}}}`)
	for name, c := range map[string]struct {
		settings map[string]ServerSettings
		plugins  []PluginServer
		command  string
		careful  bool
	}{
		"a plugin that repeats a built-in": {nil, plain, "gopls", true},
		"a plugin's own":                   {nil, other, "other", false},
		"the user's":                       {map[string]ServerSettings{"gopls": {Command: []string{"mine"}}}, other, "mine", false},
		"a plugin's that is disabled":      {map[string]ServerSettings{"go": {Disabled: true}}, other, "gopls", true},
	} {
		d, err := choose(definitions(c.settings, c.plugins), "a.go")
		if err != nil || d.Command[0] != c.command || (d.harden != nil) != c.careful {
			t.Errorf("%s: got %q, with precautions %v, and the error %v", name, d.Command, d.harden != nil, err)
		}
	}
}

func FuzzPluginServers(f *testing.F) {
	f.Add(`{"lspServers":{"a":{"command":"${X}","args":[""],"extensionToLanguage":{"":""},"settings":{"a":[null,1.10]}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, p := range pluginServers(text) {
			if d := p.definition(); len(d.Extensions) == 0 || d.Command[0] == "" {
				t.Errorf("a server that cannot be used: %+v", d)
			}
		}
	})
}
