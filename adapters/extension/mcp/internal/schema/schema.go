// Package schema makes a server's input schemas fit for every provider, since one
// that a provider refuses would fail every request. What comes out may allow more
// than what went in: the server checks its input itself.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/luc-harness/luc/api"
)

const maxSize, maxDepth = 256 << 10, 64

type object = map[string]any

// Adapt takes a schema as encoding/json decodes it, and leaves that alone. It
// returns one of type object, with no $ref, no anyOf, oneOf or allOf at the top,
// and items for every array.
func Adapt(input any) (json.RawMessage, error) {
	if _, ok := input.(object); !ok && input != nil {
		return nil, errors.New("its input schema is not an object")
	}
	a := adapter{root: input, open: []string{"#"}}
	root := a.schema(input, 0)
	if a.err != nil {
		return nil, a.err
	}
	if flatten(root); root["type"] != nil && !hasType(root, "object") {
		return nil, fmt.Errorf("its input is of type %v, and must be an object", root["type"])
	}
	root["type"] = "object"
	for _, keyword := range []string{"not", "enum", "const", "if", "then", "else"} {
		delete(root, keyword)
	}
	for _, name := range slices.Sorted(maps.Keys(properties(root))) {
		if name == "" || len(name) > 64 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-") != "" {
			return nil, fmt.Errorf("some providers refuse a parameter named %.80q", name)
		}
	}
	data, err := api.Encode(root)
	if err == nil && len(data) > maxSize {
		return nil, errTooLarge
	}
	if err == nil {
		err = json.Unmarshal(data, new(jsonschema.Schema))
	}
	if err != nil {
		return nil, fmt.Errorf("its input schema is not valid: %w", err)
	}
	return data, nil
}

var errTooLarge = errors.New("its input schema, written out, is over the limit of 256 KiB or 64 levels")

type adapter struct {
	root any
	open []string // the references that are being written out
	size int      // about that of the result so far
	err  error
}

// schema returns an adapted copy.
func (a *adapter) schema(value any, depth int) object {
	in, _ := value.(object) // true, and anything that is no schema, allows all
	out := object{}
	if a.size += 2; a.size > maxSize || depth > maxDepth {
		a.err = errTooLarge
	}
	if a.err != nil {
		return out
	}
	if reference, ok := in["$ref"].(string); ok {
		out = a.follow(reference, depth)
	}
	for _, keyword := range slices.Sorted(maps.Keys(in)) {
		a.size += len(keyword)
		if adapted := a.keyword(keyword, in[keyword], depth+1); adapted != nil {
			out[keyword] = adapted
		}
	}
	for _, bound := range [][2]string{{"exclusiveMinimum", "minimum"}, {"exclusiveMaximum", "maximum"}} { // of draft 4
		if exclusive, old := out[bound[0]].(bool); old {
			if delete(out, bound[0]); exclusive && out[bound[1]] != nil {
				out[bound[0]] = out[bound[1]]
				delete(out, bound[1])
			}
		}
	}
	if hasType(out, "array") && out["items"] == nil {
		out["items"] = object{}
	}
	return out
}

// keyword returns nil for one that is left out.
func (a *adapter) keyword(keyword string, value any, depth int) any {
	list, isList := value.([]any)
	switch keyword {
	case "$ref", "$defs", "definitions", "$schema", "$id", "$anchor", "$dynamicRef", "$dynamicAnchor", "additionalItems", "dependencies":
		return nil
	case "properties", "patternProperties", "dependentSchemas":
		members, _ := value.(object)
		out := object{}
		for name, member := range members {
			a.size += len(name)
			out[name] = a.schema(member, depth)
		}
		return out
	case "anyOf", "oneOf", "allOf", "prefixItems":
		if len(list) == 0 {
			return nil
		}
		out := make([]any, len(list))
		for i, member := range list {
			out[i] = a.schema(member, depth)
		}
		return out
	case "items", "not", "if", "then", "else", "contains", "propertyNames", "contentSchema":
		if isList && len(list) > 0 { // a tuple of the older drafts
			return object{"anyOf": a.keyword("anyOf", value, depth)}
		}
		return a.schema(value, depth)
	case "additionalProperties", "unevaluatedProperties", "unevaluatedItems":
		if _, isSwitch := value.(bool); !isSwitch {
			return a.schema(value, depth)
		}
	case "required":
		if value = union(nil, value); len(list) == 0 {
			return nil
		}
	case "type":
		if !isList {
			list = []any{value}
		}
		if len(list) == 0 || slices.ContainsFunc(list, func(name any) bool {
			return !slices.Contains([]any{"object", "array", "string", "number", "integer", "boolean", "null"}, name)
		}) {
			return nil
		}
	}
	for _, checked := range []string{"properties", "required", "type", "enum"} { // Go would decode it as that
		if keyword != checked && strings.EqualFold(keyword, checked) {
			return nil
		}
	}
	data, _ := json.Marshal(value) // it was decoded from JSON
	a.size += len(data)
	return value
}

// follow writes a reference out. One that leads back to itself keeps only its type,
// and one that leads nowhere allows all.
func (a *adapter) follow(reference string, depth int) object {
	var target any
	if pointer, err := url.PathUnescape(reference); err == nil && (pointer == "#" || strings.HasPrefix(pointer, "#/")) {
		target = a.root
		for _, step := range strings.Split(pointer, "/")[1:] {
			step = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
			members, _ := target.(object)
			list, _ := target.([]any)
			if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(list) {
				target = list[i]
			} else {
				target = members[step]
			}
		}
	}
	if slices.Contains(a.open, reference) {
		members, _ := target.(object)
		return a.schema(object{"type": members["type"]}, depth)
	}
	a.open = append(a.open, reference)
	defer func() { a.open = a.open[:len(a.open)-1] }()
	return a.schema(target, depth+1)
}

func hasType(schema object, name string) bool {
	types, _ := schema["type"].([]any)
	return schema["type"] == any(name) || slices.Contains(types, any(name))
}

func properties(schema object) object {
	members, ok := schema["properties"].(object)
	if !ok {
		members = object{}
		schema["properties"] = members
	}
	return members
}

// union returns the strings of two lists, each once.
func union(a, b any) []any {
	all, seen := []any{}, map[string]bool{}
	for _, value := range []any{a, b} {
		list, _ := value.([]any)
		for _, item := range list {
			if name, ok := item.(string); ok && !seen[name] {
				all, seen[name] = append(all, name), true
			}
		}
	}
	return all
}
