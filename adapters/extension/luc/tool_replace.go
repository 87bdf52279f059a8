package luc

import (
	"context"
	"encoding/json"
	"io"
	"slices"

	"github.com/tidwall/gjson"

	"errors"
	"maps"

	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// ReplaceBuiltin returns a manifest tool as it stands in for the built-in tool of the same name.
// It takes the built-in's input fields where it has their like, and its calls are judged by
// the built-in's effects. A replacement that lacks the built-in's main field, the command
// or the path, keeps its own effects.
func ReplaceBuiltin(builtin, replacement tool.Tool) tool.Tool {
	schema, hasMainField := adoptFields(builtin.Spec, replacement.Spec.InputSchema)
	replacement.Spec.InputSchema = schema
	if !hasMainField {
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
			call.Run = recordingSeen(call.Run, original.Run)
		}
		return tool.Call{Effects: original.Effects, Memory: original.Memory, Run: call.Run}, err
	}}
}

// recordingSeen also runs the built-in Read, to record which version of the file was read.
// Without that record, Edit would refuse the file.
func recordingSeen(run, builtinRead runFunc) runFunc {
	return func(ctx context.Context, out io.Writer) (tool.Result, error) {
		read, _ := builtinRead(ctx, io.Discard) // The replacement may read what Read cannot.
		result, err := run(ctx, out)
		if err == nil {
			result.Seen = read.Seen
		}
		return result, err
	}
}

// schemaFields is the part of an input schema that adoptFields changes.
type schemaFields struct {
	Properties map[string]json.RawMessage
	Required   []string
}

// adoptFields returns a manifest's schema with the built-in's fields in place of those that
// translate to them. It reports whether the result has the built-in's first required field.
func adoptFields(builtin api.ToolSpec, schema json.RawMessage) (adopted json.RawMessage, hasMainField bool) {
	var whole map[string]json.RawMessage
	var fields, builtinFields schemaFields
	err := errors.Join(json.Unmarshal(schema, &whole), json.Unmarshal(schema, &fields), json.Unmarshal(builtin.InputSchema, &builtinFields))
	if err != nil {
		return schema, false
	}
	if len(fields.Properties) == 0 {
		return builtin.InputSchema, true
	}
	required := map[string]bool{}
	for _, name := range fields.Required {
		required[name] = true
	}
	for name, definition := range builtinFields.Properties {
		manifestName := exportFieldName(builtin.Name, name)
		if fields.Properties[manifestName] == nil && fields.Properties[name] == nil {
			continue
		}
		delete(fields.Properties, manifestName)
		fields.Properties[name] = definition
		if required[manifestName] || slices.Contains(builtinFields.Required, name) {
			required[name] = true
		}
	}

	// A manifest's edit may have the fields of both Edit and MultiEdit. Each keeps only its own.
	switch builtin.Name {
	case "Edit":
		delete(fields.Properties, "edits")
	case "MultiEdit":
		delete(fields.Properties, "old_text")
		delete(fields.Properties, "new_text")
		delete(fields.Properties, "replace_all")
	}
	requiredNames := []string{}
	for _, name := range slices.Sorted(maps.Keys(fields.Properties)) {
		if required[name] {
			requiredNames = append(requiredNames, name)
		}
	}

	// All of this was decoded from JSON, so it can be encoded.
	whole["properties"], _ = api.Encode(fields.Properties)
	whole["required"], _ = api.Encode(requiredNames)
	adopted, _ = api.Encode(whole)
	return adopted, len(builtinFields.Required) > 0 && fields.Properties[builtinFields.Required[0]] != nil
}

// exportFieldName returns the name that manifests use for a field of a built-in tool.
func exportFieldName(toolName, field string) string {
	_, exported := toolnames.Dialect{}.Export(toolName, json.RawMessage(`{"`+field+`":0}`))
	return gjson.GetBytes(exported, "@keys.0").Str
}
