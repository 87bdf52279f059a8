package loop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
)

// maxCorrections is how often the model is asked to mend an answer.
const maxCorrections = 3

// Schema holds one turn's last reply to a JSON Schema. It is checked here and
// asked for in words, so it works with every provider and leaves tools alone.
type Schema struct {
	text        string
	resolved    *jsonschema.Resolved
	corrections int
}

// NewSchema fails for what is no schema, or refers to another document.
func NewSchema(text json.RawMessage) (*Schema, error) {
	var schema jsonschema.Schema
	err := json.Unmarshal(text, &schema)
	s := &Schema{text: string(text)}
	if schema.Schema != "" && !strings.Contains(schema.Schema, "2020-12") {
		schema.Schema = "http://json-schema.org/draft-07/schema#" // the only other that the validator knows
	}
	if err == nil {
		s.resolved, err = schema.Resolve(nil)
	}
	if err == nil {
		err = checkTypes(gjson.ParseBytes(text))
	}
	if err != nil {
		return nil, api.Errorf(api.CodeInvalidParams, "the output schema is not a valid JSON Schema: %v", err)
	}
	return s, nil
}

// checkTypes finds a misspelt type, which the validator takes for one that nothing has.
func checkTypes(schema gjson.Result) error {
	for _, name := range schema.Get("type").Array() {
		if !slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean", "null"}, name.Str) {
			return fmt.Errorf("there is no type %s", name.Raw)
		}
	}
	for _, path := range []string{"properties.@values", "$defs.@values", "definitions.@values", "items", "anyOf", "oneOf", "allOf"} {
		for _, inner := range schema.Get(path).Array() {
			if err := checkTypes(inner); err != nil {
				return err
			}
		}
	}
	return nil
}

// Ask is the Intervention that tells the model of the schema.
func (s *Schema) Ask(_ context.Context, t *session.Turn) error {
	Pin(t, TurnPin+t.ID, "Use tools as you need. Your last reply in this turn must be one JSON value, with no other text, "+
		"that fits this JSON Schema:\n"+s.text)
	return nil
}

// Check is the conclusion that makes a fitting reply the turn's output.
func (s *Schema) Check(_ context.Context, t *session.Turn) error {
	output, err := s.parse(t.Text())
	switch {
	case err == nil:
		t.SetResult(string(output), output)
		return nil
	case s.corrections == maxCorrections:
		return failure(api.ReasonOutputSchema, "the answer still does not fit the output schema after %d corrections: %.500v",
			maxCorrections, err)
	}
	s.corrections++
	t.Record(api.UserMessage{
		Origin: api.FromHarness,
		Text:   fmt.Sprintf("That reply does not fit the JSON Schema: %.500v\nReply with the corrected JSON value alone.", err),
	})
	return ErrAgain
}

// parse takes the value out of a code fence, which models add whatever they are told.
func (s *Schema) parse(reply string) (json.RawMessage, error) {
	if start, end := strings.Index(reply, "```"), strings.LastIndex(reply, "```"); start < end && !json.Valid([]byte(reply)) {
		reply = strings.TrimPrefix(reply[min(start+3, end):end], "json")
	}
	var value any
	if err := json.Unmarshal([]byte(reply), &value); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	if api.DeeperThan([]byte(reply), 64) {
		return nil, errors.New("it nests more than 64 levels")
	}
	if err := s.resolved.Validate(value); err != nil {
		return nil, err
	}
	return api.Encode(json.RawMessage(reply))
}
