// Package mcp is the client of the Model Context Protocol. It reads and edits
// .mcp.json, and keeps the servers that sessions share.
package mcp

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
)

// The types of server.
const (
	stdio      = "stdio"
	streamable = "http"
	legacySSE  = "sse"
)

// Origin says whose a file is.
type Origin struct {
	// Plugin is the plugin's name, if the file is part of one.
	Plugin string
	// Variables outrank the environment in ${NAME}, and a server's process gets them.
	Variables map[string]string
	// Sensitive names the variables of the environment that the plugin says are secrets.
	Sensitive []string
}

// Definition is the Value of an asset of api.KindServer. Its ${NAME}s are not
// expanded yet.
type Definition struct {
	// Name is the asset's: the key in the file, or plugin:PLUGIN:KEY.
	Name string
	// Source is the file, and Line that of the key.
	Source string
	Line   int
	Origin Origin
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
		return substitute(text, func(r reference) string {
			if value, own := d.Origin.Variables[r.name]; own {
				return value
			}
			if value := getenv(r.name); value != "" {
				return value
			}
			if r.optional {
				return r.fallback
			}
			unset = append(unset, r.name)
			return r.text
		})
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
	if len(unset) == 0 {
		return d, nil
	}
	slices.Sort(unset)
	return d, fmt.Errorf("it needs %s, which the environment does not set; export a value, or give a default as in ${%s:-value}", strings.Join(slices.Compact(unset), " and "), unset[0])
}

// Expand fills in each ${NAME} and ${NAME:-default} of a text as in a server's entry.
// The error names a variable that is not set.
func (o Origin) Expand(text string, getenv func(string) string) (string, error) {
	d, err := Definition{Origin: o, Server: api.Server{Command: text}}.expand(getenv)
	return d.Command, err
}

// reference is a ${name} or ${name:-fallback}.
type reference struct {
	text, name, fallback string
	optional             bool
}

// substitute replaces each reference once: what replace returns stays as it is.
func substitute(text string, replace func(reference) string) string {
	var out strings.Builder
	for {
		before, rest, opened := strings.Cut(text, "${")
		inner, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return out.String() + text
		}
		r := reference{text: "${" + inner + "}"}
		r.name, r.fallback, r.optional = strings.Cut(inner, ":-")
		out.WriteString(before)
		if text = after; r.name == "" || strings.ContainsFunc(r.name, func(c rune) bool { return !isAlphanumeric(c) && c != '_' }) {
			out.WriteString(r.text)
		} else {
			out.WriteString(replace(r))
		}
	}
}

func references(text string) (all []reference) {
	substitute(text, func(r reference) string {
		all = append(all, r)
		return ""
	})
	return all
}
