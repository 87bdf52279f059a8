package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
)

const catalogFile = manifestDir + "/marketplace.json"

// catalog is a marketplace.json.
type catalog struct {
	name string
	dir  string
	// pluginRoot is the folder in which an entry's source is looked for if it does not start with ./.
	pluginRoot string
	entries    []entry
}

// entry is a plugin in a catalog.
type entry struct {
	declaration
	// text is the entry as JSON.
	text []byte
	// fault is why the plugin cannot be installed.
	fault error
}

func readCatalog(dir string) (catalog, error) {
	data, err := new(disk.Tracker).ReadFile(filepath.Join(dir, catalogFile))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return catalog{}, notFound("it has no %s; if it is a single plugin, use `luc plugin install`", catalogFile)
	case err != nil:
		return catalog{}, invalid("%v", err)
	}
	return parseCatalog(dir, data)
}

func parseCatalog(dir string, data []byte) (catalog, error) {
	var head struct {
		Name     string `yaml:"name"`
		Metadata struct {
			PluginRoot string `yaml:"pluginRoot"`
		} `yaml:"metadata"`
	}
	root, err := configfile.Read(catalogFile, data, &head)
	if err != nil {
		return catalog{}, invalid("%v", err)
	}
	if err := checkName(head.Name); err != nil {
		return catalog{}, invalid("%v", configfile.Errorf(catalogFile, configfile.Line(root, "name"), "%v", err))
	}
	var body struct{ Plugins []json.RawMessage }
	if json.Unmarshal(configfile.Text(data), &body) != nil {
		return catalog{}, invalid("%v", configfile.Errorf(catalogFile, configfile.Line(root, "plugins"), "plugins must be a list"))
	}
	c := catalog{name: head.Name, dir: dir, pluginRoot: head.Metadata.PluginRoot}
	for _, raw := range body.Plugins {
		c.entries = append(c.entries, parseEntry(raw))
	}
	return c, nil
}

func parseEntry(text []byte) entry {
	d, err := parseDeclaration(entryFile, text)
	if err == nil {
		err = checkName(d.Name)
	}
	e := entry{declaration: d, text: text}
	if err != nil {
		e.fault = errors.New(configfile.Diagnose(api.KindPlugin, "", err).Message)
	}
	return e
}

func (c catalog) entry(name string) (entry, bool) {
	i := slices.IndexFunc(c.entries, func(e entry) bool { return e.Name == name })
	if i < 0 {
		return entry{}, false
	}
	return c.entries[i], true
}

// source returns where an entry's plugin is.
func (c catalog) source(e entry) (source, error) {
	switch {
	case e.fault != nil:
		return source{}, e.fault
	case !isSet(&e.Source):
		return source{}, errors.New("it has no source")
	case e.Source.Kind == yaml.ScalarNode:
		path := e.Source.Value
		if path != "." && !strings.HasPrefix(path, "./") && filepath.IsLocal(path) {
			path = filepath.Join(c.pluginRoot, path)
		}
		path, err := pathInside(c.dir, path)
		return source{Kind: localFolder, Path: path, within: c.dir}, err
	}
	var from source
	if configfile.Decode(entryFile, &e.Source, &from) != nil || from.isLocal() {
		return source{}, errors.New("its source is neither a path nor an object that luc knows")
	}
	return from, nil
}

func (c catalog) describe(name string, m marketplaceRecord) api.Marketplace {
	described := api.Marketplace{Name: name, Source: m.shown(), Plugins: []api.Package{}}
	for _, e := range c.entries {
		p := api.Package{Name: cmp.Or(e.Name, "?") + "@" + name, Version: e.Version, Description: e.Description}
		if _, err := c.source(e); err != nil {
			p.Description = "cannot be installed: " + err.Error()
		}
		described.Plugins = append(described.Plugins, p)
	}
	return described
}
