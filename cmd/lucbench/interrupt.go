package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

const interruptRuns = 11

func interruptModel(b *bench) ([]figure, error) {
	asked := make(chan context.Context, interruptRuns)
	w, err := b.newWorld(scripted.Chat, func(r *scripted.Request) scripted.Reply {
		asked <- r.Context
		return scripted.Reply{Hold: make(chan struct{})}
	})
	if err != nil {
		return nil, err
	}
	took, err := sample(interruptRuns, func() (time.Duration, error) {
		p := w.start("-p", prompt)
		request, err := receive(p.ctx, asked)
		if err != nil {
			return 0, err
		}
		took, err := p.interrupt()
		if err == nil {
			_, err = receive(b.ctx, request.Done()) // the model must be let go too
		}
		return took, err
	})
	if err != nil {
		return nil, err
	}
	return []figure{{label: "Exit after SIGINT, during a model wait", value: took.median(), unit: "ms", limit: 20}}, nil
}

func interruptCommand(b *bench) ([]figure, error) {
	w, err := b.newWorld(scripted.Chat, func(*scripted.Request) scripted.Reply {
		return scripted.Reply{Calls: []scripted.Call{bashCall("sleep 600 & echo $! > pids; wait")}}
	})
	if err != nil {
		return nil, err
	}
	fifo := filepath.Join(w.Repo, "pids")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		return nil, err
	}
	pids, err := os.OpenFile(fifo, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer pids.Close()
	took, err := sample(interruptRuns, func() (time.Duration, error) {
		p := w.start("--permission-mode", "auto", "-p", prompt)
		stop := context.AfterFunc(p.ctx, func() { _, _ = pids.WriteString("none\n") })
		var child int
		if _, err := fmt.Fscanln(pids, &child); !stop() || err != nil {
			return 0, errors.Join(context.Cause(p.ctx), err)
		}
		took, err := p.interrupt()
		if err == nil && syscall.Kill(child, 0) == nil {
			err = fmt.Errorf("the command's child, process %d, outlived luc", child)
		}
		return took, err
	})
	if err != nil {
		return nil, err
	}
	return []figure{{label: "Exit after SIGINT, during a command with a child", value: took.median(), unit: "ms", limit: 20}}, nil
}

func (p *process) interrupt() (time.Duration, error) {
	const cancelled = 130
	began := time.Now()
	if err := p.Signal(os.Interrupt); err != nil {
		return 0, err
	}
	err := p.expect(cancelled, "")
	return p.ended.Sub(began), err
}
