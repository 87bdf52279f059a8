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

const catalogFile = metaDir + "/marketplace.json"

// catalog is a marketplace.json.
type catalog struct {
	name, dir, pluginRoot string
	entries               []entry
}

// entry is a plugin in a catalog.
type entry struct {
	declaration
	text []byte
	// fault is why it cannot be installed.
	fault error
}

func readCatalog(dir string) (catalog, error) {
	data, err := new(disk.Tracker).ReadFile(filepath.Join(dir, catalogFile))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return catalog{}, notFound("it has no %s; if it is a single plugin, use `luc plugin install`", catalogFile)
	case err != nil:
		return catalog{}, refuse("%v", err)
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
		return catalog{}, refuse("%v", err)
	}
	if err := checkName(head.Name); err != nil {
		return catalog{}, refuse("%v", configfile.Errorf(catalogFile, configfile.Line(root, "name"), "%v", err))
	}
	var body struct{ Plugins []json.RawMessage }
	if json.Unmarshal(configfile.Text(data), &body) != nil {
		return catalog{}, refuse("%v", configfile.Errorf(catalogFile, configfile.Line(root, "plugins"), "plugins must be a list"))
	}
	c := catalog{name: head.Name, dir: dir, pluginRoot: head.Metadata.PluginRoot}
	for _, raw := range body.Plugins {
		e := entry{text: raw}
		if e.declaration, err = parseDeclaration(entryFile, raw); err == nil {
			err = checkName(e.Name)
		}
		if e.fault = err; err != nil {
			e.fault = errors.New(configfile.Diagnose(api.KindPlugin, "", err).Message)
		}
		c.entries = append(c.entries, e)
	}
	return c, nil
}

func (c catalog) entry(name string) (entry, bool) {
	i := slices.IndexFunc(c.entries, func(e entry) bool { return e.Name == name })
	if i < 0 {
		return entry{}, false
	}
	return c.entries[i], true
}

// source returns where an entry's plugin is.
func (c catalog) source(e entry) (from source, err error) {
	switch path := e.Source.Value; {
	case e.fault != nil:
		return from, e.fault
	case !isSet(&e.Source):
		return from, errors.New("it has no source")
	case e.Source.Kind == yaml.ScalarNode:
		if path != "." && !strings.HasPrefix(path, "./") && filepath.IsLocal(path) {
			path = filepath.Join(c.pluginRoot, path)
		}
		path, err = below(c.dir, path)
		return source{Kind: localFolder, Path: path, within: c.dir}, err
	}
	if configfile.Decode(entryFile, &e.Source, &from) != nil || from.isLocal() {
		return source{}, errors.New("its source is neither a path nor an object that luc knows")
	}
	return from, nil
}

func (c catalog) describe(name string, m known) api.Marketplace {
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
