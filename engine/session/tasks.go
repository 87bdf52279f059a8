package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

const (
	// maxRunning bounds a session's jobs at one time, and its subagents unless a plan says otherwise.
	maxRunning = 16
	maxTasks   = 10_000
	// maxResultBytes bounds a task's result, and maxMailedBytes the part of it that mail holds.
	maxResultBytes = 1 << 20
	maxMailedBytes = 16 << 10
)

// Tasks is a session's list of jobs, subagents, teams and to-do items. A task is named
// by its id. A subagent may also be named by its name or by its session's id.
type Tasks struct {
	recorder *recorder
	runner   *runner
	mailbox  *Mailbox
}

// List returns the tasks, oldest first.
func (ts *Tasks) List() ([]api.Task, error) {
	var tasks []api.Task
	err := ts.recorder.change(func() error {
		tasks = append([]api.Task{}, ts.recorder.state.tasks...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return tasks, ts.mailbox.sync() // whoever sees a task's end also sees the turn that it wakes
}

// Get returns one task.
func (ts *Tasks) Get(ref string) (api.Task, error) {
	return ts.Change(ref, func(*api.Task) error { return nil })
}

// Add records a task under a new id, if the limits allow it. It does not wait for the disk.
func (ts *Tasks) Add(task api.Task) (api.Task, error) {
	rec := ts.recorder
	_, err := rec.withState(func() error {
		if len(rec.state.tasks) >= maxTasks {
			return api.Errorf(api.CodeOverLimit, "the session has had its limit of %d tasks; go on in a new one", maxTasks)
		}
		if err := ts.checkRoom(task); err != nil {
			return err
		}
		task.ID = fmt.Sprintf("%s-%d", task.Kind, len(rec.state.tasks)+1)
		rec.record(rec.state.turnID(), api.TaskUpdated{Task: task})
		return nil
	})
	return task, err
}

// CanAdd says why Add would refuse a task now.
func (ts *Tasks) CanAdd(task api.Task) error {
	return ts.recorder.change(func() error { return ts.checkRoom(task) })
}

// Change records what change makes of a task, unless that fails.
func (ts *Tasks) Change(ref string, change func(*api.Task) error) (task api.Task, err error) {
	rec := ts.recorder
	err = rec.change(func() error {
		before, found := rec.state.task(ref)
		if !found {
			return api.Errorf(api.CodeNotFound, "there is no task %.80q; list the tasks to see their ids", ref)
		}
		task = before
		if err := change(&task); err != nil {
			return err
		}
		if task.Running() && !before.Running() {
			if err := ts.checkRoom(task); err != nil {
				return err
			}
		}
		if task != before {
			rec.record(rec.state.turnID(), api.TaskUpdated{Task: task})
		}
		return nil
	})
	return task, err
}

// End records how a running task ended, and tells the model unless a call waits for it.
func (ts *Tasks) End(ref string, status api.TaskStatus, result string) {
	ts.runner.stageThenStartNext(func() { ts.stageEnd(ref, status, result) })
}

// EndJob is End for a job. With reported, a call has told the model already.
func (ts *Tasks) EndJob(id string, status api.TaskStatus, result string, reported bool) {
	ts.runner.stageThenStartNext(func() {
		if task, found := ts.recorder.state.task(id); found && task.Running() && reported {
			task.Status = status
			task.Result = result
			task.Background = false
			ts.recorder.stageInTurn(api.TaskUpdated{Task: task})
			return
		}
		ts.stageEnd(id, status, result)
	})
}

// Await returns a task once it no longer runs, or as it stands when ctx ends.
func (ts *Tasks) Await(ctx context.Context, ref string) (api.Task, error) {
	task, err := ts.Get(ref)
	if err != nil {
		return task, err
	}
	err = ts.recorder.await(ctx, func(st *state) bool {
		if now, found := st.task(task.ID); found {
			task = now
		}
		return !task.Running()
	})
	return task, err
}

// The methods from here on need the recorder's lock held.

// checkRoom says why a task cannot exist or run beside the others.
func (ts *Tasks) checkRoom(task api.Task) error {
	limit := maxRunning
	if task.Kind == api.TaskAgent {
		limit = cmp.Or(ts.runner.maxAgents, limit)
	}
	running := 0
	for _, other := range ts.recorder.state.tasks {
		switch {
		case other.Kind != task.Kind || other.ID == task.ID:
		case task.Kind == api.TaskTeam && other.Status == api.TaskRunning:
			return api.Errorf(api.CodeBusy, "the session leads the team %s already; delete that first", other.Name)
		case task.Kind == api.TaskAgent && task.Name != "" && strings.EqualFold(other.Name, task.Name):
			return api.Errorf(api.CodeBusy, "%s is the name of %s; send that a message, or choose another name", task.Name, other.ID)
		case other.Running():
			running++
		}
	}
	if task.Running() && running >= limit {
		return api.Errorf(api.CodeOverLimit, "the limit of %d %ss at once is reached; wait for one to end, or stop one", limit, task.Kind)
	}
	return nil
}

// stageRestart notes that a subagent is at work again, whoever woke it.
func (ts *Tasks) stageRestart(subagentID string) {
	task, found := ts.recorder.state.task(subagentID)
	if !found || task.Running() {
		return
	}
	task.Status = api.TaskRunning
	task.Background = true
	task.Result = ""
	ts.recorder.stageInTurn(api.TaskUpdated{Task: task})
}

func (ts *Tasks) stageEnd(ref string, status api.TaskStatus, result string) {
	task, found := ts.recorder.state.task(ref)
	if !found || !task.Running() {
		return
	}
	task.Status = status
	task.Result = render.Shorten(result, maxResultBytes)
	if status == api.TaskInterrupted {
		task.Background = true // its call went with the daemon
	}
	ts.recorder.stageInTurn(api.TaskUpdated{Task: task})
	if !task.Background {
		return
	}
	news := fmt.Sprintf("The %s %s (%s) has ended: %s.\n\n%s",
		task.Kind, cmp.Or(task.Name, task.ID), task.Description, status, render.Shorten(task.Result, maxMailedBytes))
	if len(task.Result) > maxMailedBytes {
		news += "\n\nTaskOutput has more of it."
	}
	ts.mailbox.stage(task.ID, strings.TrimSpace(news), status == api.TaskCompleted || status == api.TaskFailed)
}

// stageLost ends the tasks that went with the last daemon. A subagent that is not
// idle is recovered by itself, and then reports its end.
func (ts *Tasks) stageLost() {
	rec := ts.recorder
	for _, task := range slices.Clone(rec.state.tasks) {
		if !task.Running() {
			continue
		}
		if task.Kind == api.TaskAgent {
			child, err := rec.log.Find(task.SubagentID)
			if err == nil && !isIdle(child) {
				if !task.Background {
					task.Background = true // its call went with the daemon
					rec.stageInTurn(api.TaskUpdated{Task: task})
				}
				continue
			}
			if api.CodeOf(err) == api.CodeNotFound { // the daemon ended between the task's record and the subagent's
				task.SubagentID = ""
				task.Name = ""
				rec.stageInTurn(api.TaskUpdated{Task: task})
			}
		}
		ts.stageEnd(task.ID, api.TaskInterrupted, "The daemon ended before it did.")
	}
}

func (st *state) applyTasks(p api.Payload) {
	switch p := p.(type) {
	case api.TaskUpdated:
		i := st.taskIndex(p.ID)
		if i < 0 {
			i = len(st.tasks)
			st.tasks = append(st.tasks, api.Task{})
		}
		st.countTask(st.tasks[i], -1)
		st.tasks[i] = p.Task
		st.countTask(p.Task, 1)
	case api.SessionCopied: // the tasks belong to the source
		st.tasks = nil
		st.summary.Tasks = 0
		st.summary.Subagents = 0
	}
}

func (st *state) countTask(task api.Task, by int) {
	if !task.Running() {
		return
	}
	st.summary.Tasks += by
	if task.Kind == api.TaskAgent {
		st.summary.Subagents += by
	}
}

func (st *state) task(ref string) (api.Task, bool) {
	if i := st.taskIndex(ref); i >= 0 {
		return st.tasks[i], true
	}
	return api.Task{}, false
}

// taskIndex finds the newest task that ref names, or returns -1.
func (st *state) taskIndex(ref string) int {
	if ref == "" {
		return -1
	}
	for i, task := range slices.Backward(st.tasks) {
		if task.ID == ref || task.SubagentID == ref || task.Kind == api.TaskAgent && strings.EqualFold(task.Name, ref) {
			return i
		}
	}
	return -1
}
