package daemon

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/workspace"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
)

// splitCommand returns the name that a user's prompt starts with after a slash, or "".
func splitCommand(in api.Input) (name, arguments string) {
	text, isSlashed := strings.CutPrefix(in.Text, "/")
	if !isSlashed || in.Message().Origin != api.FromUser {
		return "", ""
	}
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	return text[:end], strings.TrimSpace(text[end:])
}

// find returns an asset by its name, or says why it cannot be used.
func (t terms) find(name string, kinds ...api.AssetKind) (asset.Asset, error) {
	if found, ok := asset.Find(t.assets.Assets, name, kinds...); ok {
		return found, nil
	}
	if held, ok := asset.Find(t.assets.Held, name, kinds...); ok {
		return asset.Asset{}, api.Errorf(api.CodeUntrusted, "the %s %s is this project's, which is not trusted; `luc trust` shows what it would make active", held.Kind, held.Name)
	}
	return asset.Asset{}, api.Errorf(api.CodeNotFound, "there is no %s %.80q; `luc inspect` lists them", kinds[0], name)
}

// findCommand is find for what a user may type.
func (t terms) findCommand(name string) (asset.Asset, error) {
	found, err := t.find(name, api.KindCommand, api.KindSkill)
	if found.Skill != nil && !found.Skill.ForUser {
		return asset.Asset{}, api.Errorf(api.CodeNotFound, "the skill %s is only for the model", found.Name)
	}
	return found, err
}

// isCommand takes a prompt such as "/usr/bin is missing" for what it is. A server's
// prompts are not known before it runs.
func (t terms) isCommand(in api.Input) (bool, error) {
	name, _ := splitCommand(in)
	if name == "" {
		return in.Action != nil, nil
	}
	_, err := t.findCommand(name)
	if api.CodeOf(err) == api.CodeNotFound {
		return strings.HasPrefix(name, "mcp__") && len(t.assets.Servers) > 0, nil
	}
	return true, err
}

// command returns what runs an input, or nil if it is a message.
func (a *assembly) command(ctx context.Context, in api.Input) func(context.Context) (hook.Expansion, error) {
	if action := in.Action; action != nil {
		return func(ctx context.Context) (hook.Expansion, error) {
			finished, err := a.step.Pipeline.Invoke(ctx, a.turn, action.ID, action.ToolName, action.Arguments, false)
			text, _ := api.Encode(finished) // it was stored just so
			return hook.Expansion{Output: string(text)}, err
		}
	}
	name, arguments := splitCommand(in)
	if name == "" {
		return nil
	}
	c := a.attendant.crew.Load()
	found, _ := a.terms.findCommand(name)
	if found.Kind == "" {
		for _, command := range c.commands(ctx) {
			if command.Name == name {
				found.Command = &command
			}
		}
	}
	var run func(context.Context, hook.Session, string) (hook.Expansion, error)
	switch {
	case found.Skill != nil:
		run = found.Skill.Expand
	case found.Command == nil:
		return nil
	case found.Command.Run != nil:
		run = found.Command.Run
	default:
		return func(ctx context.Context) (hook.Expansion, error) {
			i := slices.IndexFunc(turnCommands(), func(c turnCommand) bool { return c.Name == found.Name })
			if i < 0 {
				return hook.Expansion{}, fmt.Errorf("only a client can run /%s", name)
			}
			if in.Data != "" {
				return hook.Expansion{}, takesNoInput(name)
			}
			return turnCommands()[i].run(a, ctx, arguments)
		}
	}
	return func(ctx context.Context) (hook.Expansion, error) {
		expansion, err := run(ctx, c.session, arguments)
		a.switchModel(expansion.Model)
		return expansion, err
	}
}

// commands returns those that the members offer, such as the prompts of MCP servers.
func (c *crew) commands(ctx context.Context) (commands []hook.Command) {
	for _, m := range c.all() {
		if m.Commands != nil {
			commands = append(commands, m.Commands(ctx)...)
		}
	}
	return commands
}

// commands lists all that a user may type, by name.
func (at *attendant) commands(ctx context.Context) []api.Command {
	c := at.crew.Load()
	commands := staticCommands(c.assets)
	for _, command := range c.commands(ctx) {
		commands = append(commands, command.Command)
	}
	slices.SortStableFunc(commands, func(a, b api.Command) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(commands, func(a, b api.Command) bool { return a.Name == b.Name })
}

func staticCommands(assets *workspace.Assets) (commands []api.Command) {
	for _, a := range slices.Concat(assets.Of(api.KindCommand), assets.Of(api.KindSkill)) {
		if a.Command != nil {
			commands = append(commands, a.Command.Command)
		} else if a.Skill != nil && a.Skill.ForUser {
			commands = append(commands, api.Command{Name: a.Name, Description: a.Description, ArgumentHint: a.Skill.ArgumentHint, Source: a.Source})
		}
	}
	return commands
}

func takesNoInput(name string) error {
	return api.Errorf(api.CodeInvalidParams, "/%s takes no piped input, so it was not run; leave the input out, or add </dev/null", name)
}
