package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

// running is a started command, for which one goroutine waits.
type running struct {
	process tool.Process
	notices *notices
	stop    context.CancelFunc
	// exited is closed once exit and err are set.
	exited chan struct{}
	exit   tool.Exit
	err    error
}

func awaitInBackground(process tool.Process, told *notices) *running {
	ctx, stop := context.WithCancel(context.Background())
	r := &running{process: process, notices: told, stop: stop, exited: make(chan struct{})}
	go func() {
		defer close(r.exited)
		defer stop()
		r.exit, r.err = process.Wait(ctx)
	}()
	return r
}

// end ends the command, unless it has exited. It reports whether it had to.
func (r *running) end() (stopped bool) {
	r.stop()
	<-r.exited
	return errors.Is(r.err, context.Canceled)
}

// patience returns how long the call waits for its command, and whether the command is
// then killed. If not, it becomes a job.
func (l launch) patience() (wait time.Duration, kills bool) {
	asked := l.in.TimeoutMS
	canBecomeJob := l.env.CommandWait > 0
	switch {
	case asked > 0:
		return milliseconds(asked), !canBecomeJob || asked <= float64(maxTimeout.Milliseconds())
	case canBecomeJob:
		return l.env.CommandWait, false
	}
	return defaultTimeout, true
}

// foreground runs the command and waits for it, streaming its output to out.
func (l launch) foreground(ctx context.Context, out io.Writer) (tool.Result, error) {
	output := newStream(out)
	r, err := l.start(tool.Command{Env: environ(l.env), Output: output})
	if err != nil {
		output.Close()
		return l.result(""), err
	}
	var toBackground <-chan struct{}
	if l.env.CommandWait > 0 {
		var done func()
		toBackground, done = l.env.Jobs.Foreground(l.env.CallID)
		defer done()
	}
	wait, kills := l.patience()
	var whyStopped error
	select {
	case <-r.exited:
	case <-ctx.Done():
		whyStopped = ctx.Err()
	case <-toBackground:
		return l.continueAsJob(r, output, "The user sent the command to the background")
	case <-time.After(wait):
		if !kills && !proc.Exited(r.process) {
			return l.continueAsJob(r, output, fmt.Sprintf("The command is still running after %v", wait))
		}
		whyStopped = fmt.Errorf("timed out after %v and was ended; timeout is in milliseconds. "+
			"Leave it out, and a slow command goes on as a job", wait)
	}
	stopped := r.end()
	output.Close()
	switch {
	case stopped:
		return l.result(r.notices.take()), whyStopped
	case r.err != nil:
		return l.result(""), r.err
	}
	result := l.result(r.notices.take() + describeFailure(r.exit) + l.noteLeftovers(r))
	result.ExitCode = r.exit.Code
	return result, nil
}

func describeFailure(exit tool.Exit) string {
	if exit == (tool.Exit{}) {
		return ""
	}
	return describeExit(exit)
}

// noteLeftovers warns of processes that a command has left running, if they end with the turn.
func (l launch) noteLeftovers(r *running) string {
	if l.env.CommandWait == 0 || !l.env.Jobs.EndWithTurn() || !proc.LeftProcesses(r.process) {
		return ""
	}
	note := "\n[What this command left running is stopped when you end your turn."
	if l.env.Jobs.CanKeep() == nil {
		note += " If it must go on after that, start it with keep_running."
	}
	return note + "]"
}
