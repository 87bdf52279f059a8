package lsp

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Server is the setting lsp.servers.<name>. It overlays a built-in of that name.
type Server struct {
	Command    []string `key:"command"`
	Extensions []string `key:"extensions"`
	Language   string   `key:"language"`
	Disabled   bool     `key:"disabled"`
}

// definition is a server as it is built in, configured, or both.
type definition struct {
	Server
	name    string
	install string
	// tame changes a launch so that nothing of the repository can run. A command
	// from the settings has none.
	tame func(*launch) error
	// manifests are the names of the other files that it must hear of.
	manifests []string
	// lags says that it takes its time over files that it does not have open.
	lags bool
	// loaded matches the line that it logs once it knows the workspace's files, if
	// it answers before then.
	loaded string
	// plugin is set for a plugin's server, and languages holds its ids by extension.
	plugin    *PluginServer
	languages map[string]string
}

// definitions returns the enabled servers in the order in which they are chosen:
// those whose command the user has set, those of plugins, and the built-in ones.
func definitions(settings map[string]Server, plugins []PluginServer) (all []definition) {
	known := builtins()
	var fromPlugins []definition
	for _, p := range plugins {
		if len(settings[p.name].Command) == 0 && !slices.ContainsFunc(known, p.repeats) {
			fromPlugins = append(fromPlugins, p.definition())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !slices.ContainsFunc(slices.Concat(fromPlugins, known), func(d definition) bool { return d.name == name }) {
			all = append(all, definition{name: name})
		}
	}
	isSet := func(d definition) bool { return len(settings[d.name].Command) > 0 }
	for _, d := range known {
		if isSet(d) {
			all = append(all, d)
		}
	}
	all = slices.Concat(all, fromPlugins, slices.DeleteFunc(known, isSet))
	for i := range all {
		all[i].overlay(settings[all[i].name])
	}
	return slices.DeleteFunc(all, func(d definition) bool { return d.Disabled })
}

func (d *definition) overlay(s Server) {
	if len(s.Command) > 0 {
		if len(d.Command) == 0 || filepath.Base(s.Command[0]) != d.Command[0] { // another program
			*d = definition{name: d.name, Server: d.Server, manifests: d.manifests}
		}
		d.Command, d.tame = s.Command, nil
	}
	if len(s.Extensions) > 0 {
		d.Extensions = nil
		for _, extension := range s.Extensions {
			d.Extensions = append(d.Extensions, plainExtension(extension))
		}
	}
	d.Language, d.Disabled = cmp.Or(s.Language, d.Language), s.Disabled
}

// plainExtension turns rs, .RS and *.rs into .rs.
func plainExtension(extension string) string {
	return "." + strings.ToLower(strings.TrimLeft(extension, "*."))
}

func (d definition) title() string { return "the language server " + d.name }

// key differs for definitions that cannot share a process.
func (d definition) key() string {
	key := fmt.Sprintf("%q %q %q %q %t", d.name, d.Command, d.Extensions, d.Language, d.tame == nil)
	if d.plugin != nil {
		key += d.plugin.digest
	}
	return key
}

// rank is the place of a file's extension in the list, or -1.
func (d definition) rank(path string) int {
	name := strings.ToLower(filepath.Base(path))
	return slices.IndexFunc(d.Extensions, func(extension string) bool { return strings.HasSuffix(name, extension) })
}

func (d definition) serves(path string) bool { return d.rank(path) >= 0 }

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
	return definition{}, fmt.Errorf("no language server is set up for %s (there are ones for: %s); use Grep, or have the user set lsp.servers.<name>.command and .extensions",
		filepath.Base(path), cmp.Or(strings.Join(served, " "), "nothing"))
}
