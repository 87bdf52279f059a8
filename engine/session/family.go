package session

import (
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/luc-harness/luc/api"
)

// Family is a session's place among subagents: the sessions above it, and those below.
type Family struct {
	recorder *recorder
	tasks    *Tasks
	registry *Registry
	// ancestors are the sessions above a subagent, the user's first.
	ancestors []string
	// stopping counts the calls of StopSubagents that are under way.
	stopping int
}

// StartSubagent records a subagent's task, creates its session below this one and
// starts its first turn. If that fails, so does the task.
func (f *Family) StartSubagent(task api.Task, created api.SessionCreated, req Request, in api.Input) (api.Task, error) {
	task.SubagentID = newID()
	task, err := f.tasks.Add(task)
	if err != nil {
		return task, err
	}
	created.Origin = api.OriginSubagent
	created.ParentID = f.recorder.id
	_, err = f.registry.create(task.SubagentID, created)
	if err == nil {
		err = f.registry.With(task.SubagentID, func(child *Session) error {
			_, err := child.Turns.Start(req, Prompt{Input: in})
			return err
		})
	}
	if err != nil {
		_, _ = f.tasks.Change(task.ID, func(t *api.Task) error { // the first error says more
			t.Status = api.TaskFailed
			t.Result = err.Error()
			t.Name = ""
			return nil
		})
	}
	return task, err
}

// SendToSubagent gives a subagent of this session mail. If that wakes the subagent, its
// task is running by the time that this returns.
func (f *Family) SendToSubagent(child *Session, from, text string, req Request) error {
	err := f.recorder.change(func() error {
		if f.stopping > 0 {
			return api.Errorf(api.CodeBusy, "it is being stopped")
		}
		task, found := f.recorder.state.task(child.ID)
		if !found || task.Running() {
			return nil
		}
		task.Status = api.TaskRunning
		return f.tasks.checkRoom(task)
	})
	if err != nil {
		return err
	}
	soon, err := child.Mailbox.Post(from, text, &req)
	if err == nil && !soon {
		return api.Errorf(api.CodeOverLimit,
			"mail has woken it %d times in a row, which is the limit; it reads this when its lead next writes", maxWakes)
	}
	f.flushRelay()
	return err
}

// StopSubagents cancels the subagents below the session, at any depth. It goes round
// again for those that others woke meanwhile.
func (f *Family) StopSubagents(why string) error {
	if len(f.descendants()) == 0 {
		return nil
	}
	f.recorder.withLock(func() { f.stopping++ })
	defer f.recorder.withLock(func() { f.stopping-- })
	defer f.flushRelay()
	for {
		working := slices.DeleteFunc(f.descendants(), func(sub *Session) bool {
			_ = sub.Sync() // a failure shows when it is cancelled
			return isIdle(sub.Summary())
		})
		if len(working) == 0 {
			return nil
		}
		var all errgroup.Group
		for _, sub := range working {
			all.Go(func() error { return sub.Turns.CancelAll(why) })
		}
		if err := all.Wait(); err != nil {
			return err
		}
	}
}

// PendingInSubagents lists what waits for a person in the subagents below the session.
func (f *Family) PendingInSubagents() api.Pending {
	var pending api.Pending
	for _, sub := range f.descendants() {
		pending = pending.Plus(sub.Approvals.Pending())
	}
	for i, a := range pending.Approvals {
		pending.Approvals[i].SubagentID = a.SessionID
	}
	for i, q := range pending.Questions {
		pending.Questions[i].SubagentID = q.SessionID
	}
	return pending
}

// descendants returns the subagents below the session that are in memory, as every
// subagent is that is not idle.
func (f *Family) descendants() []*Session {
	return slices.DeleteFunc(f.registry.loaded(), func(s *Session) bool { return !slices.Contains(s.Family.ancestors, f.recorder.id) })
}

func (f *Family) flushRelay() { f.registry.relay.flush(rootOf(f.recorder.id, f.ancestors)) }
