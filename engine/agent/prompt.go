package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/engine/window"
)

const (
	aboutInstructions = "The user and the project have written down how to work here. " +
		"Follow it; where two files disagree, the later one holds."
	aboutMemory = "Your memory for this project is in %s. When you learn something that a later session will need and the " +
		"repository does not show, such as a correction from the user, Write it to a Markdown file there, and link that from " +
		"MEMORY.md. Mend or remove wrong notes. Never put secrets there."
	briefMemory = "Notes for later sessions go in %s, each linked from MEMORY.md there."
)

// prompt supplies what the model is told besides the conversation.
type prompt struct {
	config       *Config
	session      api.Session
	options      api.TurnOptions
	secrets      tool.Secrets
	instructions Instructions
	// problems are those with instruction files that the user has yet to be shown, and
	// shown are the others.
	problems, shown []string
}

func newPrompt(config *Config, s api.Session, options api.TurnOptions, secrets tool.Secrets) *prompt {
	options.SystemPrompt = secrets.Redact(options.SystemPrompt)
	options.AppendSystemPrompt = secrets.Redact(options.AppendSystemPrompt)
	instructions := config.LoadInstructions()
	return &prompt{
		config:       config,
		session:      s,
		options:      options,
		secrets:      secrets,
		instructions: instructions,
		problems:     instructions.Problems,
	}
}

// fixed returns the system prompt and the tools. aboutTools is what their servers say of them.
func (p *prompt) fixed(tools []api.ToolSpec, aboutTools string, m loop.Model, now func() situation) loop.FixedPrompt {
	sections := p.opening(m)
	replaced := p.options.SystemPrompt != "" || p.options.EmptySystemPrompt // by the user, so that luc says nothing of its own
	if !replaced && slices.ContainsFunc(tools, func(spec api.ToolSpec) bool { return spec.Name == skillTool }) {
		shorten := func(room int) (text, lost string) {
			text, lost = p.config.Skills.Shorten(room)
			return p.secrets.Redact(text), lost
		}
		sections = append(sections, window.Section{Kind: api.SectionSkills, Text: p.secrets.Redact(p.config.Skills.Catalog), Shrink: shorten})
	}
	if aboutTools != "" {
		sections = append(sections, window.Section{Kind: api.SectionTools, Text: p.secrets.Redact(aboutTools)})
	}
	if len(p.instructions.Files) > 0 {
		sections = append(sections, window.Section{Kind: api.SectionInstructions, Text: aboutInstructions})
	}
	for _, file := range p.instructions.Files {
		sections = append(sections, window.Section{Kind: api.SectionInstructions, Source: file.Path, Text: p.quote(file)})
	}
	if dir := p.instructions.MemoryDir; dir != "" && !replaced {
		sections = append(sections, window.Section{
			Kind:  api.SectionMemory,
			Text:  fmt.Sprintf(aboutMemory, dir),
			Brief: fmt.Sprintf(briefMemory, dir),
		})
	}
	volatile := func() []window.Section {
		if replaced {
			return p.memoryIndex()
		}
		brief := now().String() + "\n"
		full := brief + "\nThis is how things stood when this prompt was written.\n" + p.secrets.Redact(p.config.System.Overview())
		return append(p.memoryIndex(), window.Section{Kind: api.SectionSystem, Text: full, Brief: brief})
	}
	return loop.FixedPrompt{Sections: sections, Tools: tools, Budget: m.Budget, Volatile: volatile}
}

// opening returns luc's guidance or what replaces it, and then what extensions add for this model.
func (p *prompt) opening(m loop.Model) []window.Section {
	var base string
	var additions []window.Section
	provider, _, _ := strings.Cut(m.Name, "/")
	for _, a := range p.config.Assets.Of(api.KindPrompt) {
		if a.Prompt.Base {
			base = p.secrets.Redact(a.Prompt.Text)
		} else if a.Prompt.Matches == nil || a.Prompt.Matches(provider, m.ID) {
			additions = append(additions, window.Section{Kind: api.SectionSystem, Source: a.Source, Text: p.secrets.Redact(a.Prompt.Text)})
		}
	}
	if sub := p.session.Subagent; sub != nil {
		base = p.secrets.Redact(task.Prompt(*sub, p.config.Agent))
	}
	return append(loop.SystemPrompt(p.session, p.options, base), additions...)
}

func (p *prompt) quote(file InstructionFile) string {
	return "# From " + file.Path + "\n\n" + p.secrets.Redact(strings.TrimSpace(file.Text))
}

func (p *prompt) memoryIndex() []window.Section {
	if p.instructions.MemoryDir == "" {
		return nil
	}
	file := p.instructions.MemoryIndex()
	if file.Text == "" {
		return nil
	}
	return []window.Section{{Kind: api.SectionMemory, Source: file.Path, Text: p.quote(file)}}
}

// addNestedInstructions returns the intervention that adds the instructions for the files
// that the model has just touched. They join the history, so the prefix holds.
func (p *prompt) addNestedInstructions(budget window.Budget) loop.Intervention {
	return func(_ context.Context, t *session.Turn) error {
		for _, path := range t.Conversation.Touched() {
			files, problems := p.instructions.For(path)
			for _, file := range files {
				text := "These instructions apply to files that you have just used.\n\n" + p.quote(file)
				loop.Pin(t, window.InstructionsPin+file.Path, render.Shorten(text, budget.QuarterBytes()/2))
			}
			p.problems = append(p.problems, problems...)
		}
		for _, problem := range p.problems {
			if !slices.Contains(p.shown, problem) {
				p.shown = append(p.shown, problem)
				t.Record(api.Note{Text: problem})
			}
		}
		p.problems = nil
		return nil
	}
}
