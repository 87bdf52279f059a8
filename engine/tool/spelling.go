package tool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// Models often spell a tool or a field as another harness does. This file accepts the
// spellings that have one meaning, and words the error for the rest.

var dropSeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// plainName drops letter case and separators, so that filePath equals file_path. A name
// like an option stays as it is, since -c is not -C.
func plainName(name string) string {
	if strings.HasPrefix(name, "-") {
		return name
	}
	return strings.ToLower(dropSeparators.Replace(name))
}

// bareToolName removes what chat templates put around a tool's name, as in
// "functions.Read:0" or "Read<|channel|>commentary".
func bareToolName(name string) string {
	name, _, _ = strings.Cut(name, "<")
	for _, prefix := range []string{"functions.", "functions/", "tools.", "default_api.", "default_api:"} {
		name = strings.TrimPrefix(name, prefix)
	}
	if before, number, numbered := strings.Cut(name, ":"); numbered && strings.Trim(number, "0123456789") == "" {
		name = before
	}
	return strings.TrimSpace(name)
}

// meantName returns the name of the one tool that a name can stand for, or else that name.
func (s *Set) meantName(name string) string {
	if s.byName[name] != nil {
		return name
	}
	bare := bareToolName(name)
	if s.byName[bare] != nil {
		return bare
	}
	plain := plainName(bare)
	isPlain := func(other string) bool { return plainName(other) == plain }
	var meant []string
	for own, t := range s.byName {
		if isPlain(own) || slices.ContainsFunc(t.Aliases, isPlain) {
			meant = append(meant, own)
		}
	}
	if len(meant) != 1 {
		return name
	}
	return meant[0]
}

// unknownTool returns the error for a name that no tool has.
func (s *Set) unknownTool(name string) error {
	const mostSuggestions = 3
	plain := plainName(bareToolName(name))
	var near []string
	for _, own := range s.Names() {
		other := plainName(own)
		overlaps := min(len(plain), len(other)) >= 4 && (strings.Contains(other, plain) || strings.Contains(plain, other))
		if overlaps || render.OneTypoApart(plain, other) {
			near = append(near, own)
		}
	}
	if len(near) > 0 && len(near) <= mostSuggestions {
		return fmt.Errorf("there is no tool %.80q; use %s", name, strings.Join(near, " or "))
	}
	var upfront []string
	for _, spec := range s.Upfront() {
		upfront = append(upfront, spec.Name)
	}
	return fmt.Errorf("there is no tool %.80q; the tools are %s", name, strings.Join(upfront, ", "))
}

// fieldNames maps each plain spelling of a field of a tool's input to that field.
// It is nil for a tool that checks its own input.
type fieldNames map[string]inputField

type inputField struct {
	name string
	// jsonType is the type in a schema, or "" if the field takes several.
	jsonType string
}

func jsonTypeOf(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == reflect.TypeFor[json.RawMessage]() || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return ""
	}
	return map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Float64: "number", reflect.Slice: "array",
	}[t.Kind()]
}

// derivedFieldNames holds the result of fieldNamesOf by type.
var derivedFieldNames sync.Map

// fieldNamesOf reads the json and also tags of a struct.
func fieldNamesOf(input reflect.Type) fieldNames {
	if input.Kind() != reflect.Struct {
		return nil
	}
	if known, ok := derivedFieldNames.Load(input); ok {
		return known.(fieldNames)
	}
	names := fieldNames{}
	for _, field := range reflect.VisibleFields(input) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		own := inputField{name, jsonTypeOf(field.Type)}
		names[plainName(name)] = own
		for _, other := range strings.FieldsFunc(field.Tag.Get("also"), func(r rune) bool { return r == ',' }) {
			names[plainName(other)] = own
		}
	}
	derivedFieldNames.Store(input, names)
	return names
}

// respell returns an input with each field under its own name. It leaves alone an input
// that gives one field two values, for check to refuse.
func (f fieldNames) respell(input json.RawMessage) json.RawMessage {
	misspelt := false
	gjson.ParseBytes(input).ForEach(func(key, _ gjson.Result) bool {
		own, known := f[plainName(key.Str)]
		misspelt = known && own.name != key.Str
		return !misspelt
	})
	if !misspelt {
		return input
	}
	fields := map[string]json.RawMessage{}
	conflict := false
	gjson.ParseBytes(input).ForEach(func(key, value gjson.Result) bool {
		name := cmp.Or(f[plainName(key.Str)].name, key.Str)
		if value.Type == gjson.Null {
			return true
		}
		conflict = fields[name] != nil && !bytes.Equal(fields[name], []byte(value.Raw))
		fields[name] = json.RawMessage(value.Raw)
		return !conflict
	})
	respelt, err := api.Encode(fields)
	if conflict || err != nil {
		return input
	}
	return respelt
}

// check refuses a field that the tool would ignore. offered are the fields of its schema.
func (f fieldNames) check(fields map[string]json.RawMessage, offered []string) error {
	if f == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		own, known := f[plainName(name)]
		switch {
		case own.name == name || slices.Contains(offered, name) || string(fields[name]) == "null":
		case known:
			return fmt.Errorf("%q is another name for %s, which has another value; give only %[2]s", name, own.name)
		case len(offered) == 0:
			return fmt.Errorf("there is no field %.80q; send {}", name)
		default:
			return fmt.Errorf("there is no field %.80q; the fields are %s", name, strings.Join(offered, ", "))
		}
	}
	return nil
}
