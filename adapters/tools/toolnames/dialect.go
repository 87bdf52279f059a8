// Package toolnames translates between luc's built-in tools and the names and
// inputs that manifests, extensions and exec adapters know them by: bash, read,
// write, edit and load_skill. Export goes from luc's terms to theirs, and Import
// comes back. Any other tool, and any field that only luc has, passes unchanged.
package toolnames

import (
	"encoding/json"

	"github.com/luc-harness/luc/api"
)

// Dialect is the translation for one set of tools. It is comparable. The zero
// value suits a set in which no tool has a translated name as its own.
type Dialect struct {
	// shadowed has a bit for each entry of builtins whose external name belongs to another tool.
	shadowed uint
}

// For returns the translation for a set of tools. If one of them is itself named
// "read", say, then neither it nor Read is translated.
func For(tools []api.ToolSpec) Dialect {
	var d Dialect
	for i, b := range builtins() {
		for _, spec := range tools {
			if spec.Name == b.external {
				d.shadowed |= 1 << i
			}
		}
	}
	return d
}

// builtin pairs luc's internal name for a tool with the external name that extensions use.
type builtin struct {
	internal, external string
	fields             []field
}

// field pairs the two names of a field of a tool's input.
type field struct {
	internal, external string
	// exported and imported convert the value, if they are set.
	exported, imported func(json.RawMessage) json.RawMessage
}

const (
	edit      = "Edit"
	multiEdit = "MultiEdit"
)

// builtins lists the translated tools. Edit precedes MultiEdit, so that "edit" is imported as Edit.
func builtins() []builtin {
	path := field{internal: "file_path", external: "path"}
	return []builtin{
		{"Bash", "bash", []field{{"timeout", "timeout_seconds", toSeconds, toMilliseconds}}},
		{"Read", "read", []field{path, {"offset", "offset", toZeroBased, toOneBased}}},
		{"Write", "write", []field{path}},
		{edit, "edit", append(replacementFields(), path)},
		{multiEdit, "edit", []field{path, {"edits", "edits", editListConverter(exporting), editListConverter(importing)}}},
		{"Skill", "load_skill", []field{{internal: "skill", external: "name"}}},
	}
}

func replacementFields() []field {
	return []field{{internal: "old_string", external: "old_text"}, {internal: "new_string", external: "new_text"}}
}

// find returns the built-in tool that a name stands for: an internal name when
// exporting, and an external name when importing.
func (d Dialect) find(name string, dir direction) (builtin, bool) {
	for i, b := range builtins() {
		from, _ := dir.order(b.internal, b.external)
		if from == name && d.shadowed&(1<<i) == 0 {
			return b, true
		}
	}
	return builtin{}, false
}

// ExportName returns the name by which extensions know one of luc's tools.
func (d Dialect) ExportName(name string) string {
	if b, found := d.find(name, exporting); found {
		return b.external
	}
	return name
}

// ImportName returns luc's name for a tool. "edit" is Edit, though it covers
// MultiEdit too: to match calls against a name, compare their ExportName.
func (d Dialect) ImportName(name string) string {
	if b, found := d.find(name, importing); found {
		return b.internal
	}
	return name
}

// Export returns a call as extensions see it. An input that is no JSON object
// stays as it is. A stray field cannot pose as a translated one.
func (d Dialect) Export(name string, input json.RawMessage) (string, json.RawMessage) {
	b, found := d.find(name, exporting)
	if !found {
		return name, input
	}
	in, ok := parseObject(input)
	if !ok {
		return b.external, input
	}
	// Extensions see Edit and MultiEdit as one tool, so a stray field of the other form would seem to count.
	switch name {
	case edit:
		in = in.without("edits")
	case multiEdit:
		in = in.withoutReplacement()
	}
	return b.external, in.translate(b.fields, exporting).encode()
}

// Import returns the call that an extension or an adapter's model means. An input
// that is no JSON object stays as it is, for the engine to refuse.
func (d Dialect) Import(name string, input json.RawMessage) (string, json.RawMessage) {
	b, found := d.find(name, importing)
	if !found {
		return name, input
	}
	in, ok := parseObject(input)
	if !ok {
		return b.internal, input
	}
	if b.internal == edit {
		var several bool
		in, several = in.chooseEditForm()
		if several {
			b, _ = d.find(multiEdit, exporting)
		}
	}
	return b.internal, in.translate(b.fields, importing).encode()
}
