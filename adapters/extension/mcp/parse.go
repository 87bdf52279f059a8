package mcp

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/net/http/httpguts"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

const wrapper = "mcpServers"

// Load returns the servers of a file like .mcp.json, or nothing if it is missing.
func Load(files asset.Files, path string, o asset.Origin) asset.Found {
	data, err := files.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return asset.Found{}
	}
	var node *yaml.Node
	if err == nil {
		node, err = configfile.Parse(path, data)
	}
	if err != nil {
		return configfile.Fault(api.KindServer, path, err)
	}
	return Parse(path, node, o)
}

// Parse returns the servers of a whole .mcp.json, or of the value of its
// mcpServers. An asset's Digest covers its own entry alone.
func Parse(path string, node *yaml.Node, o asset.Origin) (found asset.Found) {
	if whole := node; node != nil && node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			if strings.EqualFold(pair[0].Value, wrapper) {
				node = pair[1]
				found.Unused = configfile.UnusedKeys(api.KindServer, path, whole, "the file of MCP servers", wrapper, "description")
			}
		}
	}
	if node == nil || node.Tag == "!!null" {
		return found
	}
	if node.Kind != yaml.MappingNode {
		return configfile.Fault(api.KindServer, path, configfile.Errorf(path, node.Line, `the servers must be an object, as in {"mcpServers": {"NAME": {"command": "PROGRAM"}}}`))
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[1].Kind != yaml.MappingNode { // such as _comment
			continue
		}
		d, disabled, err := parseEntry(path, pair[0], pair[1], o)
		if err == nil && seen[d.Name] {
			err = configfile.Errorf(path, d.Line, "the MCP server %q is defined twice; the first counts", d.Name)
		}
		if err != nil {
			found.Add(configfile.Fault(api.KindServer, path, err))
		} else if !disabled {
			seen[d.Name] = true
			found.Unused = append(found.Unused, unusedKeys(d, pair[1])...)
			found.Assets = append(found.Assets, asset.Asset{
				Asset:   api.Asset{Kind: api.KindServer, Name: d.Name, Source: path, Runs: d.runs()},
				Content: asset.Content{Definition: d}, Digest: tool.Digest(fmt.Appendf(nil, "%q %#v %d%s", d.Server, d.OAuth, d.Timeout, d.restrictions())),
			})
		}
	}
	return found
}

func parseEntry(path string, key, value *yaml.Node, o asset.Origin) (d Definition, disabled bool, err error) {
	var entry struct {
		Type          string            `yaml:"type"`
		Command       string            `yaml:"command"`
		Args          []string          `yaml:"args"`
		Env           map[string]string `yaml:"env"`
		URL           string            `yaml:"url"`
		Headers       map[string]string `yaml:"headers"`
		HeadersHelper string            `yaml:"headersHelper"`
		OAuth         struct {
			OAuth  `yaml:",inline"`
			Scopes string `yaml:"scopes"`
		} `yaml:"oauth"`
		Tools     yaml.Node `yaml:"tools"`
		TimeoutMS int32     `yaml:"timeout"`
		Disabled  bool      `yaml:"disabled"`
	}
	if err := configfile.Decode(path, value, &entry); err != nil || entry.Disabled {
		return d, entry.Disabled, err
	}
	d = Definition{Name: key.Value, Source: path, Line: key.Line, Origin: o, OAuth: entry.OAuth.OAuth}
	if scopes := strings.Fields(entry.OAuth.Scopes); len(scopes) > 0 {
		d.Scopes = scopes
	}
	if err := d.readPolicies(&entry.Tools); err != nil {
		return d, false, err
	}
	if entry.TimeoutMS >= 1000 { // other clients count in seconds
		d.Timeout = time.Duration(entry.TimeoutMS) * time.Millisecond
	}
	if o.Plugin != "" {
		d.Name = "plugin:" + o.Plugin + ":" + key.Value
	}
	d.Server, err = check(key.Value, api.Server{Type: entry.Type, Command: entry.Command, Args: entry.Args, Env: entry.Env, URL: entry.URL, Headers: entry.Headers})
	if err == nil && entry.HeadersHelper != "" {
		err = errors.New("luc does not run a headersHelper; give headers with ${VARIABLES} instead")
	}
	if err != nil {
		return d, false, configfile.Errorf(path, key.Line, "the MCP server %q: %v", key.Value, err)
	}
	return d, false, nil
}

// readPolicies takes the limits from an entry's "tools". One that cannot be understood
// is an error, so that the server is not used without it.
func (d *Definition) readPolicies(tools *yaml.Node) error {
	for _, node := range tools.Content {
		if tools.Kind != yaml.SequenceNode || node.Kind != yaml.MappingNode {
			continue // another client's form, which unusedKeys names
		}
		var policy struct {
			Name    string `yaml:"name"`
			Policy  string `yaml:"permission_policy"`
			Ceiling string `yaml:"org_max_permission"`
		}
		if err := configfile.Decode(d.Source, node, &policy); err != nil {
			return err
		}
		switch {
		case policy.Name == "" || !slices.Contains([]string{"", "always_allow", "always_ask", "always_deny"}, policy.Policy) ||
			!slices.Contains([]string{"", "allow", "ask", "blocked"}, policy.Ceiling):
			return configfile.Errorf(d.Source, node.Line, "the MCP server %q: each of its tools needs a name, and may have a permission_policy "+
				"(always_allow, always_ask, always_deny) and an org_max_permission (allow, ask, blocked)", d.Name)
		case policy.Policy == "always_deny" || policy.Ceiling == "blocked":
			d.Denied = append(d.Denied, policy.Name)
		case policy.Policy == "always_ask" || policy.Ceiling == "ask":
			d.Asked = append(d.Asked, policy.Name)
		}
	}
	return nil
}

// unusedKeys names what has no effect in the entry of a server.
func unusedKeys(d Definition, entry *yaml.Node) (unused []api.Diagnostic) {
	used := []string{"type", "disabled", "description", "url", "headers", "oauth"}
	if d.Type == stdio {
		used = []string{"type", "disabled", "description", "command", "args", "env"}
	}
	if d.Timeout > 0 {
		used = append(used, "timeout")
	}
	for pair := range slices.Chunk(entry.Content, 2) {
		switch key, value := strings.ToLower(pair[0].Value), pair[1]; {
		case key == "oauth":
			unused = append(unused, configfile.UnusedKeys(api.KindServer, d.Source, value, "the oauth of "+d.title(),
				"clientId", "clientSecret", "clientMetadataUrl", "callbackPort", "scopes")...)
		case key == "tools" && value.Kind == yaml.SequenceNode && len(value.Content) > 0 && value.Content[0].Kind == yaml.MappingNode:
			used = append(used, "tools")
			for _, policy := range value.Content {
				unused = append(unused, configfile.UnusedKeys(api.KindServer, d.Source, policy, "a tool of "+d.title(), "name", "permission_policy", "org_max_permission")...)
				if slices.ContainsFunc(policy.Content, func(n *yaml.Node) bool { return n.Value == "always_allow" }) {
					unused = append(unused, configfile.Unused(api.KindServer, d.Source, policy.Line, "a tool of "+d.title(), "always_allow; an allow rule does that"))
				}
			}
		}
	}
	return append(configfile.UnusedKeys(api.KindServer, d.Source, entry, d.title(), used...), unused...)
}

// check returns a server with its type spelled out, and only that type's fields.
func check(name string, s api.Server) (api.Server, error) {
	kind := strings.ToLower(strings.TrimSpace(s.Type))
	switch {
	case strings.TrimSpace(name) == "" || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) || strings.EqualFold(name, wrapper):
		return s, errors.New("that cannot be a name; use letters, digits and dashes")
	case kind == "" && s.Command == "" && s.URL != "", kind == "streamable-http", kind == "streamablehttp":
		kind = streamable
	}
	switch kind {
	case "", stdio:
		if s.Command == "" {
			return s, errors.New("it needs a command, or the type http and a url")
		}
		for key := range s.Env {
			if key == "" || strings.ContainsAny(key, "=\x00") {
				return s, errors.New("a name in its env is empty or holds =")
			}
		}
		return api.Server{Type: stdio, Command: s.Command, Args: s.Args, Env: s.Env}, nil
	case streamable, legacySSE:
		if s.URL = strings.TrimSpace(s.URL); !strings.HasPrefix(s.URL, "${") && !isWebAddress(s.URL) {
			return s, errors.New("it needs a url that starts with https:// or http://")
		}
		for key := range s.Headers {
			if !httpguts.ValidHeaderFieldName(key) {
				return s, errors.New("a name in its headers is empty, or holds a blank or a sign such as a colon")
			}
		}
		return api.Server{Type: kind, URL: s.URL, Headers: s.Headers}, nil
	}
	return s, fmt.Errorf("luc does not speak the type %q; use stdio, http or sse", s.Type)
}

func isWebAddress(text string) bool {
	scheme, rest, _ := strings.Cut(strings.ToLower(text), "://")
	return rest != "" && (scheme == "http" || scheme == "https")
}
