// Package mcp is the client of the Model Context Protocol. It reads and edits
// .mcp.json, and keeps the servers that sessions share.
//
// A Definition is an entry of such a file. With a session's environment filled in, it is a
// launch. The Pool holds one server for each launch. A server outlasts crashes: it has a
// new connection for each run, and keeps its catalog of tools and prompts in between. An
// instance offers the catalogs of a session's servers to that session.
//
// Command lines are shown with a quoting of this package's own, and not with syntax.Quote,
// which would hide ${NAME} and --flag=value in quotes.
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

// Definition is a server's entry in a file, and the content of an asset of
// api.KindServer. Its ${NAME}s are not expanded yet.
type Definition struct {
	// Name is the asset's name: the key in the file, or plugin:PLUGIN:KEY.
	Name string
	// Source is the file, and Line is the line of the key.
	Source string
	Line   int
	Origin asset.Origin
	api.Server
	OAuth OAuth
	// Timeout bounds a call. Zero is the default.
	Timeout time.Duration
	// Denied lists the tools that are left out, by the server's own names for them.
	Denied []string
	// Asked lists the tools that a person must approve at each call, by the same names.
	Asked []string
	// Scopes, if set, are the only scopes that a login asks for.
	Scopes []string
}

// AssetKind implements asset.Definition.
func (Definition) AssetKind() api.AssetKind { return api.KindServer }

// title is how messages and approvals name the server.
func (d Definition) title() string { return "the MCP server " + d.Name }

// restrictions returns Denied, Asked and Scopes as a part of a digest. It is "" if none
// is set, so that the digests that users have trusted stay the same.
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
// the variables that are unset, which are left as they are.
func (d Definition) expand(getenv func(string) string) (Definition, error) {
	var unset []string
	fill := func(text string) string {
		filled, missing := d.Origin.Fill(text, getenv)
		unset = append(unset, missing...)
		return filled
	}
	d.Args = slices.Clone(d.Args)
	d.Env = maps.Clone(d.Env)
	d.Headers = maps.Clone(d.Headers)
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
