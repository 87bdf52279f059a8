package session

import (
	"cmp"
	"sync"

	"github.com/luc-harness/luc/api"
)

// relay carries what subagents do to their parents, in order and apart from any
// session's locks. Each family has a queue of its own, so no family waits for another.
type relay struct {
	contain func(func()) (panicked bool)

	mu sync.Mutex
	// queues has an entry, by the id of the user's session, while a goroutine drains it.
	queues map[string][]func()
}

// rootOf returns the user's session that a session is, or is below.
func rootOf(id string, ancestors []string) string {
	if len(ancestors) > 0 {
		return ancestors[0]
	}
	return id
}

// add queues work for a family.
func (r *relay) add(root string, deliver func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	queue, draining := r.queues[root]
	r.queues[root] = append(queue, deliver)
	if !draining {
		go r.drain(root)
	}
}

// flush returns once all that a family has queued is delivered.
func (r *relay) flush(root string) {
	done := make(chan struct{})
	r.add(root, func() { close(done) })
	<-done
}

func (r *relay) drain(root string) {
	for batch := r.take(root); len(batch) > 0; batch = r.take(root) {
		for _, deliver := range batch {
			r.contain(deliver)
		}
	}
}

func (r *relay) take(root string) []func() {
	r.mu.Lock()
	defer r.mu.Unlock()
	batch := r.queues[root]
	r.queues[root] = nil
	if len(batch) == 0 {
		delete(r.queues, root)
	}
	return batch
}

// changeForParent returns what a subagent's event stages in its parent, or nil.
func changeForParent(child api.Session, p api.Payload) func(parent *Session) {
	switch p := p.(type) {
	case api.TurnStarted:
		return func(parent *Session) { parent.Tasks.stageRestart(child.ID) }
	case api.TurnEnded:
		status, result := reportOf(p)
		return func(parent *Session) { parent.Tasks.stageEnd(child.ID, status, result) }
	}
	echo := echoOf(child, p)
	if echo == nil {
		return nil
	}
	return func(parent *Session) { parent.recorder.stageInTurn(echo) }
}

// reportOf returns the end of a subagent's turn as the end of its task.
func reportOf(ended api.TurnEnded) (api.TaskStatus, string) {
	report := ended.Error + ended.Text
	if ended.Error != "" && ended.Text != "" {
		report = ended.Error + "\n\nIts last words: " + ended.Text
	}
	switch ended.Status {
	case api.TurnCompleted:
		return api.TaskCompleted, report
	case api.TurnCancelled:
		return api.TaskStopped, report
	case api.TurnInterrupted:
		return api.TaskInterrupted, "The daemon ended before it did. SendMessage makes it go on."
	}
	return api.TaskFailed, report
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
	case api.ApprovalResolved, api.QuestionAnswered, api.TurnPaused:
		return p
	case api.FilesChanged: // so that an undo of the parent takes it back
		p.SubagentID = cmp.Or(p.SubagentID, child.ID)
		if !child.Subagent.Isolated {
			return p
		}
	case api.AssistantMessage:
		return api.UsageAdded{Purpose: api.PurposeSubagent, Model: p.Model, Bill: p.Bill}
	case api.UsageAdded:
		return api.UsageAdded{Purpose: api.PurposeSubagent, Model: p.Model, Bill: p.Bill}
	}
	return nil
}
