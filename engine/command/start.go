package command

import (
	"strconv"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

func taskCommands() []Command {
	return []Command{{
		Name:         "start",
		ArgumentHint: "[--tries N] [--with-changes] TASK",
		Description:  "Start a task in the background, in a worktree of its own",
		Run:          start,
	}, {
		Name:        "board",
		Description: "Show all sessions, those that need you first",
		Run:         func(Context, string) (Result, error) { return say("Run `luc board` in a terminal."), nil },
	}}
}

// start gives the task this session's model and permissions.
func start(c Context, arguments string) (Result, error) {
	params := api.StartSessionParams{Cwd: c.Session.Cwd, IdempotencyKey: c.Delivery.IdempotencyKey, TurnOptions: c.Options}
	if tree := c.Session.Worktree; tree != nil {
		params.Cwd = tree.FromCwd
	}
	if params.Model == "" {
		params.Model = c.Session.Model
	}
	if params.PermissionMode == "" {
		params.PermissionMode = c.Session.PermissionMode
	}
	params.Approvals = ""
	params.EndProcesses = false
	for params.Prompt == "" {
		word, rest := firstWord(arguments)
		switch word {
		case "":
			return usageError("say what is to be done: /start TASK")
		case "--with-changes":
			params.WithChanges = true
		case "--tries":
			word, rest = firstWord(rest)
			params.Tries, _ = strconv.Atoi(word)
			if params.Tries < 1 {
				return usageError("--tries needs a whole number from 1")
			}
		default:
			if strings.HasPrefix(word, "--") {
				return usageError("/start takes --tries and --with-changes; `luc start` has more options")
			}
			params.Prompt = arguments
		}
		arguments = rest
	}
	started, err := call(c, api.SessionStart, params)
	var names []string
	for _, s := range started.Sessions {
		names = append(names, render.Name(s))
	}
	return say("Started %s in the background. `luc board` shows how it goes.", strings.Join(names, ", ")), err
}
