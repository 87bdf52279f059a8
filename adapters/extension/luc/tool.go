package luc

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

const defaultToolTimeout = 30 * time.Second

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

// toolRunner serves the calls of a manifest tool. It is a plainTool, a structuredTool or a hostedTool.
type toolRunner interface {
	// describe tells the user what the tool runs.
	describe() string
	// prepare gets the input with the field names that the manifest uses.
	prepare(s hook.Session, env *tool.Env, input json.RawMessage) (runFunc, error)
}

type runFunc = func(context.Context, io.Writer) (tool.Result, error)

func parseTool(f *manifestFile) (asset.Found, error) {
	var m toolManifest
	if err := f.decode(&m); err != nil {
		return asset.Found{}, err
	}
	m.Name = strings.TrimSpace(m.Name)
	m.Description = strings.TrimSpace(m.Description)
	if err := m.check(f); err != nil {
		return asset.Found{}, err
	}
	schema, err := m.inputSchema(f)
	if err != nil {
		return asset.Found{}, err
	}
	runner, err := m.runner(f)
	if err != nil {
		return asset.Found{}, err
	}
	runs := runner.describe()
	var effects tool.Effects
	if m.ReadOnly {
		runs += " (read_only: it runs unasked)"
	} else {
		effects.ServedBy = "the extension in " + f.path
	}
	var found asset.Found
	for _, name := range engineNames(m.Name, schema) {
		spec := api.ToolSpec{Name: name, Description: m.Description, InputSchema: schema}
		extension := toolExtension(spec, effects, runner, name != m.Name)
		found.Add(f.asset(api.KindTool, name, m.Description, runs, asset.Content{Extension: extension}))
	}
	return found, nil
}

// engineNames returns the names under which the engine knows a manifest tool. A tool named
// edit becomes both Edit and MultiEdit if its schema takes both forms of input.
func engineNames(name string, schema json.RawMessage) []string {
	properties := gjson.GetBytes(schema, "properties")
	switch {
	case name != "edit" || !properties.Get("edits").Exists():
		return []string{toolnames.Dialect{}.ImportName(name)}
	case properties.Get("old_text").Exists():
		return []string{"Edit", "MultiEdit"}
	}
	return []string{"MultiEdit"}
}

// toolExtension returns an extension that has one tool. If the tool was renamed, it replaces
// a built-in one, and its input is translated back to the manifest's field names.
func toolExtension(spec api.ToolSpec, effects tool.Effects, runner toolRunner, renamed bool) hook.Extension {
	return func(s hook.Session) hook.Instance {
		prepare := func(env *tool.Env, input json.RawMessage) (tool.Call, error) {
			if renamed {
				_, input = toolnames.Dialect{}.Export(spec.Name, input)
			}
			run, err := runner.prepare(s, env, input)
			return tool.Call{Effects: effects, Run: run}, err
		}
		tools := []tool.Tool{{Spec: spec, Prepare: prepare}}
		return hook.Instance{Tools: func(context.Context) []tool.Tool { return tools }}
	}
}

func (m *toolManifest) check(f *manifestFile) error {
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

// version returns the version that the key schema names, or "". That key may also hold
// the input schema.
func (m *toolManifest) version() string {
	if m.Schema.Kind != yaml.ScalarNode || m.Schema.ShortTag() == "!!null" {
		return ""
	}
	return keyword(m.Schema.Value)
}

// inputSchema returns the tool's JSON Schema. It refuses a schema that would make every
// request to a provider fail.
func (m *toolManifest) inputSchema(f *manifestFile) (json.RawMessage, error) {
	key, node := "input_schema", &m.InputSchema
	if m.Schema.ShortTag() == "!!map" {
		key, node = "schema", &m.Schema
	}
	schema, err := f.decodeObject(key, node)
	if err != nil {
		return nil, err
	}
	isObject := schema["type"] == nil || schema["type"] == "object"
	isCombined := schema["anyOf"] != nil || schema["oneOf"] != nil || schema["allOf"] != nil
	if !isObject || isCombined {
		return nil, f.errorf(key, "providers refuse this %s; give it type: object, and no anyOf, oneOf or allOf at its top", key)
	}
	schema["type"] = "object"
	if schema["properties"] == nil {
		schema["properties"] = map[string]any{}
	}
	text, _ := api.Encode(schema) // decodeObject has checked that it can be encoded.
	if _, err := tool.NewSet(tool.Tool{Spec: api.ToolSpec{InputSchema: text}}); err != nil {
		return nil, f.errorf(key, "%s is not a JSON Schema: %v", key, protocol.Explain(err))
	}
	return text, nil
}

func (m *toolManifest) runner(f *manifestFile) (toolRunner, error) {
	timeout := secondsOr(m.Timeout, defaultToolTimeout)
	kind := cmp.Or(keyword(m.Runtime.Kind), "exec")
	if kind == "extension" {
		return newHostedTool(f, m, timeout)
	}
	if kind != "exec" {
		return nil, f.errorf("runtime.kind", "the kind is %q; use exec or extension", m.Runtime.Kind)
	}
	key, command := m.command()
	capabilities := keywords(m.Runtime.Capabilities)
	mayAct := slices.Contains(capabilities, "client_actions")
	switch {
	case command == "":
		return nil, f.errorf("runtime", "a tool needs a command")
	case slices.Contains(capabilities, "structured_io"):
		p, err := newProgram(f, key, command, timeout, mayAct)
		return structuredTool{name: m.Name, program: p}, err
	case mayAct:
		return nil, f.errorf("runtime.capabilities", "client_actions needs structured_io; list both")
	}
	return newPlainTool(f, m, timeout)
}

// command returns the tool's command, and the key that holds it.
func (m *toolManifest) command() (key, command string) {
	if !isBlank(m.Runtime.Command) {
		return "runtime.command", strings.TrimSpace(m.Runtime.Command)
	}
	return "command", strings.TrimSpace(m.Command)
}
