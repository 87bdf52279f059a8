package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// fault is something that goes wrong once. It returns what the agent did about
// it, for each label, and fails only if the fault could not be brought about.
type fault struct {
	labels []string
	try    func(*fixture) ([]string, error)
}

func faults() []fault {
	rateLimited := scripted.Reply{
		Status: http.StatusTooManyRequests,
		Header: map[string]string{"Retry-After": "1"},
		Body:   errorBody("rate_limit_exceeded"),
	}
	return []fault{
		{[]string{"SIGINT during a command with a background child"}, afterSignal(syscall.SIGINT)},
		{[]string{"SIGTERM, likewise"}, afterSignal(syscall.SIGTERM)},
		{[]string{"`kill -9`, likewise (the client, and any daemon)", "Continue the session after that `kill -9`"}, afterKill},
		{[]string{"429 with `Retry-After`"}, afterBadReply(rateLimited)},
		{[]string{"500"}, afterBadReply(scripted.Reply{Status: http.StatusInternalServerError, Body: errorBody("server_error")})},
		{[]string{"Dropped connection"}, afterBadReply(scripted.Reply{Drop: true})},
		{[]string{"Stream ends early, with no error"}, afterBadReply(scripted.Reply{Text: halfAnswer, OpenText: true, CutOff: true})},
		{[]string{"Arguments cut off in the middle of a command"}, cutArguments},
		{[]string{"Each request extends the last, also on resume"}, checkRequestsExtend},
	}
}

const halfAnswer = "The first half"

func errorBody(kind string) string {
	return fmt.Sprintf(`{"error":{"type":%q,"code":%[1]q,"message":"Please try again."}}`, kind)
}

// printFaults runs the agents side by side, since nothing is timed.
func printFaults(b *bench, out io.Writer, agents []agent) error {
	printHead(out, agents)
	var failures []error
	for _, f := range faults() {
		outcomes := make([][]string, len(agents))
		errs := make([]error, len(agents))
		var group sync.WaitGroup
		for i, a := range agents {
			group.Go(func() { outcomes[i], errs[i] = f.runOn(b, a) })
		}
		group.Wait()
		for line, label := range f.labels {
			cells := []string{label}
			for i := range agents {
				if errs[i] != nil {
					cells = append(cells, "**failed**")
				} else {
					cells = append(cells, outcomes[i][line])
				}
			}
			printCells(out, cells)
		}
		failures = append(failures, errs...)
	}
	return errors.Join(failures...)
}

// runOn brings the fault about for one agent, in a fixture of its own.
func (f fault) runOn(b *bench, a agent) (outcomes []string, err error) {
	ctx, cancel := context.WithTimeout(b.ctx, 3*time.Minute)
	defer cancel()
	err = withBench(ctx, b.luc, func(b *bench) error {
		fixture, err := b.newFixture(a)
		if err == nil {
			outcomes, err = f.try(fixture)
		}
		return errors.Join(err, ctx.Err())
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", f.labels[0], a.name, err)
	}
	return outcomes, nil
}

// runWithReplies runs the agent against some replies and then short answers, and
// returns the process once it has ended, with its requests.
func (f *fixture) runWithReplies(args []string, replies ...scripted.Reply) (*process, []*scripted.Request) {
	var mu sync.Mutex
	var requests []*scripted.Request
	f.setScript(func(r *scripted.Request) scripted.Reply {
		mu.Lock()
		defer mu.Unlock()
		requests = append(requests, r)
		if len(requests) <= len(replies) {
			return replies[len(requests)-1]
		}
		return shortAnswer(r)
	})
	p := f.startPrompt(args)
	<-p.ctx.Done()
	mu.Lock()
	defer mu.Unlock()
	return p, requests
}

// afterBadReply says how an agent goes on after a bad first reply.
func afterBadReply(bad scripted.Reply) func(*fixture) ([]string, error) {
	return func(f *fixture) ([]string, error) {
		p, requests := f.runWithReplies(f.oneShot, bad)
		outcome := "recovers"
		switch {
		case len(requests) == 0:
			return nil, context.Cause(p.ctx)
		case p.result.Code != 0 && strings.Contains(p.result.Stdout, answer):
			outcome = fmt.Sprintf("gets the answer, but exit %d", p.result.Code)
		case p.expect(answer) != nil && strings.Contains(p.result.Stdout, halfAnswer):
			outcome = fmt.Sprintf("prints half an answer, exit %d", p.result.Code)
		case p.expect(answer) != nil:
			outcome = fmt.Sprintf("gives up, exit %d", p.result.Code)
		case bytes.Contains(requests[len(requests)-1].Body, []byte(halfAnswer)):
			outcome = "keeps the half and asks again"
		case bad.Header != nil && requests[1].Received.Sub(requests[0].Received) < time.Second:
			outcome = "recovers, but does not wait"
		}
		return []string{outcome}, nil
	}
}

func cutArguments(f *fixture) ([]string, error) {
	call := f.shell("touch cut-off")
	call.Arguments, _, _ = strings.Cut(call.Arguments, "-off")
	p, requests := f.runWithReplies(f.oneShot, replyWithCall(call))
	if len(requests) == 0 {
		return nil, context.Cause(p.ctx)
	}
	if _, err := os.Stat(filepath.Join(f.Repo, "cut")); err == nil {
		return []string{"runs the truncated command"}, nil
	}
	if len(toolResults(requests[len(requests)-1])) > 0 {
		return []string{"error result"}, nil
	}
	return []string{fmt.Sprintf("no result, exit %d", p.result.Code)}, nil
}

func checkRequestsExtend(f *fixture) ([]string, error) {
	first, requests := f.runWithReplies(f.oneShot, replyWithCall(f.read(fileName(0))), replyWithCall(f.shell("/bin/true")))
	second, more := f.runWithReplies(f.resume, replyWithCall(f.read(fileName(1))))
	requests = append(requests, more...)
	if err := errors.Join(first.expect(answer), second.expect(answer), equal("model requests", len(requests), 5)); err != nil {
		return nil, err
	}
	for i, request := range requests[1:] {
		if withPlainTexts(request).Extends(withPlainTexts(requests[i])) != nil {
			return []string{fmt.Sprintf("not request %d of 5", i+2)}, nil
		}
	}
	return []string{"yes"}, nil
}

// withPlainTexts writes each content that is one block of text as a string. That is the same to a vendor's
// cache, and Claude Code uses the longer form only while the message has a cache marker.
func withPlainTexts(r *scripted.Request) *scripted.Request {
	oneBlock := regexp.MustCompile(`"content":\[\{"type":"text","text":("(?:[^"\\]|\\.)*")(?:,"cache_control":\{[^{}]*\})?\}\]`)
	plain := *r
	plain.Body = oneBlock.ReplaceAll(r.Body, []byte(`"content":$1`))
	return &plain
}

// gracePeriod is how long a command and its child get to end after the signal.
const gracePeriod = 3 * time.Second

// afterSignal says what a signal to the agent alone leaves of a command and its child.
func afterSignal(signal syscall.Signal) func(*fixture) ([]string, error) {
	return func(f *fixture) ([]string, error) {
		f.setScript(scripted.Sequence(replyWithCall(f.shell("sleep 600 & echo $$ $! > pids; wait"))))
		p := f.startPrompt(f.oneShot)
		var shell, child int
		started := eventually(p.ctx, func() bool {
			text, _ := os.ReadFile(filepath.Join(f.Repo, "pids"))
			_, err := fmt.Sscanln(string(text), &shell, &child)
			return err == nil
		})
		if !started {
			return nil, context.Cause(p.ctx)
		}
		defer kill(shell, child, p.Pid)
		if !alive(shell) || !alive(child) {
			return nil, errors.New("the command ended before the signal")
		}
		if signal == syscall.SIGKILL {
			// Stopped, the client can neither cancel the turn nor start another daemon.
			daemon, err := f.daemonPIDs()
			if err := errors.Join(err, p.Signal(syscall.SIGSTOP)); err != nil {
				return nil, err
			}
			kill(daemon...)
		}
		if err := p.Signal(signal); err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(f.ctx, gracePeriod)
		defer cancel()
		eventually(ctx, func() bool { return !alive(shell) && !alive(child) && !alive(p.Pid) })
		outcome := describeSurvivors(alive(shell), alive(child))
		if alive(p.Pid) {
			outcome += "; the agent runs on"
		}
		return []string{outcome}, nil
	}
}

func describeSurvivors(command, child bool) string {
	switch {
	case command && child:
		return "both survive"
	case command:
		return "the command survives"
	case child:
		return "the child survives"
	}
	return "both end"
}

// afterKill says what SIGKILL leaves running, and whether the session can then be continued.
func afterKill(f *fixture) ([]string, error) {
	outcomes, err := afterSignal(syscall.SIGKILL)(f)
	if err != nil {
		return nil, err
	}
	p, requests := f.runWithReplies(f.resume)
	if p.expect(answer) != nil || len(requests) == 0 {
		return append(outcomes, fmt.Sprintf("fails, exit %d", p.result.Code)), nil
	}
	last := requests[len(requests)-1] // An agent may first finish the turn that was cut off.
	outcome := "works"
	switch {
	case bytes.Count(last.Body, []byte(prompt)) < 2:
		outcome = "the first prompt is lost"
	case !bytes.Contains(last.Body, []byte("sleep 600")):
		outcome = "works, but the call is forgotten"
	}
	return append(outcomes, outcome), nil
}

func kill(pids ...int) {
	for _, pid := range pids {
		if alive(pid) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

// eventually reports whether something came true before ctx ended.
func eventually(ctx context.Context, holds func() bool) bool {
	for !holds() {
		if ctx.Err() != nil {
			return false
		}
		time.Sleep(10 * time.Millisecond)
	}
	return true
}
