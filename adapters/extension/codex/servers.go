package codex

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/luc-harness/luc/adapters/extension/mcp"
	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

// addServers plans the tables under mcp_servers in the text of a config.toml.
func (p *Plan) addServers(path string, config []byte, taken map[string]string) error {
	var file struct {
		Servers map[string]any `toml:"mcp_servers"`
	}
	if err := toml.Unmarshal(config, &file); err != nil {
		// The library's message may quote a value, which may be a secret.
		if located, hasPosition := errors.AsType[*toml.DecodeError](err); hasPosition {
			line, _ := located.Position()
			return fmt.Errorf("%s:%d: this is not TOML as Codex reads it; mend it first", path, line)
		}
		return fmt.Errorf("%s is not TOML as Codex reads it; mend it first", path)
	}
	for _, name := range slices.Sorted(maps.Keys(file.Servers)) {
		if why, isTaken := taken[name]; isTaken {
			p.skip("Codex's server %s: %s", name, why)
			continue
		}
		table, _ := file.Servers[name].(map[string]any) // any other value lacks a command
		server, ignored, err := translate(table)
		if err == nil {
			err = p.addServer(path, name, server)
		}
		if err != nil {
			p.skip("Codex's server %s: %v", name, err)
			continue
		}
		for _, key := range ignored {
			p.skip("the %s setting of Codex's server %s: it is not copied", key, name)
		}
	}
	return nil
}

// addServer checks a server as if it stood in luc's own file.
func (p *Plan) addServer(path, name string, server api.Server) error {
	entry, err := json.Marshal(map[string]map[string]api.Server{"mcpServers": {name: server}})
	if err != nil {
		return err
	}
	found := mcp.Parse(path, configfile.JSONTree(entry), asset.Origin{})
	if len(found.Diagnostics) > 0 {
		return errors.New(found.Diagnostics[0].Message)
	}
	for _, a := range found.Assets {
		if d, isServer := a.Definition.(mcp.Definition); isServer {
			p.servers = append(p.servers, d)
		}
	}
	return nil
}

// translate returns a server's table as luc's entry, and the keys that this lacks. It refuses
// a server that would do something else, or more, in luc.
func translate(table map[string]any) (server api.Server, ignored []string, err error) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		switch key {
		case "enabled", "command", "args", "env", "env_vars", "url", "http_headers", "env_http_headers", "bearer_token_env_var":
		case "enabled_tools", "disabled_tools", "tools", "default_tools_approval_mode", "scopes", "cwd", "http_headers_helper":
			return server, nil, fmt.Errorf("its %s would be lost; add it by hand, with `luc mcp add`", key)
		default:
			ignored = append(ignored, key)
		}
	}
	var entry struct {
		Enabled        *bool             `json:"enabled"`
		Command        string            `json:"command"`
		Args           []string          `json:"args"`
		Env            map[string]string `json:"env"`
		EnvVars        []string          `json:"env_vars"`
		URL            string            `json:"url"`
		Headers        map[string]string `json:"http_headers"`
		HeaderVars     map[string]string `json:"env_http_headers"`
		BearerTokenVar string            `json:"bearer_token_env_var"`
	}
	entry.Env = map[string]string{}
	entry.Headers = map[string]string{}
	encoded, err := json.Marshal(table)
	if err != nil || json.Unmarshal(encoded, &entry) != nil {
		return server, nil, errors.New("one of its settings has a form that luc does not know; add it by hand, with `luc mcp add`")
	}
	if entry.Enabled != nil && !*entry.Enabled {
		return server, nil, errors.New("it is switched off")
	}
	literals := slices.Concat([]string{entry.Command, entry.URL}, entry.Args)
	literals = slices.AppendSeq(literals, maps.Values(entry.Env))
	literals = slices.AppendSeq(literals, maps.Values(entry.Headers))
	if slices.ContainsFunc(literals, func(value string) bool { return len(asset.References(value)) > 0 }) {
		return server, nil, errors.New("luc would fill in a ${VARIABLE} that Codex leaves as it is; add it by hand, with `luc mcp add`")
	}

	for _, name := range entry.EnvVars {
		if _, isSet := entry.Env[name]; !isSet {
			entry.Env[name] = "${" + name + ":-}"
		}
	}
	for header, name := range entry.HeaderVars {
		entry.Headers[header] = "${" + name + ":-}"
	}
	if entry.BearerTokenVar != "" {
		entry.Headers["Authorization"] = "Bearer ${" + entry.BearerTokenVar + "}"
	}
	return api.Server{Command: entry.Command, Args: entry.Args, Env: entry.Env, URL: entry.URL, Headers: entry.Headers}, ignored, nil
}
