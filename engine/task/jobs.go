package task

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"sync/atomic"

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

	Foreground Foreground

	mu      sync.Mutex
	running map[jobKey]*job
	// shown says how much of each job's log the model has been shown. A restart forgets it.
	shown map[jobKey]int64
}

type jobKey struct{ session, task string }

// job is a running command.
type job struct {
	tool.Job
	turnID string
	// replySeq is the reply whose call started it.
	replySeq uint64
	stop     context.CancelFunc
	// typed is what the model has typed since its last Enter. Jobs.mu guards it.
	typed string

	// exited is closed once end is set. The end is recorded when no watch is left.
	exited, recorded chan struct{}
	end              tool.JobEnd
	watches          sync.WaitGroup
	// reported says that a call has shown the model the end.
	reported atomic.Bool
}

func newJob(started tool.Job) *job {
	return &job{Job: started, exited: make(chan struct{}), recorded: make(chan struct{})}
}

func (j *job) hasExited() bool {
	select {
	case <-j.exited:
		return true
	default:
		return false
	}
}

// flush brings the log up to date with the job's terminal, and returns what else that shows.
func (j *job) flush() string {
	if j.Terminal == nil {
		return ""
	}
	return j.Terminal.Flush()
}

// start waits for a job in the background, and records its end. The end of ctx stops the job.
func (js *Jobs) start(ctx context.Context, s *session.Session, key jobKey, j *job) {
	js.mu.Lock()
	defer js.mu.Unlock()
	if js.running == nil {
		js.running = map[jobKey]*job{}
	}
	js.running[key] = j
	go func() {
		defer close(j.recorded)
		defer j.stop()
		j.end = j.Wait(ctx)
		status := api.TaskFailed
		if j.end.Stopped {
			status = api.TaskStopped
		} else if j.end.Succeeded {
			status = api.TaskCompleted
		}
		js.mu.Lock()
		close(j.exited)
		js.mu.Unlock()
		j.watches.Wait()
		js.recordEnd(s, key, j, status)
	}()
}

func (js *Jobs) recordEnd(s *session.Session, key jobKey, j *job, status api.TaskStatus) {
	const tailBytes = 2 << 10
	js.mu.Lock()
	shown := js.shown[key]
	js.mu.Unlock()
	var tail strings.Builder
	if _, err := js.copyLog(&tail, j.Log, shown, tailBytes); err != nil || tail.Len() == 0 {
		tail.WriteString(j.end.How)
	}
	s.Tasks.EndJob(key.task, status, strings.ToValidUTF8(tail.String(), ""), j.reported.Load())
	js.mu.Lock()
	defer js.mu.Unlock()
	delete(js.running, key)
}

// find returns a running job.
func (js *Jobs) find(s *session.Session, ref string) (*job, error) {
	task, err := s.Tasks.Get(ref)
	if err != nil {
		return nil, err
	}
	js.mu.Lock()
	defer js.mu.Unlock()
	j := js.running[jobKey{s.ID, task.ID}]
	switch {
	case task.Kind != api.TaskJob:
		return nil, api.Errorf(api.CodeInvalidParams, "%s is not a job", task.ID)
	case j == nil:
		return nil, api.Errorf(api.CodeNotFound, "%s has ended (%s): %s", task.ID, task.Status, task.Result)
	}
	return j, nil
}

// Terminal returns the terminal of a running job.
func (js *Jobs) Terminal(s *session.Session, ref string) (tool.Terminal, error) {
	j, err := js.find(s, ref)
	if err != nil {
		return nil, err
	}
	if j.Terminal == nil {
		return nil, api.Errorf(api.CodeInvalidParams, "%s has no terminal; `luc tasks output` shows what it has printed", ref)
	}
	return j.Terminal, nil
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return render.Prefix(line, 100)
}

// Output returns the last of what a task has produced, in about so many bytes.
func (js *Jobs) Output(s *session.Session, task api.Task, size int64) (string, error) {
	if task.Kind != api.TaskJob {
		return cmp.Or(task.Result, task.Note), nil
	}
	rest := ""
	if j, err := js.find(s, task.ID); err == nil {
		rest = s.Secrets().Redact(j.flush())
	}
	var text strings.Builder
	_, err := js.copyLog(&text, task.Log, 0, size)
	return strings.ToValidUTF8(text.String(), "") + rest, err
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

// StopJobs ends the jobs of a session.
func (js *Jobs) StopJobs(sessionID string) {
	js.stopJobs(func(key jobKey, _ *job) bool { return key.session == sessionID })
	js.mu.Lock()
	defer js.mu.Unlock()
	maps.DeleteFunc(js.shown, func(key jobKey, _ int64) bool { return key.session == sessionID })
}

func (js *Jobs) stopJobs(chosen func(jobKey, *job) bool) {
	var stopping sync.WaitGroup
	js.mu.Lock()
	for key, j := range js.running {
		if chosen(key, j) {
			j.stop()
			stopping.Go(func() { <-j.recorded })
		}
	}
	js.mu.Unlock()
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
