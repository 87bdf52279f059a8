// Package schema makes a server's input schemas fit for every provider, since a schema
// that a provider refuses would fail every request. An adapted schema may allow more
// than the original, because the server checks its input itself.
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

const (
	maxSize  = 256 << 10
	maxDepth = 64
)

type object = map[string]any

// Adapt takes a schema as encoding/json decodes it, and does not change it. It
// returns a schema of type object, with no $ref, no anyOf, oneOf or allOf at the top,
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
	flatten(root)
	if root["type"] != nil && !hasType(root, "object") {
		return nil, fmt.Errorf("its input is of type %v, and must be an object", root["type"])
	}
	root["type"] = "object"
	for _, keyword := range []string{"not", "enum", "const", "if", "then", "else"} {
		delete(root, keyword)
	}
	for _, name := range slices.Sorted(maps.Keys(properties(root))) {
		if !isValidParameterName(name) {
			return nil, fmt.Errorf("some providers refuse a parameter named %.80q", name)
		}
	}
	data, err := api.Encode(root)
	if err != nil {
		return nil, fmt.Errorf("its input schema is not valid: %w", err)
	}
	if len(data) > maxSize {
		return nil, errTooLarge
	}
	if err := json.Unmarshal(data, new(jsonschema.Schema)); err != nil {
		return nil, fmt.Errorf("its input schema is not valid: %w", err)
	}
	return data, nil
}

func isValidParameterName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	return name != "" && len(name) <= 64 && strings.Trim(name, allowed) == ""
}

var errTooLarge = errors.New("its input schema, written out, is over the limit of 256 KiB or 64 levels")

// adapter copies a schema, and writes its references out.
type adapter struct {
	root any
	open []string // the references that are being written out
	size int      // roughly the size of the result so far
	err  error
}

// schema returns an adapted copy of a schema.
func (a *adapter) schema(value any, depth int) object {
	in, _ := value.(object) // The schema true, and anything that is not a schema, allows everything.
	out := object{}
	a.size += len("{}")
	if a.size > maxSize || depth > maxDepth {
		a.err = errTooLarge
	}
	if a.err != nil {
		return out
	}
	if reference, ok := in["$ref"].(string); ok {
		out = a.expand(reference, depth)
	}
	for _, keyword := range slices.Sorted(maps.Keys(in)) {
		a.size += len(keyword)
		if adapted := a.keyword(keyword, in[keyword], depth+1); adapted != nil {
			out[keyword] = adapted
		}
	}
	modernizeBound(out, "exclusiveMinimum", "minimum")
	modernizeBound(out, "exclusiveMaximum", "maximum")
	if hasType(out, "array") && out["items"] == nil {
		out["items"] = object{}
	}
	return out
}

// modernizeBound rewrites a bound of draft 4, in which exclusiveMinimum and
// exclusiveMaximum are flags beside the number, and not numbers themselves.
func modernizeBound(schema object, exclusiveKey, inclusiveKey string) {
	exclusive, isFlag := schema[exclusiveKey].(bool)
	if !isFlag {
		return
	}
	delete(schema, exclusiveKey)
	if exclusive && schema[inclusiveKey] != nil {
		schema[exclusiveKey] = schema[inclusiveKey]
		delete(schema, inclusiveKey)
	}
}

// keyword returns the adapted value of a keyword, or nil if the keyword is to be left out.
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
		if isList && len(list) > 0 { // The older drafts write a tuple this way.
			return object{"anyOf": a.keyword("anyOf", value, depth)}
		}
		return a.schema(value, depth)
	case "additionalProperties", "unevaluatedProperties", "unevaluatedItems":
		if _, isSwitch := value.(bool); !isSwitch {
			return a.schema(value, depth)
		}
	case "required":
		if len(list) == 0 {
			return nil
		}
		value = union(nil, value)
	case "type":
		if !isList {
			list = []any{value}
		}
		if len(list) == 0 || slices.ContainsFunc(list, isUnknownType) {
			return nil
		}
	}
	// Go's decoder ignores case, so it would take a keyword such as "Type" for one that luc checks.
	for _, checked := range []string{"properties", "required", "type", "enum"} {
		if keyword != checked && strings.EqualFold(keyword, checked) {
			return nil
		}
	}
	data, _ := json.Marshal(value) // What was decoded from JSON always encodes.
	a.size += len(data)
	return value
}

func isUnknownType(name any) bool {
	return !slices.Contains([]any{"object", "array", "string", "number", "integer", "boolean", "null"}, name)
}

// lookUp returns the part of the root schema that a reference points to, or nil.
func (a *adapter) lookUp(reference string) any {
	pointer, err := url.PathUnescape(reference)
	if err != nil || (pointer != "#" && !strings.HasPrefix(pointer, "#/")) {
		return nil
	}
	target := a.root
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
	return target
}

// expand writes a reference out. A reference that leads back to itself keeps only its
// type, and a reference that leads nowhere allows everything.
func (a *adapter) expand(reference string, depth int) object {
	target := a.lookUp(reference)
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

// properties returns a schema's properties, and adds an empty set if there are none.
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
	all := []any{}
	seen := map[string]bool{}
	for _, value := range []any{a, b} {
		list, _ := value.([]any)
		for _, item := range list {
			if name, ok := item.(string); ok && !seen[name] {
				all = append(all, name)
				seen[name] = true
			}
		}
	}
	return all
}
