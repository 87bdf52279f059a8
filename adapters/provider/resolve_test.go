package provider

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

func TestModelNames(t *testing.T) {
	const awsKey = "AWS_BEARER_TOKEN_BEDROCK=k"
	for _, c := range []struct {
		name string
		env  []string
		want string // the provider and the model, or a part of the error
	}{
		{"anthropic/*", []string{anthropicKey}, "anthropic " + DefaultAnthropicModel},
		{DefaultOpenAIModel, []string{anthropicKey, openAIKey}, "openai " + DefaultOpenAIModel},
		{DefaultOpenAIModel, []string{anthropicKey, openAIKey, "ANTHROPIC_BASE_URL=http://localhost:1"}, "anthropic " + DefaultOpenAIModel},
		{"us.anthropic.claude-x", []string{anthropicKey, awsKey}, "bedrock us.anthropic.claude-x"},
		{"claude-x@1", []string{anthropicKey, "VERTEX_ACCESS_TOKEN=k"}, "vertex claude-x@1"},
		{"", []string{anthropicKey, "CLAUDE_CODE_USE_BEDROCK=True"}, "bedrock global.anthropic."},
		{"antrhopic/x", []string{localServer}, "did you mean anthropic/x?"},
		{"mistralai/x", []string{localServer}, "openai mistralai/x"},
		{"bedrock/x", nil, "set AWS_PROFILE"},
		{"vertex/x", nil, "set GOOGLE_APPLICATION_CREDENTIALS"},
		{"", []string{openAIKey, "OPENAI_WIRE=smoke"}, "OPENAI_WIRE must be one of"},
	} {
		choice, err := newPool(t).Select(c.name, Setup{Getenv: envOf(c.env...)})
		if got := fmt.Sprintln(choice.Name, choice.Model, err); !strings.Contains(got, c.want) {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestClaudeModel(t *testing.T) {
	for _, c := range []struct {
		name string
		env  []string
		want string // a prefix, or "" if the name does not count
	}{
		{"default", []string{anthropicKey}, "anthropic/" + DefaultAnthropicModel},
		{"opusplan[1m]", []string{anthropicKey}, "anthropic/claude-opus-"},
		{"claude-x-1", []string{anthropicKey}, "anthropic/claude-x-1"},
		{"haiku", []string{anthropicKey, "ANTHROPIC_DEFAULT_HAIKU_MODEL=mine"}, "anthropic/mine"},
		{"limerick", []string{anthropicKey}, ""},
		{"opus", []string{openAIKey}, ""},
		{"opus", []string{anthropicKey, "ANTHROPIC_MODEL=x"}, ""},
	} {
		got, usable := Setup{Getenv: envOf(c.env...)}.ClaudeModel(c.name, "")
		if usable != (c.want != "") || !strings.HasPrefix(got, c.want) {
			t.Errorf("%v: got %q, %v", c, got, usable)
		}
	}
}

func TestAStoredKeyGoesOnlyToItsServer(t *testing.T) {
	stored := func(id string, _ bool) (StoredKey, bool) {
		read := func(context.Context) (string, error) { return "stored", nil }
		return StoredKey{BaseURL: "http://gateway.invalid/v1", Read: read}, id == "groq"
	}
	choice, err := newPool(t).Select("groq/x", Setup{Getenv: envOf(), Stored: stored})
	if err != nil || choice.Endpoint != "http://gateway.invalid/v1" {
		t.Errorf("got %q, %v", choice.Endpoint, err)
	}
	_, err = newPool(t).Select("groq/x", Setup{Getenv: envOf("GROQ_BASE_URL=http://other.invalid"), Stored: stored})
	if err == nil || !strings.Contains(err.Error(), "set GROQ_API_KEY") {
		t.Errorf("got %v", err)
	}
}

func TestManifest(t *testing.T) {
	const text = "id: Mine\nbase_url: http://model.invalid\nmodels:\n- {id: m, context_k: 8, price: {input: 1, output: 2}}\n"
	d, err := ParseManifest("/p/file.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	settings := map[string]ModelSettings{"mine/m": {MaxOutput: 100}}
	choice, err := newPool(t).Select("", Setup{Getenv: envOf(), Manifests: []Definition{d}, Models: settings})
	info := choice.Info
	if err != nil || choice.Route().Model != "mine/m" || info.Window != 8000 || info.MaxOutput != 100 || info.Price.CacheRead != 1 {
		t.Errorf("got %+v, %v", choice, err)
	}

	for text, want := range map[string]string{
		"id: a/b":                             "neither a slash nor a space",
		"type: smoke":                         "there is no wire or type",
		"type: exec":                          "needs a command",
		"wire: chat":                          "needs a base_url",
		"wire: vertex\nquirks: {odd: true}":   "there is no quirk",
		"wire: bedrock\nmodels: [{id: \"\"}]": "each model needs an id",
	} {
		if _, err := ParseManifest("/p/file.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
