package skill

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/claude/hooks"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// template is a skill or a command, ready to be expanded any number of times.
type template struct {
	kind            api.AssetKind
	name, dir, body string
	variables       map[string]string
	model, agent    string
	fork            bool
	// denied are the rules of disallowed-tools, which need no trust.
	denied []string

	// These three need trust.
	rules []string
	hooks hook.Extension
	shell bool
}

// runs describes the rules that it grants and the commands that it embeds.
func (t template) runs() (runs []string) {
	if len(t.rules) > 0 {
		runs = append(runs, "allows "+strings.Join(t.rules, ", "))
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

func (t template) expand(ctx context.Context, s hook.Session, typed string) (hook.Expansion, error) {
	v := &values{variables: map[string]string{"CLAUDE_PROJECT_DIR": s.Workspace, "CLAUDE_SESSION_ID": s.ID}}
	maps.Copy(v.variables, t.variables)
	if len(t.denied) > 0 {
		s.Forbid(t.name, v.inRules(t.denied))
	}
	if len(t.rules) > 0 {
		s.Grant(t.name, v.inRules(t.rules))
	}
	if t.hooks != nil {
		s.Extend(string(t.kind)+":"+t.name, t.hooks)
	}
	typed = strings.TrimSpace(typed)
	v.arguments = &arguments{typed: typed, words: splitWords(typed)}
	prompt, err := t.render(ctx, s, v)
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

func (t template) render(ctx context.Context, s hook.Session, v *values) (string, error) {
	var (
		body     strings.Builder
		mentions []string
	)
	for _, p := range scan(t.body) {
		if p.script == "" || !t.shell {
			body.WriteString(v.inText(p.source))
			if p.mention != "" {
				mentions = append(mentions, v.inText(p.mention))
			}
			continue
		}
		script := v.inScript(p.script)
		if v.overflowed() { // so the script lacks some of its values
			return "", errTooLong
		}
		output, err := t.run(ctx, s, script)
		if err != nil {
			return "", err
		}
		body.WriteString(v.spend(output))
	}
	text := body.String()
	if t.kind == api.KindSkill {
		text = frame(t.name, t.dir, text)
	}
	if !v.arguments.placed {
		text = withArguments(text, v.arguments.typed)
	}
	attached := attach(ctx, s, t.name, mentions, v)
	if v.overflowed() {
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

// run returns the output of an embedded command.
func (t template) run(ctx context.Context, s hook.Session, script string) (string, error) {
	finished, err := invoke(hooks.EmbeddedIn(ctx, t.name), s, t.name, "Bash", "command", script)
	output, shown := strings.TrimRight(finished.Content, "\n"), clip(script, 200)
	switch {
	case err != nil:
		return "", fmt.Errorf("`%s` could not be run: %w", shown, err)
	case finished.Status == api.ToolDenied:
		return "", fmt.Errorf("`%s` is not allowed. An embedded command needs a rule in allowed-tools or in your settings, and none against it.\n%s", shown, output)
	case finished.Status != api.ToolOK || finished.ExitCode != 0:
		return "", fmt.Errorf("`%s` failed:\n%s", shown, output)
	}
	return output, nil
}

// invoke calls a tool with one field, under the user's rules and without asking.
func invoke(ctx context.Context, s hook.Session, by, tool, field, value string) (api.ToolFinished, error) {
	input, err := api.Encode(map[string]string{field: value})
	if err != nil {
		return api.ToolFinished{}, err
	}
	return s.Invoke(ctx, by, tool, json.RawMessage(input), true)
}
