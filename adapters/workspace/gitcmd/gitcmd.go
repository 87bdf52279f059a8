// Package gitcmd runs a client's git for luc's own purposes.
package gitcmd

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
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
	return g.RunWith(ctx, Options{Dir: dir}, args...)
}

// Options say where and how a command runs.
type Options struct {
	Dir string
	// Index and WorkTree, if set, take the place of the repository's own.
	Index, WorkTree string
	// Settings have the form name=value.
	Settings []string
	Input    string
	// AsUser runs the user's hooks, in the user's locale.
	AsUser bool
}

// RunWith is Run with options.
func (g Git) RunWith(ctx context.Context, options Options, args ...string) (string, error) {
	var before []string
	for _, setting := range options.Settings {
		before = append(before, "-c", setting)
	}
	if options.WorkTree != "" {
		before = append(before, "--git-dir="+filepath.Join(options.Dir, ".git"), "--work-tree="+options.WorkTree)
	}
	cmd, err := g.Command(cmp.Or(options.WorkTree, options.Dir), append(before, args...)...)
	if err != nil {
		return "", err
	}
	cmd.HoldsLocks = true
	if options.AsUser {
		cmd.Args = slices.Concat([]string{"git"}, before, args)
		cmd.Env = tool.Setenv(cmd.Env, "LC_ALL", tool.Getenv(g.Environ, "LC_ALL"))
	}
	if options.Index != "" {
		cmd.Env = tool.Setenv(cmd.Env, "GIT_INDEX_FILE", options.Index)
	}
	if options.Input != "" {
		cmd.Input = strings.NewReader(options.Input)
	}
	out, stderr, exit, err := proc.Capture(ctx, g.Processes, cmd, maxOutput)
	if err == nil && exit != (tool.Exit{}) {
		reason := cmp.Or(strings.Join(strings.Fields(stderr), " "), exit.Signal, "it gave no reason")
		err = &ExitError{exit, api.Errorf(api.CodeInvalidParams, "git %s failed in %s: %s", args[0], options.Dir, reason)}
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// environ returns the client's environment without the variables that could lead git to
// another repository. Git then speaks English, asks nothing and takes no lock that it can do without.
func (g Git) environ() []string {
	dropped := []string{
		"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
		"GIT_NAMESPACE", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_QUARANTINE_PATH", "GIT_CEILING_DIRECTORIES",
		"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
	}
	env := slices.DeleteFunc(slices.Clone(g.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(dropped, name)
	})
	env = tool.Setenv(env, "LC_ALL", "C")
	env = tool.Setenv(env, "GIT_TERMINAL_PROMPT", "0")
	return tool.Setenv(env, "GIT_OPTIONAL_LOCKS", "0")
}
