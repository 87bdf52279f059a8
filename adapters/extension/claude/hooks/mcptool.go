package hooks

import (
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
)

// toolName takes a plugin's server as plugin:PLUGIN:SERVER.
func (h *handler) toolName() string {
	return strings.Map(func(r rune) rune {
		if isNameRune(r) || r == '-' {
			return r
		}
		return '_'
	}, "mcp__"+h.Server+"__"+h.Tool)
}

// invoke runs a handler of the type mcp_tool. The tool's text counts as standard output.
func (r *runner) invoke(ctx context.Context, input []byte) (reply, error) {
	variables, err := r.variables()
	if err != nil {
		return reply{}, err
	}
	arguments, err := api.Encode(fill(map[string]any(r.Input), func(name string) (string, bool) {
		if value, known := variables[name]; known {
			return value, true
		}
		isPath := name != "" && !strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) && r != '.' && r != '-' })
		if !isPath {
			return "", false
		}
		value := gjson.GetBytes(input, name)
		if value.Type == gjson.Number {
			return value.Raw, true
		}
		return value.String(), true
	}))
	if err != nil {
		return reply{}, err
	}
	finished, err := r.session.Invoke(context.WithValue(ctx, delegated{}, true), r.title(), r.toolName(), arguments, true)
	switch {
	case err != nil:
		return reply{}, fmt.Errorf("%s: %w", r.toolName(), err)
	case finished.Status == api.ToolDenied:
		return reply{}, fmt.Errorf("%s was denied; a hook asks nobody, so it needs an allow rule with that name: %.500s", r.toolName(), finished.Content)
	case finished.Status != api.ToolOK:
		return reply{}, fmt.Errorf("%s failed: %.500s", r.toolName(), finished.Content)
	}
	if out := parseOutput(finished.Content); r.blocksOnFailure() && r.event.gates() && out.foreign && finished.Content != "(no output)" {
		return reply{}, fmt.Errorf("%s must answer with a hook's JSON output, with {} or with nothing", r.toolName())
	}
	return reply{stdout: finished.Content}, nil
}

// fill returns a copy of a JSON value with substitutions in its strings.
func fill(value any, get func(name string) (string, bool)) any {
	switch value := value.(type) {
	case string:
		return configfile.Substitute(value, get)
	case []any:
		filled := make([]any, len(value))
		for i, item := range value {
			filled[i] = fill(item, get)
		}
		return filled
	case map[string]any:
		filled := make(map[string]any, len(value))
		for key, item := range value {
			filled[key] = fill(item, get)
		}
		return filled
	}
	return value
}
