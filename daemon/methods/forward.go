package methods

import (
	"fmt"
	"math"

	"github.com/luc-harness/luc/adapters/system/sandbox"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
)

// Forwards opens the servers in a session's sandbox to the user.
type Forwards struct {
	Registry *session.Registry
	Sandbox  *sandbox.Sandbox
}

// Route implements Group.
func (h *Forwards) Route(r Routes) {
	Handle(r, api.SessionForward, h.start)
	Handle(r, api.SessionForwards, h.list)
	Handle(r, api.SessionUnforward, h.stop)
}

func (h *Forwards) start(_ Call, p api.ForwardParams) (api.Forward, error) {
	if p.Port < 1 || p.LocalPort < 0 || max(p.Port, p.LocalPort) > math.MaxUint16 {
		return api.Forward{}, api.Errorf(api.CodeInvalidParams, "a port is a number from 1 to 65535")
	}
	return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.Forward, error) {
		forward, err := h.Sandbox.Forward(s.ID, p.Port, p.LocalPort)
		if err != nil {
			return api.Forward{}, api.Errorf(api.CodeInvalidParams, "%v", err)
		}
		return describeForward(forward), nil
	})
}

func (h *Forwards) list(_ Call, p api.SessionRef) (api.Forwards, error) {
	return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.Forwards, error) {
		return describeForwards(h.Sandbox.Forwards(s.ID)), nil
	})
}

func (h *Forwards) stop(_ Call, p api.UnforwardParams) (api.Forwards, error) {
	return session.With(h.Registry, p.SessionID, func(s *session.Session) (api.Forwards, error) {
		stopped := h.Sandbox.StopForwards(s.ID, p.Port)
		if len(stopped) == 0 && p.Port != 0 {
			return api.Forwards{}, api.Errorf(api.CodeNotFound,
				"the session has no forward to its port %d; `luc sessions forward %s` lists them", p.Port, s.ID)
		}
		return describeForwards(stopped), nil
	})
}

func describeForward(f sandbox.Forward) api.Forward {
	return api.Forward{Port: f.Port, LocalPort: f.LocalPort, URL: fmt.Sprintf("http://127.0.0.1:%d", f.LocalPort)}
}

func describeForwards(list []sandbox.Forward) api.Forwards {
	described := api.Forwards{Forwards: []api.Forward{}}
	for _, f := range list {
		described.Forwards = append(described.Forwards, describeForward(f))
	}
	return described
}
