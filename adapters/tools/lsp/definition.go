package lsp

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// ServerSettings is the setting lsp.servers.<name>. Its fields override those of a built-in server with that name.
type ServerSettings struct {
	Command    []string `key:"command"`
	Extensions []string `key:"extensions"`
	Language   string   `key:"language"`
	Disabled   bool     `key:"disabled"`
}

// definition is a server as it is built in, configured, or both.
type definition struct {
	ServerSettings
	name string
	// install is the command that installs the server.
	install string
	// harden changes a launch so that no code of the repository can run. It is nil for a
	// command from the settings or from a plugin.
	harden func(*launch) error
	// manifests are the names of the files, besides source code, whose changes the server must be told of.
	manifests []string
	// slowOnClosedFiles says that the server is late to notice changes in files that are not open.
	slowOnClosedFiles bool
	// loadedPattern matches the line that the server logs once it knows the workspace's
	// files. It is set only for a server that would answer before then.
	loadedPattern string
	// plugin is set for a plugin's server, and languages holds its language ids by extension.
	plugin    *PluginServer
	languages map[string]string
}

// definitions returns the enabled servers in the order in which they are chosen: servers
// whose command the user has set, then servers of plugins, then the built-in servers.
func definitions(settings map[string]ServerSettings, plugins []PluginServer) []definition {
	hasUserCommand := func(name string) bool { return len(settings[name].Command) > 0 }
	builtIn := builtins()
	var fromPlugins []definition
	for _, p := range plugins {
		if !hasUserCommand(p.name) && !slices.ContainsFunc(builtIn, p.repeats) {
			fromPlugins = append(fromPlugins, p.definition())
		}
	}
	known := slices.Concat(fromPlugins, builtIn)
	var fromUser, asBuiltIn []definition
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !slices.ContainsFunc(known, func(d definition) bool { return d.name == name }) {
			fromUser = append(fromUser, definition{name: name})
		}
	}
	for _, d := range builtIn {
		if hasUserCommand(d.name) {
			fromUser = append(fromUser, d)
		} else {
			asBuiltIn = append(asBuiltIn, d)
		}
	}
	all := slices.Concat(fromUser, fromPlugins, asBuiltIn)
	for i := range all {
		all[i].applySettings(settings[all[i].name])
	}
	return slices.DeleteFunc(all, func(d definition) bool { return d.Disabled })
}

func (d *definition) applySettings(s ServerSettings) {
	if len(s.Command) > 0 {
		isOtherProgram := len(d.Command) == 0 || filepath.Base(s.Command[0]) != d.Command[0]
		if isOtherProgram { // What luc knows of the built-in program does not apply.
			*d = definition{name: d.name, ServerSettings: d.ServerSettings, manifests: d.manifests}
		}
		d.Command = s.Command
		d.harden = nil
	}
	if len(s.Extensions) > 0 {
		d.Extensions = nil
		for _, extension := range s.Extensions {
			d.Extensions = append(d.Extensions, plainExtension(extension))
		}
	}
	d.Language = cmp.Or(s.Language, d.Language)
	d.Disabled = s.Disabled
}

// plainExtension turns rs, .RS and *.rs into .rs.
func plainExtension(extension string) string {
	return "." + strings.ToLower(strings.TrimLeft(extension, "*."))
}

func (d definition) title() string { return "the language server " + d.name }

// key differs for definitions that cannot share a process.
func (d definition) key() string {
	key := fmt.Sprintf("%q %q %q %q %t", d.name, d.Command, d.Extensions, d.Language, d.harden == nil)
	if d.plugin != nil {
		key += d.plugin.digest
	}
	return key
}

// rank returns the index of a file's extension in Extensions, or -1.
func (d definition) rank(path string) int {
	name := strings.ToLower(filepath.Base(path))
	return slices.IndexFunc(d.Extensions, func(extension string) bool { return strings.HasSuffix(name, extension) })
}

func (d definition) serves(path string) bool { return d.rank(path) >= 0 }

// watches reports whether the server must be told of changes to a file.
func (d definition) watches(path string) bool {
	return d.serves(path) || slices.Contains(d.manifests, filepath.Base(path))
}

// languageOf returns the protocol's name for a file's language.
func (d definition) languageOf(path string) string {
	if filepath.Base(path) == "go.mod" {
		return "go.mod"
	}
	if d.Language != "" {
		return d.Language
	}
	if i := d.rank(path); i >= 0 && d.languages[d.Extensions[i]] != "" {
		return d.languages[d.Extensions[i]]
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".tsx":
		return "typescriptreact"
	case ".jsx":
		return "javascriptreact"
	case ".js", ".mjs", ".cjs":
		return "javascript"
	}
	return d.name
}

// choose returns the server for a file.
func choose(all []definition, path string) (definition, error) {
	var served []string
	for _, d := range all {
		if d.serves(path) {
			return d, nil
		}
		served = append(served, d.Extensions...)
	}
	return definition{}, fmt.Errorf("no language server is set up for %s (there are ones for: %s); "+
		"use Grep, or have the user set lsp.servers.<name>.command and .extensions",
		filepath.Base(path), cmp.Or(strings.Join(served, " "), "nothing"))
}
