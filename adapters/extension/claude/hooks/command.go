package hooks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/system/configfile"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

// execute runs a handler of the type command.
func (r *runner) execute(ctx context.Context, j *job, input []byte) (reply, error) {
	cmd, err := r.command()
	if err != nil {
		return reply{}, err
	}
	if r.hasEnvFile() {
		if _, err := claim(r.envFile()); err != nil {
			return reply{}, err
		}
		cmd.Env = tool.Setenv(cmd.Env, envFileVariable, r.envFile())
		before, _ := readEnvFile(r.envFile()) // settleEnvFile reports any fault
		defer r.settleEnvFile(before, cmd.Env)
	}
	stdout, stderr := &stdoutBuffer{job: j}, &stderrBuffer{}
	cmd.Input, cmd.Output, cmd.Errors = bytes.NewReader(input), stdout, stderr
	process, err := r.session.Processes.Start(cmd)
	if err != nil {
		return reply{}, cutShort{error: fmt.Errorf("cannot start %s: %w", cmd.Path, err)}
	}
	exit, err := process.Wait(ctx)
	switch {
	case stdout.overflowed:
		proc.End(process) // it may have exited, and left the writer behind
		return reply{}, errFlood()
	case err != nil:
		return reply{}, err
	case exit.Signal != "":
		return reply{stdout: string(stdout.text)}, cutShort{error: errors.New(lines("it was killed by "+exit.Signal, stderr.tail.String()))}
	case exit.Code == 127:
		return reply{stdout: string(stdout.text)}, errors.New(lines("exit code 127: a program that it needs is missing; install it, or put it on PATH", stderr.tail.String()))
	case exit.Code != 0 && exit.Code != 2:
		return reply{stdout: string(stdout.text)}, errors.New(lines(fmt.Sprintf("exit code %d", exit.Code), stderr.tail.String()))
	}
	return reply{stdout: string(stdout.text), stderr: stderr.String(), blocks: exit.Code == 2}, nil
}

func (r *runner) command() (cmd tool.Command, err error) {
	variables, err := r.variables()
	if err != nil {
		return cmd, err
	}
	facts := r.session.Facts()
	cmd = tool.Command{Dir: r.session.Dir, Umask: facts.Umask}
	// A client that was itself started by a hook has those of another.
	cmd.Env = slices.DeleteFunc(slices.Clone(facts.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == pluginRoot || name == pluginData || name == envFileVariable
	})
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		cmd.Env = tool.Setenv(cmd.Env, name, variables[name])
	}
	pathList := lookup(cmd.Env, "PATH")
	if r.Args != nil {
		for _, arg := range slices.Concat([]string{r.Command}, r.Args) {
			cmd.Args = append(cmd.Args, configfile.Substitute(arg, func(reference string) (string, bool) {
				if name, fallback, _ := strings.Cut(reference, ":-"); strings.HasPrefix(name, OptionPrefix) {
					return cmp.Or(lookup(cmd.Env, name), fallback), true
				}
				return variables.get(reference)
			}))
		}
		if cmd.Path, err = proc.LookPath(cmd.Args[0], pathList, cmd.Dir); err != nil {
			return cmd, fmt.Errorf("cannot run %s: %w; install it, or correct the command", cmd.Args[0], errors.Unwrap(err))
		}
		return cmd, nil
	}
	for _, shell := range [][]string{{"bash", "--norc"}, {"sh"}} { // under ssh, bash would read .bashrc even with -c
		if cmd.Path, err = proc.LookPath(shell[0], pathList+":/bin", cmd.Dir); err == nil {
			cmd.Args = slices.Concat(shell, []string{"-c", "--", quoteVariables(r.Command, variables)})
			return cmd, nil
		}
	}
	return cmd, errors.New("found neither bash nor sh; install bash or put it on PATH")
}

// missingProgram warns of a script that went on without one, and so may have
// checked nothing.
func missingProgram(answer reply) string {
	for line := range strings.Lines(answer.stderr) {
		if line = strings.TrimSpace(line); !answer.blocks && strings.HasSuffix(line, ": command not found") {
			return "A hook went on without a program that it needs: " + line
		}
	}
	return ""
}

func errFlood() error {
	return cutShort{error: errors.New("its output is over the limit of 4 MiB")}
}

// stdoutBuffer ends a job that prints too much, and moves one to the background
// whose first line asks for that.
type stdoutBuffer struct {
	job                 *job
	text                []byte
	hasLine, overflowed bool
}

func (b *stdoutBuffer) Write(p []byte) (int, error) {
	if b.overflowed = b.overflowed || len(b.text)+len(p) > maxOutput; b.overflowed {
		b.job.cancel(errFlood())
		return 0, io.ErrShortWrite
	}
	b.text = append(b.text, p...)
	if b.hasLine || !bytes.Contains(p, []byte("\n")) {
		return len(p), nil
	}
	b.hasLine = true
	if line, _, _ := bytes.Cut(b.text, []byte("\n")); gjson.GetBytes(line, "async").Type == gjson.True && objectLength(string(line), false) > 0 {
		if ms := gjson.GetBytes(line, "asyncTimeout").Int(); ms > 0 {
			b.job.limit(time.Duration(min(ms, maxTimeout.Milliseconds())) * time.Millisecond)
		}
		b.job.detach()
	}
	return len(p), nil
}

// stderrBuffer keeps the start, which is a reason to block, and the end, which
// explains a failure.
type stderrBuffer struct {
	head []byte
	tail proc.Tail
}

func (b *stderrBuffer) Write(p []byte) (int, error) {
	b.head = append(b.head, p[:min(len(p), maxText+1-len(b.head))]...)
	return b.tail.Write(p)
}

func (b *stderrBuffer) String() string {
	return strings.TrimSpace(strings.ToValidUTF8(clip(string(b.head)), "\ufffd"))
}
