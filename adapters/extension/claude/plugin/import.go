package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

// Import says which of Claude Code's MCP servers and plugins luc lacks, and with the
// digest that this gave, brings them over with the plugins' marketplaces. It uses no
// network, and after a failure it can be repeated for the rest.
func (s Store) Import(ctx context.Context, params api.AdoptParams) (api.Adoption, error) {
	r, err := s.read()
	if err != nil {
		return api.Adoption{}, err
	}
	cwd := cmp.Or(params.Cwd, s.Workspace)
	a := &adoption{store: s, claude: s.claudeFiles(cwd), projects: slices.Compact([]string{cwd, s.Workspace})}
	defer a.close()
	a.findServers()
	a.findPlugins(ctx, r)
	result := a.describe()
	switch {
	case params.Accept == "":
		return result, nil
	case params.Accept != result.Digest:
		return api.Adoption{}, refuse("the setup is not the one that was shown, so nothing was imported; start again to see it")
	}
	if err := a.bringOver(ctx); err != nil {
		return api.Adoption{}, err
	}
	done := a.describe()
	done.Imported = true
	return done, nil
}

// adoption is one look at Claude Code's setup.
type adoption struct {
	store  Store
	claude claudeFiles
	// projects are the folders that Claude Code may know this project by.
	projects     []string
	servers      []mcp.Definition
	plugins      []*candidate
	marketplaces map[string]claudeMarketplace
	skipped      []string
}

func (a *adoption) skip(format string, args ...any) {
	a.skipped = append(a.skipped, fmt.Sprintf(format, args...))
}

func (a *adoption) serversFile() string { return filepath.Join(a.store.Home, "mcp.json") }

func (a *adoption) findServers() {
	var state claudeState
	if err := a.claude.read(a.claude.state, &state); err != nil {
		a.skip("the MCP servers: %v", err)
		return
	}
	taken := map[string]string{}
	for _, has := range mcp.Load(&disk.Tracker{}, a.serversFile(), asset.Origin{}).Assets {
		taken[has.Name] = "luc has one of that name"
	}
	add := func(source string, from claudeState) {
		for _, name := range sortedKeys(from.Servers) {
			if slices.Contains(from.Disabled, name) {
				a.skip("server %s: it is switched off", name)
			} else if why, ok := taken[name]; ok {
				a.skip("server %s: %s", name, why)
			} else if a.addServer(source, name, from.Servers[name]) {
				taken[name] = "this project's has the name of another"
			}
		}
	}
	add(a.claude.state, state)
	for _, dir := range a.projects {
		add(a.claude.state+", there only for "+dir, state.Projects[dir])
	}
}

func (a *adoption) addServer(source, name string, entry json.RawMessage) (added bool) {
	found := mcp.Parse(a.claude.state, oneServer(name, entry), asset.Origin{})
	var keys map[string]json.RawMessage
	if len(found.Assets) == 0 || json.Unmarshal(entry, &keys) != nil {
		why := "its entry is no object"
		for _, d := range found.Diagnostics {
			why = d.Message
		}
		a.skip("server %s: %s", name, why)
		return false
	}
	d, ok := found.Assets[0].Definition.(mcp.Definition)
	if d.Restricted() {
		a.skip("server %s: its limits on tools or scopes would be lost; copy its entry into %s by hand", name, a.serversFile())
		return false
	}
	for _, key := range sortedKeys(keys) {
		if !slices.Contains([]string{"type", "command", "args", "env", "url", "headers"}, strings.ToLower(key)) {
			a.skip("the %s setting of server %s: only type, command, args, env, url and headers are copied", key, name)
		}
	}
	if d.Source = source; ok {
		a.servers = append(a.servers, d)
	}
	return ok
}

func (a *adoption) findPlugins(ctx context.Context, r records) {
	installs, err := a.claude.installs()
	if err != nil {
		a.skip("the plugins: %v", err)
		return
	}
	known, err := a.claude.marketplaces()
	if err != nil {
		a.skip("the marketplaces: %v", err)
	}
	a.marketplaces = map[string]claudeMarketplace{}
	for _, id := range sortedKeys(installs) {
		_, marketplace, _ := strings.Cut(id, "@")
		install, scope := a.choose(installs[id])
		p, has := r.Plugins[id]
		switch err := checkID(id); {
		case err != nil:
			a.skip("plugin %s: %v", id, err)
		case scope == "":
			a.skip("plugin %s: it belongs to another project; import it there", id)
		case has && (p.has(everywhere) || p.has(a.store.Workspace)):
			a.skip("plugin %s: luc has it", id)
		case has:
			a.skip("plugin %s: luc has it for another project; `luc plugin enable %[1]s --scope %s` switches it on", id, scope)
		default:
			if err := a.addPlugin(ctx, id, install, scope, known[marketplace]); err != nil {
				a.skip("plugin %s: %v", id, err)
			} else if _, added := r.Marketplaces[marketplace]; !added && known[marketplace].dir != "" {
				a.noteMarketplace(marketplace, known[marketplace])
			}
		}
	}
}

// choose prefers the user's installation to this project's.
func (a *adoption) choose(installs claudeInstalls) (chosen claudeInstall, scope api.InstallScope) {
	for _, install := range installs {
		if install.Scope != "project" && install.Scope != "local" {
			return install, api.ForUser
		}
		if slices.Contains(a.projects, a.claude.resolve("/", install.Project)) {
			chosen, scope = install, api.ForProject
		}
	}
	return chosen, scope
}

func (a *adoption) addPlugin(ctx context.Context, id string, install claudeInstall, scope api.InstallScope, m claudeMarketplace) error {
	name, marketplace, _ := strings.Cut(id, "@")
	dir := a.claude.resolve(a.claude.dir, install.Path)
	if !exists(dir) {
		return fmt.Errorf("its files are gone from Claude Code's cache; `luc plugin install %s` fetches it", id)
	}
	o := offer{from: source{Kind: localFolder, Path: dir, within: dir}, marketplace: marketplace, shown: dir}
	o.entry.Name, o.entry.text = name, []byte(`{"name":"`+name+`"}`)
	if m.dir != "" {
		c, _ := readCatalog(m.dir) // noteMarketplace reports it
		if e, ok := c.entry(name); ok {
			o.entry = e
		}
		if tool.Within(dir, m.dir) {
			o.from.within = m.dir
		}
	}
	c, err := a.store.stage(ctx, o, "")
	if err != nil {
		return err
	}
	settings := []string{filepath.Join(a.claude.dir, "settings.json")}
	if scope == api.ForProject {
		settings = append(settings, a.store.projectSettings()...)
	}
	c.Scope, c.Revision, c.Disabled = scope, install.Revision, !readWishes(&disk.Tracker{}, settings)[id].on
	a.plugins = append(a.plugins, c)
	return nil
}

func (a *adoption) noteMarketplace(name string, m claudeMarketplace) {
	if _, err := readCatalog(m.dir); err != nil {
		a.skip("marketplace %s: %v", name, err)
		return
	}
	a.marketplaces[name] = m
}

func (a *adoption) describe() api.Adoption {
	result := api.Adoption{Servers: []api.ServerState{}, Plugins: []api.Contents{}}
	var facts []any
	for _, d := range a.servers {
		result.Servers = append(result.Servers, api.ServerState{Name: d.Name, Source: d.Source, Target: d.Target(), Status: "idle"})
		facts = append(facts, d.Name, d.Server)
	}
	for _, c := range a.plugins {
		result.Plugins = append(result.Plugins, c.Contents)
		facts = append(facts, c.Name, c.Digest, c.Scope, c.Disabled)
	}
	result.Skipped, result.Digest = slices.Compact(a.skipped), tool.Digest(fmt.Appendf(nil, "%#v %#v", facts, a.marketplaces))
	return result
}

// bringOver adds marketplaces before plugins, since only a plugin that is still
// lacking brings its marketplace along.
func (a *adoption) bringOver(ctx context.Context) error {
	for _, d := range a.servers {
		if err := mcp.Add(a.store.Files, a.serversFile(), d.Name, d.Server); err != nil {
			return err
		}
	}
	for _, name := range sortedKeys(a.marketplaces) {
		m := a.marketplaces[name]
		if _, err := a.store.register(ctx, name, m.address, source{Kind: localFolder, Path: m.dir, within: m.dir}); err != nil {
			a.skip("marketplace %s: %v", name, err)
		}
	}
	for _, c := range a.plugins {
		if err := a.store.commit(c, func(p installed) { a.store.turn(p, c.Scope, !c.Disabled) }); err != nil {
			return err
		}
	}
	return nil
}

func (a *adoption) close() {
	for _, c := range a.plugins {
		c.staged.Close()
	}
}
