// Package shell is the tools Bash and TaskInput.
package shell

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/tools/files/patch"
	"github.com/luc-harness/luc/adapters/tools/shell/analysis"
	"github.com/luc-harness/luc/adapters/tools/shell/screen"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	// defaultTimeout is for a command that cannot become a job.
	defaultTimeout = 120 * time.Second
	maxTimeout     = 600 * time.Second
)

const description = "Runs a bash command. It returns stdout and stderr together, and the exit code unless that is 0. " +
	"Each call is a new shell, so cd and variables do not carry over. " +
	"Long output is cut and saved, so you need no head or tail. A slow command goes on as a job. Without tty there is no input."

type input struct {
	Command     string  `json:"command" also:"cmd"`
	Description string  `json:"description,omitempty" also:"explanation,justification" jsonschema:"A few words for the user"`
	Workdir     string  `json:"workdir,omitempty" also:"cwd,directory,dir_path,working_directory" jsonschema:"Where to run it"`
	TimeoutMS   float64 `json:"timeout,omitempty" also:"timeout_ms" jsonschema:"Milliseconds after which it is killed, up to 600000. Usually not needed"`

	Background  bool `json:"run_in_background,omitempty" also:"background,is_background" jsonschema:"Return at once with a job id, as for a server. Add no &"`
	TTY         bool `json:"tty,omitempty" also:"pty" jsonschema:"Run it as a job in a terminal that TaskInput types into: for a debugger, REPL, editor or question"`
	KeepRunning bool `json:"keep_running,omitempty" jsonschema:"The job is to go on after you have finished"`
	Unconfined  bool `json:"dangerouslyDisableSandbox,omitempty" jsonschema:"Ask to run it outside the sandbox, if that made it fail"`
}

// Bash returns the tool that runs shell commands.
func Bash() tool.Tool {
	bash := tool.New(api.ToolSpec{Name: "Bash", Description: description}, prepare)
	bash.Aliases = []string{"shell", "shell_command", "exec_command", "execute_bash", "run_shell_command", "run_command", "container.exec"}
	bash.Redirect = redirect
	return bash
}

// redirect understands a command that is given as a list of words, and one that only
// applies a patch.
func redirect(raw json.RawMessage) (name string, redirected json.RawMessage, ok bool) {
	var fields map[string]any
	command := gjson.GetBytes(raw, "command")
	text, dir, isPatch := patch.FromCommand(command.Str)
	switch {
	case command.IsArray() && json.Unmarshal(raw, &fields) == nil:
		name = "Bash"
		fields["command"], ok = scriptOf(command.Array())
	case isPatch:
		name = "apply_patch"
		if workdir := gjson.GetBytes(raw, "workdir").Str; workdir != "" && !strings.HasPrefix(dir, "/") && !strings.HasPrefix(dir, "~") {
			dir = workdir + "/" + dir
		}
		fields = map[string]any{"input": text, "workdir": dir}
		ok = true
	}
	if !ok {
		return "", nil, false
	}
	redirected, err := api.Encode(fields)
	return name, redirected, err == nil
}

// scriptOf returns the script that runs a program with its arguments, or the script
// that a shell is given in them.
func scriptOf(words []gjson.Result) (script string, ok bool) {
	if len(words) == 3 && (words[1].Str == "-c" || words[1].Str == "-lc") {
		if shell := strings.TrimPrefix(words[0].Str, "/bin/"); shell == "bash" || shell == "sh" {
			return words[2].Str, true
		}
	}
	var quoted []string
	for _, word := range words {
		text, err := syntax.Quote(word.Str, syntax.LangBash)
		if err != nil || word.Type != gjson.String {
			return "", false
		}
		quoted = append(quoted, text)
	}
	return strings.Join(quoted, " "), true
}

func prepare(env *tool.Env, in input) (tool.Call, error) {
	if err := in.check(env); err != nil {
		return tool.Call{}, err
	}
	dir, err := workdir(env, in.Workdir)
	if err != nil {
		return tool.Call{}, err
	}
	script, searches := analysis.AnalyzeSearches(in.Command, dir, env.Getenv)
	if dir != env.Dir { // as after cd, a command that lists its directory reads it
		script.Redirections = append(script.Redirections, tool.Access{Path: dir, Use: tool.List})
	}
	return tool.Call{
		Effects: tool.Effects{Script: script, Unconfined: in.Unconfined},
		Run: func(ctx context.Context, out io.Writer) (tool.Result, error) {
			if err := ctx.Err(); err != nil {
				return tool.Result{}, err
			}
			there := *env
			there.Dir = dir
			command, passedOver, err := screen.Command(ctx, &there, environ(&there), in.Command, searches)
			if err != nil {
				return tool.Result{}, err
			}
			l, err := newLaunch(&there, command, systemShells)
			if err != nil {
				return tool.Result{}, err
			}
			l.in = in
			l.script = script
			l.note = strings.TrimSpace(l.note + "\n" + passedOver)
			switch {
			case in.TTY:
				return l.inTerminal(ctx, out)
			case in.Background || in.KeepRunning:
				return l.background()
			}
			if env.Jobs != nil {
				env.Jobs.AwaitStarts(ctx)
			}
			return l.foreground(ctx, out)
		},
	}, nil
}

func (in input) check(env *tool.Env) error {
	switch {
	case strings.TrimSpace(in.Command) == "":
		return errors.New("command is empty")
	case strings.Contains(in.Command, "\x00"):
		return errors.New(`command holds a NUL byte, which a shell cannot take; to produce one, use printf '\0'`)
	case in.TimeoutMS < 0 && !in.Background:
		return errors.New("timeout is negative; leave it out")
	case in.KeepRunning && env.Jobs != nil:
		return env.Jobs.CanKeep()
	}
	return nil
}

// workdir returns the directory that a command is to run in, with links resolved.
func workdir(env *tool.Env, given string) (string, error) {
	if given == "" {
		return env.Dir, nil
	}
	dir, err := disk.Locate(env.Dir, env.Getenv("HOME"), given)
	if err != nil {
		return "", fmt.Errorf("workdir: %w", err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("the workdir %s is not a directory; the session's is %s", dir, env.Dir)
	}
	return dir, nil
}

// milliseconds returns a timeout as a duration of at most maxTimeout.
func milliseconds(timeout float64) time.Duration {
	return time.Duration(min(timeout, float64(maxTimeout.Milliseconds())) * float64(time.Millisecond))
}
