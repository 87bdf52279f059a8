package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

const (
	stepsPerTurn = 20
	historyRuns  = 5
	// onlyAnswer is a prompt that the model answers without a step.
	onlyAnswer = "only answer"
	// searchedSessions have one turn each.
	searchedSessions = 1000
)

// historyCosts times what is done with a session, at one length of its history and at ten times that.
func historyCosts(b *bench) ([]figure, error) {
	f, err := b.newHistoryFixture()
	if err != nil {
		return nil, err
	}
	if err := f.installLocalSSH(); err != nil {
		return nil, err
	}
	short, shortErr := f.timeActions("short", 400)
	long, longErr := f.timeActions("long", 4000)
	if err := errors.Join(shortErr, longErr); err != nil {
		return nil, err
	}
	var figures []figure
	for i, action := range sessionActions() {
		ratio := figure{
			label: action.label + ": 4,000 steps against 400", value: long[i] / short[i], unit: "times", limit: 2,
			note: fmt.Sprintf("%s ms against %s", number(long[i]), number(short[i])),
		}
		if action.wholeHistory {
			ratio.limit = 0
		}
		figures = append(figures, ratio)
	}
	return figures, nil
}

// newHistoryFixture has a real model's window, and pieces of Go's source, of 26 KiB, for a step to read.
// Every fifth step changes a file instead.
func (b *bench) newHistoryFixture() (*fixture, error) {
	f, err := b.newFixture(lucAgent(b.luc))
	if err != nil {
		return nil, err
	}
	f.World = f.With("LUC_CONTEXT_WINDOW=200000", "LUC_PERMISSION_MODE=auto")
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, fmt.Errorf("find Go's source: %w", err)
	}
	sources, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(goroot)), "src/*/*/*.go"))
	if err != nil {
		return nil, err
	}
	var text []byte
	written := 0
	for _, source := range sources {
		content, err := os.ReadFile(source)
		text = append(text, content...)
		if err == nil && len(text) >= 26<<10 {
			err = os.WriteFile(filepath.Join(f.Repo, fmt.Sprint("source", written)), bytes.ToValidUTF8(text[:26<<10], nil), 0o644)
			text = nil
			written++
		}
		if err != nil {
			return nil, err
		}
	}
	step := 0
	random := rand.New(rand.NewPCG(1, 1))
	f.setScript(func(r *scripted.Request) scripted.Reply {
		if step++; step%(stepsPerTurn+1) == 0 || bytes.Contains(r.Body[max(0, len(r.Body)-400):], []byte(onlyAnswer)) {
			step = 0
			return scripted.Reply{Text: answer}
		}
		if !bytes.Contains(r.Body, []byte(`"tools"`)) { // a summary
			return scripted.Reply{Text: answer}
		}
		if step%5 == 0 {
			return replyWithCall(f.shell(fmt.Sprintf("echo line >>notes%d", random.IntN(200))))
		}
		read := scripted.Tool("Read", map[string]any{"file_path": fmt.Sprint("source", random.IntN(written))})
		return scripted.Reply{Calls: []scripted.Call{read}}
	})
	return f, nil
}

// runLuc runs a command, and returns its output and how long it took, in milliseconds.
func (f *fixture) runLuc(args ...string) (out string, ms float64, err error) {
	began := time.Now()
	output, err := f.command(args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("luc %s: %w: %s", strings.Join(args, " "), err, output)
	}
	return strings.TrimSpace(string(output)), float64(time.Since(began).Microseconds()) / 1000, err
}

func (f *fixture) growSession(name string, steps int) error {
	_, _, err := f.runLuc("-p", "-n", name, onlyAnswer)
	for turn := 0; turn < steps/stepsPerTurn && err == nil; turn++ {
		_, _, err = f.runLuc("-p", "-r", name, "read on")
	}
	return err
}

// timeActions grows a session, and returns the median of each action on it. Each starts from a
// daemon that has just started, and so has nothing in memory.
func (f *fixture) timeActions(name string, steps int) (medians []float64, err error) {
	if err := f.growSession(name, steps); err != nil {
		return nil, err
	}
	for _, action := range sessionActions() {
		runs := historyRuns
		if action.once {
			runs = 1
		}
		took, err := sample(runs, func() (time.Duration, error) { return f.timeAction(action, name) })
		if err != nil {
			return nil, fmt.Errorf("%s: %w", action.label, err)
		}
		medians = append(medians, took.median())
	}
	return medians, nil
}

func (f *fixture) timeAction(action sessionAction, name string) (time.Duration, error) {
	session, err := f.subjectOf(action, name)
	if err != nil {
		return 0, err
	}
	_, _, stopErr := f.runLuc("daemon", "stop")
	_, _, startErr := f.runLuc("daemon", "start")
	began := time.Now()
	err = action.run(f, session)
	return time.Since(began), errors.Join(stopErr, startErr, err)
}

// subjectOf returns the session that an action is to be done with.
func (f *fixture) subjectOf(action sessionAction, name string) (subject, error) {
	client, err := sdk.Dial(f.ctx, f.Options())
	if err != nil {
		return subject{}, err
	}
	defer client.Close()
	if action.onFork {
		name, _, err = f.runLuc("sessions", "fork", name)
	}
	session, getErr := sdk.Call(f.ctx, client, api.SessionGet, api.SessionRef{SessionID: name})
	list, listErr := sdk.Call(f.ctx, client, api.PromptList, api.PromptFilter{SessionID: name, Limit: 1000})
	if err := errors.Join(err, getErr, listErr); err != nil {
		return subject{}, err
	}
	return subject{session, list.Prompts[len(list.Prompts)/2].Seq}, nil
}

// sessionSearchCosts times a search through many sessions, for a text that none has and one that few have.
func sessionSearchCosts(b *bench) ([]figure, error) {
	f, err := b.newHistoryFixture()
	if err != nil {
		return nil, err
	}
	for i := range searchedSessions {
		if _, _, err := f.runLuc("-p", fmt.Sprint("look into ticket ", 1_000_000+i*7)); err != nil {
			return nil, err
		}
	}
	time.Sleep(2 * time.Second) // The index follows the last sessions.
	info, err := os.Stat(filepath.Join(f.Home, "state", "luc.db"))
	if err != nil {
		return nil, err
	}
	var figures []figure
	for query, hits := range map[string]int{"kubernetes ingress": 0, "ticket 1000700": 1, "quokka": 0} {
		var times []float64
		for range historyRuns {
			out, ms, err := f.runLuc("sessions", "search", "--json", query)
			if err := errors.Join(err, equal("sessions found", strings.Count(out, `"last_seq"`), hits)); err != nil {
				return nil, err
			}
			times = append(times, ms)
		}
		slices.Sort(times)
		label := fmt.Sprintf("Search %s sessions (%d MiB) for %q", withCommas(searchedSessions), info.Size()>>20, query)
		figures = append(figures, figure{label: label, value: times[len(times)/2], unit: "ms", limit: 200})
	}
	return figures, nil
}
