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
	"github.com/luc-harness/luc/adapters/system/sandbox/confine"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/tool"
)

// serversKey is the key under which a file usually has its servers.
const serversKey = "mcpServers"

// Load returns the servers of a file like .mcp.json, or nothing if it is missing.
func Load(files asset.Files, path string, o asset.Origin) asset.Found {
	data, err := files.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err != nil && confine.IsPlaceholder(path) {
		return asset.Found{}
	}
	if err != nil {
		return configfile.Fault(api.KindServer, path, err)
	}
	node, err := configfile.Parse(path, data)
	if err != nil {
		return configfile.Fault(api.KindServer, path, err)
	}
	return Parse(path, node, o)
}

// Parse returns the servers of a whole .mcp.json, or of the value of its
// mcpServers. An asset's Digest covers its own entry alone.
func Parse(path string, root *yaml.Node, o asset.Origin) asset.Found {
	var found asset.Found
	servers := root
	if root != nil && root.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(root.Content, 2) {
			if strings.EqualFold(pair[0].Value, serversKey) {
				servers = pair[1]
				found.Unused = configfile.UnusedKeys(api.KindServer, path, root, "the file of MCP servers", serversKey, "description")
			}
		}
	}
	if servers == nil || servers.Tag == "!!null" {
		return found
	}
	if servers.Kind != yaml.MappingNode {
		return configfile.Fault(api.KindServer, path, configfile.Errorf(path, servers.Line,
			`the servers must be an object, as in {"mcpServers": {"NAME": {"command": "PROGRAM"}}}`))
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(servers.Content, 2) {
		if pair[1].Kind != yaml.MappingNode {
			continue // A key such as _comment is ignored.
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
			found.Assets = append(found.Assets, d.asset())
		}
	}
	return found
}

func (d Definition) asset() asset.Asset {
	return asset.Asset{
		Asset:   api.Asset{Kind: api.KindServer, Name: d.Name, Source: d.Source, Runs: d.describeForTrust()},
		Content: asset.Content{Definition: d},
		Digest:  tool.Digest(fmt.Appendf(nil, "%q %#v %d%s", d.Server, d.OAuth, d.Timeout, d.restrictions())),
	}
}

// parseEntry reads the entry of one server.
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
	if err := configfile.Decode(path, value, &entry); err != nil {
		return Definition{}, false, err
	}
	if entry.Disabled {
		return Definition{}, true, nil
	}
	d = Definition{Name: key.Value, Source: path, Line: key.Line, Origin: o, OAuth: entry.OAuth.OAuth}
	if scopes := strings.Fields(entry.OAuth.Scopes); len(scopes) > 0 {
		d.Scopes = scopes
	}
	if err := d.readPolicies(&entry.Tools); err != nil {
		return Definition{}, false, err
	}
	if entry.TimeoutMS >= 1000 { // A smaller number is meant for a client that counts in seconds.
		d.Timeout = time.Duration(entry.TimeoutMS) * time.Millisecond
	}
	if o.Plugin != "" {
		d.Name = "plugin:" + o.Plugin + ":" + key.Value
	}
	written := api.Server{Type: entry.Type, Command: entry.Command, Args: entry.Args, Env: entry.Env, URL: entry.URL, Headers: entry.Headers}
	d.Server, err = normalizeServer(key.Value, written)
	if err == nil && entry.HeadersHelper != "" {
		err = errors.New("luc does not run a headersHelper; give headers with ${VARIABLES} instead")
	}
	if err != nil {
		return Definition{}, false, configfile.Errorf(path, key.Line, "the MCP server %q: %v", key.Value, err)
	}
	return d, false, nil
}

// readPolicies takes the limits from an entry's "tools". A limit that cannot be understood
// is an error, so that the server is not used without it.
func (d *Definition) readPolicies(tools *yaml.Node) error {
	for _, node := range tools.Content {
		if tools.Kind != yaml.SequenceNode || node.Kind != yaml.MappingNode {
			continue // This is another client's form of "tools", which unusedKeys reports.
		}
		var policy struct {
			Name    string `yaml:"name"`
			Policy  string `yaml:"permission_policy"`
			Ceiling string `yaml:"org_max_permission"`
		}
		if err := configfile.Decode(d.Source, node, &policy); err != nil {
			return err
		}
		knownPolicy := slices.Contains([]string{"", "always_allow", "always_ask", "always_deny"}, policy.Policy)
		knownCeiling := slices.Contains([]string{"", "allow", "ask", "blocked"}, policy.Ceiling)
		switch {
		case policy.Name == "" || !knownPolicy || !knownCeiling:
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

// unusedKeys reports what has no effect in the entry of a server.
func unusedKeys(d Definition, entry *yaml.Node) []api.Diagnostic {
	used := []string{"type", "disabled", "description", "url", "headers", "oauth"}
	if d.Type == stdio {
		used = []string{"type", "disabled", "description", "command", "args", "env"}
	}
	if d.Timeout > 0 {
		used = append(used, "timeout")
	}
	var nested []api.Diagnostic
	for pair := range slices.Chunk(entry.Content, 2) {
		key := strings.ToLower(pair[0].Value)
		value := pair[1]
		isListOfObjects := value.Kind == yaml.SequenceNode && len(value.Content) > 0 && value.Content[0].Kind == yaml.MappingNode
		switch {
		case key == "oauth":
			nested = append(nested, configfile.UnusedKeys(api.KindServer, d.Source, value, "the oauth of "+d.title(),
				"clientId", "clientSecret", "clientMetadataUrl", "callbackPort", "scopes")...)
		case key == "tools" && isListOfObjects:
			used = append(used, "tools")
			for _, policy := range value.Content {
				nested = append(nested, unusedPolicyKeys(d, policy)...)
			}
		}
	}
	return append(configfile.UnusedKeys(api.KindServer, d.Source, entry, d.title(), used...), nested...)
}

// unusedPolicyKeys reports what has no effect in one item of an entry's "tools".
func unusedPolicyKeys(d Definition, policy *yaml.Node) []api.Diagnostic {
	owner := "a tool of " + d.title()
	unused := configfile.UnusedKeys(api.KindServer, d.Source, policy, owner, "name", "permission_policy", "org_max_permission")
	if slices.ContainsFunc(policy.Content, func(n *yaml.Node) bool { return n.Value == "always_allow" }) {
		unused = append(unused, configfile.Unused(api.KindServer, d.Source, policy.Line, owner, "always_allow; an allow rule does that"))
	}
	return unused
}

func isValidServerName(name string) bool {
	isText := strings.TrimSpace(name) != "" && utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
	return isText && !strings.EqualFold(name, serversKey)
}

// normalizeServer checks a server. It returns the server with its type spelled out, and with only that type's fields.
func normalizeServer(name string, s api.Server) (api.Server, error) {
	if !isValidServerName(name) {
		return s, errors.New("that cannot be a name; use letters, digits and dashes")
	}
	kind := strings.ToLower(strings.TrimSpace(s.Type))
	hasOnlyURL := kind == "" && s.Command == "" && s.URL != ""
	if hasOnlyURL || kind == "streamable-http" || kind == "streamablehttp" {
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
		s.URL = strings.TrimSpace(s.URL)
		if !strings.HasPrefix(s.URL, "${") && !isWebAddress(s.URL) {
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
