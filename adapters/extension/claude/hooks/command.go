package hooks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

// runCommand runs a handler of the type command.
func (r *runner) runCommand(ctx context.Context, j *job, input []byte) (response, error) {
	cmd, err := r.command()
	if err != nil {
		return response{}, err
	}
	if r.hasEnvFile() {
		if _, err := createMarker(r.envFile()); err != nil {
			return response{}, err
		}
		cmd.Env = tool.Setenv(cmd.Env, envFileVariable, r.envFile())
		before, _ := readEnvFile(r.envFile()) // checkEnvFile reports any fault.
		defer r.checkEnvFile(before, cmd.Env)
	}
	stdout, stderr := &stdoutBuffer{job: j}, &stderrBuffer{}
	cmd.Input = bytes.NewReader(input)
	cmd.Output = stdout
	cmd.Errors = stderr
	process, err := r.session.Processes.Start(cmd)
	if err != nil {
		return response{}, interruptedError{error: fmt.Errorf("cannot start %s: %w", cmd.Path, err)}
	}
	exit, err := process.Wait(ctx)
	if stdout.overflowed {
		proc.End(process) // The process may have exited and left a child that still writes.
		return response{}, errTooMuchOutput()
	}
	if err != nil {
		return response{}, err
	}
	if err := exitError(exit, stderr.tail.String()); err != nil {
		return response{stdout: string(stdout.text)}, err
	}
	return response{stdout: string(stdout.text), stderr: stderr.String(), blocks: exit.Code == 2}, nil
}

// exitError explains how a command failed. It returns nil for the exit codes 0 and 2, which are answers.
func exitError(exit tool.Exit, stderr string) error {
	switch {
	case exit.Signal != "":
		return interruptedError{error: errors.New(joinLines("it was killed by "+exit.Signal, stderr))}
	case exit.Code == 0 || exit.Code == 2:
		return nil
	case exit.Code == 127:
		return errors.New(joinLines("exit code 127: a program that it needs is missing; install it, or put it on PATH", stderr))
	}
	return errors.New(joinLines(fmt.Sprintf("exit code %d", exit.Code), stderr))
}

// command prepares the handler's command. With "args" it runs directly, and otherwise in a shell.
func (r *runner) command() (tool.Command, error) {
	variables, err := r.variables()
	if err != nil {
		return tool.Command{}, err
	}
	facts := r.session.Facts()
	cmd := tool.Command{Dir: r.session.Dir, Umask: facts.Umask, Env: variables.addTo(facts.Environ)}
	pathList := tool.Getenv(cmd.Env, "PATH")
	if r.Args != nil {
		cmd.Args = expandArgs(slices.Concat([]string{r.Command}, r.Args), variables, cmd.Env)
		cmd.Path, err = proc.LookPath(cmd.Args[0], pathList, cmd.Dir)
		if err != nil {
			return tool.Command{}, fmt.Errorf("cannot run %s: %w; install it, or correct the command", cmd.Args[0], errors.Unwrap(err))
		}
		return cmd, nil
	}
	// Under ssh, bash would read .bashrc even with -c.
	for _, shell := range [][]string{{"bash", "--norc"}, {"sh"}} {
		cmd.Path, err = proc.LookPath(shell[0], pathList+":/bin", cmd.Dir)
		if err == nil {
			cmd.Args = slices.Concat(shell, []string{"-c", "--", quoteVariables(r.Command, variables)})
			return cmd, nil
		}
	}
	return tool.Command{}, errors.New("found neither bash nor sh; install bash or put it on PATH")
}

// expandArgs fills the variables into the arguments of a command that no shell will expand.
// A plugin's options come from the environment, where the secret ones are too.
func expandArgs(args []string, v variables, environ []string) []string {
	var expanded []string
	for _, arg := range args {
		expanded = append(expanded, configfile.Substitute(arg, func(reference string) (string, bool) {
			name, fallback, _ := strings.Cut(reference, ":-")
			if strings.HasPrefix(name, OptionPrefix) {
				return cmp.Or(tool.Getenv(environ, name), fallback), true
			}
			return v.get(reference)
		}))
	}
	return expanded
}

// missingProgramWarning returns a warning if a script went on without a program that it
// called, and so may have checked nothing. Otherwise it returns "".
func missingProgramWarning(resp response) string {
	for line := range strings.Lines(resp.stderr) {
		line = strings.TrimSpace(line)
		if !resp.blocks && strings.HasSuffix(line, ": command not found") {
			return "A hook went on without a program that it needs: " + line
		}
	}
	return ""
}

func errTooMuchOutput() error {
	return interruptedError{error: errors.New("its output is over the limit of 4 MiB")}
}

// stdoutBuffer collects a command's output. It cancels the job if the command prints too much,
// and moves the job to the background if the first line asks for that.
type stdoutBuffer struct {
	job                 *job
	text                []byte
	hasLine, overflowed bool
}

func (b *stdoutBuffer) Write(p []byte) (int, error) {
	if b.overflowed || len(b.text)+len(p) > maxOutput {
		b.overflowed = true
		b.job.cancel(errTooMuchOutput())
		return 0, io.ErrShortWrite
	}
	b.text = append(b.text, p...)
	if !b.hasLine && bytes.Contains(p, []byte("\n")) {
		b.hasLine = true
		line, _, _ := bytes.Cut(b.text, []byte("\n"))
		b.detachIfAsync(line)
	}
	return len(p), nil
}

func (b *stdoutBuffer) detachIfAsync(firstLine []byte) {
	if gjson.GetBytes(firstLine, "async").Type != gjson.True || !json.Valid(firstLine) {
		return
	}
	if ms := gjson.GetBytes(firstLine, "asyncTimeout").Int(); ms > 0 {
		b.job.setTimeout(time.Duration(min(ms, maxTimeout.Milliseconds())) * time.Millisecond)
	}
	b.job.detach()
}

// stderrBuffer keeps the start of standard error, which is a reason to block, and the end, which
// explains a failure.
type stderrBuffer struct {
	head []byte
	tail proc.Tail
}

func (b *stderrBuffer) Write(p []byte) (int, error) {
	room := maxText + 1 - len(b.head) // The extra byte tells truncate that there was more.
	b.head = append(b.head, p[:min(len(p), room)]...)
	return b.tail.Write(p)
}

func (b *stderrBuffer) String() string {
	return strings.TrimSpace(strings.ToValidUTF8(truncate(string(b.head)), "\ufffd"))
}
