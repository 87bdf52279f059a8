package toolnames

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
)

const (
	offsetSchema  = `{"type":"integer","description":"Lines to skip: 0 starts at the first"}`
	timeoutSchema = `{"type":"number","description":"Seconds: 120 by default, at most 600. Foreground only"}`
	editsSchema   = `{"type":"array","description":"Several replacements in place of old_text and new_text, made in order: all or none",` +
		`"items":{"type":"object","properties":{"old_text":{"type":"string"},"new_text":{"type":"string"},"replace_all":{"type":"boolean"}},` +
		`"required":["old_text","new_text"]}}`
)

// ExportSpecs returns the tools as an adapter's model sees them. MultiEdit is
// left out, since edit covers it.
func (d Dialect) ExportSpecs(tools []api.ToolSpec) []api.ToolSpec {
	specs := make([]api.ToolSpec, 0, len(tools))
	for _, spec := range tools {
		switch b, found := d.find(spec.Name, outward); {
		case !found:
			specs = append(specs, spec)
		case b.inner != multiEdit:
			specs = append(specs, api.ToolSpec{Name: b.outer, Description: d.reword(spec.Description), InputSchema: b.schema(spec.InputSchema)})
		}
	}
	return specs
}

func (b builtin) schema(inner json.RawMessage) json.RawMessage {
	schema, ok := parseObject(inner)
	if !ok {
		return inner
	}
	for i, m := range schema {
		switch m.key {
		case "properties":
			schema[i].value = b.properties(m.value)
		case "required":
			schema[i].value = b.required(m.value)
		}
	}
	return schema.encode()
}

func (b builtin) properties(inner json.RawMessage) json.RawMessage {
	properties, _ := parseObject(inner)
	for i, m := range properties {
		switch properties[i].key = b.outerField(m.key); properties[i].key {
		case "offset":
			properties[i].value = json.RawMessage(offsetSchema)
		case "timeout_seconds":
			properties[i].value = json.RawMessage(timeoutSchema)
		}
	}
	if b.inner == edit {
		properties = append(properties, member{"edits", json.RawMessage(editsSchema)})
	}
	return properties.encode()
}

func (b builtin) required(inner json.RawMessage) json.RawMessage {
	var names []string
	if json.Unmarshal(inner, &names) != nil {
		return inner
	}
	for i, name := range names {
		names[i] = b.outerField(name)
	}
	outer, _ := json.Marshal(slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_text") })) // edits can stand in
	return outer
}

func (b builtin) outerField(name string) string {
	for _, f := range b.fields {
		if f.inner == name {
			return f.outer
		}
	}
	return name
}
