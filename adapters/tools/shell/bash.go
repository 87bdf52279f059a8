// Package shell is the Bash tool.
package shell

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/sys/unix"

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

const schema = `{"type":"object","properties":{` +
	`"command":{"type":"string"},` +
	`"description":{"type":"string","description":"What it does, in a few words, for the user"},` +
	`"timeout":{"type":"number","description":"Milliseconds: 120000 by default, at most 600000. Foreground only"},` +
	`"run_in_background":{"type":"boolean","description":"Return at once with a task id. For servers and long jobs; add no &"},` +
	`"dangerouslyDisableSandbox":{"type":"boolean","description":"Ask the user to run it outside the sandbox, if that made it fail"}` +
	`},"required":["command"]}`

type input struct {
	Description string  `json:"description"`
	Command     string  `json:"command"`
	TimeoutMS   float64 `json:"timeout"`
	Background  bool    `json:"run_in_background"`
	Unconfined  bool    `json:"dangerouslyDisableSandbox"`
}

// Bash returns the tool that runs shell commands.
func Bash() tool.Tool {
	return tool.New(api.ToolSpec{Name: "Bash", Description: description, InputSchema: json.RawMessage(schema)}, prepare)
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

func (l launch) foreground(ctx context.Context, timeout time.Duration, out io.Writer) (tool.Result, error) {
	text := newStream(out)
	defer text.Close()
	process, err := l.start(text)
	if err != nil {
		return l.result(""), err
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	exit, err := process.Wait(limited)
	switch {
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		return l.result(""), fmt.Errorf("timed out after %v and was ended; to allow longer, raise timeout (milliseconds, at most %d) or set run_in_background",
			timeout, maxTimeout.Milliseconds())
	case err != nil || exit == tool.Exit{}:
		return l.result(""), err
	}
	result := l.result(describe(exit))
	result.ExitCode = exit.Code
	return result, nil
}

func describe(exit tool.Exit) string {
	if exit.Signal != "" {
		return "Killed by " + exit.Signal
	}
	text := fmt.Sprintf("Exit code %d", exit.Code)
	if name := signalBehind(exit.Code); name != "" {
		text += " (usually means " + name + ")"
	}
	return text
}

// signalBehind names the signal for which a shell exits with this code, when it
// killed a child rather than the shell itself.
func signalBehind(code int) string {
	if code <= 128 {
		return ""
	}
	return unix.SignalName(unix.Signal(code - 128))
}
