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

// Import says which of Claude Code's MCP servers and plugins luc lacks. With Accept, it copies
// them, along with the plugins' marketplaces. It uses no network, and after a failure it can be
// repeated for the rest.
func (s Store) Import(ctx context.Context, params api.AdoptParams) (api.Adoption, error) {
	r, err := s.readRecords()
	if err != nil {
		return api.Adoption{}, err
	}
	cwd := cmp.Or(params.Cwd, s.Workspace)
	plan := &importPlan{store: s, claude: s.claudeFiles(cwd), projects: slices.Compact([]string{cwd, s.Workspace})}
	defer plan.close()
	plan.findServers()
	plan.findPlugins(ctx, r)
	result := plan.describe()
	switch {
	case params.Accept == "":
		return result, nil
	case params.Accept != result.Digest:
		return api.Adoption{}, invalid("the setup is not the one that was shown, so nothing was imported; start again to see it")
	}
	if err := plan.apply(ctx); err != nil {
		return api.Adoption{}, err
	}
	done := plan.describe()
	done.Imported = true
	return done, nil
}

// importPlan is what an import would copy from Claude Code's setup, and what it would skip.
type importPlan struct {
	store  Store
	claude claudeFiles
	// projects are the folders that Claude Code may know this project by.
	projects     []string
	servers      []mcp.Definition
	plugins      []*candidate
	marketplaces map[string]claudeMarketplace
	skipped      []string
}

func (plan *importPlan) skip(format string, args ...any) {
	plan.skipped = append(plan.skipped, fmt.Sprintf(format, args...))
}

func (plan *importPlan) serversFile() string { return filepath.Join(plan.store.Home, "mcp.json") }

func (plan *importPlan) findServers() {
	var state claudeState
	if err := plan.claude.read(plan.claude.state, &state); err != nil {
		plan.skip("the MCP servers: %v", err)
		return
	}
	taken := map[string]string{} // The reason why a name cannot be used, by name.
	for _, server := range mcp.Load(&disk.Tracker{}, plan.serversFile(), asset.Origin{}).Assets {
		taken[server.Name] = "luc has one of that name"
	}
	add := func(source string, from claudeState) {
		for _, name := range sortedKeys(from.Servers) {
			why, isTaken := taken[name]
			switch {
			case slices.Contains(from.Disabled, name):
				plan.skip("server %s: it is switched off", name)
			case isTaken:
				plan.skip("server %s: %s", name, why)
			case plan.addServer(source, name, from.Servers[name]):
				taken[name] = "this project's has the name of another"
			}
		}
	}
	add(plan.claude.state, state)
	for _, dir := range plan.projects {
		add(plan.claude.state+", there only for "+dir, state.Projects[dir])
	}
}

func (plan *importPlan) addServer(source, name string, entry json.RawMessage) (added bool) {
	found := mcp.Parse(plan.claude.state, oneServer(name, entry), asset.Origin{})
	var keys map[string]json.RawMessage
	if len(found.Assets) == 0 || json.Unmarshal(entry, &keys) != nil {
		why := "its entry is no object"
		for _, d := range found.Diagnostics {
			why = d.Message
		}
		plan.skip("server %s: %s", name, why)
		return false
	}
	d, ok := found.Assets[0].Definition.(mcp.Definition)
	if d.Restricted() {
		plan.skip("server %s: its limits on tools or scopes would be lost; copy its entry into %s by hand", name, plan.serversFile())
		return false
	}
	for _, key := range sortedKeys(keys) {
		if !slices.Contains([]string{"type", "command", "args", "env", "url", "headers"}, strings.ToLower(key)) {
			plan.skip("the %s setting of server %s: only type, command, args, env, url and headers are copied", key, name)
		}
	}
	if ok {
		d.Source = source
		plan.servers = append(plan.servers, d)
	}
	return ok
}

func (plan *importPlan) findPlugins(ctx context.Context, r records) {
	installs, err := plan.claude.installs()
	if err != nil {
		plan.skip("the plugins: %v", err)
		return
	}
	marketplaces, err := plan.claude.marketplaces()
	if err != nil {
		plan.skip("the marketplaces: %v", err)
	}
	plan.marketplaces = map[string]claudeMarketplace{}
	for _, id := range sortedKeys(installs) {
		_, marketplace, _ := strings.Cut(id, "@")
		install, scope := plan.chooseInstall(installs[id])
		p, installed := r.Plugins[id]
		err := checkID(id)
		switch {
		case err != nil:
			plan.skip("plugin %s: %v", id, err)
		case scope == "":
			plan.skip("plugin %s: it belongs to another project; import it there", id)
		case installed && (p.hasScope(userScope) || p.hasScope(plan.store.Workspace)):
			plan.skip("plugin %s: luc has it", id)
		case installed:
			plan.skip("plugin %s: luc has it for another project; `luc plugin enable %[1]s --scope %s` switches it on", id, scope)
		default:
			if err := plan.addPlugin(ctx, id, install, scope, marketplaces[marketplace]); err != nil {
				plan.skip("plugin %s: %v", id, err)
				continue
			}
			if _, added := r.Marketplaces[marketplace]; !added && marketplaces[marketplace].dir != "" {
				plan.addMarketplace(marketplace, marketplaces[marketplace])
			}
		}
	}
}

// chooseInstall prefers the user's installation to this project's. The scope is empty if there is neither.
func (plan *importPlan) chooseInstall(installs claudeInstalls) (chosen claudeInstall, scope api.InstallScope) {
	for _, install := range installs {
		if install.Scope != "project" && install.Scope != "local" {
			return install, api.ForUser
		}
		if slices.Contains(plan.projects, plan.claude.resolve("/", install.Project)) {
			chosen = install
			scope = api.ForProject
		}
	}
	return chosen, scope
}

func (plan *importPlan) addPlugin(ctx context.Context, id string, install claudeInstall, scope api.InstallScope,
	m claudeMarketplace) error {
	name, marketplace, _ := strings.Cut(id, "@")
	dir := plan.claude.resolve(plan.claude.dir, install.Path)
	if !exists(dir) {
		return fmt.Errorf("its files are gone from Claude Code's cache; `luc plugin install %s` fetches it", id)
	}
	plugin := resolved{from: source{Kind: localFolder, Path: dir, within: dir}, marketplace: marketplace, shown: dir}
	plugin.entry.Name = name
	plugin.entry.text = []byte(`{"name":"` + name + `"}`)
	if m.dir != "" {
		c, _ := readCatalog(m.dir) // addMarketplace reports its faults.
		if e, ok := c.entry(name); ok {
			plugin.entry = e
		}
		if tool.Within(dir, m.dir) {
			plugin.from.within = m.dir
		}
	}
	c, err := plan.store.stage(ctx, plugin, "")
	if err != nil {
		return err
	}
	settings := []string{filepath.Join(plan.claude.dir, "settings.json")}
	if scope == api.ForProject {
		settings = append(settings, plan.store.projectSettings()...)
	}
	c.Scope = scope
	c.Revision = install.Revision
	c.Disabled = !readEnabledPlugins(&disk.Tracker{}, settings)[id].on
	plan.plugins = append(plan.plugins, c)
	return nil
}

func (plan *importPlan) addMarketplace(name string, m claudeMarketplace) {
	if _, err := readCatalog(m.dir); err != nil {
		plan.skip("marketplace %s: %v", name, err)
		return
	}
	plan.marketplaces[name] = m
}

// describe returns the plan for the user. Its digest covers all that would be copied, including the
// secrets that are not shown.
func (plan *importPlan) describe() api.Adoption {
	result := api.Adoption{Servers: []api.ServerState{}, Plugins: []api.Contents{}}
	var facts []any
	for _, d := range plan.servers {
		result.Servers = append(result.Servers, api.ServerState{Name: d.Name, Source: d.Source, Target: d.Target(), Status: "idle"})
		facts = append(facts, d.Name, d.Server)
	}
	for _, c := range plan.plugins {
		result.Plugins = append(result.Plugins, c.Contents)
		facts = append(facts, c.Name, c.Digest, c.Scope, c.Disabled)
	}
	result.Skipped = slices.Compact(plan.skipped)
	result.Digest = tool.Digest(fmt.Appendf(nil, "%#v %#v", facts, plan.marketplaces))
	return result
}

// apply carries out the plan. It adds marketplaces before plugins, since a repeated import
// looks only at the marketplaces of the plugins that are still missing.
func (plan *importPlan) apply(ctx context.Context) error {
	for _, d := range plan.servers {
		if err := mcp.Add(plan.store.Files, plan.serversFile(), d.Name, d.Server); err != nil {
			return err
		}
	}
	for _, name := range sortedKeys(plan.marketplaces) {
		m := plan.marketplaces[name]
		if _, err := plan.store.register(ctx, name, m.address, source{Kind: localFolder, Path: m.dir, within: m.dir}); err != nil {
			plan.skip("marketplace %s: %v", name, err)
		}
	}
	for _, c := range plan.plugins {
		if err := plan.store.commit(c, func(pluginRecord) bool { return !c.Disabled }); err != nil {
			return err
		}
	}
	return nil
}

func (plan *importPlan) close() {
	for _, c := range plan.plugins {
		c.tree.Close()
	}
}
