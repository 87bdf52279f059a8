package agentsdk

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
)

// promptBoundary marks, among the parts of a system prompt, where Claude Code ends its cached prefix.
const promptBoundary = "__SYSTEM_PROMPT_DYNAMIC_BOUNDARY__"

// initializeRequest has the fields of initialize that luc supports. Any other is refused.
type initializeRequest struct {
	Subtype               string
	Hooks                 map[string][]json.RawMessage
	Agents                map[string]json.RawMessage
	SDKMCPServers         []string
	SDKMCPServerConfigs   map[string]json.RawMessage
	MCPServers            map[string]json.RawMessage
	Settings              json.RawMessage
	Plugins               []json.RawMessage
	JSONSchema            json.RawMessage
	SystemPrompt          *[]string
	AppendSystemPrompt    string
	DisallowedTools       []string
	AdditionalDirectories []string
	Skills                *[]string
	Title                 string
	ForwardSubagentText   bool
	PerTaskStopAffordance bool

	// These ask for nothing that luc does not do anyway. The manifests save a handshake, the
	// dialogs are ones that luc never opens, and in the mode auto every call is asked about.
	SDKMCPServerManifests      json.RawMessage
	SupportedDialogKinds       []string
	AskWhenAutoModeCannotCheck bool
	AgentSDKVersion            string
}

// decodeSupported decodes an object, and refuses by name a field that target lacks, unless it is null or false.
func decodeSupported(object json.RawMessage, target any, what string) error {
	var fields map[string]json.RawMessage
	if json.Unmarshal(object, &fields) != nil {
		return invalid("%s must be an object", what)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if value := string(fields[name]); value == "null" || value == "false" {
			continue
		}
		field, _ := api.Encode(map[string]json.RawMessage{name: fields[name]}) // It has just been decoded.
		decoder := json.NewDecoder(bytes.NewReader(field))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(target)
		switch {
		case err == nil:
		case strings.Contains(err.Error(), "unknown field"):
			return invalid("luc does not support %.60s in %s; leave it out", name, what)
		default:
			return invalid("%.60s in %s has the wrong type", name, what)
		}
	}
	return nil
}

// initialize completes the configuration, and opens the session with it.
func (c *conversation) initialize(ctx context.Context, raw json.RawMessage) (run.Record, error) {
	var request initializeRequest
	if err := decodeSupported(raw, &request, "initialize"); err != nil {
		return nil, err
	}
	if err := c.configure(request); err != nil {
		return nil, err
	}
	if err := c.open(ctx); err != nil {
		return nil, err
	}
	return c.session.describe(ctx)
}

func (c *conversation) configure(request initializeRequest) error {
	job := &c.config.Job
	if err := configureOptions(&job.Options, request); err != nil {
		return err
	}
	if !job.Continue && job.Session == "" {
		job.Name = cmp.Or(job.Name, request.Title)
	}
	c.records.SubagentText = request.ForwardSubagentText
	c.keepAgents = request.PerTaskStopAffordance
	if request.Settings != nil {
		if job.Inline.Settings != nil || job.Options.Settings != "" {
			return invalid("there are settings both in --settings and in initialize; give them in one place")
		}
		job.Inline.Settings = request.Settings
	}
	c.config.Servers = slices.Concat(c.config.Servers, request.SDKMCPServers, job.Inline.AddServers(request.MCPServers))
	for _, name := range c.config.Servers {
		var config struct{ Timeout int64 }
		if raw := request.SDKMCPServerConfigs[name]; raw != nil {
			if err := decodeSupported(raw, &config, "the MCP server "+name); err != nil {
				return err
			}
		}
		c.hosting.addServer(name).timeout = time.Duration(config.Timeout) * time.Millisecond
	}
	for _, event := range slices.Sorted(maps.Keys(request.Hooks)) {
		if err := c.hosting.addHooks(event, request.Hooks[event]); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(request.Agents)) {
		file, err := agentFile(name, request.Agents[name])
		if err != nil {
			return err
		}
		job.Inline.Agents = append(job.Inline.Agents, file)
	}
	return nil
}

func configureOptions(options *api.TurnOptions, request initializeRequest) error {
	if request.JSONSchema != nil {
		options.OutputSchema = request.JSONSchema
	}
	if request.SystemPrompt != nil {
		parts := slices.DeleteFunc(*request.SystemPrompt, func(part string) bool { return part == "" || part == promptBoundary })
		if len(parts) > 0 || options.SystemPrompt == "" { // TypeScript sends an empty one even beside a flag.
			options.SystemPrompt = strings.Join(parts, "\n\n")
			options.EmptySystemPrompt = len(parts) == 0
		}
	}
	options.AppendSystemPrompt = cmp.Or(request.AppendSystemPrompt, options.AppendSystemPrompt)
	options.DisallowedTools = append(options.DisallowedTools, request.DisallowedTools...)
	if request.Skills != nil {
		if len(*request.Skills) > 0 {
			return invalid("luc does not support a list of skills in initialize; use all or none, and deny single ones with Skill(NAME)")
		}
		options.DisallowedTools = append(options.DisallowedTools, "Skill")
	}
	for _, dir := range request.AdditionalDirectories {
		path, err := filepath.Abs(dir)
		if err != nil {
			return err
		}
		options.AddDirs = append(options.AddDirs, path)
	}
	for _, raw := range request.Plugins {
		var plugin struct{ Type, Path string }
		if err := decodeSupported(raw, &plugin, "a plugin"); err != nil {
			return err
		}
		path, err := filepath.Abs(plugin.Path)
		if err != nil || plugin.Type != "local" || plugin.Path == "" {
			return invalid("a plugin needs the type local and a path")
		}
		options.PluginDirs = append(options.PluginDirs, path)
	}
	return nil
}

// agentFile returns the definition of a subagent as a Markdown file, whose front matter has the same keys.
func agentFile(name string, definition json.RawMessage) (string, error) {
	var agent struct {
		Description, Prompt, Model     string
		Tools, DisallowedTools, Skills []string
		MaxTurns                       int
		Background                     bool
		PermissionMode                 string
	}
	if err := decodeSupported(definition, &agent, "the agent "+name); err != nil {
		return "", err
	}
	if name != plainName(name) || name == "" || agent.Description == "" {
		return "", invalid("the agent %.60q needs a description, and a name of letters, digits, - and _", name)
	}
	if strings.EqualFold(agent.PermissionMode, string(api.ModeAuto)) {
		agent.PermissionMode = string(api.ModeDefault)
	}
	var file strings.Builder
	add := func(key string, value any, isSet bool) {
		if isSet {
			text, _ := api.Encode(value) // JSON is YAML.
			fmt.Fprintf(&file, "%s: %s\n", key, text)
		}
	}
	file.WriteString("---\n")
	add("name", name, true)
	add("description", agent.Description, true)
	add("model", agent.Model, agent.Model != "")
	add("tools", agent.Tools, agent.Tools != nil)
	add("disallowedTools", agent.DisallowedTools, len(agent.DisallowedTools) > 0)
	add("skills", agent.Skills, len(agent.Skills) > 0)
	add("maxTurns", agent.MaxTurns, agent.MaxTurns != 0)
	add("background", true, agent.Background)
	add("permissionMode", agent.PermissionMode, agent.PermissionMode != "")
	fmt.Fprintf(&file, "---\n%s\n", agent.Prompt)
	return file.String(), nil
}
