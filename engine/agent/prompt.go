package daemon

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/luc-harness/luc/adapters/extension/skill"
	"github.com/luc-harness/luc/adapters/workspace/instructions"
	"github.com/luc-harness/luc/adapters/workspace/memory"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/daemon/workspace"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/engine/window"
)

const (
	aboutInstructions = "The user and the project have written down how to work here. Follow it; where two files disagree, the later one holds."
	aboutMemory       = "You have a memory for this project that outlasts sessions, in %s. When you learn something that the repository does not show and a later session will need, such as a preference or a correction from the user, Write it to a Markdown file there and add a line with a link to it in MEMORY.md. Keep notes true: mend or remove wrong ones. Never put secrets there."
	briefMemory       = "Notes for later sessions go in %s, each linked from MEMORY.md there."
)

// prompter supplies what the model is told besides the conversation.
type prompter struct {
	session      api.Session
	options      api.TurnOptions
	assets       *workspace.Assets
	agent        asset.Agent
	instructions instructions.Set
	memory       memory.Folder // without a Dir if it is off
	secrets      tool.Secrets
	// problems are yet to be shown, and told have been.
	problems, told []string
}

func (c *caller) newPrompter(s api.Session, options api.TurnOptions, t terms) *prompter {
	policy := sync.OnceValue(t.policy)
	loader := instructions.Loader{
		Home: t.places.Homes[0], Global: append(config.ManagedDirs(c.env.get), c.claudeDir(), c.own.Config, c.own.Home), Workspace: s.Workspace, Cwd: s.Cwd,
		Skipped: func(path string) bool {
			managed := slices.ContainsFunc(config.ManagedDirs(c.env.get), func(dir string) bool { return tool.Within(path, dir) })
			return !managed && slices.ContainsFunc(t.Restrictions.SkippedInstructions, func(glob string) bool { return doublestar.MatchUnvalidated(glob, path) })
		},
		Readable: func(path string) bool { // whatever the mode: nobody asked for this read
			read := permission.Request{Tool: "Read", Effects: tool.Effects{Reads: []string{path}}, Mode: api.ModeDefault}
			return policy().Decide(read).Action == api.ActionAllow
		},
	}
	options.SystemPrompt = t.secrets.Redact(options.SystemPrompt)
	options.AppendSystemPrompt = t.secrets.Redact(options.AppendSystemPrompt)
	p := &prompter{session: s, options: options, assets: t.assets, agent: t.agent, memory: memory.Folder{Dir: t.places.Memory}, secrets: t.secrets}
	if !options.Bare {
		p.instructions = loader.Load()
	}
	if t.ManagedInstructions != "" {
		p.instructions.Files = slices.Insert(p.instructions.Files, 0, instructions.File{Path: "the managed settings", Text: t.ManagedInstructions})
	}
	p.problems = p.instructions.Problems
	return p
}

func (p *prompter) context(tools []api.ToolSpec, aboutTools string, m loop.Model) loop.Context {
	base, additions := "", []window.Section{}
	providerID, _, _ := strings.Cut(m.Name, "/")
	for _, a := range p.assets.Of(api.KindPrompt) {
		if prompt := a.Prompt; prompt.Base {
			base = p.secrets.Redact(prompt.Text)
		} else if prompt.Matches == nil || prompt.Matches(providerID, m.ID) {
			additions = append(additions, window.Section{Kind: api.SectionSystem, Source: a.Source, Text: p.secrets.Redact(prompt.Text)})
		}
	}
	if sub := p.session.Subagent; sub != nil {
		base = p.secrets.Redact(task.Prompt(*sub, p.agent))
	}
	c := loop.Context{Sections: append(loop.SystemPrompt(p.session, p.options, base), additions...), Tools: tools, Budget: m.Budget, Volatile: p.index}
	replaced := p.options.SystemPrompt != "" // by the user, so that luc says nothing of its own
	if !replaced && slices.ContainsFunc(tools, func(spec api.ToolSpec) bool { return spec.Name == "Skill" }) {
		c.Sections = append(c.Sections, window.Section{Kind: api.SectionSkills, Text: p.secrets.Redact(p.assets.Catalog), Shrink: func(room int) (text, lost string) {
			text, lost = skill.CatalogWithin(p.assets.Skills, room)
			return p.secrets.Redact(text), lost
		}})
	}
	if aboutTools != "" {
		c.Sections = append(c.Sections, window.Section{Kind: api.SectionTools, Text: p.secrets.Redact(aboutTools)})
	}
	if len(p.instructions.Files) > 0 {
		c.Sections = append(c.Sections, window.Section{Kind: api.SectionInstructions, Text: aboutInstructions})
	}
	for _, file := range p.instructions.Files {
		c.Sections = append(c.Sections, window.Section{Kind: api.SectionInstructions, Source: file.Path, Text: p.quote(file)})
	}
	if dir := p.memory.Dir; dir != "" && !replaced {
		c.Sections = append(c.Sections, window.Section{Kind: api.SectionMemory, Text: fmt.Sprintf(aboutMemory, dir), Brief: fmt.Sprintf(briefMemory, dir)})
	}
	return c
}

func (p *prompter) quote(file instructions.File) string {
	return "# From " + file.Path + "\n\n" + p.secrets.Redact(strings.TrimSpace(file.Text))
}

func (p *prompter) index() []window.Section {
	if p.memory.Dir == "" {
		return nil
	}
	file := instructions.File{Path: filepath.Join(p.memory.Dir, memory.IndexName), Text: p.memory.Index()}
	if file.Text == "" {
		return nil
	}
	return []window.Section{{Kind: api.SectionMemory, Source: file.Path, Text: p.quote(file)}}
}

// attachNested returns the intervention that adds the instructions for the files
// that the model has just touched. They join the history, so the prefix holds.
func (p *prompter) attachNested(budget window.Budget) loop.Intervention {
	return func(_ context.Context, t *session.Turn) error {
		for _, path := range t.Touched() {
			if p.options.Bare {
				break
			}
			files, problems := p.instructions.For(path)
			for _, file := range files {
				text := "These instructions apply to files that you have just used.\n\n" + p.quote(file)
				loop.Pin(t, window.InstructionsPin+file.Path, render.Shorten(text, budget.QuarterBytes()/2))
			}
			p.problems = append(p.problems, problems...)
		}
		for _, problem := range p.problems {
			if !slices.Contains(p.told, problem) {
				p.told = append(p.told, problem)
				t.Record(api.Note{Text: problem})
			}
		}
		p.problems = nil
		return nil
	}
}
