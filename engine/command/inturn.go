package command

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/session"
)

// Shell and Terminal are the names of the commands that run a shell command.
const Shell, Terminal = "shell", "terminal"

// Turn is what Command.RunInTurn has.
type Turn struct {
	*session.Turn
	Pipeline loop.Pipeline
	// Compact summarises the conversation, and says what that did.
	Compact func(ctx context.Context, instructions string) (string, error)
	Reload  func() (api.Reloaded, error)
}

func turnCommands() []Command {
	return []Command{
		{Name: "compact", ArgumentHint: "[instructions]", Description: "Summarise the conversation to free the window", RunInTurn: compact},
		{Name: "reload", Description: "Read the settings and extensions again", RunInTurn: reload},
		{Name: Shell, ArgumentHint: "COMMAND", Description: "Run a command, and show the model its output", RunInTurn: shell(Shell)},
		{Name: Terminal, ArgumentHint: "COMMAND", Description: "The same, in a terminal that you can type into", RunInTurn: shell(Terminal)},
		{Name: "branch", Description: "Show the git branches", RunInTurn: branch},
	}
}

func compact(ctx context.Context, t Turn, instructions string) (hook.Expansion, error) {
	text, err := t.Compact(ctx, instructions)
	return hook.Expansion{Output: text}, err
}

func reload(_ context.Context, t Turn, _ string) (hook.Expansion, error) {
	changes, err := t.Reload()
	return hook.Expansion{Output: changes.String()}, err
}

// shell returns the command of a name. It spares the approval, and gives a terminal, only
// where a person is there: a script's prompt may hold text that a stranger wrote.
func shell(name string) func(context.Context, Turn, string) (hook.Expansion, error) {
	by := "/" + name
	return func(ctx context.Context, t Turn, script string) (hook.Expansion, error) {
		if script == "" {
			return hook.Expansion{}, fmt.Errorf("give a command: %s COMMAND", by)
		}
		run := t.Pipeline.Preapproved(by).Shell
		switch {
		case t.Unattended():
			run = t.Pipeline.Shell
		case name == Terminal:
			run = t.Pipeline.Preapproved(by).Terminal
		}
		result, err := run(ctx, t.Turn, by, script)
		if err != nil {
			return hook.Expansion{}, err
		}
		return shareResult(t, script, result)
	}
}

// shareResult shows the model and the user what the user's command printed.
func shareResult(t Turn, script string, result api.ToolFinished) (hook.Expansion, error) {
	if result.Status == api.ToolDenied {
		return hook.Expansion{}, errors.New(result.Content)
	}
	t.Record(api.UserMessage{Origin: api.FromHarness, Text: fmt.Sprintf("The user ran a command:\n$ %s\n%s", script, result.Content)})
	shown := hook.Expansion{Output: render.Fenced("", result.Content)}
	switch {
	case result.Status != api.ToolOK:
		return shown, fmt.Errorf("the command did not run to its end (%s), and is not run again", result.Status)
	case result.ExitCode != 0:
		return shown, fmt.Errorf("the command failed with exit code %d", result.ExitCode)
	}
	return shown, nil
}

func branch(ctx context.Context, t Turn, _ string) (hook.Expansion, error) {
	return showOutput(ctx, t, "/branch", "", "git branch -vv")
}

// showOutput shows the user the output of a shell command. The model does not see it.
func showOutput(ctx context.Context, t Turn, by, language, script string) (hook.Expansion, error) {
	result, err := t.Pipeline.Shell(ctx, t.Turn, by, script)
	if err != nil {
		return hook.Expansion{}, err
	}
	if result.Status != api.ToolOK || result.ExitCode != 0 {
		return hook.Expansion{}, errors.New(strings.TrimSpace(result.Content))
	}
	return hook.Expansion{Output: render.Fenced(language, result.Content)}, nil
}
