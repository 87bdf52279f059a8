package command

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
)

// Split returns the name that a user's prompt starts with after a slash, or "".
func Split(in api.Input) (name, arguments string) {
	text, isSlashed := strings.CutPrefix(in.Text, "/")
	if !isSlashed || in.Message().Origin != api.FromUser {
		return "", ""
	}
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	return text[:end], strings.TrimSpace(text[end:])
}

// Assets describes luc's own commands, so that they are listed with those of
// extensions, and an extension can replace one.
func Assets() []asset.Asset {
	var assets []asset.Asset
	add := func(c Command, name, description string) {
		about := api.Command{Name: name, ArgumentHint: c.ArgumentHint, Description: description, Picker: c.Picker}
		assets = append(assets, asset.Asset{
			Asset:   api.Asset{Kind: api.KindCommand, Name: name, Description: description, Layer: api.BuiltIn},
			Content: asset.Content{Command: &hook.Command{Command: about}},
		})
	}
	for _, c := range BuiltIn() {
		add(c, c.Name, c.Description)
		if c.Alias != "" {
			add(c, c.Alias, "The same as /"+c.Name)
		}
	}
	return assets
}

// Found is what a name stands for: a command of luc's own, or else an extension's
// command or skill.
type Found struct {
	Command
	// Expand is set for an extension's. It runs in a turn.
	Expand func(ctx context.Context, s hook.Session, arguments string) (hook.Expansion, error)
}

// Find returns the command that a user may type under a name, or says why there is none.
func Find(assets *asset.Registry, name string) (Found, error) {
	found, err := assets.Lookup(name, api.KindCommand, api.KindSkill)
	switch {
	case err != nil:
		return Found{}, err
	case found.Skill != nil && !found.Skill.ForUser:
		return Found{}, api.Errorf(api.CodeNotFound, "the skill %s is only for the model", found.Name)
	case found.Skill != nil:
		return Found{Expand: found.Skill.Expand}, nil
	case found.Layer != api.BuiltIn:
		return Found{Expand: found.Command.Run}, nil
	}
	all := BuiltIn()
	i := slices.IndexFunc(all, func(c Command) bool { return c.Name == found.Name || c.Alias == found.Name })
	return Found{Command: all[i]}, nil
}

// IsCommand reports whether an input is to be run rather than sent to the model. A
// prompt such as "/usr/bin is missing" is no command. The error is for a command that
// waits for trust.
func IsCommand(assets *asset.Registry, in api.Input) (bool, error) {
	name, _ := Split(in)
	if name == "" {
		return in.Action != nil, nil
	}
	_, err := Find(assets, name)
	if api.CodeOf(err) == api.CodeNotFound { // the prompts of an MCP server are not known before it runs
		return strings.HasPrefix(name, "mcp__") && len(assets.Of(api.KindServer)) > 0, nil
	}
	return true, err
}

// List describes the commands and skills that a user may type.
func List(assets *asset.Registry) []api.Command {
	var commands []api.Command
	for _, a := range slices.Concat(assets.Of(api.KindCommand), assets.Of(api.KindSkill)) {
		if a.Command != nil {
			commands = append(commands, a.Command.Command)
		} else if a.Skill != nil && a.Skill.ForUser {
			commands = append(commands, api.Command{
				Name:         a.Name,
				Description:  a.Description,
				ArgumentHint: a.Skill.ArgumentHint,
				Source:       a.Source,
			})
		}
	}
	return commands
}

// TakesNoInput is the error for a command of luc's own that was given piped input.
func TakesNoInput(name string) error {
	return api.Errorf(api.CodeInvalidParams, "/%s takes no piped input, so it was not run; leave the input out, or add </dev/null", name)
}
