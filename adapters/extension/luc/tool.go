package luc

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

const toolTimeout = 30 * time.Second

type toolManifest struct {
	Name        string    `yaml:"name"`
	Description string    `yaml:"description"`
	Schema      yaml.Node `yaml:"schema"`
	InputSchema yaml.Node `yaml:"input_schema"`
	Command     string    `yaml:"command"`
	Runtime     struct {
		Kind         string   `yaml:"kind"`
		Command      string   `yaml:"command"`
		Capabilities []string `yaml:"capabilities"`
		Host         string   `yaml:"extension_id"`
		Handler      string   `yaml:"handler"`
	} `yaml:"runtime"`
	Timeout  float64 `yaml:"timeout_seconds"`
	ReadOnly bool    `yaml:"read_only"`
	UI       struct {
		Collapsed bool   `yaml:"default_collapsed"`
		Summary   string `yaml:"collapsed_summary"`
	} `yaml:"ui"`
}

// runner is one of the three ways to serve a call.
type runner interface {
	// describe returns the asset's Runs.
	describe() string
	// prepare takes the input in the manifest's terms.
	prepare(s hook.Session, env *tool.Env, input json.RawMessage) (runFunc, error)
}

type runFunc = func(context.Context, io.Writer) (tool.Result, error)

func parseTool(f *file) (found asset.Found, err error) {
	var m toolManifest
	if err := f.decode(&m); err != nil {
		return found, err
	}
	m.Name, m.Description = strings.TrimSpace(m.Name), strings.TrimSpace(m.Description)
	if err := m.check(f); err != nil {
		return found, err
	}
	schema, err := m.inputSchema(f)
	if err != nil {
		return found, err
	}
	r, err := m.runner(f)
	if err != nil {
		return found, err
	}
	runs, effects := r.describe(), tool.Effects{Foreign: "the extension in " + f.path}
	if m.ReadOnly {
		runs, effects = runs+" (read_only: it runs unasked)", tool.Effects{}
	}
	for _, name := range ownNames(m.Name, schema) {
		spec := api.ToolSpec{Name: name, Description: m.Description, InputSchema: schema}
		found.Add(f.asset(api.KindTool, name, m.Description, runs, asset.Content{Extension: toolExtension(spec, effects, r, name != m.Name)}))
	}
	return found, nil
}

func toolExtension(spec api.ToolSpec, effects tool.Effects, r runner, translated bool) hook.Extension {
	return func(s hook.Session) hook.Instance {
		tools := []tool.Tool{{Spec: spec, Prepare: func(env *tool.Env, input json.RawMessage) (tool.Call, error) {
			if translated {
				_, input = toolnames.Dialect{}.Export(spec.Name, input)
			}
			run, err := r.prepare(s, env, input)
			return tool.Call{Effects: effects, Run: run}, err
		}}}
		return hook.Instance{Tools: func(context.Context) []tool.Tool { return tools }}
	}
}

func (m *toolManifest) check(f *file) error {
	switch {
	case m.Name == "":
		return f.errorf("name", "a tool needs a name")
	case !protocol.IsToolName(m.Name):
		return f.errorf("name", "providers refuse the name %.80q; use at most 64 letters, digits, _ and -", m.Name)
	case isSkillTool(toolnames.Dialect{}.ImportName(m.Name)):
		return f.errorf("name", "%s is luc's own and cannot be replaced; choose another name", m.Name)
	case m.Description == "":
		return f.errorf("description", "a tool needs a description, which tells the model when to use it")
	case m.Schema.Kind == yaml.SequenceNode || !slices.Contains([]string{"", "luc.tool/v1", "luc.tool/v2"}, m.version()):
		return f.errorf("schema", "the schema is %q; write luc.tool/v1 or luc.tool/v2", m.Schema.Value)
	}
	return nil
}

func (m *toolManifest) version() string {
	if m.Schema.Kind != yaml.ScalarNode || m.Schema.ShortTag() == "!!null" {
		return ""
	}
	return word(m.Schema.Value)
}

// inputSchema refuses one that would make every request fail.
func (m *toolManifest) inputSchema(f *file) (json.RawMessage, error) {
	key, node := "input_schema", &m.InputSchema
	if m.Schema.ShortTag() == "!!map" {
		key, node = "schema", &m.Schema
	}
	schema, err := f.object(key, node)
	if err != nil {
		return nil, err
	}
	if kind := schema["type"]; kind != nil && kind != "object" || schema["anyOf"] != nil || schema["oneOf"] != nil || schema["allOf"] != nil {
		return nil, f.errorf(key, "providers refuse this %s; give it type: object, and no anyOf, oneOf or allOf at its top", key)
	}
	if schema["type"] = "object"; schema["properties"] == nil {
		schema["properties"] = map[string]any{}
	}
	text, _ := api.Encode(schema) // object has tried it
	if _, err := tool.NewSet(tool.Tool{Spec: api.ToolSpec{InputSchema: text}}); err != nil {
		return nil, f.errorf(key, "%s is not a JSON Schema: %v", key, protocol.Explain(err))
	}
	return text, nil
}

func (m *toolManifest) runner(f *file) (runner, error) {
	timeout, capabilities := seconds(m.Timeout, toolTimeout), words(m.Runtime.Capabilities)
	command, key := strings.TrimSpace(m.Runtime.Command), "runtime.command"
	if command == "" {
		command, key = strings.TrimSpace(m.Command), "command"
	}
	acts := slices.Contains(capabilities, "client_actions")
	switch kind := cmp.Or(word(m.Runtime.Kind), "exec"); {
	case kind == "extension":
		return m.hosted(f, timeout)
	case kind != "exec":
		return nil, f.errorf("runtime.kind", "the kind is %q; use exec or extension", m.Runtime.Kind)
	case command == "":
		return nil, f.errorf("runtime", "a tool needs a command")
	case slices.Contains(capabilities, "structured_io"):
		p, err := newProgram(f, key, command, timeout, acts)
		return structuredTool{m.Name, p}, err
	case acts:
		return nil, f.errorf("runtime.capabilities", "client_actions needs structured_io; list both")
	}
	p := plainTool{source: f.path, dir: filepath.Dir(f.path), command: command, timeout: timeout, collapsed: m.UI.Collapsed}
	err := p.parse(f, key, m.UI.Summary)
	return p, err
}

func (m *toolManifest) hosted(f *file, timeout time.Duration) (runner, error) {
	h := hostedTool{m.Name, strings.TrimSpace(m.Runtime.Host), strings.TrimSpace(m.Runtime.Handler), timeout}
	switch {
	case m.version() != "luc.tool/v2":
		return nil, f.errorf("schema", "a tool of the kind extension needs schema: luc.tool/v2")
	case h.host == "" || h.handler == "":
		return nil, f.errorf("runtime", "a tool of the kind extension needs runtime.extension_id and runtime.handler")
	}
	return h, nil
}
