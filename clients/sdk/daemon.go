package sdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/rpc/wire"
)

// Status describes the daemon, running or not. It never starts a daemon.
func Status(ctx context.Context, o Options) (api.DaemonState, error) {
	o.NoStart = true
	o.quiet = true
	ctx, stopWatchdog := withWatchdog(ctx, o)
	defer stopWatchdog()
	for {
		socket, err := Connect(ctx, o)
		if errors.Is(err, ErrNotRunning) {
			return stoppedState(o)
		}
		if err != nil {
			return api.DaemonState{}, err
		}
		state, err := roundTrip(ctx, socket, api.DaemonStatus, api.Empty{})
		_ = socket.Close()
		if !daemonAbsent(err) {
			return state, err
		}
	}
}

// stoppedState returns what is known of a daemon that is not running.
func stoppedState(o Options) (api.DaemonState, error) {
	if o.Remote != "" {
		return api.DaemonState{}, nil
	}
	places, err := o.places()
	return api.DaemonState{Socket: places.Socket()}, err
}

// Stop stops the daemon, of whatever version, and returns once its lock is free.
// It returns ErrNotRunning if there was no daemon.
func Stop(ctx context.Context, o Options) error {
	o.NoStart = true
	o.anyProtocol = true
	o.quiet = true
	ctx, stopWatchdog := withWatchdog(ctx, o)
	defer stopWatchdog()
	socket, err := Connect(ctx, o)
	if err != nil {
		return err
	}
	_, err = roundTrip(ctx, socket, api.DaemonStop, api.StopParams{})
	if err != nil && !daemonAbsent(err) {
		_ = socket.Close()
		return err
	}
	socket.awaitHangUp(ctx)

	// Connect waits while the lock is held. It succeeds if another client has started the next daemon.
	successor, err := Connect(ctx, o)
	if errors.Is(err, ErrNotRunning) {
		return nil
	}
	if err != nil {
		return err
	}
	return successor.Close()
}

// startDaemon runs a daemon that outlives this process, hands it the lock, and
// waits until it is ready.
func startDaemon(ctx context.Context, o Options, lock *os.File) error {
	defer lock.Close()
	executable, err := findExecutable(o)
	if err != nil {
		return fmt.Errorf("cannot start the luc daemon: %w", err)
	}
	readyReader, readyWriter, err := os.Pipe()
	if err != nil {
		return err
	}
	defer readyReader.Close()

	const firstExtraFD = 3
	cmd := exec.Command(executable, "daemon", "run", "--detached")
	cmd.Dir = "/"
	cmd.Env = daemonEnviron(o)
	cmd.ExtraFiles = []*os.File{wire.ReadyFD - firstExtraFD: readyWriter, wire.LockFD - firstExtraFD: lock}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	// From here on only the daemon may hold these files open.
	_ = readyWriter.Close()
	_ = lock.Close()
	if err != nil {
		return fmt.Errorf("cannot start the luc daemon: %w", err)
	}
	return awaitReady(ctx, cmd, readyReader)
}

// findExecutable returns an absolute path, because the daemon runs in /.
func findExecutable(o Options) (string, error) {
	path, err := exec.LookPath(cmp.Or(o.Executable, "luc"))
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// awaitReady reads the pipe on which a new daemon says that it is ready, or why it cannot start.
func awaitReady(ctx context.Context, daemon *exec.Cmd, pipe *os.File) error {
	exited := make(chan error, 1)
	go func() { exited <- daemon.Wait() }()

	stop := context.AfterFunc(ctx, func() { _ = pipe.SetReadDeadline(time.Now()) })
	defer stop()
	report, _ := io.ReadAll(pipe)
	switch {
	case string(report) == wire.Ready:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case len(report) > 0:
		return fmt.Errorf("the luc daemon could not start: %s", report)
	}
	err := <-exited
	status, ok := daemon.ProcessState.Sys().(syscall.WaitStatus)
	if ok && status.Signaled() && status.Signal() == syscall.SIGKILL {
		return nil // This is a crash like any other, so the caller starts the next daemon.
	}
	return fmt.Errorf("the luc daemon ended as it started (%w); run `luc daemon run` to see why", err)
}

// daemonEnviron returns the environment of a new daemon. Unless ShareEnviron is
// set it holds no keys, so that no client inherits the keys of another.
func daemonEnviron(o Options) []string {
	var environ []string
	for name, value := range o.environment() {
		if (name == "LUC_HOME" || name == "HOME") && value != "" {
			value, _ = filepath.Abs(value) // The daemon runs in /.
		}
		if o.ShareEnviron || wire.DaemonKeeps(name) {
			environ = append(environ, name+"="+value)
		}
	}
	return append(environ, "PWD=/")
}
