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
	historyRuns  = 7
	// searchedSessions have one turn each.
	searchedSessions = 1000
)

// historyCosts times what is done with a session, at one length of its history and at ten times that.
func historyCosts(b *bench) ([]figure, error) {
	f, err := b.newHistoryFixture()
	if err != nil {
		return nil, err
	}
	var figures []figure
	short, shortErr := f.timeSession("short", 400)
	long, longErr := f.timeSession("long", 4000)
	if err := errors.Join(shortErr, longErr); err != nil {
		return nil, err
	}
	for _, what := range []string{"Continue", "Fork", "Rewind", "Remove"} {
		figures = append(figures, figure{
			label: what + ": 4,000 steps against 400", value: long[what] / short[what], unit: "times", limit: 2,
			note: fmt.Sprintf("%s ms against %s", number(long[what]), number(short[what])),
		})
	}
	return figures, nil
}

// newHistoryFixture has a real model's window, and pieces of Go's source, of 26 KiB, for each step to read.
func (b *bench) newHistoryFixture() (*fixture, error) {
	f, err := b.newFixture(lucAgent(b.luc))
	if err != nil {
		return nil, err
	}
	f.World = f.With("LUC_CONTEXT_WINDOW=200000")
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
		if step++; step%(stepsPerTurn+1) == 0 || bytes.Contains(r.Body[max(0, len(r.Body)-400):], []byte("only answer")) {
			step = 0
			return scripted.Reply{Text: answer}
		}
		if !bytes.Contains(r.Body, []byte(`"tools"`)) { // a summary
			return scripted.Reply{Text: answer}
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
	_, _, err := f.runLuc("-p", "-n", name, "only answer")
	for turn := 0; turn < steps/stepsPerTurn && err == nil; turn++ {
		_, _, err = f.runLuc("-p", "-r", name, "read on")
	}
	return err
}

// timeSession grows a session, and returns the median of each action on it. Each starts from a
// daemon that has just started, and so has nothing in memory.
func (f *fixture) timeSession(name string, steps int) (map[string]float64, error) {
	if err := f.growSession(name, steps); err != nil {
		return nil, err
	}
	client, err := sdk.Dial(f.ctx, f.Options())
	if err != nil {
		return nil, err
	}
	defer client.Close()
	prompts, err := sdk.Call(f.ctx, client, api.PromptList, api.PromptFilter{SessionID: name})
	times := map[string][]float64{}
	timed := func(what string, args ...string) string {
		_, _, stopErr := f.runLuc("daemon", "stop")
		_, _, startErr := f.runLuc("daemon", "start")
		out, ms, runErr := f.runLuc(args...)
		times[what] = append(times[what], ms)
		err = errors.Join(err, stopErr, startErr, runErr)
		return out
	}
	for run := 0; run < historyRuns && err == nil; run++ {
		timed("Continue", "-p", "-r", name, "only answer")
		fork := timed("Fork", "sessions", "fork", name)
		timed("Rewind", "sessions", "rewind", fork, fmt.Sprint(prompts.Prompts[run].Seq))
		if err == nil {
			_, _, err = f.runLuc("sessions", "rm", fork)
		}
	}
	timed("Remove", "sessions", "rm", name)
	medians := map[string]float64{}
	for what, all := range times {
		slices.Sort(all)
		medians[what] = all[len(all)/2]
	}
	return medians, err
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
