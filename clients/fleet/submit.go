package fleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/batch"
)

// ErrDetached, as the cause of a Submission's context, ends the wait and leaves the batch running.
var ErrDetached error = detached{}

type detached struct{}

func (detached) Error() string { return "the batch goes on; the same command follows it again" }
func (detached) Unwrap() error { return context.Canceled }

// Submission is one `luc-fleet run`.
type Submission struct {
	Temporal client.Client
	Queue    string
	// WorkerTimeout is how long a worker may be silent before its tasks are begun again elsewhere.
	WorkerTimeout time.Duration
	Folder        *batch.Folder
	Tasks         []batch.Task
	batch.Settings
	Progress *batch.Progress
}

// Run has the workers do what is unfinished, or follows them if an earlier run of the same command
// has asked them to. When ctx ends, it stops them.
func (s Submission) Run(ctx context.Context) (batch.Report, error) {
	if slices.ContainsFunc(s.Tasks, batch.Task.HasLogin) {
		s.Progress.Notice("a login in the address of a repo is not sent to the workers; their git needs credentials of its own")
	}
	p, err := s.plan(ctx)
	if err != nil {
		return batch.Report{}, err
	}
	var stopped error
	switch {
	case p.Input.Tasks == 0:
	case s.MaxTotalCostUSD > 0 && p.Input.BudgetUSD <= 0:
		stopped = batch.ErrBudget
	default:
		stopped, err = s.see(ctx, p)
	}
	if err != nil {
		return batch.Report{}, err
	}
	if err := os.RemoveAll(s.Folder.FleetDir()); err != nil {
		return batch.Report{}, err
	}
	spent, err := s.Folder.Spent()
	return batch.Report{Results: s.Folder.Results(s.Tasks), SpentUSD: spent, Stopped: stopped}, err
}

// plan returns the plan that the same command has left, or else makes a new one.
func (s Submission) plan(ctx context.Context) (plan, error) {
	request, err := digest(s.Tasks, s.Settings, s.Queue, s.WorkerTimeout)
	if err != nil {
		return plan{}, err
	}
	earlier, status, err := s.earlierPlan(ctx)
	isRunning := status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING
	switch {
	case err != nil:
		return plan{}, err
	case earlier.Request == request && (isRunning || status == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED):
		return earlier, nil
	case isRunning:
		return plan{}, api.Errorf(api.CodeInvalidParams, "the fleet is still working on %s, with other tasks or flags; "+
			"follow it with the command that began it, or stop it with `temporal workflow cancel -w %s`", s.Folder.Path, earlier.ID)
	}

	pending, err := s.Folder.Pending(s.Tasks, s.Retry, s.Progress.Notice)
	if err != nil {
		return plan{}, err
	}
	p := plan{ID: newPlanID(s.Folder), Request: request, Options: s.Options}
	p.Input = batchInput{Folder: s.Folder.Path, Plan: p.ID, Tasks: len(pending), Parallel: s.Parallel, WorkerTimeout: s.WorkerTimeout}
	if s.MaxTotalCostUSD > 0 {
		spent, err := s.Folder.Spent()
		if err != nil {
			return plan{}, err
		}
		p.Input.BudgetUSD = api.Dollars(s.MaxTotalCostUSD - spent)
	}
	return p, p.write(s.Folder, pending)
}

// earlierPlan returns the plan of a run that did not see its end, and how its workflow stands.
// The status is unspecified if there is no such plan or workflow.
func (s Submission) earlierPlan(ctx context.Context) (p plan, status enums.WorkflowExecutionStatus, err error) {
	err = batch.ReadJSON(planPath(s.Folder), &p)
	if errors.Is(err, fs.ErrNotExist) {
		return p, status, nil
	}
	if err != nil {
		return p, status, err
	}
	described, err := s.Temporal.DescribeWorkflow(ctx, p.ID, "")
	if isNotFound(err) {
		return p, status, nil
	}
	if err != nil {
		return p, status, err
	}
	return p, described.Status, nil
}

// see starts a plan's workflow, unless that was done before, and waits for its end. stopped is why it ended early.
func (s Submission) see(ctx context.Context, p plan) (stopped, err error) {
	uncancelled := context.WithoutCancel(ctx)
	options := client.StartWorkflowOptions{
		ID:                    p.ID,
		TaskQueue:             s.Queue,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
	}
	run, err := s.Temporal.ExecuteWorkflow(uncancelled, options, batchWorkflow, p.Input)
	if err != nil {
		return nil, fmt.Errorf("cannot start the batch: %w", err)
	}
	defer s.showProgress(uncancelled, p.ID)()

	var outcome batchOutcome
	err = run.Get(ctx, &outcome)
	if err != nil && ctx.Err() != nil {
		if cause := context.Cause(ctx); errors.Is(cause, ErrDetached) {
			return nil, cause
		}
		return context.Canceled, s.cancel(uncancelled, p.ID)
	}
	switch {
	case temporal.IsCanceledError(err) || temporal.IsTerminatedError(err):
		return context.Canceled, nil
	case err != nil:
		return nil, fmt.Errorf("lost sight of the batch, which the same command follows again: %w", err)
	case outcome.NoPrice:
		return batch.ErrNoPrice, nil
	case outcome.BudgetSpent:
		return batch.ErrBudget, nil
	case outcome.Failure != "":
		return errors.New(outcome.Failure), nil
	}
	return nil, nil
}

// cancel stops a workflow, and waits for the workers to stop its tasks. Only a worker can end a
// cancelled workflow, so one that none attends to is terminated.
func (s Submission) cancel(ctx context.Context, id string) error {
	s.Progress.Notice("stopping the tasks that are running")
	err := s.Temporal.CancelWorkflow(ctx, id, "")
	if err == nil {
		grace, cancel := context.WithTimeout(ctx, s.WorkerTimeout)
		defer cancel()
		_ = s.Temporal.GetWorkflow(grace, id, "").Get(grace, nil) // however it has ended
		err = s.Temporal.TerminateWorkflow(ctx, id, "", "no worker attended to its cancellation")
	}
	if err != nil && !isNotFound(err) { // a workflow that has ended is not found
		return fmt.Errorf("the batch could not be stopped, and may go on: %w", err)
	}
	return nil
}
