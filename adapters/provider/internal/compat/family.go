package compat

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

// ClaudeVersion returns 407 for Claude 4.7, and 0 for another model.
func ClaudeVersion(model string) int {
	_, name, _ := strings.Cut(strings.ToLower(model), "claude-")
	return versionIn(name)
}

// GPTVersion returns 506 for GPT-5.6, and 0 for a model that is not GPT 5 or later.
func GPTVersion(model string) int {
	_, name, found := strings.Cut(strings.ToLower(model), "gpt-")
	if !found || !IsOpenAIReasoner(model) {
		return 0
	}
	number, _, _ := strings.Cut(name, "-")
	return versionIn(number)
}

// versionIn reads the first two numbers of a name as a major and a minor version.
func versionIn(name string) int {
	var version [2]int
	for i, digits := range strings.FieldsFunc(name, func(r rune) bool { return r < '0' || r > '9' }) {
		if i < len(version) && len(digits) <= 2 { // A longer number is a date.
			version[i], _ = strconv.Atoi(digits)
		}
	}
	return version[0]*100 + version[1]
}

// MayBindThinking reports whether a Claude may refuse its own signed thinking once the conversation
// before it has changed. That began with Claude Fable 5.1, and an alias may stand for any version.
func MayBindThinking(model string) bool {
	version := ClaudeVersion(model)
	return version == 0 || version >= 501
}

// ToolSchema returns the schema under which a tool is declared to a model.
//
// Gemini writes only the properties that an object declares, so it would leave ToolSearch's
// free-form input empty. That tool takes its input as a string of JSON too.
func ToolSchema(spec api.ToolSpec, model string) []byte {
	if spec.Name != tool.SearchName || !(Target{Model: model}).Named("gemini") {
		return spec.InputSchema
	}
	input := gjson.GetBytes(spec.InputSchema, "properties.input")
	if !input.IsObject() {
		return spec.InputSchema
	}
	const asString = `{"type":"string","description":"Its input: a JSON object, written as a string"}`
	return slices.Concat(spec.InputSchema[:input.Index], []byte(asString), spec.InputSchema[input.Index+len(input.Raw):])
}
