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

// Enabled returns the installed plugins that are on in a workspace, by id. Home is
// luc's.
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
	wishes := readWishes(files, settingsFiles)
	for _, id := range sortedKeys(r.Plugins) {
		p := r.Plugins[id]
		if on := p.isOn(workspace); wishes.decide(id, p, workspace) {
			located := p.locate(home, id)
			located.Project = !on
			_, marketplace, _ := strings.Cut(id, "@")
			located.From = cmp.Or(r.Marketplaces[marketplace].Source, p.Source)
			plugins = append(plugins, located)
		} else if on {
			located := p.locate(home, id)
			located.Project, located.TurnedOffBy = true, wishes[id].file
			plugins = append(plugins, located)
		}
	}
	for _, id := range sortedKeys(wishes) {
		if _, ok := r.Plugins[id]; !ok && wishes[id].on {
			diagnostics = append(diagnostics, wishes[id].missing(id, r))
		}
	}
	return plugins, diagnostics
}

// wish is an entry of enabledPlugins.
type wish struct {
	on, local bool
	file      string
	line      int
	// marketplace is where the same file says that the plugin's marketplace is.
	marketplace string
}

type wishes map[string]wish

// readWishes passes over a file that is broken, which those who read the rest of it report.
func readWishes(files asset.Files, paths []string) wishes {
	all := wishes{}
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
			if _, marketplace, _ := strings.Cut(id, "@"); local || !all[id].local {
				on := isSet(&value) && !strings.EqualFold(value.Value, "false")
				all[id] = wish{on, local, path, value.Line, settings.Marketplaces[marketplace].Source.address()}
			}
		}
	}
	return all
}

func (all wishes) decide(id string, p installed, workspace string) (on bool) {
	if w, ok := all[id]; ok && (w.on || w.local) && !p.has(workspace) {
		return w.on
	}
	return p.isOn(workspace)
}

func (w wish) missing(id string, r records) api.Diagnostic {
	d := api.Diagnostic{Kind: api.KindPlugin, Source: w.file, Line: w.line}
	if checkID(id) != nil {
		d.Message = fmt.Sprintf("%.120q is no plugin's id; write name@marketplace", id)
		return d
	}
	d.Message = "the plugin " + id + " is not installed; run "
	_, marketplace, _ := strings.Cut(id, "@")
	if _, ok := r.Marketplaces[marketplace]; !ok {
		// The user may paste this, and the repository wrote it.
		if w.marketplace == "" || strings.ContainsFunc(w.marketplace, needsQuoting) {
			w.marketplace = "SOURCE"
		}
		d.Message += "`luc plugin marketplace add " + w.marketplace + "` and then "
	}
	d.Message += "`luc plugin install " + id + " --scope project`"
	return d
}

func needsQuoting(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("./:@#_-", r)
}
