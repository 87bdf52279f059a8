package plugin

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

// Enabled returns the installed plugins that are on in a workspace, sorted by id.
// home is luc's folder.
//
// The project's settings files may switch on a plugin that the user has off, but
// only a settings.local.json may switch one off. What the user has chosen for this
// very workspace wins over both. A plugin that the project switches off is returned
// too, with TurnedOffBy set.
func Enabled(files asset.Files, home, workspace string, settingsFiles []string) (plugins []Located, diagnostics []api.Diagnostic) {
	r, err := readRecords(files, home)
	if err != nil {
		return nil, []api.Diagnostic{configfile.Diagnose(api.KindPlugin, recordsPath(home), err)}
	}
	settings := readEnabledPlugins(files, settingsFiles)
	for _, id := range sortedKeys(r.Plugins) {
		p := r.Plugins[id]
		located := p.locate(home, id)
		onByUser := p.isOn(workspace)
		switch {
		case settings.isOn(id, p, workspace):
			_, marketplace, _ := strings.Cut(id, "@")
			located.Project = !onByUser
			located.From = cmp.Or(r.Marketplaces[marketplace].Source, p.Source)
			plugins = append(plugins, located)
		case onByUser:
			located.Project = true
			located.TurnedOffBy = settings[id].file
			plugins = append(plugins, located)
		}
	}
	for _, id := range sortedKeys(settings) {
		if _, installed := r.Plugins[id]; !installed && settings[id].on {
			diagnostics = append(diagnostics, settings[id].notInstalled(id, r))
		}
	}
	return plugins, diagnostics
}

// enabledPlugins is the setting of that name, by the id of the plugin.
type enabledPlugins map[string]enabledEntry

type enabledEntry struct {
	on bool
	// local says that the entry is in a settings.local.json.
	local bool
	file  string
	line  int
	// marketplace is the address that the same file gives for the plugin's marketplace.
	marketplace string
}

// readEnabledPlugins merges the setting from several files. Later files win, but only a settings.local.json
// overrides another settings.local.json. It skips a broken file, which the other readers of that file report.
func readEnabledPlugins(files asset.Files, paths []string) enabledPlugins {
	all := enabledPlugins{}
	for _, path := range paths {
		data, err := files.ReadFile(path)
		if err != nil {
			continue
		}
		var settings struct {
			Enabled      map[string]yaml.Node `yaml:"enabledPlugins"`
			Marketplaces map[string]struct {
				Source source `yaml:"source"`
			} `yaml:"extraKnownMarketplaces"`
		}
		_, _ = configfile.Read(path, data, &settings)
		local := strings.EqualFold(filepath.Base(path), "settings.local.json")
		for id, value := range settings.Enabled {
			if all[id].local && !local {
				continue
			}
			_, marketplace, _ := strings.Cut(id, "@")
			all[id] = enabledEntry{
				on:          isSet(&value) && !strings.EqualFold(value.Value, "false"),
				local:       local,
				file:        path,
				line:        value.Line,
				marketplace: settings.Marketplaces[marketplace].Source.address(),
			}
		}
	}
	return all
}

// isOn reports whether a plugin is on in a workspace, by the rules that Enabled describes.
func (all enabledPlugins) isOn(id string, p pluginRecord, workspace string) bool {
	if e := all[id]; (e.on || e.local) && !p.hasScope(workspace) {
		return e.on
	}
	return p.isOn(workspace)
}

// notInstalled tells the user how to install a plugin that the settings switch on.
func (e enabledEntry) notInstalled(id string, r records) api.Diagnostic {
	d := api.Diagnostic{Kind: api.KindPlugin, Source: e.file, Line: e.line}
	if checkID(id) != nil {
		d.Message = fmt.Sprintf("%.120q is no plugin's id; write name@marketplace", id)
		return d
	}
	d.Message = "the plugin " + id + " is not installed; run "
	_, marketplace, _ := strings.Cut(id, "@")
	if _, ok := r.Marketplaces[marketplace]; !ok {
		// The repository wrote the address, and the user may paste it into a shell.
		if e.marketplace == "" || strings.ContainsFunc(e.marketplace, needsQuoting) {
			e.marketplace = "SOURCE"
		}
		d.Message += "`luc plugin marketplace add " + e.marketplace + "` and then "
	}
	d.Message += "`luc plugin install " + id + " --scope project`"
	return d
}

func needsQuoting(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("./:@#_-", r)
}
