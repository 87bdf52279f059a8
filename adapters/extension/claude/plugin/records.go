package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

// The store, below luc's home:
//
//	plugins/records.json
//	plugins/installed/ID/COPY/NAME/        a plugin; some import themselves by their folder's name
//	plugins/installed/ID/COPY/.entry.json  its entry in the marketplace
//	plugins/marketplaces/NAME/COPY/        a marketplace that was fetched
//	plugins/data/ID/                       CLAUDE_PLUGIN_DATA
//
// COPY is a random name for one version of the files. A copy is complete before the records
// name it, so writing the records is the one step that changes what is installed.
const (
	recordsFormat = 1
	entryFile     = ".entry.json"
	// userScope is the key in pluginRecord.On for all of the user's workspaces.
	userScope = "user"
)

func recordsPath(home string) string      { return filepath.Join(home, "plugins", "records.json") }
func pluginCopies(home, id string) string { return filepath.Join(home, "plugins", "installed", id) }
func dataDir(home, id string) string      { return filepath.Join(home, "plugins", "data", id) }

func marketplaceCopies(home, name string) string {
	return filepath.Join(home, "plugins", "marketplaces", name)
}

// records is the content of records.json. Plugins are keyed by id, and marketplaces by name.
type records struct {
	Format       int                          `json:"format"`
	Plugins      map[string]pluginRecord      `json:"plugins"`
	Marketplaces map[string]marketplaceRecord `json:"marketplaces"`
}

// pluginRecord is an installed plugin.
type pluginRecord struct {
	Name        string    `json:"name"`
	Copy        string    `json:"copy"`
	Digest      string    `json:"digest"`
	Version     string    `json:"version,omitempty"`
	Description string    `json:"description,omitempty"`
	Source      string    `json:"source"`
	SourceType  string    `json:"source_type"`
	Revision    string    `json:"revision,omitempty"`
	InstalledAt time.Time `json:"installed_at"`
	// On says where the plugin is switched on or off. Its keys are workspaces and userScope. A workspace wins.
	On map[string]bool `json:"on"`
}

// marketplaceRecord is a marketplace that has been added.
type marketplaceRecord struct {
	Source string `json:"source"`
	// Copy is empty for a local folder, which is read where it is.
	Copy string `json:"copy,omitempty"`
}

func readRecords(files asset.Files, home string) (records, error) {
	data, err := files.ReadFile(recordsPath(home))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return records{}, err
	}
	return parseRecords(recordsPath(home), data)
}

func parseRecords(path string, data []byte) (records, error) {
	r := records{Format: recordsFormat}
	var decodeErr error
	if len(data) > 0 {
		decodeErr = json.Unmarshal(text.Detect(data).Decode(data), &r)
	}
	if r.Format > recordsFormat {
		return records{}, fmt.Errorf("%s was written by a later luc; upgrade this one", path)
	}
	if err := errors.Join(decodeErr, r.checkNames()); err != nil {
		return records{}, fmt.Errorf("%s is damaged: %w; mend it, or move it away and install the plugins again", path, err)
	}
	if r.Plugins == nil {
		r.Plugins = map[string]pluginRecord{}
	}
	if r.Marketplaces == nil {
		r.Marketplaces = map[string]marketplaceRecord{}
	}
	for id, p := range r.Plugins {
		if p.On == nil {
			p.On = map[string]bool{}
			r.Plugins[id] = p
		}
	}
	return r, nil
}

// checkNames checks every name that becomes part of a path.
func (r records) checkNames() error {
	var errs []error
	for id, p := range r.Plugins {
		errs = append(errs, checkID(id), checkName(p.Name), checkName(p.Copy))
	}
	for name, m := range r.Marketplaces {
		errs = append(errs, checkName(name))
		if m.Copy != "" {
			errs = append(errs, checkName(m.Copy))
		}
	}
	return errors.Join(errs...)
}

// find returns the id of the installed plugin that an id or a unique name means.
func (r records) find(name string) (string, error) {
	var ids []string
	for _, id := range sortedKeys(r.Plugins) {
		if id == name || strings.HasPrefix(id, name+"@") || r.Plugins[id].Name == name {
			ids = append(ids, id)
		}
	}
	switch len(ids) {
	case 0:
		return "", notFound("no plugin %q is installed; `luc plugin list` shows those that are", name)
	case 1:
		return ids[0], nil
	}
	return "", ambiguous(name, ids)
}

func (p pluginRecord) locate(home, id string) Located {
	dir := filepath.Join(pluginCopies(home, id), p.Copy)
	return Located{ID: id, Dir: filepath.Join(dir, p.Name), Entry: filepath.Join(dir, entryFile), DataDir: dataDir(home, id)}
}

func (p pluginRecord) isOn(workspace string) bool {
	if on, ok := p.On[workspace]; ok {
		return on
	}
	return p.On[userScope]
}

// hasScope reports whether the plugin is switched either on or off for a workspace, or for userScope.
func (p pluginRecord) hasScope(key string) bool {
	_, ok := p.On[key]
	return ok
}

// setEnabled switches the plugin on or off. A choice for the user also replaces any choice for this workspace.
func (p pluginRecord) setEnabled(scope api.InstallScope, workspace string, on bool) {
	if scope == api.ForProject {
		p.On[workspace] = on
		return
	}
	delete(p.On, workspace)
	p.On[userScope] = on
}

// isEnabledFor reports whether installing the plugin for a scope would switch nothing on.
func (p pluginRecord) isEnabledFor(scope api.InstallScope, workspace string) bool {
	if scope == api.ForProject {
		return p.On[workspace]
	}
	return p.On[userScope] && p.isOn(workspace)
}

func (p pluginRecord) describe(home, id, workspace string) api.Package {
	scope := api.ForProject
	if p.hasScope(userScope) && !p.hasScope(workspace) {
		scope = api.ForUser
	}
	return api.Package{
		Name: id, Version: p.Version, Description: p.Description, Scope: scope, Source: p.Source, SourceType: p.SourceType,
		Revision: p.Revision, Dir: p.locate(home, id).Dir, InstalledAt: p.InstalledAt, Disabled: !p.isOn(workspace),
	}
}

func (m marketplaceRecord) dir(home, name string) string {
	if m.Copy == "" {
		return m.Source
	}
	return filepath.Join(marketplaceCopies(home, name), m.Copy)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
