package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// ErrBudget says that a batch has cost what it may.
var ErrBudget = errors.New("the budget is spent")

// Settings are the flags of a run.
type Settings struct {
	// Parallel is the most tasks that run at once.
	Parallel int `json:"parallel"`
	// MaxTotalCostUSD, unless 0, is what all runs of the batch may cost together.
	MaxTotalCostUSD float64 `json:"max_total_cost_usd,omitempty"`
	// Retry says to run again the tasks that have a result, but did not complete.
	Retry   bool            `json:"retry,omitempty"`
	Options api.TurnOptions `json:"options"`
}

// localRun is a run of a batch on this machine.
type localRun struct {
	Settings
	runner   *Runner
	progress *Progress
	// stop ends the run, and says why.
	stop context.CancelCauseFunc

	mu    sync.Mutex
	spent float64
	// failures has, by task, the error that has left it unfinished.
	failures map[string]error
}

// Run does what is unfinished of some tasks, on the daemon of client. When ctx ends or the budget is
// spent, it stops the tasks that run, and the next run goes on with them.
func Run(ctx context.Context, client *sdk.Client, folder *Folder, tasks []Task, settings Settings, progress *Progress) (Report, error) {
	if exists(folder.FleetDir()) {
		return Report{}, refuse("a fleet may still be working on %s; run `luc-fleet run` again to see that through, or remove %s",
			folder.Path, folder.FleetDir())
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	watch, err := StartWatch(ctx, client, stop)
	if err != nil {
		return Report{}, err
	}
	runner := &Runner{
		Daemon: client.Options(), Watch: watch, Folder: folder, Options: settings.Options,
		Clones: folder.private("clones"), NeedsPrices: settings.MaxTotalCostUSD > 0,
	}
	l := &localRun{Settings: settings, runner: runner, progress: progress, stop: stop, failures: map[string]error{}}
	jobs, err := l.plan(ctx, tasks)
	if err != nil {
		return Report{}, err
	}
	progress.Begin(folder, tasks, len(jobs))
	l.spend(0)

	var group errgroup.Group
	group.SetLimit(settings.Parallel)
	for _, job := range jobs {
		group.Go(func() error {
			l.runJob(ctx, job)
			return nil
		})
	}
	_ = group.Wait() // failures has the errors
	progress.End()

	report := Report{Results: folder.Results(tasks), SpentUSD: l.spent, Stopped: context.Cause(ctx)}
	for i, result := range report.Results {
		if failure := l.failures[result.ID]; failure != nil && result.State == StateUnfinished {
			report.Results[i].Note = failure.Error()
		}
	}
	return report, nil
}

// plan returns the jobs of the run. Those that an earlier run has begun come first, since they may still be running.
func (l *localRun) plan(ctx context.Context, tasks []Task) ([]Job, error) {
	unfinished, err := l.reviewAttempts(ctx, tasks)
	if err != nil {
		return nil, err
	}
	pending, err := l.runner.Folder.Pending(tasks, l.Retry, l.progress.Notice)
	if err != nil {
		return nil, err
	}
	var begun, fresh []Job
	for _, task := range pending {
		job := Job{Task: task, Spent: l.spend, Notice: l.progress.Notice, unfinished: unfinished[task.ID]}
		if job.unfinished != nil {
			begun = append(begun, job)
		} else {
			fresh = append(fresh, job)
		}
	}
	return slices.Concat(begun, fresh), nil
}

// reviewAttempts counts what earlier runs have spent, and returns their attempts that can go on, by task.
// It clears away the others: those of a line that has changed, and those that lack only their clearing away.
func (l *localRun) reviewAttempts(ctx context.Context, tasks []Task) (map[string]*attempt, error) {
	folder := l.runner.Folder
	attempts, err := folder.attempts()
	if err != nil {
		return nil, err
	}
	fingerprints := map[string]string{}
	for _, task := range tasks {
		fingerprints[task.ID] = task.fingerprint()
	}
	unfinished := map[string]*attempt{}
	for _, a := range attempts {
		if !a.Closed && a.Worker == "" {
			fingerprint, isInFile := fingerprints[a.TaskID]
			_, hasResult := folder.Result(a.TaskID)
			wanted := !hasResult && (fingerprint == a.Fingerprint || !isInFile)
			if err := l.review(ctx, a, wanted); err != nil {
				return nil, fmt.Errorf("cannot take over the task %s from an earlier run: %w", a.TaskID, err)
			}
			if !a.Closed {
				unfinished[a.TaskID] = a
			}
		}
		l.spent += a.CostUSD
	}
	return unfinished, nil
}

// review brings the cost of an open attempt up to date. It abandons one that is not wanted, or whose session was deleted.
func (l *localRun) review(ctx context.Context, a *attempt, wanted bool) error {
	return l.runner.withAttempt(ctx, Job{Spent: func(float64) {}, unfinished: a}, a, func(t *taskRun) error {
		session, found, err := t.find(ctx)
		switch {
		case err != nil:
			return err
		case !wanted || !found && a.SessionID != "":
			return t.abandon(ctx)
		}
		return t.noteCost(session)
	})
}

func (l *localRun) spend(dollars float64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spent = api.Dollars(l.spent + dollars)
	l.progress.Spent(l.spent)
	if l.MaxTotalCostUSD > 0 && l.spent >= l.MaxTotalCostUSD {
		l.stop(ErrBudget)
	}
}

func (l *localRun) runJob(ctx context.Context, job Job) {
	if ctx.Err() != nil && job.unfinished == nil { // one that was begun must still be stopped, or collected
		return
	}
	l.progress.Running(1)
	err := l.runner.Run(ctx, job)
	l.progress.Running(-1)
	if errors.Is(err, ErrNoPrice) {
		l.stop(ErrNoPrice)
	}
	if result, found := l.runner.Folder.Result(job.ID); found {
		l.progress.Finished(result)
	}
	if err != nil && !errors.Is(err, context.Cause(ctx)) {
		l.progress.Notice(job.ID + ": " + err.Error())
		l.mu.Lock()
		defer l.mu.Unlock()
		l.failures[job.ID] = err
	}
}
