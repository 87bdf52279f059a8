package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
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
// A copy is complete before the records name it, so writing them is the one step
// that changes what is installed.
const (
	recordsFormat = 1
	entryFile     = ".entry.json"
	// everywhere is the key of installed.On that is no workspace.
	everywhere = "user"
)

func recordsPath(home string) string      { return filepath.Join(home, "plugins", "records.json") }
func pluginCopies(home, id string) string { return filepath.Join(home, "plugins", "installed", id) }
func dataDir(home, id string) string      { return filepath.Join(home, "plugins", "data", id) }

func marketplaceCopies(home, name string) string {
	return filepath.Join(home, "plugins", "marketplaces", name)
}

type records struct {
	Format       int                  `json:"format"`
	Plugins      map[string]installed `json:"plugins"`
	Marketplaces map[string]known     `json:"marketplaces"`
}

type installed struct {
	Name        string    `json:"name"`
	Copy        string    `json:"copy"`
	Digest      string    `json:"digest"`
	Version     string    `json:"version,omitempty"`
	Description string    `json:"description,omitempty"`
	Source      string    `json:"source"`
	SourceType  string    `json:"source_type"`
	Revision    string    `json:"revision,omitempty"`
	InstalledAt time.Time `json:"installed_at"`
	// On says where it is switched on or off. A workspace's key wins over everywhere.
	On map[string]bool `json:"on"`
}

// known is a marketplace that has been added.
type known struct {
	Source string `json:"source"`
	// Copy is empty for a folder, which is read where it is.
	Copy string `json:"copy,omitempty"`
}

func readRecords(files asset.Files, home string) (records, error) {
	data, err := files.ReadFile(recordsPath(home))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return records{}, err
	}
	return parseRecords(recordsPath(home), data)
}

func parseRecords(path string, data []byte) (r records, err error) {
	r.Format = recordsFormat
	if len(data) > 0 {
		err = json.Unmarshal(text.Detect(data).Decode(data), &r)
	}
	if r.Format > recordsFormat {
		return records{}, fmt.Errorf("%s was written by a later luc; upgrade this one", path)
	}
	for id, p := range r.Plugins {
		if err = errors.Join(err, checkID(id), checkName(p.Name), checkName(p.Copy)); p.On == nil {
			p.On = map[string]bool{}
			r.Plugins[id] = p
		}
	}
	for name, m := range r.Marketplaces {
		if err = errors.Join(err, checkName(name)); m.Copy != "" {
			err = errors.Join(err, checkName(m.Copy))
		}
	}
	if err != nil {
		return records{}, fmt.Errorf("%s is damaged: %w; mend it, or move it away and install the plugins again", path, err)
	}
	if r.Plugins == nil {
		r.Plugins = map[string]installed{}
	}
	if r.Marketplaces == nil {
		r.Marketplaces = map[string]known{}
	}
	return r, nil
}

func (p installed) locate(home, id string) Located {
	dir := filepath.Join(pluginCopies(home, id), p.Copy)
	return Located{ID: id, Dir: filepath.Join(dir, p.Name), Entry: filepath.Join(dir, entryFile), DataDir: dataDir(home, id)}
}

func (p installed) isOn(workspace string) bool {
	if on, ok := p.On[workspace]; ok {
		return on
	}
	return p.On[everywhere]
}

func (p installed) has(key string) bool { _, ok := p.On[key]; return ok }

func (p installed) describe(home, id, workspace string) api.Package {
	scope := api.ForProject
	if p.has(everywhere) && !p.has(workspace) {
		scope = api.ForUser
	}
	return api.Package{
		Name: id, Version: p.Version, Description: p.Description, Scope: scope, Source: p.Source, SourceType: p.SourceType,
		Revision: p.Revision, Dir: p.locate(home, id).Dir, InstalledAt: p.InstalledAt, Disabled: !p.isOn(workspace),
	}
}

func (m known) dir(home, name string) string {
	if m.Copy == "" {
		return m.Source
	}
	return filepath.Join(marketplaceCopies(home, name), m.Copy)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
