package skill

import (
	"context"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/claude/hooks"
	"github.com/luc-harness/luc/adapters/extension/document/frontmatter"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
)

// document is a Markdown file with its front matter.
type document struct {
	kind   api.AssetKind
	path   string
	fields frontmatter.Fields
	body   string
	// content is the whole file, from which the asset's digest is made.
	content []byte
}

// knownKeys returns the keys that may start a field in front matter that is not valid YAML.
func knownKeys(kind api.AssetKind) []string {
	if kind == api.KindAgent {
		return []string{
			"name", "description", "tools", "disallowedTools", "model", "color", "hooks", "permissionMode",
			"maxTurns", "skills", "background", "isolation", "disallowed-tools", "memory", "effort", "mcpServers",
			"initialPrompt", "omitClaudeMd", "autoCompactWindow", "observer", "observerMessage", "criticalSystemReminder_EXPERIMENTAL",
		}
	}
	return []string{
		"name", "description", "when_to_use", "argument-hint", "allowed-tools", "model", "disable-model-invocation",
		"hide-from-slash-command-tool", "user-invocable", "context", "agent", "hooks", "triggers", "always",
		"license", "compatibility", "metadata", "version", "effort", "disallowed-tools", "disallowedTools", "paths", "arguments", "shell",
	}
}

// unusedKeys reports the keys of the front matter that have no effect. used lists the keys
// that this kind of document reads, beyond those common to all kinds.
func (d document) unusedKeys(name string, used []string) []api.Diagnostic {
	common := []string{"name", "description", "model", "hooks"}
	descriptive := []string{"license", "compatibility", "metadata", "version", "author", "tags"}
	keys := configfile.UnusedAmong(d.fields.Keys(), slices.Concat(used, common, descriptive)...)
	if len(keys) == 0 {
		return nil
	}
	return []api.Diagnostic{configfile.Unused(d.kind, d.path, d.line(keys[0]), "the "+string(d.kind)+" "+name, keys...)}
}

func readDocument(files asset.Files, kind api.AssetKind, path string) (document, error) {
	content, err := files.ReadFile(path)
	if err != nil {
		return document{}, err
	}
	return parseDocument(kind, path, content)
}

func parseDocument(kind api.AssetKind, path string, content []byte) (document, error) {
	known := knownKeys(kind)
	fields, body := frontmatter.Parse(content, known...)
	d := document{fields: fields, kind: kind, path: path, body: strings.TrimSpace(body), content: content}
	if strings.Contains(body, "\x00") {
		return d, configfile.Errorf(path, 1, "this is not text; save it as UTF-8")
	}
	// Front matter that is never closed shows as a body that starts with a rule and a key.
	rest, startsWithRule := strings.CutPrefix(d.body, "---\n")
	key, _, _ := strings.Cut(rest, ":")
	if startsWithRule && slices.Contains(known, key) && !slices.ContainsFunc(known, fields.Has) {
		return d, configfile.Errorf(path, d.line(key), "the front matter has no end; close it with a line of ---")
	}
	return d, nil
}

// line returns the number of the line that holds a key of the front matter, or 1.
func (d document) line(key string) int {
	for i, line := range strings.Split(frontmatter.Decode(d.content), "\n") {
		if name, _, isKey := strings.Cut(line, ":"); isKey && strings.EqualFold(strings.TrimRight(name, " \t"), key) {
			return i + 1
		}
	}
	return 1
}

// model returns the model that the file asks for, or "" to keep the session's model.
func (d document) model() string {
	if model := d.fields.String("model"); !strings.EqualFold(model, "inherit") {
		return model
	}
	return ""
}

// firstLine returns the start of the body, for a document that has no description.
func (d document) firstLine() string {
	line, _, _ := strings.Cut(d.body, "\n")
	return clipDescription(strings.TrimLeft(line, "# "), 200)
}

// parseHooks returns the hooks of the front matter as one extension, which is nil if there
// are none. runs describes them, and problems has their diagnostics and unused keys.
func (d document) parseHooks(o Origin) (extension hook.Extension, runs []string, problems asset.Found) {
	if d.fields.String("hooks") == "" {
		return nil, nil, asset.Found{}
	}
	found := hooks.Parse(d.path, d.fields.Node("hooks"), hooks.Origin{Plugin: o.Plugin, Variables: o.Variables})
	line := d.line("hooks") // The lines of the YAML nodes do not count from the top of the file.
	for _, diagnostic := range found.Diagnostics {
		diagnostic.Line = line
		problems.Diagnostics = append(problems.Diagnostics, diagnostic)
	}
	for _, unused := range found.Unused {
		unused.Line = line
		problems.Unused = append(problems.Unused, unused)
	}
	for _, a := range found.Assets {
		runs = append(runs, "hook "+a.Runs)
	}
	if len(found.Assets) > 0 {
		extension = hooks.Join(found)
	}
	return extension, runs, problems
}

// WithoutHooks returns a skill, command or agent without the hooks of its front matter.
// Any other asset stays as it is.
func WithoutHooks(a asset.Asset) asset.Asset {
	switch {
	case a.Agent != nil:
		agent := *a.Agent
		agent.Hooks = nil
		a.Agent = &agent
	case a.Skill != nil:
		skill := *a.Skill
		skill.Hooks = nil
		expand := skill.Expand
		skill.Expand = func(ctx context.Context, s hook.Session, arguments string) (hook.Expansion, error) {
			s.Extend = func(string, hook.Extension) {}
			return expand(ctx, s, arguments)
		}
		a.Skill = &skill
	}
	return a
}
