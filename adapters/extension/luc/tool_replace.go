package luc

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// ownNames returns luc's names for a manifest tool. "edit" is two tools if it takes both forms.
func ownNames(name string, schema json.RawMessage) []string {
	switch properties := gjson.GetBytes(schema, "properties"); {
	case name != "edit" || !properties.Get("edits").Exists():
		return []string{toolnames.Dialect{}.ImportName(name)}
	case properties.Get("old_text").Exists():
		return []string{"Edit", "MultiEdit"}
	}
	return []string{"MultiEdit"}
}

// Replace returns a manifest tool as it stands in for the built-in one of its name:
// with that one's fields, where it has them, and judged by that one's effects. One
// that lacks the command or the path keeps its own effects.
func Replace(builtin, replacement tool.Tool) tool.Tool {
	var judged bool
	if replacement.Spec.InputSchema, judged = adoptFields(builtin.Spec, replacement.Spec.InputSchema); !judged {
		return replacement
	}
	return tool.Tool{Spec: replacement.Spec, Prepare: func(env *tool.Env, input json.RawMessage) (tool.Call, error) {
		original, err := builtin.Prepare(env, input)
		if err != nil {
			return tool.Call{}, err
		}
		if original.Effects.Script != nil {
			original.Effects.Script.Unscreen()
		}
		call, err := replacement.Prepare(env, input)
		if builtin.Spec.Name == "Read" {
			call.Run = alsoSeeing(call.Run, original.Run)
		}
		return tool.Call{Effects: original.Effects, Memory: original.Memory, Run: call.Run}, err
	}}
}

// alsoSeeing notes which version of a file was read, without which Edit would refuse it.
func alsoSeeing(run, read runFunc) runFunc {
	return func(ctx context.Context, out io.Writer) (tool.Result, error) {
		seen, _ := read(ctx, io.Discard) // the replacement may read what Read cannot
		result, err := run(ctx, out)
		if err == nil {
			result.Seen = seen.Seen
		}
		return result, err
	}
}

// adoptFields puts the built-in's fields in place of those that translate to them. It
// reports whether the first that the built-in requires is among them.
func adoptFields(builtin api.ToolSpec, schema json.RawMessage) (_ json.RawMessage, hasSubject bool) {
	var whole map[string]json.RawMessage
	var own, theirs struct {
		Properties map[string]json.RawMessage
		Required   []string
	}
	if json.Unmarshal(schema, &whole) != nil || json.Unmarshal(schema, &own) != nil || json.Unmarshal(builtin.InputSchema, &theirs) != nil {
		return schema, false
	}
	if len(own.Properties) == 0 {
		return builtin.InputSchema, true
	}
	for inner, definition := range theirs.Properties {
		_, exported := toolnames.Dialect{}.Export(builtin.Name, json.RawMessage(`{"`+inner+`":0}`))
		outer := gjson.GetBytes(exported, "@keys.0").Str
		if own.Properties[outer] == nil && own.Properties[inner] == nil {
			continue
		}
		delete(own.Properties, outer)
		own.Properties[inner] = definition
		if slices.Contains(own.Required, outer) || slices.Contains(theirs.Required, inner) {
			own.Required = append(slices.DeleteFunc(own.Required, func(name string) bool { return name == outer }), inner)
		}
	}
	for _, name := range map[string][]string{"Edit": {"edits"}, "MultiEdit": {"old_text", "new_text", "replace_all"}}[builtin.Name] {
		delete(own.Properties, name) // it is the other tool's
	}
	required := slices.DeleteFunc(append([]string{}, own.Required...), func(name string) bool { return own.Properties[name] == nil })
	slices.Sort(required)
	// All of it came of JSON, so it can be encoded.
	whole["properties"], _ = api.Encode(own.Properties)
	whole["required"], _ = api.Encode(slices.Compact(required))
	schema, _ = api.Encode(whole)
	return schema, len(theirs.Required) > 0 && own.Properties[theirs.Required[0]] != nil
}

// ListTools returns list_tools, which names the tools as manifests know them.
func ListTools(specs func() []api.ToolSpec) tool.Tool {
	spec := api.ToolSpec{Name: "list_tools", Description: "Lists the tools that can be called.", InputSchema: json.RawMessage(`{"type":"object","properties":{}}`)}
	t := tool.New(spec, func(*tool.Env, struct{}) (tool.Call, error) {
		return tool.Call{Run: func(context.Context, io.Writer) (tool.Result, error) {
			var lines []string
			all := specs()
			for _, spec := range toolnames.For(all).ExportSpecs(all) {
				lines = append(lines, "- "+spec.Name+": "+strings.Join(strings.Fields(spec.Description), " "))
			}
			return tool.Result{Text: strings.Join(lines, "\n")}, nil
		}}, nil
	})
	t.Unlisted = true
	return t
}
