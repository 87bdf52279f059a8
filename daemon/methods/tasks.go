package daemon

import (
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/rpc/server"
)

// taskMethods show and stop jobs and subagents.
type taskMethods struct{ *caller }

func (m taskMethods) list(_ *server.Call, p api.SessionRef) (list api.Tasks, err error) {
	err = m.sessions.With(p.SessionID, func(s *session.Session) error {
		list.Tasks, err = s.Tasks()
		return err
	})
	return list, err
}

func (m taskMethods) output(_ *server.Call, p api.TaskRef) (out api.TaskText, err error) {
	err = m.sessions.With(p.SessionID, func(s *session.Session) error {
		if out.Task, err = s.Task(p.TaskID); err == nil {
			out.Text, err = m.keeper.Output(out.Task, 64<<10)
		}
		return err
	})
	return out, err
}

func (m taskMethods) stop(call *server.Call, p api.TaskRef) (stopped api.Task, err error) {
	why := m.name + " asked for it"
	if err := call.Yield(); err != nil {
		return stopped, err
	}
	err = m.sessions.With(p.SessionID, func(s *session.Session) error {
		stopped, err = m.keeper.Stop(call.Context, s, p.TaskID, why)
		return err
	})
	return stopped, err
}
