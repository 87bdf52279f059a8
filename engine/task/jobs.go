package task

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// Pin, followed by a task's id, is the key that pins the result which tells of that
// task, for as long as the task runs.
const Pin = "task:"

// Jobs watches, reads and stops the tasks of all sessions.
type Jobs struct {
	Sessions *session.Registry
	Blobs    session.Blobs

	jobs sync.Map // jobKey -> *job
}

type jobKey struct{ session, task string }

type job struct {
	turnID string
	stop   context.CancelFunc
	done   chan struct{}
}

// Adopter returns what takes over the background commands of a turn.
func (js *Jobs) Adopter(t *session.Turn) func(tool.Job) (id, pin string, err error) {
	return func(j tool.Job) (string, string, error) {
		ctx, stop := context.WithCancel(context.Background())
		own := t.Own()
		task, err := own.Tasks.Add(api.Task{
			Kind: api.TaskJob, Status: api.TaskRunning, Background: true, CallID: j.CallID,
			Description: cmp.Or(j.Description, firstLine(j.Command)), Command: j.Command, PID: j.PID, Log: j.Log,
		})
		if err != nil {
			stop()
			j.Wait(ctx)
			return "", "", err
		}
		key := jobKey{t.Session.ID, task.ID}
		running := &job{t.ID, stop, make(chan struct{})}
		js.jobs.Store(key, running)
		go func() {
			defer close(running.done)
			defer js.jobs.Delete(key)
			defer stop()
			const tailBytes = 2 << 10
			how, succeeded := j.Wait(ctx)
			status := api.TaskFailed
			if ctx.Err() != nil {
				status = api.TaskStopped
			} else if succeeded {
				status = api.TaskCompleted
			}
			tail, err := js.tail(task.Log, tailBytes)
			if err != nil {
				tail = how
			}
			own.Tasks.End(task.ID, status, tail)
		}()
		return task.ID, Pin + task.ID, nil
	}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return render.Prefix(line, 100)
}

// tail returns the end of a job's log.
func (js *Jobs) tail(blob string, size int) (string, error) {
	log, err := js.Blobs.Open(blob)
	if err != nil {
		return "", err
	}
	defer log.Close()
	mark := ""
	if seeker, ok := log.(io.Seeker); ok {
		if _, err := seeker.Seek(-int64(size)-1, io.SeekEnd); err == nil { // else it is shorter
			mark = "[earlier output is left out]\n"
		}
	}
	text, err := io.ReadAll(io.LimitReader(log, int64(size)+1))
	return mark + strings.ToValidUTF8(string(text), ""), err
}

// Output returns at most about size bytes of what a task has produced.
func (js *Jobs) Output(task api.Task, size int) (string, error) {
	if task.Kind == api.TaskJob {
		return js.tail(task.Log, size)
	}
	return cmp.Or(task.Result, task.Note), nil
}

// Stop ends a job or a subagent, and returns it as it has ended.
func (js *Jobs) Stop(ctx context.Context, s *session.Session, ref, why string) (api.Task, error) {
	task, err := s.Tasks.Get(ref)
	switch {
	case err != nil:
		return task, err
	case task.Kind == api.TaskItem || task.Kind == api.TaskTeam:
		return task, api.Errorf(api.CodeInvalidParams, "%s is neither a job nor a subagent, so there is nothing to stop", task.ID)
	case task.Kind == api.TaskAgent:
		err = js.Sessions.With(task.SubagentID, func(child *session.Session) error {
			return errors.Join(child.Turns.CancelAll(why), child.Family.StopSubagents(why))
		})
		if api.CodeOf(err) == api.CodeNotFound { // it was deleted
			s.Tasks.End(task.ID, api.TaskStopped, why)
		} else if err != nil {
			return task, err
		}
	default:
		js.stopJobs(func(key jobKey, _ *job) bool { return key == jobKey{s.ID, task.ID} })
	}
	return s.Tasks.Await(ctx, task.ID)
}

// StopJobs ends the jobs of a session, or with a turn's id only those of that turn.
func (js *Jobs) StopJobs(sessionID, turnID string) {
	js.stopJobs(func(key jobKey, j *job) bool { return key.session == sessionID && (turnID == "" || j.turnID == turnID) })
}

func (js *Jobs) stopJobs(chosen func(jobKey, *job) bool) {
	var stopping sync.WaitGroup
	js.jobs.Range(func(key, value any) bool {
		id, _ := key.(jobKey)
		if j, _ := value.(*job); chosen(id, j) {
			j.stop()
			stopping.Go(func() { <-j.done })
		}
		return true
	})
	stopping.Wait()
}

// EachChild calls fn with every subagent that a session has had and that still exists.
func (js *Jobs) EachChild(s *session.Session, fn func(*session.Session) error) error {
	tasks, err := s.Tasks.List()
	for _, task := range tasks {
		if task.Kind == api.TaskAgent {
			if failed := js.Sessions.With(task.SubagentID, fn); api.CodeOf(failed) != api.CodeNotFound {
				err = errors.Join(err, failed)
			}
		}
	}
	return err
}

// PassModeDown gives the subagents below a session its new mode, as far as each may have it.
func (js *Jobs) PassModeDown(s *session.Session, mode api.PermissionMode) error {
	return js.EachChild(s, func(child *session.Session) error {
		own, err := followParentMode(child, mode)
		return errors.Join(err, js.PassModeDown(child, own))
	})
}

// followParentMode gives a subagent the mode that its parent's allows it.
func followParentMode(child *session.Session, parents api.PermissionMode) (api.PermissionMode, error) {
	s := child.Summary()
	mode := s.Subagent.Mode.Within(parents)
	if mode == s.PermissionMode {
		return mode, nil
	}
	return mode, child.Update(api.SessionUpdated{PermissionMode: mode})
}
