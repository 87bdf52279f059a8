package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/luc-harness/luc/cmd/internal/rig"
)

// process is a command that is running or has ended.
type process struct {
	*os.Process
	// ctx ends with the process. Then result and ended are set.
	ctx    context.Context
	result rig.Result
	ended  time.Time
	// cpu is the time that it used, with the children that it waited for.
	cpu time.Duration
}

// startProcess starts a command, and kills it when ctx ends.
func startProcess(ctx context.Context, cmd *exec.Cmd) *process {
	wait := rig.Start(cmd)
	running, end := context.WithCancelCause(context.Background())
	p := &process{Process: cmd.Process, ctx: running}
	go func() {
		if p.Process != nil {
			stop := context.AfterFunc(ctx, func() { _ = p.Kill() })
			defer stop()
		}
		p.result = wait()
		p.ended = time.Now()
		if state := cmd.ProcessState; state != nil {
			p.cpu = state.UserTime() + state.SystemTime()
		}
		end(fmt.Errorf("%s ended too early: %v", filepath.Base(cmd.Path), p.result))
	}()
	return p
}

// expect waits for the process to succeed and to have printed a text.
func (p *process) expect(text string) error {
	<-p.ctx.Done()
	if p.result.Code != 0 || !strings.Contains(p.result.Stdout, text) {
		return fmt.Errorf("want exit 0 and %.40q, got %v", text, p.result)
	}
	return nil
}
