package task

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// TurnJobs is a session's jobs as one of its turns uses them. It implements tool.Jobs.
type TurnJobs struct {
	jobs *Jobs
	turn *session.Turn
}

// For returns the jobs of a turn's session.
func (js *Jobs) For(t *session.Turn) TurnJobs { return TurnJobs{js, t} }

// Adopt implements tool.Jobs.
func (tj TurnJobs) Adopt(started tool.Job, watch bool) (tool.JobWatch, error) {
	ctx, stop := context.WithCancel(context.Background())
	own := tj.turn.Own()
	description := started.Description
	if description == "" {
		description = firstLine(started.Script.Text)
	}
	task, err := own.Tasks.Add(api.Task{
		Kind:        api.TaskJob,
		Status:      api.TaskRunning,
		Background:  true,
		CallID:      started.CallID,
		Description: description,
		Command:     started.Script.Text,
		PID:         started.PID,
		Log:         started.Log,
		Terminal:    started.Terminal != nil,
		KeepRunning: started.KeepRunning,
	})
	if err != nil {
		stop()
		started.Wait(ctx)
		return nil, err
	}
	j := newJob(started)
	j.turnID = tj.turn.ID
	j.replySeq = tj.turn.Journal.ReplySeq()
	j.stop = stop
	if j.KeepRunning {
		j.Keep()
	}
	w := &jobWatch{jobs: tj.jobs, key: jobKey{own.ID, task.ID}, job: j, held: watch}
	if watch {
		j.watches.Add(1)
	}
	tj.jobs.start(ctx, own, w.key, j)
	return w, nil
}

// Find implements tool.Jobs.
func (tj TurnJobs) Find(id string) (tool.Job, string, error) {
	j, err := tj.jobs.find(tj.turn.Own(), id)
	if err != nil {
		return tool.Job{}, "", err
	}
	tj.jobs.mu.Lock()
	defer tj.jobs.mu.Unlock()
	return j.Job, j.typed, nil
}

// Watch implements tool.Jobs.
func (tj TurnJobs) Watch(id string) (tool.JobWatch, error) { return tj.jobs.watch(tj.turn.Own(), id) }

// Foreground implements tool.Jobs.
func (tj TurnJobs) Foreground(callID string) (<-chan struct{}, func()) {
	return tj.jobs.Foreground.add(tj.turn.Session.ID, callID)
}

// AwaitStarts implements tool.Jobs.
func (tj TurnJobs) AwaitStarts(ctx context.Context) {
	replySeq := tj.turn.Journal.ReplySeq()
	var starting []*job
	tj.jobs.mu.Lock()
	for _, j := range tj.jobs.running {
		if j.turnID == tj.turn.ID && j.replySeq == replySeq && j.AwaitStart != nil {
			starting = append(starting, j)
		}
	}
	tj.jobs.mu.Unlock()
	for _, j := range starting {
		j.AwaitStart(ctx)
	}
}

// EndWithTurn implements tool.Jobs.
func (tj TurnJobs) EndWithTurn() bool { return tj.turn.Options.EndProcesses }

// CanKeep implements tool.Jobs.
func (tj TurnJobs) CanKeep() error {
	if tj.turn.Session.Subagent != nil {
		return errors.New("a subagent's jobs end with its work; say in your report what should be left running")
	}
	return nil
}

// keep lets a running job outlive the turn.
func (tj TurnJobs) keep(id string) error {
	if err := tj.CanKeep(); err != nil {
		return err
	}
	j, err := tj.jobs.find(tj.turn.Own(), id)
	if err != nil {
		return err
	}
	j.Keep()
	_, err = tj.turn.Own().Tasks.Change(id, func(task *api.Task) error {
		task.KeepRunning = true
		return nil
	})
	return err
}

// running returns the turn's own running jobs, parted by whether they are to outlive it.
func (tj TurnJobs) running() (kept, others []api.Task) {
	tasks, _ := tj.turn.Own().Tasks.List() // a store that fails ends the turn anyway
	tj.jobs.mu.Lock()
	defer tj.jobs.mu.Unlock()
	for _, task := range tasks {
		j := tj.jobs.running[jobKey{tj.turn.Session.ID, task.ID}]
		switch {
		case j == nil || j.turnID != tj.turn.ID || !task.Running():
		case task.KeepRunning:
			kept = append(kept, task)
		default:
			others = append(others, task)
		}
	}
	return kept, others
}

// Warning returns what to tell a model that is about to end jobs by ending its turn, or "".
func (tj TurnJobs) Warning() string {
	_, doomed := tj.running()
	if len(doomed) == 0 {
		return ""
	}
	warning := "When you end your turn, these jobs are stopped: " + listJobs(doomed) + ". " +
		`If you need a job's result, wait for it with TaskOutput and "block": true. `
	if tj.CanKeep() == nil {
		warning += fmt.Sprintf(`If the task needs a job to go on running, call TaskUpdate with {"task_id": %q, "keep_running": true}. `,
			doomed[0].ID)
	}
	return warning + "Then, or if neither is needed, give your whole final answer again. Do not say that a stopped job runs."
}

// End stops the turn's jobs, and tells the user of them. A completed turn leaves those that are to be kept.
func (tj TurnJobs) End(completed bool) {
	kept, stopped := tj.running()
	if !completed {
		stopped = append(stopped, kept...)
		kept = nil
	}
	id := tj.turn.Session.ID
	tj.jobs.stopJobs(func(key jobKey, _ *job) bool {
		for _, task := range stopped {
			if key == (jobKey{id, task.ID}) {
				return true
			}
		}
		return false
	})
	if len(stopped) > 0 {
		tj.turn.Record(api.Note{Text: "Stopped at the end of the run: " + listJobs(stopped) + "."})
	}
	if len(kept) > 0 {
		tj.turn.Record(api.Note{Text: fmt.Sprintf("Left running, until the daemon ends or `luc sessions close %s`: %s.", id, listJobs(kept))})
	}
}

func listJobs(tasks []api.Task) string {
	var names []string
	for _, task := range tasks {
		names = append(names, task.ID+" ("+render.Line(task.Command, 80)+")")
	}
	return strings.Join(names, ", ")
}
