package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
)

// schema is the top level of a tool's JSON Schema. Deeper levels are the tool's
// own to check.
type schema struct {
	Required   []string `json:"required"`
	Properties map[string]struct {
		Type any   `json:"type"`
		Enum []any `json:"enum"`
	} `json:"properties"`
}

// checkInput checks an input object and mends the slips that have one meaning,
// such as "10" for 10, or null for a field left out.
func (s schema) checkInput(input json.RawMessage, names fieldNames) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(input, &fields); err != nil {
		return nil, err
	}
	// Readers differ on which of the two counts, so an approval could show the other.
	if given := gjson.GetBytes(input, "@keys.#").Int(); fields != nil && int(given) > len(fields) {
		return nil, errors.New("a field is given twice; give each once")
	}
	if err := names.check(fields, slices.Sorted(maps.Keys(s.Properties))); err != nil {
		return nil, err
	}
	mended := false
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value, err := s.checkField(name, fields[name], names[plainName(name)].jsonType)
		if err != nil {
			return nil, err
		}
		mended = mended || string(value) != string(fields[name])
		fields[name] = value
		if value == nil {
			delete(fields, name)
		}
	}
	for _, name := range s.Required {
		if fields[name] == nil {
			return nil, fmt.Errorf("%s is required", name)
		}
	}
	if mended {
		return api.Encode(fields)
	}
	return input, nil
}

// checkField holds a field that the schema does not offer to unlistedType, if that is set.
func (s schema) checkField(name string, value json.RawMessage, unlistedType string) (json.RawMessage, error) {
	property, known := s.Properties[name]
	if !known && unlistedType != "" {
		property.Type = unlistedType
	} else if !known {
		// Go would decode "Command" into the field that an approval shows as "command".
		for other := range s.Properties {
			if strings.EqualFold(name, other) {
				return nil, fmt.Errorf("the field %q must be spelled %q", name, other)
			}
		}
		return value, nil
	}
	if string(value) == "null" {
		return nil, nil
	}
	if want, single := property.Type.(string); single {
		value = coerce(value, want)
		if value == nil {
			return nil, fmt.Errorf("%s must be of type %s", name, want)
		}
	}
	var text string
	if len(property.Enum) > 0 && json.Unmarshal(value, &text) == nil && !slices.Contains(property.Enum, any(text)) {
		return nil, fmt.Errorf("%s must be one of %v", name, property.Enum)
	}
	return value, nil
}

// coerce returns the value as the wanted type, or nil if it is none.
func coerce(value json.RawMessage, want string) json.RawMessage {
	var text string
	if want != "string" && value[0] == '"' && json.Unmarshal(value, &text) == nil {
		value = json.RawMessage(strings.TrimSpace(text))
		if !json.Valid(value) {
			return nil
		}
	}
	if want == "string" && strings.Trim(string(value), "0123456789") == "" {
		return strconv.AppendQuote(nil, string(value))
	}
	if want == "integer" {
		number, err := strconv.ParseFloat(string(value), 64)
		if err != nil || number != math.Trunc(number) {
			return nil
		}
		if strings.ContainsAny(string(value), ".eE") {
			return strconv.AppendFloat(nil, number, 'f', 0, 64)
		}
		return value
	}
	starts := map[string]string{"string": `"`, "boolean": "tf", "array": "[", "object": "{", "number": "-0123456789"}
	if first, known := starts[want]; known && !strings.Contains(first, string(value[:1])) {
		return nil
	}
	return value
}
