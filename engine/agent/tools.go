package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/command"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/task"
	"github.com/luc-harness/luc/engine/tool"
)

// skillTool is listed only if there is a skill for the model.
const skillTool = "Skill"

const editTool, patchTool = "Edit", "apply_patch"

// audience is who the tools are for.
type audience struct {
	// prefersPatches says that the model was trained on apply_patch.
	prefersPatches bool
	unattended     bool
}

// hides reports whether this audience is not told of a tool.
func (a audience) hides(config *Config, name string) bool {
	builtIn, _ := config.Tools.Catalog.Get(name)
	if a.prefersPatches && (name == editTool || name == patchTool) && patchesCanEdit(config) {
		return name == editTool
	}
	return hides(config, name) || builtIn.NeedsPerson && a.unattended
}

// patchesCanEdit reports whether apply_patch can take the place of Edit, which no rule or extension has touched.
func patchesCanEdit(config *Config) bool {
	return !hides(config, editTool) && !hasManifest(config, editTool) && !permission.Hides(config.Rules, patchTool, "")
}

func hasManifest(config *Config, name string) bool {
	found, _ := asset.Find(config.Assets.Assets, name, api.KindTool)
	return found.Extension != nil
}

// toolsOf returns all the tools of a session, with those hidden that the model is not told of.
func toolsOf(config *Config, runtime *extension.Runtime, offer extension.Offer, spawner task.Spawner, to audience) *tool.Set {
	var set *tool.Set
	instances := runtime.Instances()
	forTurn := config.Tools.ForTurn(ToolContext{
		Turn:    spawner.Turn,
		Spawner: spawner,
		Hooks:   instances.Session,
		Options: runtime.Setup().Options,
		Session: func() api.Session { return runtime.Setup().Session },
		Specs:   func() []api.ToolSpec { return set.Specs() },
	})
	builtIn := config.Tools.Standalone.With(append(forTurn, instances.BuiltinTools()...)...)
	if only := runtime.Setup().Options.Tools; only != nil {
		builtIn = builtIn.Only(func(name string) bool { return isChosen(config, only, name) })
	}
	set = offer.AddTo(builtIn).Hiding(func(name string) bool { return to.hides(config, name) })
	if sub := runtime.Setup().Session.Subagent; sub != nil {
		set = set.Only(func(name string) bool { return mayHave(config, sub, name) })
	}
	set = set.Searchable().Hiding(func(name string) bool { return name == tool.SearchName && hides(config, name) })
	return set
}

// knownToolNames returns the tools that are known before any extension has started.
func knownToolNames(config *Config, sub *api.Subagent, only *[]string) []string {
	var names []string
	for _, a := range config.Assets.Of(api.KindTool) {
		names = append(names, a.Name)
	}
	names = append(names, skillTool)
	return slices.DeleteFunc(names, func(name string) bool {
		return hides(config, name) || !mayHave(config, sub, name) || !isChosen(config, only, name) && !hasManifest(config, name)
	})
}

// isChosen reports whether a tool of luc's own is among those that a turn's options name, or is another form of one.
func isChosen(config *Config, only *[]string, name string) bool {
	if only == nil {
		return true
	}
	builtIn, _ := config.Tools.Catalog.Get(name)
	return slices.ContainsFunc(*only, func(chosen string) bool {
		isEditing := chosen == editTool && (name == "MultiEdit" || name == patchTool && slices.Contains(*only, "Write"))
		return strings.EqualFold(chosen, name) || chosen == builtIn.GoesWith || chosen == "Task" && name == "Agent" || isEditing
	})
}

// checkChosenTools refuses a name that is none of luc's tools.
func checkChosenTools(config *Config, only *[]string) error {
	if only == nil {
		return nil
	}
	for _, chosen := range *only {
		known := slices.ContainsFunc(config.Tools.Catalog.Names(), func(name string) bool { return strings.EqualFold(name, chosen) })
		if !known && !slices.Contains([]string{"Task", tool.SearchName, skillTool}, chosen) && !strings.HasPrefix(chosen, "mcp__") {
			return api.Errorf(api.CodeInvalidParams, "--tools: luc has no tool %.80q; `luc inspect` lists them", chosen)
		}
	}
	return nil
}

func mayHave(config *Config, sub *api.Subagent, name string) bool {
	builtIn, _ := config.Tools.Catalog.Get(name)
	return task.HasTool(sub, name, builtIn.Audience) || builtIn.GoesWith != "" && mayHave(config, sub, builtIn.GoesWith)
}

// hides reports whether the model is not told of a tool.
func hides(config *Config, name string) bool {
	builtIn, _ := config.Tools.Catalog.Get(name)
	switch {
	case builtIn.Unlisted && !hasManifest(config, name):
		return true
	case name == editTool && hasManifest(config, "MultiEdit") && !hasManifest(config, name): // a manifest's edit tool has taken its place
		return true
	case config.Tools.Unusable[name] && !hasManifest(config, name):
		return true
	case name == skillTool && config.Skills.Catalog == "":
		return true
	}
	return permission.Hides(config.Rules, name, builtIn.Family)
}

// equipment tells clients what a turn has to work with.
func equipment(ctx context.Context, config *Config, tools *tool.Set, instances *extension.Instances) api.TurnEquipped {
	e := api.TurnEquipped{
		Tools:   tools.Names(),
		Servers: config.System.ServerStates(ctx, instances.Session, "", false),
		Agents:  []string{},
		Skills:  []string{},
		Plugins: []api.Asset{},
	}
	for _, c := range command.List(config.Assets) {
		e.Commands = append(e.Commands, c.Name)
	}
	for _, a := range config.Assets.Assets {
		switch a.Kind {
		case api.KindAgent:
			e.Agents = append(e.Agents, a.Name)
		case api.KindSkill:
			e.Skills = append(e.Skills, a.Name)
		case api.KindPlugin:
			e.Plugins = append(e.Plugins, api.Asset{Kind: a.Kind, Name: a.Name, Source: a.Source})
		}
	}
	return e
}
