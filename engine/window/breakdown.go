package window

import (
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// Parts divides Tokens among what fills the window, by size.
func (w *Window) Parts() []api.Part {
	var parts []api.Part
	for _, kind := range api.SectionSystem.Values() {
		parts = append(parts, api.Part{Kind: api.SectionKind(kind)})
	}
	counted := 0
	count := func(kind api.SectionKind, name string, bytes int) {
		part := &parts[max(0, slices.IndexFunc(parts, func(p api.Part) bool { return p.Kind == kind }))]
		tokens := w.tokensIn(counted+bytes) - w.tokensIn(counted) // so that rounding loses none
		counted += bytes
		part.Tokens += tokens
		if i := slices.IndexFunc(part.Items, func(item api.PartItem) bool { return item.Name == name }); i >= 0 {
			part.Items[i].Tokens += tokens
		} else if name != "" {
			part.Items = append(part.Items, api.PartItem{Name: name, Tokens: tokens})
		}
	}
	for _, s := range w.context.Sections {
		count(s.Kind, s.Source, s.Length)
	}
	count(api.SectionSystem, "", len(w.context.System)-counted)
	for _, spec := range w.context.Tools {
		count(api.SectionTools, spec.Name, toolBytes(spec))
	}
	for i, m := range w.messages {
		name := [...]string{model.User: "prompts", model.Assistant: "replies", model.ToolResult: "tool results"}[m.Role]
		if w.seqs[i] == 0 {
			name = "summary"
		}
		kind := api.SectionHistory
		for _, p := range w.pins {
			if path, ok := strings.CutPrefix(p.key, InstructionsPin); ok && p.seq == w.seqs[i] {
				kind = api.SectionInstructions
				name = path
			}
		}
		count(kind, name, messageBytes(m))
	}
	return parts
}
