package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/provider/bedrock"
	"github.com/luc-harness/luc/adapters/provider/internal/credential"
	"github.com/luc-harness/luc/adapters/provider/vertex"
	"github.com/luc-harness/luc/engine/tool"
)

// Setup is all that a choice of provider depends on.
type Setup struct {
	// Getenv reads the client's environment, and only while a method of the Pool runs.
	Getenv func(string) string
	// Manifests replace the presets and the earlier manifests with their ids.
	Manifests []Definition
	// Providers and Models are the user's settings, by lower-case id.
	Providers map[string]Settings
	Models    map[string]ModelSettings
	// ContextWindow, if set, is the window of every model that has no setting of its own.
	ContextWindow int
	// Stored returns the key that is stored for a provider. With search, it may
	// look in the keychain for a key that luc did not put there.
	Stored func(id string, search bool) (StoredKey, bool)
	// Processes and Environ are for key commands and exec adapters.
	Processes tool.Processes
	Environ   func() []string
	Umask     fs.FileMode
	// ClientAction performs the client action of an exec adapter, and returns its result.
	ClientAction func(ctx context.Context, by string, action json.RawMessage) (json.RawMessage, error)
	// IdleTimeout is the longest that a server may be silent. Zero means no limit.
	IdleTimeout time.Duration
}

// StoredKey is a key that may take a while to read.
type StoredKey struct {
	// BaseURL, if set, is the only place that the key may be sent to.
	BaseURL string
	Read    func(context.Context) (string, error)
}

// Definitions returns every provider, in order of precedence.
func (s Setup) Definitions() []Definition {
	all := slices.Clone(presets())
	findOrAdd := func(id string) *Definition {
		i := slices.IndexFunc(all, func(d Definition) bool { return d.ID == id })
		if i < 0 {
			i = len(all)
			all = append(all, Definition{ID: id})
		}
		return &all[i]
	}
	for _, d := range s.Manifests {
		*findOrAdd(d.ID) = d
	}
	for _, id := range slices.Sorted(maps.Keys(s.Providers)) {
		d := findOrAdd(id)
		d.Settings = s.Providers[id].applyTo(d.Settings)
	}
	return all
}

// KeyVariables returns the variables that hold provider keys, which are withheld
// from commands. The variables of a cloud account are not among them, because commands need those.
func (s Setup) KeyVariables() (names []string) {
	for _, d := range slices.Concat(presets(), s.Manifests) {
		names = append(names, d.keyVariables()...)
	}
	for _, settings := range s.Providers {
		names = append(names, settings.KeyVariable)
	}
	return names
}

// SecretVariables returns the variables whose values are cut out of any output: KeyVariables,
// the clouds' secrets, and custom headers that hold a credential.
func (s Setup) SecretVariables() []string {
	names := slices.Concat(s.KeyVariables(), bedrock.KeyVariables(), vertex.KeyVariables())
	_, secrets, err := parseHeaders(s.variable(customHeadersVariable))
	if len(secrets) > 0 || err != nil {
		names = append(names, customHeadersVariable)
	}
	return names
}

// KeyVariable returns the variable that holds a provider's key in this environment, or "".
func (s Setup) KeyVariable(d Definition) string {
	for _, name := range d.keyVariables() {
		if s.variable(name) != "" {
			return name
		}
	}
	return ""
}

// EnvironmentURL returns the base URL that the environment gives a provider, or "".
func (s Setup) EnvironmentURL(d Definition) string {
	if d.ID == "ollama" && d.preset && s.variable(d.urlVariable) == "" {
		return ollamaURL(s.variable("OLLAMA_HOST"))
	}
	return s.variable(d.urlVariable)
}

// ollamaURL reads a host as Ollama does: scheme and port are optional.
func ollamaURL(host string) string {
	if host == "" {
		return ""
	}
	if !strings.Contains(host, "://") {
		if _, _, err := net.SplitHostPort(host); err != nil {
			host += ":11434"
		}
		host = "http://" + host
	}
	// The variable says where the server listens, which may be on every address.
	host = strings.NewReplacer("//0.0.0.0", "//127.0.0.1", "//:", "//127.0.0.1:").Replace(host)
	return strings.TrimSuffix(strings.TrimRight(host, "/"), "/v1") + "/v1"
}

// variable returns the value of a client's variable, without white space around it.
func (s Setup) variable(name string) string { return strings.TrimSpace(s.Getenv(name)) }

// hasCustomURL reports whether the environment or the settings give a provider a base URL.
func (s Setup) hasCustomURL(d Definition) bool {
	return s.EnvironmentURL(d) != "" || s.Providers[d.ID].BaseURL != ""
}

// storedKey returns the provider's stored key. It reports false if a variable or a command
// gives the key instead, or if the key may not be sent to where the environment points.
func (s Setup) storedKey(d Definition, searchKeychain bool) (StoredKey, bool) {
	if s.Stored == nil || s.KeyVariable(d) != "" || d.KeyCommand != "" {
		return StoredKey{}, false
	}
	key, found := s.Stored(d.ID, searchKeychain)
	target := strings.TrimRight(s.EnvironmentURL(d), "/")
	mayBeSent := key.BaseURL == "" || target == "" || target == strings.TrimRight(key.BaseURL, "/")
	return key, found && mayBeSent
}

func (s Setup) hasKey(d Definition) bool {
	_, stored := s.storedKey(d, false)
	return stored || d.KeyCommand != "" || s.KeyVariable(d) != ""
}

// isSetUp reports whether the user has set a provider up, so that it may be used without being named.
func (s Setup) isSetUp(d Definition) bool {
	switch {
	case d.enableVariable != "":
		return credential.IsOn(s.variable(d.enableVariable))
	case d.ID == "anthropic" && s.pointsAtCloud(d):
		return true
	case d.ID == "openai" && s.hasCustomURL(d):
		return true
	case d.local:
		return s.variable(d.modelVariable) != "" || d.DefaultModel != ""
	}
	needsNoKey := !d.preset && d.KeyVariable == ""
	return s.hasKey(d) || (needsNoKey && d.DefaultModel != "")
}

// pointsAtCloud reports whether a provider's base URL is that of Bedrock or Vertex.
func (s Setup) pointsAtCloud(d Definition) bool {
	base, err := url.Parse(strings.TrimRight(cmp.Or(s.EnvironmentURL(d), d.BaseURL), "/"))
	return err == nil && wireAt(base).isCloud()
}

// isUsable reports whether a provider can be used when it is named.
func (s Setup) isUsable(d Definition) bool {
	switch {
	case s.isSetUp(d), s.hasKey(d), d.local:
		return true
	case d.Wire.isCloud() && s.skipsCloudAuth(d):
		return true
	case d.Wire == WireBedrock:
		return bedrock.Supplied(s.Getenv)
	case d.Wire == WireVertex:
		return vertex.Supplied(s.Getenv)
	}
	return d.KeyVariable == ""
}
