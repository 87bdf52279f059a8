package toolnames

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
)

const (
	offsetSchema  = `{"type":"integer","description":"Lines to skip: 0 starts at the first"}`
	timeoutSchema = `{"type":"number","description":"Seconds after which it is killed, up to 600. Usually not needed"}`
	editsSchema   = `{"type":"array","description":"Several replacements in place of old_text and new_text, made in order: all or none",` +
		`"items":{"type":"object","properties":{"old_text":{"type":"string"},"new_text":{"type":"string"},"replace_all":{"type":"boolean"}},` +
		`"required":["old_text","new_text"]}}`
)

// ExportSpecs returns the tools as an adapter's model sees them. MultiEdit is
// left out, since edit covers it.
func (d Dialect) ExportSpecs(tools []api.ToolSpec) []api.ToolSpec {
	specs := make([]api.ToolSpec, 0, len(tools))
	for _, spec := range tools {
		b, found := d.find(spec.Name, exporting)
		switch {
		case !found:
			specs = append(specs, spec)
		case b.internal != multiEdit:
			specs = append(specs, api.ToolSpec{
				Name:        b.external,
				Description: d.reword(spec.Description),
				InputSchema: b.schema(spec.InputSchema),
			})
		}
	}
	return specs
}

// schema translates the tool's input schema.
func (b builtin) schema(internal json.RawMessage) json.RawMessage {
	schema, ok := parseObject(internal)
	if !ok {
		return internal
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

func (b builtin) properties(internal json.RawMessage) json.RawMessage {
	properties, _ := parseObject(internal)
	for i, m := range properties {
		properties[i].key = b.externalField(m.key)
		switch properties[i].key {
		case "offset":
			properties[i].value = json.RawMessage(offsetSchema)
		case "timeout_seconds":
			properties[i].value = json.RawMessage(timeoutSchema)
		}
	}
	if b.internal == edit {
		properties = append(properties, member{"edits", json.RawMessage(editsSchema)})
	}
	return properties.encode()
}

func (b builtin) required(internal json.RawMessage) json.RawMessage {
	var names []string
	if json.Unmarshal(internal, &names) != nil {
		return internal
	}
	for i, name := range names {
		names[i] = b.externalField(name)
	}
	// old_text and new_text are optional, since edits can stand in for them.
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_text") })
	external, _ := json.Marshal(names) // strings always encode
	return external
}

func (b builtin) externalField(name string) string {
	for _, f := range b.fields {
		if f.internal == name {
			return f.external
		}
	}
	return name
}
