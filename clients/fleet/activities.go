package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/luc-harness/luc/clients/batch"
)

// The reasons for which a worker stops a task.
var (
	errCancelled  = errors.New("the batch was stopped")
	errReassigned = errors.New("the task was given to another worker, or its batch was terminated")
	errShutDown   = errors.New("its worker was shut down")
)

// activities are what a worker does for the workflow.
type activities struct {
	temporal client.Client
	// runner lacks what comes with each task: its folder and its options.
	runner batch.Runner
	// shutDown ends when the worker is to stop.
	shutDown context.Context
	log      *slog.Logger
}

// runTask gives a task its result. After an error, Temporal has the task begun again, from a fresh clone.
func (a *activities) runTask(ctx context.Context, ref taskRef) (taskOutcome, error) {
	info := activity.GetInfo(ctx)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(a.shutDown, func() { stop(errShutDown) })()
	defer a.keepAlive(info, stop)()

	given, err := ref.read()
	if err != nil {
		return taskOutcome{}, fmt.Errorf("%s: %w", a.runner.Worker, err)
	}
	if _, found := given.folder.Result(given.task.ID); found { // its worker died before it could say so
		return taskOutcome{}, nil
	}
	budget := given.plan.Input.BudgetUSD
	runner := a.runner
	runner.Folder = given.folder
	runner.Options = given.plan.Options
	runner.NeedsPrices = budget > 0

	log := a.log.With("group", given.folder.Group, "task", given.task.ID)
	var outcome taskOutcome
	job := batch.Job{Task: given.task, Restarts: int(info.Attempt) - 1, Notice: func(text string) { log.Info(text) }}
	job.Spent = func(dollars float64) {
		outcome.UnreportedUSD += dollars
		if budget == 0 || outcome.UnreportedUSD < budget/costSteps {
			return
		}
		if a.temporal.SignalWorkflow(ctx, ref.Plan, "", costSignal, outcome.UnreportedUSD) == nil { // else it goes with the next
			outcome.UnreportedUSD = 0
		}
	}
	log.Info("starting", "attempt", info.Attempt)
	err = runner.Run(ctx, job)
	if result, found := given.folder.Result(given.task.ID); found {
		log.Info("ended", "state", result.State)
		return outcome, nil
	}
	log.Warn("unfinished", "why", err)
	outcome.NoPrice = errors.Is(err, batch.ErrNoPrice)
	if outcome.NoPrice || errors.Is(err, errCancelled) {
		return outcome, nil
	}
	return outcome, fmt.Errorf("%s: %w", a.runner.Worker, err)
}

// keepAlive sends heartbeats until the function that it returns is called, and calls stop if Temporal
// says so. activity.RecordHeartbeat would do that too, but it gives the task up when a single
// heartbeat fails, and holds them back for so long that a budget is overrun.
func (a *activities) keepAlive(info activity.Info, stop context.CancelCauseFunc) (end func()) {
	const beatsPerTimeout = 6
	ctx, end := context.WithCancel(context.Background())
	go func() {
		ticker := time.NewTicker(min(info.HeartbeatTimeout/beatsPerTimeout, 5*time.Second))
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			err := a.temporal.RecordActivityHeartbeat(ctx, info.TaskToken)
			if temporal.IsCanceledError(err) {
				stop(errCancelled)
			}
			if isNotFound(err) {
				stop(errReassigned)
			}
		}
	}()
	return end
}

// failTask gives its result to a task that no worker could finish.
func (a *activities) failTask(_ context.Context, ref taskRef, why string) error {
	given, err := ref.read()
	if err != nil {
		return err
	}
	failure := fmt.Errorf("no worker finished it in %d attempts; the last: %s", maxAttempts, why)
	return given.folder.Fail(given.task, "", maxAttempts-1, failure)
}

func isNotFound(err error) bool {
	_, notFound := errors.AsType[*serviceerror.NotFound](err)
	return notFound
}
