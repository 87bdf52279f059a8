package tool

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// derivedSchemas holds the result of SchemaOf by type, since some tools are made for each turn.
var derivedSchemas sync.Map

// SchemaOf derives a tool's input schema from the struct that the input is decoded
// into. A field is required unless its json tag has omitempty or omitzero. These tags
// add to it:
//
//	jsonschema:"TEXT"  describes the field to the model
//	enum:"a,b"         lists the values of a string
//	unlisted:"true"    leaves it out: it is accepted, but the model is not told of it
//
// It panics if In has a field that JSON cannot hold.
func SchemaOf[In any]() json.RawMessage {
	inputType := reflect.TypeFor[In]()
	if known, ok := derivedSchemas.Load(inputType); ok {
		return known.(json.RawMessage)
	}
	anything := map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): {}}
	derived, err := jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: anything})
	if err != nil {
		panic(err)
	}
	adaptSchema(derived, inputType)
	encoded, err := json.Marshal(derived)
	if err != nil {
		panic(err)
	}
	derivedSchemas.Store(inputType, json.RawMessage(encoded))
	return encoded
}

// adaptSchema applies luc's own tags, and removes what some providers refuse: null as
// a second type, and additionalProperties on a struct.
func adaptSchema(s *jsonschema.Schema, t reflect.Type) {
	if len(s.Types) > 0 {
		s.Type = s.Types[len(s.Types)-1]
		s.Types = nil
	}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Slice && s.Items != nil {
		adaptSchema(s.Items, t.Elem())
	}
	if t.Kind() != reflect.Struct {
		return
	}
	s.AdditionalProperties = nil
	if s.Properties == nil {
		s.Properties = map[string]*jsonschema.Schema{}
	}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := s.Properties[name]
		if property == nil {
			continue
		}
		if field.Tag.Get("unlisted") != "" {
			isThis := func(other string) bool { return other == name }
			delete(s.Properties, name)
			s.PropertyOrder = slices.DeleteFunc(s.PropertyOrder, isThis)
			s.Required = slices.DeleteFunc(s.Required, isThis)
			continue
		}
		for _, value := range strings.FieldsFunc(field.Tag.Get("enum"), func(r rune) bool { return r == ',' }) {
			property.Enum = append(property.Enum, value)
		}
		adaptSchema(property, field.Type)
	}
}
