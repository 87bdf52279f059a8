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
	frontmatter.Fields
	kind       api.AssetKind
	path, body string
	content    []byte
}

// keys returns all that may start a field in front matter that is not YAML.
func keys(kind api.AssetKind) []string {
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

// unused names the keys of the front matter that have no effect, besides the used
// ones and those that only describe the file.
func (d document) unused(name string, used ...string) []api.Diagnostic {
	used = append(used, "name", "description", "model", "hooks", "license", "compatibility", "metadata", "version", "author", "tags")
	keys := configfile.Without(d.Keys(), used...)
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
	known := keys(kind)
	fields, body := frontmatter.Parse(content, known...)
	d := document{Fields: fields, kind: kind, path: path, body: strings.TrimSpace(body), content: content}
	if strings.Contains(body, "\x00") {
		return d, configfile.Errorf(path, 1, "this is not text; save it as UTF-8")
	}
	rest, ruled := strings.CutPrefix(d.body, "---\n")
	if key, _, _ := strings.Cut(rest, ":"); ruled && slices.Contains(known, key) && !slices.ContainsFunc(known, d.Has) {
		return d, configfile.Errorf(path, d.line(key), "the front matter has no end; close it with a line of ---")
	}
	return d, nil
}

// line returns where a key of the front matter is.
func (d document) line(key string) int {
	for i, line := range strings.Split(frontmatter.Decode(d.content), "\n") {
		if name, _, isKey := strings.Cut(line, ":"); isKey && strings.EqualFold(strings.TrimRight(name, " \t"), key) {
			return i + 1
		}
	}
	return 1
}

// model returns the model that the file asks for, or "" for the session's.
func (d document) model() string {
	if model := d.String("model"); !strings.EqualFold(model, "inherit") {
		return model
	}
	return ""
}

// firstLine stands in for a description.
func (d document) firstLine() string {
	line, _, _ := strings.Cut(d.body, "\n")
	return clip(strings.TrimLeft(line, "# "), 200)
}

// hooks returns those of the front matter, if any, with what they run, and their
// faults and unused keys.
func (d document) hooks(o Origin) (joined hook.Extension, runs []string, notes asset.Found) {
	if d.String("hooks") == "" {
		return nil, nil, notes
	}
	found := hooks.Parse(d.path, d.Node("hooks"), hooks.Origin{Plugin: o.Plugin, Variables: o.Variables})
	line := d.line("hooks") // the nodes' own lines do not count from the top of the file
	for _, fault := range found.Diagnostics {
		fault.Line = line
		notes.Diagnostics = append(notes.Diagnostics, fault)
	}
	for _, unused := range found.Unused {
		unused.Line = line
		notes.Unused = append(notes.Unused, unused)
	}
	for _, a := range found.Assets {
		runs = append(runs, "hook "+a.Runs)
	}
	if len(found.Assets) > 0 {
		joined = hooks.Join(found)
	}
	return joined, runs, notes
}

// WithoutHooks returns a skill, command or agent less the hooks of its front matter.
// Any other asset stays as it is.
func WithoutHooks(a asset.Asset) asset.Asset {
	switch {
	case a.Agent != nil:
		value := *a.Agent
		value.Hooks = nil
		a.Agent = &value
	case a.Skill != nil:
		value := *a.Skill
		value.Hooks = nil
		expand := value.Expand
		value.Expand = func(ctx context.Context, s hook.Session, arguments string) (hook.Expansion, error) {
			s.Extend = func(string, hook.Extension) {}
			return expand(ctx, s, arguments)
		}
		a.Skill = &value
	}
	return a
}
