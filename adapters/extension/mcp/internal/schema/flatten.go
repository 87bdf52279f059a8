package schema

import (
	"encoding/json"
	"maps"
	"slices"
)

// flatten folds anyOf, oneOf and allOf into an adapted schema: it gets the
// properties of every branch, and requires what every alternative requires.
func flatten(schema object) {
	// variants has the distinct schemas that the branches give each property, keyed by their JSON.
	variants := map[string]map[string]any{}
	required, _ := schema["required"].([]any)
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		branches, _ := schema[keyword].([]any)
		var names []any
		requiredBy := map[any]int{}
		for _, member := range branches {
			branch := member.(object)
			flatten(branch)
			for name, variant := range properties(branch) {
				if variants[name] == nil {
					variants[name] = map[string]any{}
				}
				data, _ := json.Marshal(variant) // What was decoded from JSON always encodes.
				variants[name][string(data)] = variant
			}
			for _, name := range union(branch["required"], nil) {
				requiredBy[name]++
				names = append(names, name)
			}
		}
		if keyword != "allOf" {
			names = slices.DeleteFunc(names, func(name any) bool { return requiredBy[name] < len(branches) })
		}
		required = union(required, names)
		delete(schema, keyword)
	}
	if len(required) > 0 {
		schema["required"] = required
	}
	own := properties(schema)
	for name, byJSON := range variants {
		if own[name] != nil {
			continue
		}
		var all []any
		for _, key := range slices.Sorted(maps.Keys(byJSON)) {
			all = append(all, byJSON[key])
		}
		if len(all) == 1 {
			own[name] = all[0]
		} else {
			own[name] = object{"anyOf": all}
		}
	}
}
