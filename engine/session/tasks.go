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
	// maxReport bounds a task's result, and maxNews what mail tells of it.
	maxReport, maxNews = 1 << 20, 16 << 10
)

func (st *state) applyTasks(p api.Payload) {
	switch p := p.(type) {
	case api.TaskUpdated:
		i := st.taskIndex(p.ID)
		if i < 0 {
			i, st.tasks = len(st.tasks), append(st.tasks, api.Task{})
		}
		if st.tasks[i].Running() {
			st.summary.Tasks--
		}
		if st.tasks[i] = p.Task; p.Running() {
			st.summary.Tasks++
		}
	case api.SessionCopied: // they are the source's
		st.tasks, st.summary.Tasks = nil, 0
	}
}

// taskIndex finds a task by its id, its agent's session, or the newest of a name.
func (st *state) taskIndex(ref string) int {
	for i, task := range slices.Backward(st.tasks) {
		if ref != "" && (task.ID == ref || task.SubagentID == ref || task.Kind == api.TaskAgent && strings.EqualFold(task.Name, ref)) {
			return i
		}
	}
	return -1
}

// Tasks returns the session's, oldest first.
func (s *Session) Tasks() (tasks []api.Task, err error) {
	err = s.change(func() error {
		tasks = append([]api.Task{}, s.state.tasks...)
		return nil
	})
	return tasks, cmp.Or(err, s.Sync()) // whoever sees a task's end also sees the turn that it wakes
}

// Task returns one by its id, or an agent by its name.
func (s *Session) Task(ref string) (api.Task, error) {
	return s.ChangeTask(ref, func(*api.Task) error { return nil })
}

// AddTask records a task under a new id, if the limits allow it. It does not wait
// for the disk.
func (s *Session) AddTask(task api.Task) (api.Task, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ready(); err != nil {
		return task, err
	}
	if len(s.state.tasks) >= maxTasks {
		return task, api.Errorf(api.CodeOverLimit, "the session has had its limit of %d tasks; go on in a new one", maxTasks)
	}
	if err := s.admits(task); err != nil {
		return task, err
	}
	task.ID = fmt.Sprintf("%s-%d", task.Kind, len(s.state.tasks)+1)
	s.record(s.state.turnID(), api.TaskUpdated{Task: task})
	return task, nil
}

// Admits says why AddTask would refuse a task now.
func (s *Session) Admits(task api.Task) error {
	return s.change(func() error { return s.admits(task) })
}

// admits says why a task cannot be or run beside the others.
func (s *Session) admits(task api.Task) error {
	running, limit := 0, maxRunning
	if task.Kind == api.TaskAgent {
		limit = cmp.Or(s.maxAgents, limit)
	}
	for _, other := range s.state.tasks {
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

// ChangeTask records what change makes of a task, unless that fails.
func (s *Session) ChangeTask(ref string, change func(*api.Task) error) (task api.Task, err error) {
	err = s.change(func() error {
		i := s.state.taskIndex(ref)
		if i < 0 {
			return api.Errorf(api.CodeNotFound, "there is no task %.80q; list the tasks to see their ids", ref)
		}
		before := s.state.tasks[i]
		task = before
		err := change(&task)
		if err == nil && task.Running() && !before.Running() {
			err = s.admits(task)
		}
		if err == nil && task != before {
			s.record(s.state.turnID(), api.TaskUpdated{Task: task})
		}
		return err
	})
	return task, err
}

// EndTask records how a running task ended, and tells the model unless a call waits for it.
func (s *Session) EndTask(ref string, status api.TaskStatus, result string) {
	s.changeSoon(func() { s.stageTaskEnd(ref, status, result) })
}

func (s *Session) stageTaskEnd(ref string, status api.TaskStatus, result string) {
	i := s.state.taskIndex(ref)
	if i < 0 || !s.state.tasks[i].Running() {
		return
	}
	task := s.state.tasks[i]
	task.Status, task.Result = status, render.Shorten(result, maxReport)
	task.Background = task.Background || status == api.TaskInterrupted // its call went with the daemon
	s.stage(s.state.turnID(), api.TaskUpdated{Task: task})
	if task.Background {
		news := fmt.Sprintf("The %s %s (%s) has ended: %s.\n\n%s", task.Kind, cmp.Or(task.Name, task.ID), task.Description, status, render.Shorten(task.Result, maxNews))
		if len(task.Result) > maxNews {
			news += "\n\nTaskOutput has more of it."
		}
		s.stageMail(task.ID, strings.TrimSpace(news), status == api.TaskCompleted || status == api.TaskFailed)
	}
}

// stageLostTasks ends those that went with the last daemon. A subagent that is not
// idle is settled by itself, and reports that.
func (s *Session) stageLostTasks() {
	for _, task := range slices.Clone(s.state.tasks) {
		if !task.Running() || s.doomed != nil {
			continue
		}
		if task.Kind == api.TaskAgent {
			child, err := s.registry.log.Find(task.SubagentID)
			if api.CodeOf(err) == api.CodeNotFound { // the daemon ended between the task's record and the subagent's
				task.SubagentID = ""
				task.Name = ""
				s.stage(s.state.turnID(), api.TaskUpdated{Task: task})
			}
			if err == nil && (child.Status != api.StatusIdle || child.Queued > 0) {
				if !task.Background {
					task.Background = true // its call went with the daemon
					s.stage(s.state.turnID(), api.TaskUpdated{Task: task})
				}
				continue
			}
		}
		s.stageTaskEnd(task.ID, api.TaskInterrupted, "The daemon ended before it did.")
	}
}

// AwaitTask returns a task once it no longer runs, or as it stands when ctx ends.
func (s *Session) AwaitTask(ctx context.Context, ref string) (task api.Task, err error) {
	if task, err = s.Task(ref); err != nil {
		return task, err
	}
	err = s.await(ctx, func(st *state) bool {
		if i := st.taskIndex(task.ID); i >= 0 {
			task = st.tasks[i]
		}
		return !task.Running()
	})
	return task, err
}

// AwaitAgents returns once no subagent runs or the model has something new to read.
func (t *Turn) AwaitAgents(ctx context.Context) error {
	return t.session.await(ctx, func(st *state) bool {
		return st.holdsOn() || !slices.ContainsFunc(st.tasks, func(task api.Task) bool { return task.Kind == api.TaskAgent && task.Running() })
	})
}
