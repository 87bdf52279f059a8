package tool

import (
	"encoding/json"
	"testing"
)

func TestASchemaIsDerivedFromTheInputType(t *testing.T) {
	type item struct {
		State string `json:"state" enum:"open,done"`
	}
	type input struct {
		Path  string          `json:"path" jsonschema:"Where, exactly"`
		Limit *int            `json:"limit,omitempty"`
		Items []item          `json:"items,omitempty"`
		Value json.RawMessage `json:"value,omitempty" jsonschema:"Anything"`
		Alias string          `json:"alias" unlisted:"true"`
	}
	const want = `{"type":"object","properties":{"path":{"type":"string","description":"Where, exactly"},"limit":{"type":"integer"},` +
		`"items":{"type":"array","items":{"type":"object","properties":{"state":{"type":"string","enum":["open","done"]}},"required":["state"]}},` +
		`"value":{"description":"Anything"}},"required":["path"]}`
	if got := string(SchemaOf[input]()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := string(SchemaOf[struct{}]()); got != `{"type":"object","properties":{}}` {
		t.Errorf("without fields: %s", got)
	}
}
