package session

import (
	"cmp"
	"sync"

	"github.com/luc-harness/luc/api"
)

// relay carries what subagents do to their parents, in order and apart from any
// session's locks. Each family has a queue of its own, so none waits for another.
type relay struct {
	mu sync.Mutex
	// queues has an entry, by the id of the user's session, while a goroutine drains it.
	queues map[string][]func()
}

// relayIn queues work for a family.
func (r *Registry) relayIn(family string, deliver func()) {
	r.relay.mu.Lock()
	defer r.relay.mu.Unlock()
	queue, draining := r.relay.queues[family]
	r.relay.queues[family] = append(queue, deliver)
	if !draining {
		go r.drain(family)
	}
}

func (r *Registry) drain(family string) {
	for batch := r.relay.take(family); len(batch) > 0; batch = r.relay.take(family) {
		for _, deliver := range batch {
			r.contain(deliver)
		}
	}
}

func (r *relay) take(family string) []func() {
	r.mu.Lock()
	defer r.mu.Unlock()
	batch := r.queues[family]
	r.queues[family] = nil
	if len(batch) == 0 {
		delete(r.queues, family)
	}
	return batch
}

// flushRelay returns once all that the session's family has queued is delivered.
func (s *Session) flushRelay() {
	done := make(chan struct{})
	s.registry.relayIn(familyOf(s.id, s.above), func() { close(done) })
	<-done
}

// familyOf returns the user's session that another is, or is below.
func familyOf(id string, above []string) string {
	if len(above) > 0 {
		return above[0]
	}
	return id
}

// observe runs under the feed's lock of the session that child describes, often on
// the store's writer, so a panic must end here.
func (r *Registry) observe(child api.Session, e api.Event, p api.Payload) {
	if r.contain(func() { r.hooks.Observed(e, p) }) {
		r.spawn(func() { r.failTurn(e.SessionID, e.TurnID) })
	}
	if child.Subagent == nil {
		return
	}
	var report func(*Session)
	switch p := p.(type) {
	case api.TurnStarted:
		report = func(parent *Session) { parent.stageAgentStart(child.ID) }
	case api.TurnEnded:
		status, result := reportOf(p)
		report = func(parent *Session) { parent.stageTaskEnd(child.ID, status, result) }
	default:
		echo := echoOf(child, p)
		if echo == nil {
			return
		}
		report = func(parent *Session) { parent.stage(parent.state.turnID(), echo) }
	}
	r.relayIn(familyOf(child.ID, child.Subagent.Above), func() {
		_ = r.With(child.ParentID, func(parent *Session) error { // one that is gone has no use for it
			parent.changeSoon(func() { report(parent) })
			return nil
		})
	})
}

// failTurn ends a running turn whose events an extension has failed on.
func (r *Registry) failTurn(sessionID, turnID string) {
	_ = r.With(sessionID, func(s *Session) error { // a session that is gone runs no turn
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.turn != nil && s.turn.ID == turnID {
			s.turn.cancel(&End{api.TurnFailed, api.ReasonInternal, "luc failed while it told an extension of this turn; `luc daemon logs` has the details"})
		}
		return nil
	})
}

// echoOf returns a subagent's event as its parent's log holds it, or nil.
func echoOf(child api.Session, p api.Payload) api.Payload {
	switch p := p.(type) {
	case api.ApprovalRequested:
		p.SubagentID = cmp.Or(p.SubagentID, child.ID)
		return p
	case api.QuestionAsked:
		p.SubagentID = cmp.Or(p.SubagentID, child.ID)
		return p
	case api.ApprovalResolved, api.QuestionAnswered:
		return p
	case api.FileSaved: // so that a rewind of the parent restores it
		if !child.Subagent.Isolated {
			return p
		}
	case api.AssistantMessage:
		return api.UsageAdded{Purpose: "subagent", Model: p.Model, Bill: p.Bill}
	case api.UsageAdded:
		return api.UsageAdded{Purpose: "subagent", Model: p.Model, Bill: p.Bill}
	}
	return nil
}

func reportOf(ended api.TurnEnded) (api.TaskStatus, string) {
	status := map[api.TurnStatus]api.TaskStatus{api.TurnCompleted: api.TaskCompleted, api.TurnCancelled: api.TaskStopped, api.TurnInterrupted: api.TaskInterrupted}[ended.Status]
	switch {
	case status == api.TaskInterrupted:
		return status, "The daemon ended before it did. SendMessage makes it go on."
	case ended.Error != "" && ended.Text != "":
		ended.Error += "\n\nIts last words: "
	}
	return cmp.Or(status, api.TaskFailed), ended.Error + ended.Text
}

// stageAgentStart notes that a subagent is at work again, whoever woke it.
func (s *Session) stageAgentStart(childID string) {
	if i := s.state.taskIndex(childID); i >= 0 && !s.state.tasks[i].Running() {
		task := s.state.tasks[i]
		task.Status, task.Background, task.Result = api.TaskRunning, true, ""
		s.stage(s.state.turnID(), api.TaskUpdated{Task: task})
	}
}

// Beget records an agent's task, creates its session below this one and starts its
// first turn. If that fails, so does the task.
func (s *Session) Beget(task api.Task, created api.SessionCreated, req Request, in api.Input) (_ api.Task, err error) {
	task.SubagentID = newID()
	if task, err = s.AddTask(task); err != nil {
		return task, err
	}
	created.Origin, created.ParentID = api.OriginSubagent, s.id
	if _, err = s.registry.createEmpty(task.SubagentID, created); err == nil {
		err = s.registry.With(task.SubagentID, func(child *Session) error {
			_, err := child.Start(req, Prompt{Input: in})
			return err
		})
	}
	if err != nil {
		_, _ = s.ChangeTask(task.ID, func(t *api.Task) error { // the first error says more
			t.Status, t.Result, t.Name = api.TaskFailed, err.Error(), ""
			return nil
		})
	}
	return task, err
}

// Rouse gives a subagent of this session mail. If that wakes it, its task is
// running by the time that this returns.
func (s *Session) Rouse(child *Session, from, text string, req Request) error {
	id := child.Summary().ID
	if err := s.change(func() error {
		if s.stopping > 0 {
			return api.Errorf(api.CodeBusy, "it is being stopped")
		}
		if i := s.state.taskIndex(id); i >= 0 && !s.state.tasks[i].Running() {
			task := s.state.tasks[i]
			task.Status = api.TaskRunning
			return s.admits(task)
		}
		return nil
	}); err != nil {
		return err
	}
	soon, err := child.Post(from, text, &req)
	if err == nil && !soon {
		return api.Errorf(api.CodeOverLimit, "mail has woken it %d times in a row, which is the limit; it reads this when its lead next writes", maxWakes)
	}
	s.flushRelay()
	return err
}
