package window

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// Section is one part of a system prompt.
type Section struct {
	Kind   api.SectionKind
	Source string
	Text   string
	// Brief, if set, takes the place of Text in a small window.
	Brief string
	// Shrink, if set, returns the text in about so many bytes, and names what that loses.
	Shrink func(room int) (text, lost string)
}

// Compose returns a system prompt and tools of at most room bytes. What is too
// large first shrinks its lists, then goes brief, then loses the last tools, then has
// its longest sections cut. It returns the names of what it cut or left out.
func Compose(sections []Section, tools []api.ToolSpec, room int) (c api.ContextSet, lost []string) {
	c = join(sections, tools)
	if ContextBytes(c) <= room {
		return c, nil
	}
	shrunk, shortened := shrink(sections, tools, room)
	c = join(shrunk, tools)
	if ContextBytes(c) <= room {
		return c, shortened
	}
	sections = slices.Clone(sections)
	tools = slices.Clone(tools)
	for i, s := range sections {
		sections[i].Text = cmp.Or(s.Brief, s.Text)
	}
	var unexplained []string
	for i, spec := range tools {
		tools[i] = briefSpec(spec)
		if len(listedNames(spec.Description)) > 0 {
			unexplained = append(unexplained, "the descriptions of the choices that "+spec.Name+" offers")
		}
	}
	sections, shortened = shrink(sections, tools, room)
	var texts []string
	for _, s := range sections {
		texts = append(texts, s.Text)
	}
	toolRoom := max(room-len(join(sections, nil).System), room*2/3)
	for len(tools) > 0 && ContextBytes(api.ContextSet{Tools: tools}) > toolRoom {
		lost = append(lost, "the tool "+tools[len(tools)-1].Name)
		tools = tools[:len(tools)-1]
	}
	share := fairShare(texts, room-ContextBytes(api.ContextSet{Tools: tools})-2*len(sections))
	for i, s := range sections {
		if len(s.Text) > share {
			sections[i].Text = cutSection(s, share)
			lost = append(lost, "the end of "+cmp.Or(s.Source, "the "+string(s.Kind)+" prompt"))
		}
	}
	return join(sections, tools), slices.Concat(lost, shortened, unexplained)
}

// shrink gives each section that can shrink what room the rest leaves.
func shrink(sections []Section, tools []api.ToolSpec, room int) (shrunk []Section, lost []string) {
	shrunk = slices.Clone(sections)
	for i, s := range shrunk {
		if s.Shrink == nil {
			continue
		}
		others := ContextBytes(join(shrunk, tools)) - len(s.Text)
		text, cut := s.Shrink(room - others)
		shrunk[i].Text = text
		if cut != "" {
			lost = append(lost, cut)
		}
	}
	return shrunk, lost
}

func join(sections []Section, tools []api.ToolSpec) api.ContextSet {
	c := api.ContextSet{Tools: tools}
	var system strings.Builder
	for _, s := range sections {
		if s.Text == "" {
			continue
		}
		start := system.Len()
		if start > 0 {
			system.WriteString("\n\n")
		}
		system.WriteString(validUTF8(s.Text))
		c.Sections = append(c.Sections, api.Section{Kind: s.Kind, Source: s.Source, Length: system.Len() - start})
	}
	c.System = system.String()
	return c
}

func cutSection(s Section, size int) string {
	mark := "\n[The rest is cut to fit the context window.]"
	if s.Source != "" {
		mark = "\n[Cut to fit the context window. Read the file for the rest.]"
	}
	if size < 2*len(mark) {
		return ""
	}
	return render.Prefix(s.Text, size-len(mark)) + mark
}

// briefSpec keeps the first sentence of a tool's description and the names in its list,
// if it has one, and no description in its schema.
func briefSpec(spec api.ToolSpec) api.ToolSpec {
	names := listedNames(spec.Description)
	first, _, _ := strings.Cut(spec.Description, "\n")
	sentence, _, _ := strings.Cut(first, ". ")
	spec.Description = render.Prefix(sentence, 200)
	if len(names) > 0 {
		spec.Description += ". One of: " + strings.Join(names, ", ")
	}
	var schema any
	decoder := json.NewDecoder(bytes.NewReader(spec.InputSchema))
	decoder.UseNumber()
	if decoder.Decode(&schema) == nil {
		dropDescriptions(schema)
		spec.InputSchema, _ = api.Encode(schema) // it was decoded just now
	}
	return spec
}

// listedNames returns the names in a description's lines of the form "- name: text",
// such as the types of subagents.
func listedNames(description string) (names []string) {
	for line := range strings.Lines(description) {
		item, listed := strings.CutPrefix(line, "- ")
		if name, _, named := strings.Cut(item, ": "); listed && named && !strings.Contains(name, " ") {
			names = append(names, name)
		}
	}
	return names
}

func dropDescriptions(schema any) {
	switch schema := schema.(type) {
	case []any:
		for _, item := range schema {
			dropDescriptions(item)
		}
	case map[string]any:
		if _, isText := schema["description"].(string); isText { // else it is a property of that name
			delete(schema, "description")
		}
		for _, value := range schema {
			dropDescriptions(value)
		}
	}
}
