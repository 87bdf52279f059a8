package skill

import (
	"cmp"
	"maps"
	"strings"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

// LoadCommands returns the commands below a folder, or the one that a file is.
// Each sub-folder adds a part to the name, as in git:sync.
func LoadCommands(files asset.Files, dirOrFile string, o Origin) asset.Found {
	return loadEach(files, api.KindCommand, dirOrFile, func(read document, relative string) asset.Found {
		d := define(read)
		d.name = strings.ReplaceAll(relative, "/", ":")
		return d.load(o)
	})
}

// definition is what the files of a skill or a command say.
type definition struct {
	document
	name, title, description string
	triggers                 []string
	always                   bool
	// dir is the skill's folder, if it has one of its own.
	dir      string
	hasFiles bool
}

func define(d document) definition {
	return definition{
		document: d, name: d.String("name"), description: strings.TrimSpace(d.String("description") + " " + d.String("when_to_use")),
		triggers: d.List("triggers"), always: d.Bool("always"),
	}
}

func (d definition) load(o Origin) asset.Found {
	if d.body == "" && d.description == "" {
		return configfile.Fault(d.kind, d.path, configfile.Errorf(d.path, 1, "the %s is empty; give it instructions or a description", d.kind))
	}
	if d.dir != "" {
		variables := map[string]string{"CLAUDE_SKILL_DIR": d.dir}
		maps.Copy(variables, o.Variables)
		o.Variables = variables
	}
	harmless := template{
		kind: d.kind, name: o.qualify(d.name), dir: d.dir, body: cmp.Or(d.body, d.description), variables: o.Variables,
		model: d.model(), fork: strings.EqualFold(d.String("context"), "fork"), agent: d.String("agent"),
		denied: toolRules(append(d.List("disallowed-tools"), d.List("disallowedTools")...)),
	}
	hooks, hookRuns, notes := d.hooks(o)
	whole := harmless
	whole.rules, whole.hooks, whole.shell = toolRules(d.List("allowed-tools")), hooks, !o.NoShell

	a := asset.Asset{
		Asset: api.Asset{
			Kind: d.kind, Name: whole.name, Description: d.summary(), Source: d.path,
			Runs: strings.Join(append(whole.runs(), hookRuns...), "; "),
		},
		Content: asset.Content{Skill: new(d.skill(whole))}, Digest: tool.Digest(d.content),
	}
	if a.Runs != "" && d.kind == api.KindSkill {
		a.Untrusted = &asset.Content{Skill: new(d.skill(harmless))}
	}
	unused := d.unused(whole.name, "when_to_use", "argument-hint", "allowed-tools", "disable-model-invocation", "hide-from-slash-command-tool",
		"user-invocable", "context", "agent", "triggers", "always", "disallowed-tools", "disallowedTools")
	return asset.Found{Assets: []asset.Asset{a}, Diagnostics: notes.Diagnostics, Unused: append(notes.Unused, unused...)}
}

func (d definition) summary() string {
	summary := cmp.Or(d.description, d.firstLine())
	if d.title == "" || strings.EqualFold(d.title, d.name) {
		return summary
	}
	return d.title + ": " + summary
}

func (d definition) skill(t template) asset.Skill {
	s := asset.Skill{
		Hooks:        t.hooks,
		ArgumentHint: d.String("argument-hint"),
		ForUser:      d.String("user-invocable") == "" || d.Bool("user-invocable"),
		ForModel:     !d.Bool("disable-model-invocation") && !d.Bool("hide-from-slash-command-tool"),
		Always:       d.always, Triggers: d.triggers, Expand: t.expand,
	}
	if d.hasFiles {
		s.Dir = d.dir
	}
	return s
}
