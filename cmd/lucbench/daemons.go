package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/luc-harness/luc/clients/sdk"
)

// daemonPIDs returns the id of luc's daemon, or of a peer's background service. The list is empty if none runs.
func (f *fixture) daemonPIDs() ([]int, error) {
	if f.serviceFile != "" {
		return f.servicePIDs()
	}
	state, err := sdk.Status(f.ctx, f.Options())
	if err != nil || !state.Running {
		return nil, err
	}
	return []int{state.PID}, nil
}

func (f *fixture) servicePIDs() ([]int, error) {
	text, err := os.ReadFile(filepath.Join(f.Home, f.serviceFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var service struct{ PID int }
	if err := json.Unmarshal(text, &service); err != nil {
		return nil, fmt.Errorf("%s: %w", f.serviceFile, err)
	}
	// The file outlasts a service that was killed, and another process may have its id by now.
	if !runsProgram(service.PID, f.program) {
		return nil, nil
	}
	return []int{service.PID}, nil
}

// runsProgram reports whether a process is alive and runs the executable at a path.
func runsProgram(pid int, path string) bool {
	running, runningErr := os.Stat(fmt.Sprintf("/proc/%d/exe", pid))
	program, programErr := os.Stat(path)
	return runningErr == nil && programErr == nil && os.SameFile(running, program)
}

// stopDaemon ends luc's daemon, or a peer's background service with its children, and waits until it is gone.
func (f *fixture) stopDaemon() error {
	if f.serviceFile == "" {
		err := sdk.Stop(f.ctx, f.Options())
		if errors.Is(err, sdk.ErrNotRunning) {
			return nil
		}
		return err
	}
	service, err := f.servicePIDs()
	if err != nil || len(service) == 0 {
		return err
	}
	kill(withDescendants(service...)...)
	// This also runs once the row's context has ended.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(f.ctx), time.Minute)
	defer cancel()
	if !eventually(ctx, func() bool { return hasEnded(service[0]) }) {
		return fmt.Errorf("the service of %s (pid %d) does not end", f.name, service[0])
	}
	return nil
}

// hasEnded reports whether all threads of a process are gone, so that its port is free again.
func hasEnded(pid int) bool {
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	return !alive(pid) && len(threads) <= 1
}
