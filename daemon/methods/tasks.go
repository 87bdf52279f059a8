package methods

import (
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
)

const maxTaskOutputBytes = 64 << 10

// Tasks shows and stops jobs and subagents.
type Tasks struct {
	Registry *session.Registry
	Jobs     *task.Jobs
}

// Route implements Group.
func (h *Tasks) Route(r Routes) {
	Handle(r, api.TaskList, h.list)
	Handle(r, api.TaskOutput, h.output)
	Handle(r, api.TaskStop, h.stop)
}

func (h *Tasks) list(_ Call, p api.SessionRef) (api.Tasks, error) {
	return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.Tasks, error) {
		tasks, err := s.Tasks.List()
		return api.Tasks{Tasks: tasks}, err
	})
}

func (h *Tasks) output(_ Call, p api.TaskRef) (api.TaskText, error) {
	return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.TaskText, error) {
		found, err := s.Tasks.Get(p.TaskID)
		if err != nil {
			return api.TaskText{}, err
		}
		text, err := h.Jobs.Output(found, maxTaskOutputBytes)
		return api.TaskText{Task: found, Text: text}, err
	})
}

func (h *Tasks) stop(call Call, p api.TaskRef) (api.Task, error) {
	if err := call.Yield(); err != nil {
		return api.Task{}, err
	}
	return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.Task, error) {
		return h.Jobs.Stop(call.Context, s, p.TaskID, call.Client.Name+" asked for it")
	})
}
