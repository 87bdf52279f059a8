package daemon

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/rpc/wire"
)

// RunDetached is Run for a daemon that a client has started in the background.
// It tells that client how its start went, and exits when it has long been idle.
func RunDetached(ctx context.Context, o Options) error {
	// What the client's own parent left open, such as the pipe of a $(...), must
	// not wait for the daemon to exit.
	syscall.CloseOnExec(wire.ReadyFD)
	syscall.CloseOnExec(wire.LockFD)
	proc.CloseInherited()
	syscall.Umask(0) // each turn brings its client's, and luc's own files have their modes named
	ready := os.NewFile(wire.ReadyFD, "ready")
	o.lock = os.NewFile(wire.LockFD, "lock")
	o.idleExit = true
	o.Ready = func() {
		fmt.Fprint(ready, wire.Ready)
		_ = ready.Close()
		keepCrashReports(wire.Variables(o.Environ))
	}
	err := Run(ctx, o)
	if err != nil {
		fmt.Fprint(ready, err) // reaches the client unless Ready came first
	}
	return err
}

// keepCrashReports sends what the runtime prints as it dies to a file beside the
// log, since nobody sees this process's standard error.
func keepCrashReports(env map[string]string) {
	places, _ := wire.Locate(getenv(env)) // it has worked once already
	f, err := os.OpenFile(filepath.Join(filepath.Dir(places.Log()), "crash.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		_ = debug.SetCrashOutput(f, debug.CrashOptions{})
		_ = f.Close()
	}
}
