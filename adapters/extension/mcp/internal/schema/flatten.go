package schema

import (
	"encoding/json"
	"maps"
	"slices"
)

// flatten folds anyOf, oneOf and allOf into an adapted schema: it gets the
// properties of every branch, and requires what every alternative does.
func flatten(schema object) {
	forms := map[string]map[string]any{} // by property, by JSON
	note := func(from object) {
		for name, form := range properties(from) {
			if forms[name] == nil {
				forms[name] = map[string]any{}
			}
			data, _ := json.Marshal(form) // it was decoded from JSON
			forms[name][string(data)] = form
		}
	}
	required, _ := schema["required"].([]any)
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		branches, _ := schema[keyword].([]any)
		votes, names := map[any]int{}, []any{}
		for _, member := range branches {
			branch := member.(object)
			flatten(branch)
			note(branch)
			for _, name := range union(branch["required"], nil) {
				votes[name], names = votes[name]+1, append(names, name)
			}
		}
		required = union(required, slices.DeleteFunc(names, func(name any) bool { return keyword != "allOf" && votes[name] < len(branches) }))
		delete(schema, keyword)
	}
	if len(required) > 0 {
		schema["required"] = required
	}
	own := properties(schema)
	for name, variants := range forms {
		var all []any
		for _, key := range slices.Sorted(maps.Keys(variants)) {
			all = append(all, variants[key])
		}
		if own[name] == nil && len(all) == 1 {
			own[name] = all[0]
		} else if own[name] == nil {
			own[name] = object{"anyOf": all}
		}
	}
}
