package skill

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/claude/hooks"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/hook"
)

// template is a skill or a command, ready to be expanded any number of times.
type template struct {
	kind      api.AssetKind
	name      string
	dir       string
	body      string
	variables map[string]string
	model     string
	// fork says that a subagent of the type agent follows the text.
	fork  bool
	agent string
	// denied has the rules of disallowed-tools, which need no trust.
	denied []string

	// The rules of allowed-tools, the hooks and running embedded commands all need trust.
	allowed []string
	hooks   hook.Extension
	shell   bool
}

// runs describes the rules that the template grants and the commands that it embeds.
func (t template) runs() []string {
	var runs []string
	if len(t.allowed) > 0 {
		runs = append(runs, "allows "+strings.Join(t.allowed, ", "))
	}
	if t.shell && strings.Contains(t.body, "!") {
		for _, p := range scan(t.body) {
			if p.script != "" {
				runs = append(runs, "runs `"+p.script+"`")
			}
		}
	}
	return runs
}

// expand applies the template's rules and hooks to the session, and returns its text. For a
// fork it returns the subagent's reply instead.
func (t template) expand(ctx context.Context, s hook.Session, typed string) (hook.Expansion, error) {
	f := &filler{variables: map[string]string{"CLAUDE_PROJECT_DIR": s.Workspace, "CLAUDE_SESSION_ID": s.ID}}
	maps.Copy(f.variables, t.variables)
	if len(t.denied) > 0 {
		s.Forbid(t.name, f.fillRules(t.denied))
	}
	if len(t.allowed) > 0 {
		s.Grant(t.name, f.fillRules(t.allowed))
	}
	if t.hooks != nil {
		s.Extend(string(t.kind)+":"+t.name, t.hooks)
	}
	typed = strings.TrimSpace(typed)
	f.arguments = &arguments{typed: typed, words: splitWords(typed)}
	prompt, err := t.render(ctx, s, f)
	if err != nil {
		return hook.Expansion{}, fmt.Errorf("the %s %s was not loaded: %w", t.kind, t.name, err)
	}
	if !t.fork || s.Delegate == nil {
		return hook.Expansion{Prompt: prompt, Model: t.model}, nil
	}
	reply, err := s.Delegate(ctx, cmp.Or(t.agent, "general-purpose"), t.model, prompt)
	if err != nil {
		return hook.Expansion{}, fmt.Errorf("the subagent of %s failed: %w", t.name, err)
	}
	return hook.Expansion{Output: reply}, nil
}

// render fills in the body, runs its embedded commands and attaches the files that it mentions.
func (t template) render(ctx context.Context, s hook.Session, f *filler) (string, error) {
	var (
		body     strings.Builder
		mentions []string
	)
	for _, p := range scan(t.body) {
		if p.script == "" || !t.shell {
			body.WriteString(f.fillText(p.source))
			if p.mention != "" {
				mentions = append(mentions, f.fillText(p.mention))
			}
			continue
		}
		script := f.fillScript(p.script)
		if f.overflowed() { // The script lacks some of its values, so it must not run.
			return "", errTooLong
		}
		output, err := t.runScript(ctx, s, script)
		if err != nil {
			return "", err
		}
		body.WriteString(f.count(output))
	}
	text := body.String()
	if t.kind == api.KindSkill {
		text = wrapSkill(t.name, t.dir, text)
	}
	if !f.arguments.used {
		text = withArguments(text, f.arguments.typed)
	}
	attached := attachMentions(ctx, s, t.name, mentions, f)
	if f.overflowed() {
		return "", errTooLong
	}
	return text + attached, ctx.Err()
}

func withArguments(text, typed string) string {
	if typed == "" {
		return text
	}
	return text + "\n\nARGUMENTS: " + typed
}

// runScript returns the output of an embedded command.
func (t template) runScript(ctx context.Context, s hook.Session, script string) (string, error) {
	finished, err := invokeTool(hooks.EmbeddedIn(ctx, t.name), s, t.name, "Bash", "command", script)
	output := strings.TrimRight(finished.Content, "\n")
	shown := render.Line(script, 200)
	switch {
	case err != nil:
		return "", fmt.Errorf("`%s` could not be run: %w", shown, err)
	case finished.Status == api.ToolDenied:
		return "", fmt.Errorf("`%s` is not allowed. "+
			"An embedded command needs a rule in allowed-tools or in your settings, and none against it.\n%s", shown, output)
	case finished.Status != api.ToolOK || finished.ExitCode != 0:
		return "", fmt.Errorf("`%s` failed:\n%s", shown, output)
	}
	return output, nil
}

// invokeTool calls a tool whose input has one field. The user's rules apply, and nobody is asked.
func invokeTool(ctx context.Context, s hook.Session, by, tool, field, value string) (api.ToolFinished, error) {
	input, err := api.Encode(map[string]string{field: value})
	if err != nil {
		return api.ToolFinished{}, err
	}
	return s.Invoke(ctx, by, tool, input, true)
}
