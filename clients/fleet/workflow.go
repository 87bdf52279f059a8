package fleet

import (
	"cmp"
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/luc-harness/luc/api/render"
)

// The names that Temporal knows. A running workflow is replayed by whichever worker gets it, so a change
// to the order of its steps needs a new name, or workflow.GetVersion.
const (
	batchWorkflow = "luc-batch"
	runActivity   = "luc-run-task"
	failActivity  = "luc-fail-task"
	costSignal    = "cost"
)

const (
	// tasksPerRun keeps a history far below Temporal's limits of 51,200 events and 2,000 pending
	// activities. The workflow continues as new when that many tasks have all ended.
	tasksPerRun = 1000
	// costSteps is into how many parts a budget is cut. A running task reports its cost whenever
	// that has risen by one part, which bounds the number of signals.
	costSteps = 1000
	// maxAttempts is how often a task is begun whose workers keep dying or failing.
	maxAttempts = 10
	// longestTask stands for no limit, which Temporal does not allow. --timeout is the daemon's to keep.
	longestTask = 365 * 24 * time.Hour
)

// batchInput is the input of the workflow, and all that it carries from one run to the next.
type batchInput struct {
	Folder string `json:"folder"`
	Plan   string `json:"plan"`
	// Tasks is the number of tasks in the plan, and Next the index of the first that has not been begun.
	Tasks    int `json:"tasks"`
	Next     int `json:"next"`
	Parallel int `json:"parallel"`
	// BudgetUSD is what the plan may cost, or 0 for no limit.
	BudgetUSD     float64       `json:"budget_usd,omitempty"`
	WorkerTimeout time.Duration `json:"worker_timeout"`
	Outcome       batchOutcome  `json:"outcome"`
}

// batchOutcome is the result of the workflow.
type batchOutcome struct {
	// SpentUSD is what tasks have reported.
	SpentUSD    float64 `json:"spent_usd"`
	BudgetSpent bool    `json:"budget_spent,omitempty"`
	NoPrice     bool    `json:"no_price,omitempty"`
	// Failure is about the first task for which no worker could write any result.
	Failure string `json:"failure,omitempty"`
}

// taskOutcome is the result of runActivity.
type taskOutcome struct {
	// UnreportedUSD is the part of the task's cost that it has not signalled.
	UnreportedUSD float64 `json:"unreported_usd,omitempty"`
	NoPrice       bool    `json:"no_price,omitempty"`
}

// batchRun is one run of the workflow. Temporal runs its goroutines one at a time.
type batchRun struct {
	batchInput
	running int
	// stop cancels the tasks.
	stop workflow.CancelFunc
}

func runBatch(ctx workflow.Context, input batchInput) (batchOutcome, error) {
	work, stop := workflow.WithCancel(ctx)
	b := &batchRun{batchInput: input, stop: stop}
	costs := workflow.GetSignalChannel(ctx, costSignal)
	workflow.Go(ctx, func(ctx workflow.Context) {
		for dollars := 0.0; costs.Receive(ctx, &dollars); {
			b.spend(dollars)
		}
	})

	for end := min(b.Next+tasksPerRun, b.Tasks); b.Next < end; b.Next++ {
		err := workflow.Await(work, func() bool { return b.running < b.Parallel })
		if err != nil || work.Err() != nil {
			break
		}
		task := taskRef{Folder: b.Folder, Plan: b.Plan, Index: b.Next}
		b.running++
		workflow.Go(work, func(ctx workflow.Context) {
			b.runTask(ctx, task)
			b.running--
		})
	}
	uncancelled, _ := workflow.NewDisconnectedContext(ctx)
	err := workflow.Await(uncancelled, func() bool { return b.running == 0 && costs.Len() == 0 })
	switch {
	case err != nil || ctx.Err() != nil:
		return b.Outcome, cmp.Or(err, ctx.Err())
	case work.Err() != nil || b.Next == b.Tasks:
		return b.Outcome, nil
	}
	return b.Outcome, workflow.NewContinueAsNewError(ctx, batchWorkflow, b.batchInput)
}

func (b *batchRun) spend(dollars float64) {
	b.Outcome.SpentUSD += dollars
	if b.BudgetUSD > 0 && b.Outcome.SpentUSD >= b.BudgetUSD {
		b.Outcome.BudgetSpent = true
		b.stop()
	}
}

// runTask sees to it that a task has a result, unless the batch is stopped first.
func (b *batchRun) runTask(ctx workflow.Context, task taskRef) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestTask,
		HeartbeatTimeout:    b.WorkerTimeout,
		WaitForCancellation: true,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: maxAttempts, MaximumInterval: b.WorkerTimeout},
	})
	var outcome taskOutcome
	err := workflow.ExecuteActivity(ctx, runActivity, task).Get(ctx, &outcome)
	b.spend(outcome.UnreportedUSD)
	if outcome.NoPrice {
		b.Outcome.NoPrice = true
		b.stop()
	}
	if err == nil || ctx.Err() != nil {
		return
	}
	why := render.Shorten(cmp.Or(errors.Unwrap(err), err).Error(), 500)
	err = workflow.ExecuteActivity(ctx, failActivity, task, why).Get(ctx, nil)
	if err != nil && ctx.Err() == nil {
		b.Outcome.Failure = cmp.Or(b.Outcome.Failure, why)
	}
}
