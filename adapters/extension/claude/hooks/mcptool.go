package hooks

import (
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/api"
)

// toolName returns luc's name for the handler's tool. A plugin's server is written plugin:PLUGIN:SERVER.
func (h *handler) toolName() string {
	return strings.Map(func(r rune) rune {
		if isNameRune(r) || r == '-' {
			return r
		}
		return '_'
	}, "mcp__"+h.Server+"__"+h.Tool)
}

// runMCPTool runs a handler of the type mcp_tool. The tool's text counts as standard output.
func (r *runner) runMCPTool(ctx context.Context, input []byte) (response, error) {
	variables, err := r.variables()
	if err != nil {
		return response{}, err
	}
	arguments, err := api.Encode(substituteInJSON(map[string]any(r.Input), func(name string) (string, bool) {
		if value, known := variables[name]; known {
			return value, true
		}
		return inputField(input, name)
	}))
	if err != nil {
		return response{}, err
	}
	finished, err := r.session.Invoke(context.WithValue(ctx, delegatedKey{}, true), r.title(), r.toolName(), arguments, true)
	switch {
	case err != nil:
		return response{}, fmt.Errorf("%s: %w", r.toolName(), err)
	case finished.Status == api.ToolDenied:
		return response{}, fmt.Errorf("%s was denied; a hook asks nobody, so it needs an allow rule with that name: %.500s",
			r.toolName(), finished.Content)
	case finished.Status != api.ToolOK:
		return response{}, fmt.Errorf("%s failed: %.500s", r.toolName(), finished.Content)
	}
	isHookAnswer := !parseOutput(finished.Content).hasOtherOutput || finished.Content == "(no output)"
	if r.blocksOnFailure() && r.event.isGuard() && !isHookAnswer {
		return response{}, fmt.Errorf("%s must answer with a hook's JSON output, with {} or with nothing", r.toolName())
	}
	return response{stdout: finished.Content}, nil
}

// inputField returns the text at a path such as tool_input.file_path, or false if path is not spelled like one.
func inputField(input []byte, path string) (string, bool) {
	if path == "" || !hasOnlyNameRunes(path, ".-") {
		return "", false
	}
	value := gjson.GetBytes(input, path)
	if value.Type == gjson.Number {
		return value.Raw, true
	}
	return value.String(), true
}

// substituteInJSON returns a copy of a JSON value with substitutions in its strings.
func substituteInJSON(value any, get func(name string) (string, bool)) any {
	switch value := value.(type) {
	case string:
		return configfile.Substitute(value, get)
	case []any:
		filled := make([]any, len(value))
		for i, item := range value {
			filled[i] = substituteInJSON(item, get)
		}
		return filled
	case map[string]any:
		filled := make(map[string]any, len(value))
		for key, item := range value {
			filled[key] = substituteInJSON(item, get)
		}
		return filled
	}
	return value
}
