package daemon

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/rpc/wire"
)

// environment is a client's variables. It does not change, and is never stored
// or logged.
type environment map[string]string

func parseEnviron(environ []string) environment { return wire.Variables(environ) }

// decodeEnvironment returns the variables that a client has sent, or nil if it sent none.
func decodeEnvironment(p api.InitializeParams) (environment, error) {
	if p.Env == nil && len(p.EnvBytes) > 0 {
		return nil, api.Errorf(api.CodeInvalidParams, "env_bytes adds to env; give that too")
	}
	env := environment(p.Env)
	for _, encoded := range p.EnvBytes {
		entry, err := base64.StdEncoding.DecodeString(encoded)
		name, value, hasValue := strings.Cut(string(entry), "=")
		if err != nil || !hasValue {
			return nil, api.Errorf(api.CodeInvalidParams, "each entry of env_bytes must be KEY=value in base64")
		}
		env[name] = value
	}
	return env, env.validate()
}

func (e environment) get(name string) string { return e[name] }

// with returns a copy with some variables set.
func (e environment) with(variables []config.Variable) environment {
	if len(variables) == 0 {
		return e
	}
	more := maps.Clone(e)
	for _, v := range variables {
		more[v.Name] = v.Value
	}
	return more
}

func (e environment) validate() error {
	for name, value := range e {
		if strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return api.Errorf(api.CodeInvalidParams, "env cannot hold a NUL, or a name with = in it")
		}
	}
	return nil
}

// without returns the variables as KEY=value, without those withheld that pass does not name.
func (e environment) without(withheld, pass []string) []string {
	environ := make([]string, 0, len(e))
	for name, value := range e {
		if !slices.Contains(withheld, name) || slices.Contains(pass, name) {
			environ = append(environ, name+"="+value)
		}
	}
	return environ
}
