package fleet

import (
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/luc-harness/luc/clients/batch"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// execute does one run of the workflow in Temporal's test environment, with a stand-in for running a task.
func execute(input batchInput, runTask func(taskRef) (taskOutcome, error)) *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment().SetTestTimeout(time.Minute)
	env.RegisterActivityWithOptions(runTask, activity.RegisterOptions{Name: runActivity})
	env.RegisterActivityWithOptions(new(activities).failTask, activity.RegisterOptions{Name: failActivity})
	input.WorkerTimeout = time.Minute
	env.ExecuteWorkflow(runBatch, input)
	return env
}

func TestALongBatchCarriesItsPlaceAndItsCostIntoTheNextRun(t *testing.T) {
	var order []int
	runTask := func(ref taskRef) (taskOutcome, error) {
		order = append(order, ref.Index)
		return taskOutcome{UnreportedUSD: 1}, nil
	}
	first := execute(batchInput{Tasks: tasksPerRun + 10, Parallel: 1, BudgetUSD: tasksPerRun + 3}, runTask)
	continued, isContinued := errors.AsType[*workflow.ContinueAsNewError](first.GetWorkflowError())
	if !isContinued {
		t.Fatalf("the first run ended with %v", first.GetWorkflowError())
	}
	var next batchInput
	must(t, converter.GetDefaultDataConverter().FromPayloads(continued.Input, &next))
	var outcome batchOutcome
	must(t, execute(next, runTask).GetWorkflowResult(&outcome))
	if !outcome.BudgetSpent || len(order) != tasksPerRun+3 {
		t.Errorf("got %+v after %d tasks", outcome, len(order))
	}
	for i, index := range order {
		if index != i {
			t.Fatalf("task %d came in place %d", index, i)
		}
	}
}

func TestATaskThatNoWorkerFinishesGetsAResult(t *testing.T) {
	folder, lock, err := batch.Claim(t.TempDir())
	must(t, err)
	defer lock.Close()
	var tasks []batch.Task
	for n := range tasksPerPage + 2 {
		tasks = append(tasks, batch.Task{ID: fmt.Sprint("task-", n)})
	}
	must(t, plan{ID: "plan"}.write(folder, tasks))
	input := batchInput{Folder: folder.Path, Plan: "plan", Tasks: len(tasks), Next: tasksPerPage, Parallel: 1}
	runTask := func(ref taskRef) (taskOutcome, error) {
		if ref.Index == tasksPerPage+1 {
			return taskOutcome{}, errors.New("the disk is full")
		}
		return taskOutcome{}, nil
	}
	must(t, execute(input, runTask).GetWorkflowError())
	result, _ := folder.Result(tasks[tasksPerPage+1].ID)
	if result.State != batch.StateFailed || !strings.Contains(result.Note, "the disk is full") {
		t.Errorf("got %+v", result)
	}

	input.Folder = filepath.Join(t.TempDir(), "not shared")
	var outcome batchOutcome
	must(t, execute(input, func(ref taskRef) (taskOutcome, error) {
		_, err := ref.read()
		return taskOutcome{}, err
	}).GetWorkflowResult(&outcome))
	if !strings.Contains(outcome.Failure, "must be shared") {
		t.Errorf("got %+v", outcome)
	}
}
