// Package rig sets up a real luc for the scenario tests and the benchmarks: the
// binary, a home and a repository of its own, and a scripted model.
package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// coverageVariable names a folder that gets the coverage of every luc that a test runs.
const coverageVariable = "LUC_TEST_COVERAGE"

// Build compiles luc into dir. With race it has the race detector, and otherwise it is built like a release.
// Its version is "dev", whatever state the checkout is in.
func Build(dir string, race bool) (string, error) { return BuildProgram("luc", dir, race) }

// BuildProgram is Build for any program in cmd.
func BuildProgram(name, dir string, race bool) (string, error) {
	path := filepath.Join(dir, name)
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", path)
	if race {
		cmd.Args = append(cmd.Args, "-race", "-ldflags=-w")
	} else {
		cmd.Args = append(cmd.Args, "-trimpath", "-ldflags=-s -w")
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	if os.Getenv(coverageVariable) != "" {
		cmd.Args = append(cmd.Args, "-cover", "-covermode=atomic", "-coverpkg=github.com/luc-harness/luc/...")
	}
	cmd.Args = append(cmd.Args, "github.com/luc-harness/luc/cmd/"+name)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return path, nil
}

// World is one user's machine. Nothing of the real environment reaches it but
// PATH, so no run can find a real provider.
type World struct {
	// Luc is the path of the binary.
	Luc string
	// Dir is the temporary directory that holds Home and Repo.
	Dir string
	// Home is both HOME and LUC_HOME.
	Home string
	// Repo is an empty git repository.
	Repo string
	// Env is the environment of every command and client.
	Env   []string
	Model *scripted.Server
}

// New makes a world in a new temporary directory. Close removes it.
func New(luc string, wire scripted.Wire, script func(*scripted.Request) scripted.Reply) (*World, error) {
	dir, err := os.MkdirTemp("", "luc")
	if err != nil {
		return nil, err
	}
	dir, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	model, err := scripted.Start(script)
	if err != nil {
		return nil, err
	}
	w := &World{Luc: luc, Dir: dir, Home: filepath.Join(dir, "home"), Repo: filepath.Join(dir, "repo"), Model: model}
	w.Env = append(w.Model.Env(wire), "PATH="+os.Getenv("PATH"), "HOME="+w.Home, "LUC_HOME="+w.Home)
	// The AWS SDK's search for credentials must never reach a real service.
	w.Env = append(w.Env, scripted.AWSEndpoints(w.Model.URL)...)
	w.Env = append(w.Env, "AWS_EC2_METADATA_DISABLED=true")
	if dir := os.Getenv(coverageVariable); dir != "" {
		w.Env = append(w.Env, "GOCOVERDIR="+dir)
	}
	if err := os.Mkdir(w.Home, 0o700); err != nil {
		return w, err
	}
	git := exec.Command("git", "init", "--quiet", w.Repo)
	git.Env = w.Env
	return w, git.Run()
}

// With returns the same world as seen from a shell with these variables set. An
// entry without "=" removes the variables that start with it.
func (w *World) With(entries ...string) *World {
	other := *w
	other.Env = slices.Clone(w.Env)
	for _, entry := range entries {
		prefix, _, sets := strings.Cut(entry, "=")
		if sets {
			prefix += "="
		}
		other.Env = slices.DeleteFunc(other.Env, func(old string) bool { return strings.HasPrefix(old, prefix) })
		if sets {
			other.Env = append(other.Env, entry)
		}
	}
	return &other
}

// Command returns a luc command that runs in the repository.
func (w *World) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(w.Luc, args...)
	cmd.Dir = w.Repo
	cmd.Env = w.Env
	return cmd
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	// Code is -1 if the command was killed or could not start.
	Code int
}

func (r Result) String() string {
	return fmt.Sprintf("exit %d\nstdout: %.2000s\nstderr: %.2000s", r.Code, r.Stdout, r.Stderr)
}

// Start starts a command, and returns the function that waits for it.
func Start(cmd *exec.Cmd) (wait func() Result) {
	var stdout, stderr strings.Builder
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		return func() Result { return Result{Stderr: err.Error(), Code: -1} }
	}
	return func() Result {
		_ = cmd.Wait() // The exit code tells of a failure.
		return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
	}
}

// Run runs luc to its end.
func (w *World) Run(args ...string) Result { return Start(w.Command(args...))() }

// Options returns the options for a Go client in this world.
func (w *World) Options() sdk.Options {
	return sdk.Options{Executable: w.Luc, Environ: w.Env, Dir: w.Repo}
}

// Kill ends the daemon with SIGKILL, and returns once it has stopped answering.
// It reports whether a daemon was running.
func (w *World) Kill(ctx context.Context) (bool, error) {
	o := w.Options()
	o.NoStart = true
	socket, err := sdk.Connect(ctx, o)
	if errors.Is(err, sdk.ErrNotRunning) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer socket.Close()
	if err := syscall.Kill(socket.Daemon.PID, syscall.SIGKILL); err != nil {
		return false, err
	}
	for err == nil {
		_, err = socket.Receive()
	}
	return true, nil
}

// Close stops the daemon and the model, and removes the world.
func (w *World) Close() error {
	err := sdk.Stop(context.Background(), w.Options())
	if errors.Is(err, sdk.ErrNotRunning) {
		err = nil
	}
	w.Model.Close()
	return errors.Join(err, os.RemoveAll(w.Dir))
}
