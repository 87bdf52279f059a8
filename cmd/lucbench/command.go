package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/luc-harness/luc/cmd/internal/rig"
)

// process is a luc command that is running or has ended.
type process struct {
	*os.Process
	// ctx ends with the process. Then result and ended are set.
	ctx    context.Context
	result rig.Result
	ended  time.Time
}

// start runs a luc command, which is killed if it outlives the row.
func (w *world) start(args ...string) *process {
	cmd := w.Command(args...)
	wait := rig.Start(cmd)
	ctx, end := context.WithCancelCause(context.Background())
	p := &process{Process: cmd.Process, ctx: ctx}
	go func() {
		if p.Process != nil {
			defer context.AfterFunc(w.ctx, func() { _ = p.Kill() })()
		}
		p.result, p.ended = wait(), time.Now()
		end(fmt.Errorf("luc ended too early: %v", p.result))
	}()
	return p
}

// expect waits for the process to exit with a code and to have printed a text.
func (p *process) expect(code int, text string) error {
	if <-p.ctx.Done(); p.result.Code != code || !strings.Contains(p.result.Stdout, text) {
		return fmt.Errorf("want exit %d and %.40q, got %v", code, text, p.result)
	}
	return nil
}

// timed runs a command that must succeed and print a text.
func (w *world) timed(text string, args ...string) (time.Duration, error) {
	began := time.Now()
	p := w.start(args...)
	err := p.expect(0, text)
	return p.ended.Sub(began), err
}

// ask times a `luc -p` that must print a text after so many model requests.
func (w *world) ask(text string, requests int, flags ...string) (time.Duration, error) {
	before := w.requests.Load()
	took, err := w.timed(text, append(flags, "-p", prompt)...)
	if err != nil {
		return 0, err
	}
	return took, equal("model requests", int(w.requests.Load()-before), requests)
}
