package fleet

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/batch"
)

// monitor shows how a workflow goes. The results come from the folder, and what is running from Temporal.
type monitor struct {
	Submission
	workflowID string
	// unfinished has the ids of the tasks whose result has not been shown.
	unfinished map[string]bool
	running    int
	spent      float64
	// told has the failures that were shown.
	told map[string]bool
}

// showProgress updates the display until the function that it returns is called.
func (s Submission) showProgress(ctx context.Context, workflowID string) (stop func()) {
	m := &monitor{Submission: s, workflowID: workflowID, unfinished: map[string]bool{}, told: map[string]bool{}}
	for _, result := range s.Folder.Results(s.Tasks) {
		if result.State == batch.StateUnfinished {
			m.unfinished[result.ID] = true
		}
		m.addCost(result)
	}
	s.Progress.Begin(s.Folder, s.Tasks, len(m.unfinished))
	s.Progress.Notice("the workflow is " + workflowID)

	ctx, cancel := context.WithCancel(ctx)
	var group sync.WaitGroup
	group.Go(func() { m.run(ctx) })
	return func() {
		cancel()
		group.Wait()
		m.showResults()
	}
}

func (m *monitor) run(ctx context.Context) {
	// Only a worker polls for workflows all the time. One that is busy does not poll for activities.
	queue, err := m.Temporal.DescribeTaskQueue(ctx, m.Queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	if err == nil && len(queue.GetPollers()) == 0 {
		m.Progress.Notice(fmt.Sprintf("no worker is on the queue %s yet; start one with `luc-fleet worker`", m.Queue))
	}
	ticker := time.NewTicker(2 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			m.showResults()
			m.showActivities(ctx)
		}
	}
}

func (m *monitor) showResults() {
	entries, _ := os.ReadDir(m.Folder.Path) // the report says what is missing
	for _, entry := range entries {
		if !m.unfinished[entry.Name()] {
			continue
		}
		if result, found := m.Folder.Result(entry.Name()); found {
			delete(m.unfinished, result.ID)
			m.addCost(result)
			m.Progress.Finished(result)
		}
	}
}

func (m *monitor) addCost(result batch.Result) {
	if result.CostUSD != nil {
		m.spent += *result.CostUSD
		m.Progress.Spent(m.spent)
	}
}

// showActivities counts the tasks that run, and says why any is begun again.
func (m *monitor) showActivities(ctx context.Context) {
	described, err := m.Temporal.DescribeWorkflow(ctx, m.workflowID, "")
	if err != nil {
		return
	}
	running := 0
	for _, pending := range described.RawResponse.GetPendingActivities() {
		if pending.GetState() != enums.PENDING_ACTIVITY_STATE_SCHEDULED {
			running++
		}
		failure := pending.GetLastFailure().GetMessage()
		if pending.GetLastFailure().GetTimeoutFailureInfo() != nil {
			failure = "its worker has stopped answering"
		}
		if failure != "" && !m.told[failure] {
			m.told[failure] = true
			m.Progress.Notice("a task starts again: " + render.Line(failure, 400))
		}
	}
	m.Progress.Running(running - m.running)
	m.running = running
}
