package config

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// key is the declaration of one setting.
type key struct {
	// name has a * for each part that the user chooses, until lookup fills it in.
	name, variable string
	// path is the name's parts, in which those of the user's may hold dots.
	path []string
	reflect.StructField
	// item is set for a list that adds up. Such a key has no field and no variable.
	item func(node *yaml.Node, source string) (any, error)
}

func (k key) fromEnvironment(getenv func(string) string) string {
	if k.variable == "" {
		return ""
	}
	return getenv(k.variable)
}

// viperDelimiter parts a key's name for viper. A dot cannot, since the names of models have dots.
const viperDelimiter = "\x00"

func (k key) viperName() string { return strings.Join(k.path, viperDelimiter) }

var keys = sync.OnceValue(func() []key {
	var all []key
	for field := range reflect.TypeFor[Settings]().Fields() {
		all = append(all, keysOf(field, field.Tag.Get("key"))...)
	}
	all = append(all, listKeys()...)
	for i := range all {
		all[i].path = strings.Split(all[i].name, ".")
	}
	return all
})

func keysOf(field reflect.StructField, name string) (found []key) {
	if name == "-" {
		return nil
	}
	switch field.Type.Kind() {
	case reflect.Map:
		field.Type = field.Type.Elem()
		return keysOf(field, name+".*")
	case reflect.Pointer:
		field.Type = field.Type.Elem()
	case reflect.Struct:
		for inner := range field.Type.Fields() {
			if project := field.Tag.Get("project"); project != "" {
				inner.Tag += reflect.StructTag(` project:"` + project + `"`)
			}
			found = append(found, keysOf(inner, name+"."+inner.Tag.Get("key"))...)
		}
		return found
	}
	if strings.Contains(name, "*") {
		return []key{{name: name, StructField: field}}
	}
	return []key{{name: name, variable: "LUC_" + strings.ToUpper(strings.ReplaceAll(name, ".", "_")), StructField: field}}
}

// lookup returns the setting with a name in lower case.
func lookup(name string) (key, bool) {
	for _, k := range keys() {
		if path, ok := match(k.path, name); ok {
			k.name = name
			k.path = path
			return k, true
		}
	}
	return key{}, false
}

// match parts a dotted name as a pattern does. A * takes as little as it can.
func match(pattern []string, name string) (path []string, ok bool) {
	if len(pattern) == 0 || len(name) > maxName {
		return nil, name == ""
	}
	if pattern[0] != "*" && !strings.HasPrefix(name, pattern[0]) {
		return nil, false
	}
	for end := 1; end <= len(name); end++ {
		if head := name[:end]; (end == len(name) || name[end] == '.') && (pattern[0] == "*" || pattern[0] == head) {
			if rest, ok := match(pattern[1:], name[min(end+1, len(name)):]); ok {
				return append([]string{head}, rest...), true
			}
		}
	}
	return nil, false
}

// children returns the names that may follow a section's, which may be empty.
func children(section string) (names []string) {
	for _, k := range keys() {
		for depth, name := range slices.Backward(k.path) {
			if _, ok := match(k.path[:depth], section); ok {
				name = strings.Replace(name, "*", "any name", 1)
				if !slices.Contains(names, name) {
					names = append(names, name)
				}
				break
			}
		}
	}
	return names
}

// nearest returns the names that there are where a name goes wrong.
func nearest(name string) string {
	for {
		name = name[:max(strings.LastIndexByte(name, '.'), 0)]
		if names := children(name); names != nil {
			return strings.Join(names, ", ")
		}
	}
}

// HarmlessKeys returns the settings that grant and run nothing, whatever their value.
func HarmlessKeys() (names []string) {
	for _, k := range keys() {
		if k.Tag.Get("project") == "set" {
			names = append(names, k.name)
		}
	}
	return names
}

// Harmless reports whether a setting is one of HarmlessKeys.
func Harmless(name string) bool {
	return slices.Contains(HarmlessKeys(), strings.ToLower(strings.TrimSpace(name)))
}
