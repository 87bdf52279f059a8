package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// comparedRow is a row that every agent runs.
type comparedRow struct {
	name    string
	metrics []metric
	// prepare makes an agent ready. It returns nil for an agent that cannot take part.
	prepare func(*fixture) (trial, error)
}

// trial is one run. It returns a value for each metric, and fails unless the
// work was really done.
type trial func() ([]float64, error)

// metric is a line of the comparison. Less is better.
type metric struct {
	label, unit string
	// target is the least factor by which luc must beat the best peer; 0 means none.
	target float64
}

func comparedRows() []comparedRow {
	return []comparedRow{
		{"warm", []metric{
			{"One prompt, one short answer: start to exit", "ms", 8},
			{"CPU time of that", "ms", 0},
		}, afterWarmUp(func(f *fixture) ([]float64, error) { return f.timeReply(scripted.Reply{Text: answer}) })},
		{"cold", []metric{
			{"First run in an empty home: start to exit", "ms", 6},
			{"First request", "KB", 0},
			{"Tools in it", "", 0},
		}, withoutWarmUp(firstRun)},
		{"read", []metric{
			{"Gap per file-read round, rounds 1-20", "ms", 8},
			{"Gap per file-read round, rounds 181-200", "ms", 8},
			{"History by then", "MB", 0},
		}, withoutWarmUp(readRounds)},
		{"shell", []metric{{"Gap per shell round, rounds 81-100", "ms", 2.5}}, withoutWarmUp(shellRounds)},
		{"deltas", []metric{
			{"50,000 five-byte deltas: start to exit", "ms", 3},
			{"CPU time of that", "ms", 0},
		}, afterWarmUp(func(f *fixture) ([]float64, error) { return f.timeReply(replyInDeltas(50_000)) })},
		{"ten", []metric{{"Ten sessions waiting on the model: PSS", "MiB", 5}}, afterWarmUp(tenSessions)},
		{"server", []metric{
			{"Server mode: new session to first request", "ms", 1},
			{"Server mode: next prompt to its request", "ms", 1},
			{"Server mode: gap per file-read round", "ms", 1},
		}, serverMode},
		batchRow(),
	}
}

func withoutWarmUp(run func(*fixture) ([]float64, error)) func(*fixture) (trial, error) {
	return func(f *fixture) (trial, error) {
		return func() ([]float64, error) { return run(f) }, nil
	}
}

// afterWarmUp begins with a run that fills the home and starts the daemon, if the agent has one.
func afterWarmUp(run func(*fixture) ([]float64, error)) func(*fixture) (trial, error) {
	return func(f *fixture) (trial, error) {
		if _, err := f.timeShortAnswer(); err != nil {
			return nil, err
		}
		return withoutWarmUp(run)(f)
	}
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// timeReply returns the time of a run, and its CPU time with that of the daemon.
func (f *fixture) timeReply(reply scripted.Reply) ([]float64, error) {
	daemon, err := f.daemonPIDs()
	if err != nil {
		return nil, err
	}
	if f.serviceFile != "" && len(daemon) == 0 {
		return nil, errors.New("the background service was not found")
	}
	before := cpuTime(withDescendants(daemon...))
	p, took, err := f.runToEnd(func(*scripted.Request) scripted.Reply { return reply }, reply.Text, 1)
	time.Sleep(20 * time.Millisecond) // What the daemon does after its client has gone counts too.
	daemonCPU := cpuTime(withDescendants(daemon...)) - before
	return []float64{milliseconds(took), milliseconds(p.cpu + daemonCPU)}, err
}

func firstRun(f *fixture) ([]float64, error) {
	if err := f.emptyHome(); err != nil {
		return nil, err
	}
	model := &roundsModel{}
	_, took, err := f.runToEnd(model.script, answer, 1)
	if err != nil {
		return nil, err
	}
	_, request := model.take()
	var sent struct{ Tools []json.RawMessage }
	err = json.Unmarshal(request.Body, &sent)
	return []float64{milliseconds(took), float64(len(request.Body)) / 1e3, float64(len(sent.Tools))}, err
}

func readRounds(f *fixture) ([]float64, error) {
	all, last, err := f.runRounds(f.readingModel(200))
	if err != nil {
		return nil, err
	}
	return []float64{all[:medianRounds].median(), all[len(all)-medianRounds:].median(), float64(len(last.Body)) / 1e6}, nil
}

// shellRounds runs a program whose output proves that it ran: an error that
// quotes the command has two spaces.
func shellRounds(f *fixture) ([]float64, error) {
	all, _, err := f.runRounds(&roundsModel{count: 100, call: func(round int) (scripted.Call, string) {
		return f.shell(fmt.Sprintf("/bin/echo round  %d", round)), fmt.Sprintf("round %d", round)
	}})
	if err != nil {
		return nil, err
	}
	return []float64{all[len(all)-medianRounds:].median()}, nil
}

func tenSessions(f *fixture) ([]float64, error) {
	mib, _, err := f.waitingMemory(10)
	return []float64{mib}, err
}
