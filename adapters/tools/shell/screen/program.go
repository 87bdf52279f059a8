package screen

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

// program is a program that the command names, which is run here to list files.
type program struct {
	processes tool.Processes
	path, dir string
	environ   []string
}

// find returns the program that a name stands for, or false if the shell will not find it either.
func (s *screener) find(name, dir string) (program, bool) {
	const defaultPath = "/usr/local/bin:/usr/bin:/bin" // bash's choice if there is no PATH
	path, err := proc.LookPath(name, s.env.Getenv("PATH")+":"+defaultPath, dir)
	return program{processes: s.env.Processes, path: path, dir: dir, environ: s.environ}, err == nil
}

// exitError is a program's own report of a failure.
type exitError struct {
	code   int
	stderr string
}

func (e *exitError) Error() string {
	line, _, _ := strings.Cut(e.stderr, "\n")
	return line
}

// run calls each with every record of the output. A record ends at the separator.
func (p program) run(ctx context.Context, args []string, input string, separator byte, each func(record string)) error {
	var stderr headWriter
	command := tool.Command{
		Path:   p.path,
		Args:   append([]string{p.path}, args...),
		Dir:    p.dir,
		Env:    p.environ,
		Output: &recordWriter{separator: separator, each: each},
		Errors: &stderr,
	}
	if input != "" {
		command.Input = strings.NewReader(input)
	}
	process, err := p.processes.Start(command)
	if err != nil {
		return err
	}
	exit, err := process.Wait(ctx)
	switch {
	case err != nil:
		return err
	case exit.Signal != "":
		return errors.New("killed by " + exit.Signal)
	case exit.Code != 0:
		return &exitError{code: exit.Code, stderr: string(stderr)}
	}
	return nil
}

// ignoreExitUpTo returns nil in the place of an exit with a code up to highest.
func ignoreExitUpTo(highest int, err error) error {
	exit, ok := errors.AsType[*exitError](err)
	if ok && exit.code <= highest {
		return nil
	}
	return err
}

// recordWriter splits what is written to it at a separator, and calls each with every record.
type recordWriter struct {
	separator byte
	each      func(record string)
	partial   []byte
}

func (r *recordWriter) Write(p []byte) (int, error) {
	rest := p
	for {
		end := bytes.IndexByte(rest, r.separator)
		if end < 0 {
			r.partial = append(r.partial, rest...)
			return len(p), nil
		}
		r.each(string(r.partial) + string(rest[:end]))
		r.partial = r.partial[:0]
		rest = rest[end+1:]
	}
}

// headWriter keeps the start of what is written to it.
type headWriter []byte

func (b *headWriter) Write(p []byte) (int, error) {
	const most = 1024
	*b = append(*b, p[:min(len(p), most-len(*b))]...)
	return len(p), nil
}
