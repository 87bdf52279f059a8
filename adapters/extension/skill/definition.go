package skill

import (
	"cmp"
	"maps"
	"strings"

	"slices"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

// LoadCommands returns the commands below a folder, or the command in one file.
// Each sub-folder adds a part to the name, as in git:sync.
func LoadCommands(files asset.Files, dirOrFile string, o Origin) asset.Found {
	return loadDocuments(files, api.KindCommand, dirOrFile, func(doc document, relative string) asset.Found {
		d := newDefinition(doc)
		d.name = strings.ReplaceAll(relative, "/", ":")
		return d.load(o)
	})
}

// definition is what the files of a skill or a command say: its document, and for a skill
// perhaps a luc.yaml.
type definition struct {
	document
	name        string
	title       string
	description string
	triggers    []string
	always      bool
	// dir is the skill's folder, if it has one of its own.
	dir string
	// hasResources says that the folder holds more than SKILL.md and luc.yaml.
	hasResources bool
}

func newDefinition(d document) definition {
	return definition{
		document:    d,
		name:        d.fields.String("name"),
		description: strings.TrimSpace(d.fields.String("description") + " " + d.fields.String("when_to_use")),
		triggers:    d.fields.List("triggers"),
		always:      d.fields.Bool("always"),
	}
}

// applyManifest applies a luc.yaml, which wins over the front matter.
func (d *definition) applyManifest(files asset.Files, path string) error {
	var m struct {
		Name             string   `yaml:"name"`
		Description      string   `yaml:"description"`
		ShortDescription string   `yaml:"short_description"`
		DefaultPrompt    string   `yaml:"default_prompt"`
		Triggers         []string `yaml:"triggers"`
		Always           bool     `yaml:"always"`
		Interface        struct {
			DisplayName      string `yaml:"display_name"`
			ShortDescription string `yaml:"short_description"`
			DefaultPrompt    string `yaml:"default_prompt"`
		} `yaml:"interface"`
	}
	content, err := files.ReadFile(path)
	if err != nil {
		return err
	}
	if _, err := configfile.Read(path, content, &m); err != nil {
		return err
	}
	d.content = slices.Concat(d.content, content) // The digest covers both files.
	d.name = firstNonBlank(m.Name, d.name)
	d.title = strings.TrimSpace(m.Interface.DisplayName)
	d.description = firstNonBlank(m.Interface.ShortDescription, m.ShortDescription, m.Description, d.description)
	d.body = firstNonBlank(d.body, m.Interface.DefaultPrompt, m.DefaultPrompt)
	d.always = d.always || m.Always
	if len(m.Triggers) > 0 {
		d.triggers = m.Triggers
	}
	return nil
}

// firstNonBlank returns the first text that is not blank, trimmed.
func firstNonBlank(texts ...string) string {
	for _, text := range texts {
		if trimmed := strings.TrimSpace(text); trimmed != "" {
			return trimmed
		}
	}
	return ""
}

// load returns the definition's asset. A skill that grants or runs something also gets a
// version that does neither, for use until the user trusts it.
func (d definition) load(o Origin) asset.Found {
	if d.body == "" && d.description == "" {
		err := configfile.Errorf(d.path, 1, "the %s is empty; give it instructions or a description", d.kind)
		return configfile.Fault(d.kind, d.path, err)
	}
	if d.dir != "" {
		variables := map[string]string{"CLAUDE_SKILL_DIR": d.dir}
		maps.Copy(variables, o.Variables)
		o.Variables = variables
	}
	name := o.qualify(d.name)
	untrusted := template{
		kind:      d.kind,
		name:      name,
		dir:       d.dir,
		body:      cmp.Or(d.body, d.description),
		variables: o.Variables,
		model:     d.model(),
		fork:      strings.EqualFold(d.fields.String("context"), "fork"),
		agent:     d.fields.String("agent"),
		denied:    d.toolRules("disallowed-tools", "disallowedTools"),
	}
	hooks, hookRuns, found := d.parseHooks(o)
	trusted := untrusted
	trusted.allowed = d.toolRules("allowed-tools")
	trusted.hooks = hooks
	trusted.shell = !o.NoShell

	runs := strings.Join(append(trusted.runs(), hookRuns...), "; ")
	a := asset.Asset{
		Asset:   api.Asset{Kind: d.kind, Name: name, Description: d.summary(), Source: d.path, Runs: runs},
		Content: asset.Content{Skill: d.skill(trusted)},
		Digest:  tool.Digest(d.content),
	}
	if runs != "" && d.kind == api.KindSkill {
		a.Untrusted = &asset.Content{Skill: d.skill(untrusted)}
	}
	used := []string{
		"when_to_use", "argument-hint", "allowed-tools", "disable-model-invocation", "hide-from-slash-command-tool",
		"user-invocable", "context", "agent", "triggers", "always", "disallowed-tools", "disallowedTools",
	}
	found.Add(asset.Found{Assets: []asset.Asset{a}, Unused: d.unusedKeys(name, used)})
	return found
}

// summary returns the description that the user and the model are shown.
func (d definition) summary() string {
	summary := cmp.Or(d.description, d.firstLine())
	if d.title == "" || strings.EqualFold(d.title, d.name) {
		return summary
	}
	return d.title + ": " + summary
}

func (d definition) skill(t template) *asset.Skill {
	s := &asset.Skill{
		Hooks:        t.hooks,
		ArgumentHint: d.fields.String("argument-hint"),
		ForUser:      d.fields.String("user-invocable") == "" || d.fields.Bool("user-invocable"),
		ForModel:     !d.fields.Bool("disable-model-invocation") && !d.fields.Bool("hide-from-slash-command-tool"),
		Always:       d.always,
		Triggers:     d.triggers,
		Expand:       t.expand,
	}
	if d.hasResources {
		s.Dir = d.dir
	}
	return s
}
