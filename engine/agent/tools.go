package daemon

import (
	"context"
	"slices"

	"github.com/luc-harness/luc/adapters/extension/luc"
	"github.com/luc-harness/luc/adapters/extension/skill"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/engine/window"
)

// builtInAssets lists what the daemon itself supplies, so that an override shows.
func (s *services) builtInAssets() []asset.Asset {
	nobody := &attendant{services: s}
	nobody.fixtures = nobody.newFixtures(hook.Session{})
	assets := task.BuiltInTypes()
	for _, name := range s.tools.With(nobody.boundTools(task.Desk{})...).Searchable().Names() {
		assets = append(assets, asset.Asset{Asset: api.Asset{Kind: api.KindTool, Name: name, Layer: api.BuiltIn}})
	}
	return append(assets, commandAssets()...)
}

// toolbox returns all the tools of a session, with those that a rule denies hidden.
func (at *attendant) toolbox(t terms, o offer, desk task.Desk) (set *tool.Set) {
	c, skills := at.crew.Load(), t.assets.Skills
	find := func(name string) (string, asset.Skill, bool) {
		found, _ := asset.Find(skills, name, api.KindSkill, api.KindCommand)
		if found.Skill == nil {
			return "", asset.Skill{}, false
		}
		return found.Name, *found.Skill, true
	}
	names := func() (names []string) {
		for _, a := range skills {
			if a.Skill.ForModel {
				names = append(names, a.Name)
			}
		}
		return names
	}
	own := at.tools.With(skill.Tool(c.session, find, names, at.pinned), skill.ResourceTool(find), luc.ListTools(func() []api.ToolSpec { return set.Specs() }))
	desk.Types = t.assets.Of(api.KindAgent)
	if set = c.tools(own.With(at.boundTools(desk)...), o).Hiding(t.hides); t.subagent != nil {
		set = set.Only(func(name string) bool { return task.Has(t.subagent, name) })
	}
	set = set.Searchable().Hiding(func(name string) bool { return name == tool.SearchName && t.hides(name) })
	return set
}

// hides reports whether the model is not told of a tool. Some can be called only
// for the sake of those who know them by habit.
func (t terms) hides(name string) bool {
	replaced := func(name string) bool {
		found, _ := asset.Find(t.assets.Assets, name, api.KindTool)
		return found.Extension != nil
	}
	switch name {
	case "MultiEdit", "list_tools", "read_skill_resource":
		if !replaced(name) {
			return true
		}
	case "Edit":
		if replaced("MultiEdit") && !replaced(name) {
			return true
		}
	}
	return name == "Skill" && t.assets.Catalog == "" || permission.Hides(t.rules, name)
}

// toolNames returns the tools that are known before any extension has started.
func (t terms) toolNames() []string {
	var names []string
	for _, a := range t.assets.Of(api.KindTool) {
		names = append(names, a.Name)
	}
	return slices.DeleteFunc(append(names, "Skill"), func(name string) bool { return t.hides(name) || !task.Has(t.subagent, name) })
}

// pinned returns what the model of the running turn knows under a key.
func (at *attendant) pinned(key string) string {
	s, leave := at.enter(at.ctx)
	defer leave()
	if s == nil {
		return ""
	}
	return session.Look(s.turn, func(w *window.Window) string { return w.Pinned(key) })
}

// equipment describes a step for clients.
func (a *assembly) equipment(ctx context.Context) api.TurnEquipped {
	assets := a.terms.assets
	e := api.TurnEquipped{Tools: a.step.Pipeline.Tools.Names(), Servers: a.attendant.serverStates(ctx, "", false), Agents: []string{}, Skills: []string{}, Plugins: []api.Asset{}}
	for _, command := range staticCommands(assets) {
		e.Commands = append(e.Commands, command.Name)
	}
	for _, one := range assets.Assets {
		switch one.Kind {
		case api.KindAgent:
			e.Agents = append(e.Agents, one.Name)
		case api.KindSkill:
			e.Skills = append(e.Skills, one.Name)
		case api.KindPlugin:
			e.Plugins = append(e.Plugins, api.Asset{Kind: one.Kind, Name: one.Name, Source: one.Source})
		}
	}
	return e
}
