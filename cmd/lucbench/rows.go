package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/chaos"
	"github.com/luc-harness/luc/cmd/internal/scripted"
	"github.com/luc-harness/luc/cmd/internal/strain"
)

// row is one experiment on luc alone. It fails unless the work that it timed was really done.
type row struct {
	name    string
	measure func(*bench) ([]figure, error)
	// scalable says that the row has a size, which -scale multiplies.
	scalable bool
	// slow says that the row runs only when it is named.
	slow bool
}

// rowsAt returns the rows that can run at a scale.
func rowsAt(scale int) []row {
	all := []row{
		{name: "warm", measure: warmStart, scalable: true},
		{name: "cold", measure: coldStart, scalable: true},
		{name: "read", measure: onBothWires(readGaps), scalable: true},
		{name: "shell", measure: onBothWires(shellGap), scalable: true},
		{name: "ten", measure: tenWaiting, scalable: true},
		{name: "checkpoints", measure: checkpointCosts, scalable: true},
		{name: "board", measure: boardCosts, scalable: true},
		{name: "start", measure: startInLargeRepository, scalable: true},
		{name: "history", measure: historyCosts, slow: true},
		{name: "sessions", measure: sessionSearchCosts, slow: true},
		{name: "crashes", measure: manyCrashes},
		{name: "limits", measure: limitsUnderMemoryCap, slow: true},
	}
	return slices.DeleteFunc(all, func(r row) bool { return scale > 1 && !r.scalable })
}

func rowNames(scale int) []string {
	var names []string
	for _, r := range rowsAt(scale) {
		names = append(names, r.name)
	}
	return names
}

func (r row) run(ctx context.Context, luc string, scale int) ([]figure, error) {
	var figures []figure
	err := withBench(ctx, luc, func(b *bench) (err error) {
		b.scale = scale
		figures, err = r.measure(b)
		return err
	})
	if scale > 1 { // The targets are for the usual sizes.
		for i := range figures {
			figures[i].limit = 0
		}
	}
	return figures, err
}

func onBothWires(measure func(*bench, scripted.Wire) ([]figure, error)) func(*bench) ([]figure, error) {
	return func(b *bench) ([]figure, error) {
		var all []figure
		for _, wire := range []scripted.Wire{scripted.Anthropic, scripted.Chat} {
			figures, err := measure(b, wire)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", wire, err)
			}
			for _, f := range figures {
				f.label += ", " + string(wire)
				all = append(all, f)
			}
		}
		return all, nil
	}
}

// newLucFixture returns a fixture in which luc speaks wire, and runs with its default flags and the given ones.
func (b *bench) newLucFixture(wire scripted.Wire, flags ...string) (*fixture, error) {
	luc := lucAgent(b.luc)
	luc.wire = wire
	luc.oneShot = slices.Concat(flags, []string{"-p"})
	return b.newFixture(luc)
}

func warmStart(b *bench) ([]figure, error) {
	f, err := b.newLucFixture(scripted.Chat)
	if err != nil {
		return nil, err
	}
	if err := f.fillRepository(repositoryFiles * b.scale); err != nil {
		return nil, err
	}
	if _, err := f.timeShortAnswer(); err != nil { // This run starts the daemon.
		return nil, err
	}
	took, err := sample(51, f.timeShortAnswer)
	if err != nil {
		return nil, err
	}
	return []figure{{label: "One prompt, one short answer: start to exit", value: took.median(), unit: "ms"}}, nil
}

func coldStart(b *bench) ([]figure, error) {
	f, err := b.newLucFixture(scripted.Chat)
	if err != nil {
		return nil, err
	}
	if err := f.fillRepository(repositoryFiles * b.scale); err != nil {
		return nil, err
	}
	took, err := sample(21, func() (time.Duration, error) {
		if err := f.emptyHome(); err != nil {
			return 0, err
		}
		return f.timeShortAnswer()
	})
	if err != nil {
		return nil, err
	}
	return []figure{{label: "The same in an empty home, with no daemon", value: took.median(), unit: "ms"}}, nil
}

// roundGaps holds the gaps of the first and the last rounds of several sessions.
type roundGaps struct {
	first, last durations
	lastRequest *scripted.Request
}

// measureRounds runs a model's rounds in each of three sessions.
func (b *bench) measureRounds(wire scripted.Wire, model *roundsModel) (roundGaps, error) {
	var g roundGaps
	f, err := b.newLucFixture(wire, "--permission-mode", "auto", "--max-turns", strconv.Itoa(model.count+1))
	if err != nil {
		return g, err
	}
	for range 3 {
		gaps, lastRequest, err := f.runRounds(model)
		if err != nil {
			return g, err
		}
		if err := f.checkCallsSucceeded(model.count); err != nil {
			return g, err
		}
		g.first = append(g.first, gaps[:medianRounds]...)
		g.last = append(g.last, gaps[len(gaps)-medianRounds:]...)
		g.lastRequest = lastRequest
	}
	return g, nil
}

// checkCallsSucceeded requires the log of luc's newest session to hold so many successful calls.
func (f *fixture) checkCallsSucceeded(want int) error {
	client, err := sdk.Dial(f.ctx, f.Options())
	if err != nil {
		return err
	}
	defer client.Close()
	page, err := sdk.Call(f.ctx, client, api.SessionList, api.ListParams{Limit: 1})
	if err != nil {
		return err
	}
	if len(page.Sessions) == 0 {
		return errors.New("no session is listed")
	}
	succeeded := 0
	for event, err := range client.History(f.ctx, page.Sessions[0].ID) {
		if err != nil {
			return err
		}
		payload, err := event.Payload()
		if err != nil {
			return err
		}
		if result, ok := payload.(api.ToolFinished); ok && result.Status == api.ToolOK && result.ExitCode == 0 {
			succeeded++
		}
	}
	return equal("calls that succeeded", succeeded, want)
}

func lastRoundsLabel(rounds int) string {
	return "rounds " + withCommas(rounds-medianRounds+1) + "-" + withCommas(rounds)
}

func readGaps(b *bench, wire scripted.Wire) ([]figure, error) {
	rounds := 200 * b.scale
	g, err := b.measureRounds(wire, lucAgent(b.luc).readingModel(rounds))
	if err != nil {
		return nil, err
	}
	history := number(float64(len(g.lastRequest.Body))/1e6) + " MB of history"
	return []figure{
		{label: "Gap per read, rounds 1-20", value: g.first.median(), unit: "ms", limit: 1},
		{label: "Gap per read, " + lastRoundsLabel(rounds), value: g.last.median(), unit: "ms", limit: 1.5, note: history},
	}, nil
}

func shellGap(b *bench, wire scripted.Wire) ([]figure, error) {
	const command = "/bin/true"
	rounds := 100 * b.scale
	call := lucAgent(b.luc).shell(command)
	g, err := b.measureRounds(wire, &roundsModel{count: rounds, call: func(int) (scripted.Call, string) { return call, "" }})
	if err != nil {
		return nil, err
	}
	bare, err := sample(len(g.last), func() (time.Duration, error) {
		cmd := exec.Command("bash", "-c", command)
		cmd.Env = []string{} // As in a fixture, the user's locale and BASH_ENV must cost nothing.
		began := time.Now()
		err := cmd.Run()
		return time.Since(began), err
	})
	if err != nil {
		return nil, err
	}
	return []figure{{
		label: "Gap per shell command, " + lastRoundsLabel(rounds),
		value: g.last.median(),
		unit:  "ms",
		limit: bare.median() + 2.5,
		note:  "a bare `bash -c` takes " + number(bare.median()),
	}}, nil
}

func tenWaiting(b *bench) ([]figure, error) {
	f, err := b.newLucFixture(scripted.Chat)
	if err != nil {
		return nil, err
	}
	sessions := 10 * b.scale
	mib, processes, err := f.waitingMemory(sessions)
	return []figure{{
		label: withCommas(sessions) + " `luc -p` waiting on the model: PSS",
		value: mib,
		unit:  "MiB",
		note:  fmt.Sprintf("processes: %d", processes),
	}}, err
}

// manyCrashes fails if anything is lost, repeated, orphaned or stuck, so its figure can only be zero.
func manyCrashes(b *bench) ([]figure, error) {
	const seed, crashes = 1, 1000
	r, err := chaos.Run(b.ctx, b.luc, seed, crashes)
	const note = "%d events seen, %d commands, %d approvals, %d queued prompts, %d calls interrupted, %d subagents, %d expansions; " +
		"%d undos and redos acknowledged and %d cut short, %d terminals killed, %d lines typed, %d background tasks; side effects by kind: %v"
	return []figure{{
		label: fmt.Sprintf("%d `kill -9`: events lost, commands or hooks repeated, orphans, stuck sessions, "+
			"half-done undos, wrong rows on the board", r.Crashes),
		unit: "of each",
		note: fmt.Sprintf(note, r.EventsSeen, r.Commands, r.Approvals, r.Queued, r.Interrupted, r.Subagents, r.Expansions,
			r.Restores, r.RestoresCutShort, r.TerminalsKilled, r.LinesTyped, r.BackgroundTasks, r.Effects),
	}}, err
}

// limitsUnderMemoryCap fails if any trial does. Its figures have no target, since
// they count pages of the database, which the system can drop.
func limitsUnderMemoryCap(b *bench) ([]figure, error) {
	var figures []figure
	var failures []error
	for _, trial := range strain.Trials() {
		result, err := trial.Run(b.ctx, b.luc)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", trial.Name, err))
		}
		figures = append(figures, figure{
			label: "peak memory: " + trial.Name,
			value: float64(result.PeakMiB),
			unit:  "MiB",
			note:  fmt.Sprintf("%d turns of a neighbour", result.NeighbourTurns),
		})
	}
	return figures, errors.Join(failures...)
}
