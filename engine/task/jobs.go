package task

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// Pin, and a task's id, pin the result that tells of it for as long as it runs.
const Pin = "task:"

// Keeper watches, reads and stops the tasks of all sessions.
type Keeper struct {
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

// Jobs returns what takes over the background commands of a turn.
func (k *Keeper) Jobs(t *session.Turn) func(tool.Job) (id, pin string, err error) {
	return func(j tool.Job) (string, string, error) {
		ctx, stop := context.WithCancel(context.Background())
		own := t.Own()
		task, err := own.AddTask(api.Task{
			Kind: api.TaskJob, Status: api.TaskRunning, Background: true, CallID: j.CallID,
			Description: cmp.Or(j.Description, firstLine(j.Command)), Command: j.Command, PID: j.PID, Log: j.Log,
		})
		if err != nil {
			stop()
			j.Wait(ctx)
			return "", "", err
		}
		key, running := jobKey{t.Session.ID, task.ID}, &job{t.ID, stop, make(chan struct{})}
		k.jobs.Store(key, running)
		go func() {
			defer close(running.done)
			defer k.jobs.Delete(key)
			defer stop()
			const lastWords = 2 << 10
			how, succeeded := j.Wait(ctx)
			status := map[bool]api.TaskStatus{true: api.TaskCompleted, false: api.TaskFailed}[succeeded]
			if ctx.Err() != nil {
				status = api.TaskStopped
			}
			tail, err := k.tail(task.Log, lastWords)
			if err != nil {
				tail = how
			}
			own.EndTask(task.ID, status, tail)
		}()
		return task.ID, Pin + task.ID, nil
	}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.ToValidUTF8(line[:min(len(line), 100)], "")
}

// tail returns the end of a job's log.
func (k *Keeper) tail(blob string, size int) (string, error) {
	log, err := k.Blobs.Open(blob)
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
func (k *Keeper) Output(task api.Task, size int) (string, error) {
	if task.Kind == api.TaskJob {
		return k.tail(task.Log, size)
	}
	return cmp.Or(task.Result, task.Note), nil
}

// Stop ends a job or a subagent, and returns it as it has ended.
func (k *Keeper) Stop(ctx context.Context, s *session.Session, ref, why string) (api.Task, error) {
	task, err := s.Task(ref)
	switch {
	case err != nil:
		return task, err
	case task.Kind == api.TaskItem || task.Kind == api.TaskTeam:
		return task, api.Errorf(api.CodeInvalidParams, "%s is neither a job nor a subagent, so there is nothing to stop", task.ID)
	case task.Kind == api.TaskAgent:
		err = k.Sessions.With(task.SubagentID, func(child *session.Session) error {
			return errors.Join(child.CancelAll(why), child.StopBelow(why))
		})
		if api.CodeOf(err) == api.CodeNotFound { // it was deleted
			s.EndTask(task.ID, api.TaskStopped, why)
		} else if err != nil {
			return task, err
		}
	default:
		k.stopJobs(func(key jobKey, _ *job) bool { return key == jobKey{s.Summary().ID, task.ID} })
	}
	return s.AwaitTask(ctx, task.ID)
}

// StopJobs ends the jobs of a session, or with a turn's id only those of that turn.
func (k *Keeper) StopJobs(sessionID, turnID string) {
	k.stopJobs(func(key jobKey, j *job) bool { return key.session == sessionID && (turnID == "" || j.turnID == turnID) })
}

func (k *Keeper) stopJobs(chosen func(jobKey, *job) bool) {
	var stopping sync.WaitGroup
	k.jobs.Range(func(key, value any) bool {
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
func (k *Keeper) EachChild(s *session.Session, fn func(*session.Session) error) error {
	tasks, err := s.Tasks()
	for _, task := range tasks {
		if task.Kind == api.TaskAgent {
			if failed := k.Sessions.With(task.SubagentID, fn); api.CodeOf(failed) != api.CodeNotFound {
				err = errors.Join(err, failed)
			}
		}
	}
	return err
}

// PassDown gives the subagents below a session its new mode, as far as each may have it.
func (k *Keeper) PassDown(s *session.Session, mode api.PermissionMode) error {
	return k.EachChild(s, func(child *session.Session) error {
		own, err := follow(child, mode)
		return errors.Join(err, k.PassDown(child, own))
	})
}

// follow gives a subagent the mode that its parent's allows it.
func follow(child *session.Session, parents api.PermissionMode) (api.PermissionMode, error) {
	s := child.Summary()
	mode := s.Subagent.Mode.Within(parents)
	if mode == s.PermissionMode {
		return mode, nil
	}
	return mode, child.Update(api.SessionUpdated{PermissionMode: mode})
}
