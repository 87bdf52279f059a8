package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

const (
	liveSessions = 200
	// idleTime is how long the board is watched while nothing happens.
	idleTime = 10 * time.Second
	// startFiles is the size of the repository in which `luc start` is timed.
	startFiles = 50_000
)

// boardCosts measures `luc board` in a terminal, while background sessions wait on the model.
func boardCosts(b *bench) ([]figure, error) {
	f, err := b.newLucFixture(scripted.Chat)
	if err != nil {
		return nil, err
	}
	if err := f.commitTree(repositoryFiles); err != nil {
		return nil, err
	}
	client, err := sdk.Dial(f.ctx, f.Options())
	if err != nil {
		return nil, err
	}
	defer client.Close()
	count := liveSessions * b.scale
	first, err := f.startWaitingTasks(client, count)
	if err != nil {
		return nil, err
	}

	allShown := []string{fmt.Sprint(count, " running"), first.Branch}
	firstFrame, err := sample(11, func() (time.Duration, error) {
		began := time.Now()
		board, err := f.openInTerminal("board")
		if err != nil {
			return 0, err
		}
		defer board.close()
		shown, err := board.await(allShown...)
		return shown.Sub(began), err
	})
	if err != nil {
		return nil, err
	}
	board, err := f.openInTerminal("board")
	if err != nil {
		return nil, err
	}
	defer board.close()
	if _, err := board.await(allShown...); err != nil {
		return nil, err
	}
	change, err := board.timeRenames(f.ctx, client, first)
	if err != nil {
		return nil, err
	}
	label := withCommas(count) + " running sessions: "
	figures := []figure{
		{label: label + "start to the frame that counts them all", value: firstFrame.median(), unit: "ms", limit: 100},
		{label: label + "a change, from the call to the screen", value: change.median(), unit: "ms", limit: 50},
	}
	if runtime.GOOS != "linux" {
		return figures, nil
	}
	used, err := board.idleCPU()
	idle := figure{label: label + "the board's CPU time in 10 idle seconds", value: milliseconds(used), unit: "ms", limit: 1}
	return append(figures, idle), err
}

// startWaitingTasks returns the first of so many background sessions, once the model holds a request of each.
func (f *fixture) startWaitingTasks(client *sdk.Client, count int) (first api.Session, err error) {
	arrived := make(chan struct{}, count)
	f.setScript(func(*scripted.Request) scripted.Reply {
		arrived <- struct{}{}
		return scripted.Reply{Text: answer, Hold: make(chan struct{})}
	})
	for i := range count {
		started, err := sdk.Call(f.ctx, client, api.SessionStart, api.StartSessionParams{Prompt: prompt, Name: fmt.Sprint("task-", i)})
		if err != nil {
			return first, err
		}
		if i == 0 {
			first = started.Sessions[0]
		}
	}
	for range count {
		select {
		case <-arrived:
		case <-f.ctx.Done():
			return first, context.Cause(f.ctx)
		}
	}
	return first, nil
}

// timeRenames renames a session that is on the screen, each time after the board has come to rest.
func (b *terminal) timeRenames(ctx context.Context, client *sdk.Client, session api.Session) (durations, error) {
	renames := 0
	return sample(11, func() (time.Duration, error) {
		time.Sleep(600 * time.Millisecond) // Bubble Tea's renderer goes to sleep after half a second.
		renames++
		name := fmt.Sprintf("renamed-%02d", renames)
		began := time.Now()
		_, err := sdk.Call(ctx, client, api.SessionUpdate, api.UpdateParams{SessionRef: api.SessionRef{SessionID: session.ID}, Name: &name})
		if err != nil {
			return 0, err
		}
		shown, err := b.await(name)
		return shown.Sub(began), err
	})
}

func (b *terminal) idleCPU() (time.Duration, error) {
	time.Sleep(time.Second)
	before := cpuTime([]int{b.pid})
	time.Sleep(idleTime)
	after := cpuTime([]int{b.pid})
	if before == 0 || after == 0 {
		return 0, errors.New("the board's CPU time cannot be read")
	}
	return after - before, nil
}

// startInLargeRepository times `luc start` with the daemon running. Each task ends and is discarded before the next.
func startInLargeRepository(b *bench) ([]figure, error) {
	f, err := b.newLucFixture(scripted.Chat)
	if err != nil {
		return nil, err
	}
	files := startFiles * b.scale
	if err := f.commitTree(files); err != nil {
		return nil, err
	}
	run := func(text string, args ...string) (*process, error) {
		p := startProcess(f.ctx, f.command(args...))
		return p, p.expect(text)
	}
	if _, err := run("[]", "board", "--json"); err != nil { // This run starts the daemon.
		return nil, err
	}
	var whole durations
	took, err := sample(5, func() (time.Duration, error) {
		f.setScript(shortAnswer)
		began := time.Now()
		started, err := run("", "start", prompt)
		if err != nil {
			return 0, err
		}
		id := strings.TrimSpace(started.result.Stdout)
		ended, err := run(answer, "wait", id)
		whole = append(whole, ended.ended.Sub(began))
		_, discardErr := run("", "discard", id)
		return started.ended.Sub(began), errors.Join(err, discardErr, f.checkRequests(1))
	})
	if err != nil {
		return nil, err
	}
	return []figure{{
		label: "`luc start` among " + withCommas(files) + " files: start to exit",
		value: took.median(),
		unit:  "ms",
		limit: 100,
		note:  "checked out and answered after " + number(whole.median()/1000) + " s",
	}}, nil
}
