// Package shell is the Bash tool.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/tools/shell/analysis"
	"github.com/luc-harness/luc/adapters/tools/shell/screen"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	defaultTimeout = 120 * time.Second
	maxTimeout     = 600 * time.Second
)

const description = "Runs a bash command and returns stdout and stderr together, with the exit code unless it is 0. " +
	"Each call is a new shell in the session's directory: cd and variables do not persist. " +
	"There is no terminal, input, editor or pager. Long output is cut in the middle. " +
	"A timeout ends the command and all it started."

type input struct {
	Command     string  `json:"command"`
	Description string  `json:"description,omitempty" jsonschema:"What it does, in a few words, for the user"`
	TimeoutMS   float64 `json:"timeout,omitempty" jsonschema:"Milliseconds: 120000 by default, at most 600000. Foreground only"`

	Background bool `json:"run_in_background,omitempty" jsonschema:"Return at once with a task id. For servers and long jobs; add no &"`
	Unconfined bool `json:"dangerouslyDisableSandbox,omitempty" jsonschema:"Ask the user to run it outside the sandbox, if that made it fail"`
}

// Bash returns the tool that runs shell commands.
func Bash() tool.Tool {
	return tool.New(api.ToolSpec{Name: "Bash", Description: description}, prepare)
}

func prepare(env *tool.Env, in input) (tool.Call, error) {
	if err := in.check(); err != nil {
		return tool.Call{}, err
	}
	script, searches := analysis.AnalyzeSearches(in.Command, env.Dir, env.Getenv)
	return tool.Call{
		Effects: tool.Effects{Script: script, Unconfined: in.Unconfined},
		Run: func(ctx context.Context, out io.Writer) (tool.Result, error) {
			if err := ctx.Err(); err != nil {
				return tool.Result{}, err
			}
			command, passedOver, err := screen.Command(ctx, env, environ(env), in.Command, searches)
			if err != nil {
				return tool.Result{}, err
			}
			l, err := newLaunch(env, command, systemShells)
			if err != nil {
				return tool.Result{}, err
			}
			l.note = strings.TrimSpace(l.note + "\n" + passedOver)
			if in.Background {
				return l.background(in)
			}
			return l.foreground(ctx, in.timeout(), out)
		},
	}, nil
}

func (in input) check() error {
	switch {
	case strings.TrimSpace(in.Command) == "":
		return errors.New("command is empty")
	case strings.Contains(in.Command, "\x00"):
		return errors.New(`command holds a NUL byte, which a shell cannot take; to produce one, use printf '\0'`)
	case !in.Background && (in.TimeoutMS < 0 || in.TimeoutMS > float64(maxTimeout.Milliseconds())):
		return fmt.Errorf("timeout must be from 1 to %d milliseconds; for a longer job set run_in_background", maxTimeout.Milliseconds())
	}
	return nil
}

func (in input) timeout() time.Duration {
	if in.TimeoutMS == 0 {
		return defaultTimeout
	}
	return time.Duration(in.TimeoutMS * float64(time.Millisecond))
}
