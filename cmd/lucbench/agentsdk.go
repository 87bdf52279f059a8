package main

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// agentSDKPackage comes with Claude Code.
const agentSDKPackage = "claude-agent-sdk==0.2.205"

//go:embed agentsdk.py
var agentSDKProgram string

// runAgentSDK runs one Python program on luc and on Claude Code, with no network but loopback.
// venv is a Python environment that has agentSDKPackage.
func runAgentSDK(ctx context.Context, out io.Writer, luc, venv string) error {
	python, err := filepath.Abs(filepath.Join(venv, "bin", "python"))
	if err != nil {
		return err
	}
	luc, remove, err := binary(luc)
	defer remove()
	if err != nil {
		return err
	}
	isolated, err := onlyLoopback()
	if err != nil {
		return err
	}
	if !isolated {
		return rerunIsolated(ctx, out, []string{"-luc", luc, "-agent-sdk", venv})
	}
	fmt.Fprintf(out, "%s\n\n%s", describeMachine(), tableHead)
	measure := func(b *bench) ([]figure, error) { return compareUnderSDK(b, python) }
	figures, err := row{measure: measure}.run(ctx, luc, 1)
	printRow(out, "agent-sdk", figures, err)
	return err
}

// sdkRunner runs the program on one executable.
type sdkRunner struct {
	*fixture
	python string
	// executable is luc, or "" for the Claude Code that comes with the SDK.
	executable string
}

func newSDKRunner(b *bench, python, executable string) (sdkRunner, error) {
	f, err := b.newFixture(agent{wire: scripted.Anthropic})
	if err != nil {
		return sdkRunner{}, err
	}
	f.World = f.With("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1")
	return sdkRunner{fixture: f, python: python, executable: executable}, nil
}

func compareUnderSDK(b *bench, python string) ([]figure, error) {
	const runs = 7
	claude, err := newSDKRunner(b, python, "")
	if err != nil {
		return nil, err
	}
	luc, err := newSDKRunner(b, python, b.luc)
	if err != nil {
		return nil, err
	}
	var peer, cold, warm durations
	for run := range runs + 1 {
		if err := sdk.Stop(b.ctx, luc.Options()); err != nil && !errors.Is(err, sdk.ErrNotRunning) {
			return nil, err
		}
		for i, samples := range []*durations{&peer, &cold, &warm} {
			took, _, err := []sdkRunner{claude, luc, luc}[i].open(1)
			if err != nil {
				return nil, err
			}
			if run > 0 { // The first run sets the homes up.
				*samples = append(*samples, took)
			}
		}
	}
	// luc's ten get a daemon of their own, so that the earlier runs do not count.
	if err := sdk.Stop(b.ctx, luc.Options()); err != nil {
		return nil, err
	}
	_, peerMiB, peerErr := claude.open(10)
	_, lucMiB, lucErr := luc.open(10)
	if err := errors.Join(peerErr, lucErr); err != nil {
		return nil, err
	}
	sooner := func(samples durations) string { return number(peer.median()/samples.median()) + " times sooner" }
	share := number(100*lucMiB/peerMiB) + "% of that"
	return []figure{
		{label: "First result, Claude Code", value: peer.median(), unit: "ms"},
		{label: "First result, luc", value: warm.median(), unit: "ms", limit: peer.median() / 3, note: sooner(warm)},
		{label: "The same, if the daemon must start", value: cold.median(), unit: "ms", limit: peer.median() / 3, note: sooner(cold)},
		{label: "Ten open clients, Claude Code", value: peerMiB, unit: "MiB"},
		{label: "Ten open clients, luc with its daemon", value: lucMiB, unit: "MiB", limit: peerMiB / 5, note: share},
	}, nil
}

// open runs the program with so many clients. It returns the time to the last one's result, and
// the memory of all that serves them, which leaves out Python.
func (r sdkRunner) open(clients int) (took time.Duration, mebibytes float64, err error) {
	r.setScript(shortAnswer)
	args := []string{"-c", agentSDKProgram, strconv.Itoa(clients)}
	if r.executable != "" {
		args = append(args, r.executable)
	}
	cmd := exec.CommandContext(r.ctx, r.python, args...)
	cmd.Dir = r.Repo
	cmd.Env = r.Env
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	cmd.WaitDelay = 10 * time.Second
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return 0, 0, fmt.Errorf("%w; make the environment with python3 -m venv DIR && DIR/bin/pip install %s", err, agentSDKPackage)
	}
	took, err = r.readResults(bufio.NewReader(stdout), clients)
	if err == nil {
		mebibytes, err = r.memoryBelow(cmd.Process.Pid)
	}
	if err := errors.Join(err, stdin.Close(), cmd.Wait()); err != nil {
		return 0, 0, fmt.Errorf("%w\n%s", err, &stderr)
	}
	return took, mebibytes, nil
}

func (r sdkRunner) readResults(lines *bufio.Reader, clients int) (last time.Duration, err error) {
	for range clients {
		line, err := lines.ReadString('\n')
		if err != nil {
			return 0, err
		}
		seconds, result, _ := strings.Cut(strings.TrimSpace(line), " ")
		last, err = time.ParseDuration(seconds + "s")
		if err := errors.Join(err, equal("the result", result, answer)); err != nil {
			return 0, err
		}
	}
	return last, equal("model requests", r.requests.Load(), int64(clients))
}

func (r sdkRunner) memoryBelow(python int) (float64, error) {
	pids := children(python)
	if r.executable != "" {
		daemon, err := sdk.Status(r.ctx, r.Options())
		if err != nil {
			return 0, err
		}
		pids = append(pids, daemon.PID)
	}
	total, _, err := pss(pids...)
	return total, err
}
