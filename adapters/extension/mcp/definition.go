// Package mcp is the client of the Model Context Protocol. It reads and edits
// .mcp.json, and keeps the servers that sessions share.
package mcp

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
)

// The types of server.
const (
	stdio      = "stdio"
	streamable = "http"
	legacySSE  = "sse"
)

// Definition is the Definition of an asset of api.KindServer. Its ${NAME}s are not
// expanded yet.
type Definition struct {
	// Name is the asset's: the key in the file, or plugin:PLUGIN:KEY.
	Name string
	// Source is the file, and Line that of the key.
	Source string
	Line   int
	Origin asset.Origin
	api.Server
	OAuth OAuth
	// Timeout bounds a call. Zero is the default.
	Timeout time.Duration
	// Denied and Asked are the server's own names of the tools that are left out, and
	// of those that a person must approve at each call.
	Denied, Asked []string
	// Scopes, if set, are the only ones that a login asks for.
	Scopes []string
}

// AssetKind makes it an asset.Definition.
func (Definition) AssetKind() api.AssetKind { return api.KindServer }

// restrictions is "" for a definition without any, so that its digest stays the same.
func (d Definition) restrictions() string {
	if d.Denied == nil && d.Asked == nil && d.Scopes == nil {
		return ""
	}
	return fmt.Sprintf(" %q %q %q", d.Denied, d.Asked, d.Scopes)
}

// Restricted reports whether the entry limits the server's tools or a login's scopes.
func (d Definition) Restricted() bool { return d.restrictions() != "" }

// OAuth names a client that was registered with a server beforehand.
type OAuth struct {
	ClientID          string `yaml:"clientId"`
	ClientSecret      string `yaml:"clientSecret"`
	ClientMetadataURL string `yaml:"clientMetadataUrl"`
	CallbackPort      int    `yaml:"callbackPort"`
}

// expand returns the definition with its variables filled in. An error names
// those that are unset, which are left as they are.
func (d Definition) expand(getenv func(string) string) (Definition, error) {
	var unset []string
	fill := func(text string) string {
		filled, missing := d.Origin.Fill(text, getenv)
		unset = append(unset, missing...)
		return filled
	}
	d.Args, d.Env, d.Headers = slices.Clone(d.Args), maps.Clone(d.Env), maps.Clone(d.Headers)
	for _, field := range []*string{&d.Command, &d.URL, &d.OAuth.ClientID, &d.OAuth.ClientSecret, &d.OAuth.ClientMetadataURL} {
		*field = fill(*field)
	}
	for i, arg := range d.Args {
		d.Args[i] = fill(arg)
	}
	for _, values := range []map[string]string{d.Env, d.Headers} {
		for key, value := range values {
			values[key] = fill(value)
		}
	}
	return d, asset.UnsetError(unset)
}
