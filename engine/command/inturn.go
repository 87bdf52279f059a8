package daemon

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/hook"
)

// turnCommand is a built-in command that needs a turn: its model, or its pipeline.
type turnCommand struct {
	api.Command
	run func(a *assembly, ctx context.Context, arguments string) (hook.Expansion, error)
}

func turnCommands() []turnCommand {
	return []turnCommand{
		{api.Command{Name: "compact", Description: "Summarise the conversation to free the window", ArgumentHint: "[instructions]"}, (*assembly).compactNow},
		{api.Command{Name: "reload", Description: "Read the settings and extensions again"}, (*assembly).reloadNow},
		{api.Command{Name: "shell", Description: "Run a command, and show the model its output", ArgumentHint: "COMMAND"}, (*assembly).shell},
		{api.Command{Name: "diff", Description: "Show what is not committed", ArgumentHint: "[full]"}, (*assembly).diff},
		{api.Command{Name: "branch", Description: "Show the git branches"}, func(a *assembly, ctx context.Context, _ string) (hook.Expansion, error) {
			return a.look(ctx, "/branch", "", "git branch -vv")
		}},
	}
}

func (a *assembly) compactNow(ctx context.Context, instructions string) (hook.Expansion, error) {
	text, err := a.compactor.Now(ctx, a.turn, a.step.Model, instructions)
	return hook.Expansion{Output: text}, err
}

func (a *assembly) reloadNow(context.Context, string) (hook.Expansion, error) {
	changes, err := a.reload(a.session, a.options)
	return hook.Expansion{Output: changes.String()}, err
}

// shell spares the approval only where a person is there: a script's prompt may
// hold text that a stranger wrote.
func (a *assembly) shell(ctx context.Context, script string) (hook.Expansion, error) {
	if script == "" {
		return hook.Expansion{}, errors.New("give a command: /shell COMMAND")
	}
	pipeline := a.step.Pipeline
	if !a.turn.Unattended() {
		pipeline = pipeline.Vouched("/shell")
	}
	result, err := pipeline.Shell(ctx, a.turn, "/shell", script)
	if err != nil {
		return hook.Expansion{}, err
	}
	if result.Status == api.ToolDenied {
		return hook.Expansion{}, errors.New(result.Content)
	}
	a.turn.Record(api.UserMessage{Origin: api.FromHarness, Text: fmt.Sprintf("The user ran a command:\n$ %s\n%s", script, result.Content)})
	shown := hook.Expansion{Output: render.Fenced("", result.Content)}
	switch {
	case result.Status != api.ToolOK:
		return shown, fmt.Errorf("the command did not run to its end (%s), and is not run again", result.Status)
	case result.ExitCode != 0:
		return shown, fmt.Errorf("the command failed with exit code %d", result.ExitCode)
	}
	return shown, nil
}

func (a *assembly) diff(ctx context.Context, how string) (hook.Expansion, error) {
	if how == "full" {
		return a.look(ctx, "/diff", "diff", "git diff HEAD")
	}
	return a.look(ctx, "/diff", "", "git status --short && git diff --stat HEAD")
}

// look shows the user the output of a command that the model does not see.
func (a *assembly) look(ctx context.Context, by, language, script string) (hook.Expansion, error) {
	result, err := a.step.Pipeline.Shell(ctx, a.turn, by, script)
	if err == nil && (result.Status != api.ToolOK || result.ExitCode != 0) {
		err = errors.New(strings.TrimSpace(result.Content))
	}
	if err != nil {
		return hook.Expansion{}, err
	}
	return hook.Expansion{Output: render.Fenced(language, result.Content)}, nil
}
