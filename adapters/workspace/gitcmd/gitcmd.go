// Package gitcmd runs a client's git for luc's own purposes.
package gitcmd

import (
	"cmp"
	"context"
	"io/fs"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
)

const maxOutput = 256 << 20

// Git runs a client's git. It turns hooks and the file system monitor off. Filters
// do run, since the files of Git LFS need them, so the caller must first see that
// the repository's Programs are trusted.
type Git struct {
	Processes tool.Processes
	Environ   []string
	Umask     fs.FileMode
}

// ExitError is the error of a git command that ran and failed.
type ExitError struct {
	Exit tool.Exit
	error
}

func (e *ExitError) Unwrap() error { return e.error }

// Program returns the path of the client's git.
func (g Git) Program() (string, error) {
	return proc.LookPath("git", tool.Getenv(g.Environ, "PATH"), "/")
}

// Command returns the command that runs git in dir, for a caller that gives it input or keeps it running.
func (g Git) Command(dir string, args ...string) (tool.Command, error) {
	program, err := g.Program()
	if err != nil {
		return tool.Command{}, err
	}
	settings := []string{"git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=", "-c", "log.showSignature=false"}
	return tool.Command{Path: program, Args: append(settings, args...), Dir: dir, Env: g.environ(), Umask: g.Umask}, nil
}

// Run returns what a command prints in dir, without the last line's end.
func (g Git) Run(ctx context.Context, dir string, args ...string) (string, error) {
	cmd, err := g.Command(dir, args...)
	if err != nil {
		return "", err
	}
	out, stderr, exit, err := proc.Capture(ctx, g.Processes, cmd, maxOutput)
	if err == nil && exit != (tool.Exit{}) {
		reason := cmp.Or(strings.Join(strings.Fields(stderr), " "), exit.Signal, "it gave no reason")
		err = &ExitError{exit, api.Errorf(api.CodeInvalidParams, "git %s failed in %s: %s", args[0], dir, reason)}
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// environ returns the client's environment without the variables that could lead git to
// another repository. Git then speaks English, asks nothing and takes no lock that it can do without.
func (g Git) environ() []string {
	dropped := []string{
		"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
		"GIT_NAMESPACE", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_QUARANTINE_PATH", "GIT_CEILING_DIRECTORIES",
	}
	env := slices.DeleteFunc(slices.Clone(g.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(dropped, name)
	})
	env = tool.Setenv(env, "LC_ALL", "C")
	env = tool.Setenv(env, "GIT_TERMINAL_PROMPT", "0")
	return tool.Setenv(env, "GIT_OPTIONAL_LOCKS", "0")
}
