package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// fixture is one agent with a scratch home, a repository, and a model whose script can be replaced.
type fixture struct {
	agent
	*rig.World
	*bench
	script atomic.Pointer[script]
	// requests counts the model's requests since the script was set.
	requests atomic.Int64
}

func (b *bench) newFixture(a agent) (*fixture, error) {
	f := &fixture{agent: a, bench: b}
	f.setScript(shortAnswer)
	world, err := rig.New(b.luc, a.wire, func(r *scripted.Request) scripted.Reply {
		f.requests.Add(1)
		return (*f.script.Load())(r)
	})
	if err != nil {
		return nil, err
	}
	b.cleanups = append(b.cleanups, world.Close)

	// With this window no history is compacted, and what an agent leaves in TMPDIR goes with the fixture.
	temp := filepath.Join(world.Dir, "tmp")
	f.World = world.With("LUC_CONTEXT_WINDOW=100000000", "TMPDIR="+temp)
	if a.pkg != "" { // The agent is a peer.
		f.World = f.With("OPENAI_").With(a.env...) // The first call removes the variables that lead luc to the model.
	}
	if a.serviceFile != "" {
		b.cleanups = append(b.cleanups, f.stopDaemon)
	}
	if err := os.Mkdir(temp, 0o700); err != nil {
		return nil, err
	}
	if err := f.fillRepository(repositoryFiles); err != nil {
		return nil, err
	}
	return f, f.emptyHome()
}

// setScript replaces the model's script, and counts requests from zero.
func (f *fixture) setScript(s script) {
	f.script.Store(&s)
	f.requests.Store(0)
}

// The repository has 200 files of 2 KiB.
const (
	repositoryFiles = 200
	linesPerFile    = 32
	lineBytes       = 64
	filePattern     = "file%03d.txt"
)

func fileName(i int) string { return fmt.Sprintf(filePattern, i%repositoryFiles) }

// fileLine returns the start of every line of fileName(i).
func fileLine(i int) string { return fmt.Sprintf("this is the text of file %03d ", i%repositoryFiles) }

func (f *fixture) fillRepository(files int) error {
	for i := range files {
		line := fileLine(i) + strings.Repeat("x", lineBytes-len(fileLine(i))-1) + "\n"
		path := filepath.Join(f.Repo, fmt.Sprintf(filePattern, i))
		if err := os.WriteFile(path, []byte(strings.Repeat(line, linesPerFile)), 0o644); err != nil {
			return err
		}
	}
	git := exec.Command("git", "add", ".")
	git.Dir = f.Repo
	git.Env = f.Env
	return git.Run()
}

// emptyHome leaves no daemon, and nothing in the home but the agent's configuration.
func (f *fixture) emptyHome() error {
	if err := f.stopDaemon(); err != nil {
		return err
	}
	if err := os.RemoveAll(f.Home); err != nil {
		return err
	}
	if f.config == "" {
		return os.Mkdir(f.Home, 0o700)
	}
	path := filepath.Join(f.Home, f.configFile)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	config := strings.ReplaceAll(f.config, "URL/", f.Model.URL+"/")
	return os.WriteFile(path, []byte(config), 0o600)
}

func (f *fixture) command(args ...string) *exec.Cmd {
	cmd := exec.Command(f.program, args...)
	cmd.Dir = f.Repo
	cmd.Env = f.Env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // No agent sees the terminal.
	cmd.WaitDelay = time.Second                          // A child that survives the agent may hold its output.
	return cmd
}

// startPrompt starts the agent with arguments and the prompt.
func (f *fixture) startPrompt(args []string) *process {
	return startProcess(f.ctx, f.command(append(slices.Clip(args), prompt)...))
}

// runToEnd runs a new session against a script. The agent must print a text after so many model requests.
func (f *fixture) runToEnd(s script, text string, requests int) (*process, time.Duration, error) {
	f.setScript(s)
	began := time.Now()
	p := f.startPrompt(f.oneShot)
	err := p.expect(text)
	return p, p.ended.Sub(began), errors.Join(err, f.checkRequests(requests))
}

func (f *fixture) checkRequests(want int) error {
	return equal("model requests", int(f.requests.Load()), want)
}

func (f *fixture) timeShortAnswer() (time.Duration, error) {
	_, took, err := f.runToEnd(shortAnswer, answer, 1)
	return took, err
}

// runRounds runs a model's rounds in one session, and returns their gaps and the last request.
func (f *fixture) runRounds(model *roundsModel) (durations, *scripted.Request, error) {
	if _, _, err := f.runToEnd(model.script, answer, model.count+1); err != nil {
		return nil, nil, err
	}
	gaps, last := model.take()
	return gaps, last, model.checkResults(last)
}

// waitingMemory starts sessions that all wait on the model, and returns the PSS of their
// processes and of the daemon, and how many processes that is.
func (f *fixture) waitingMemory(sessions int) (mib float64, processes int, err error) {
	arrived := make(chan struct{}, sessions)
	release := make(chan struct{})
	f.setScript(func(*scripted.Request) scripted.Reply {
		arrived <- struct{}{}
		return scripted.Reply{Text: answer, Hold: release}
	})
	var clients []*process
	var pids []int
	for range sessions {
		p := f.startPrompt(f.oneShot)
		select {
		case <-arrived:
		case <-p.ctx.Done():
			return 0, 0, context.Cause(p.ctx)
		}
		clients = append(clients, p)
		pids = append(pids, p.Pid)
	}
	daemon, err := f.daemonPIDs()
	if err != nil {
		return 0, 0, err
	}

	time.Sleep(time.Second) // The processes settle before their memory is read.
	mib, processes, err = pss(append(pids, daemon...)...)
	close(release)
	for _, p := range clients {
		err = errors.Join(err, p.expect(answer))
	}
	return mib, processes, errors.Join(err, f.checkRequests(sessions))
}
