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
	// taken has a bit for each of builtins whose outer name another tool bears.
	taken uint
}

// For returns the translation for a set of tools. If one of them is itself named
// "read", say, then neither it nor Read is translated.
func For(tools []api.ToolSpec) (d Dialect) {
	for i, b := range builtins() {
		for _, spec := range tools {
			if spec.Name == b.outer {
				d.taken |= 1 << i
			}
		}
	}
	return d
}

// builtin pairs the two names of a tool, and of its fields.
type builtin struct {
	inner, outer string
	fields       []field
}

type field struct {
	inner, outer string
	// exported and imported convert the value, if they are set.
	exported, imported func(json.RawMessage) json.RawMessage
}

const (
	edit      = "Edit"
	multiEdit = "MultiEdit"
)

// builtins has Edit before MultiEdit, so that it is the one that "edit" names.
func builtins() []builtin {
	path := field{inner: "file_path", outer: "path"}
	return []builtin{
		{"Bash", "bash", []field{{"timeout", "timeout_seconds", toSeconds, toMilliseconds}}},
		{"Read", "read", []field{path, {"offset", "offset", fromZero, fromOne}}},
		{"Write", "write", []field{path}},
		{edit, "edit", append(replacement(), path)},
		{multiEdit, "edit", []field{path, {"edits", "edits", eachEdit(outward), eachEdit(inward)}}},
		{"Skill", "load_skill", []field{{inner: "skill", outer: "name"}}},
	}
}

func replacement() []field {
	return []field{{inner: "old_string", outer: "old_text"}, {inner: "new_string", outer: "new_text"}}
}

// find returns the built-in that a name stands for on its way in a direction.
func (d Dialect) find(name string, way direction) (builtin, bool) {
	for i, b := range builtins() {
		if from, _ := way.order(b.inner, b.outer); from == name && d.taken&(1<<i) == 0 {
			return b, true
		}
	}
	return builtin{}, false
}

// ExportName returns the name by which extensions know one of luc's tools.
func (d Dialect) ExportName(name string) string {
	if b, found := d.find(name, outward); found {
		return b.outer
	}
	return name
}

// ImportName returns luc's name for a tool. "edit" is Edit, though it covers
// MultiEdit too: to match calls against a name, compare their ExportName.
func (d Dialect) ImportName(name string) string {
	if b, found := d.find(name, inward); found {
		return b.inner
	}
	return name
}

// Export returns a call as extensions see it. An input that is no JSON object
// stays as it is. A stray field cannot pose as a translated one.
func (d Dialect) Export(name string, input json.RawMessage) (string, json.RawMessage) {
	b, found := d.find(name, outward)
	if !found {
		return name, input
	}
	in, ok := parseObject(input)
	if !ok {
		return b.outer, input
	}
	// Outside, both tools are one, and the other's fields would seem to count.
	switch name {
	case edit:
		in = in.without("edits")
	case multiEdit:
		in = in.withoutReplacement()
	}
	return b.outer, in.translate(b.fields, outward).encode()
}

// Import returns the call that an extension or an adapter's model means. An input
// that is no JSON object stays as it is, for the engine to refuse.
func (d Dialect) Import(name string, input json.RawMessage) (string, json.RawMessage) {
	b, found := d.find(name, inward)
	if !found {
		return name, input
	}
	in, ok := parseObject(input)
	if !ok {
		return b.inner, input
	}
	if b.inner == edit {
		var several bool
		if in, several = in.settleEdits(); several {
			b, _ = d.find(multiEdit, outward)
		}
	}
	return b.inner, in.translate(b.fields, inward).encode()
}
