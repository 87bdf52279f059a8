package methods

import (
	"github.com/luc-harness/luc/adapters/extension/hosted"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/session"
)

// Hosts registers the tools and hooks of clients, and takes their answers.
type Hosts struct {
	Registry *session.Registry
	Resolver *resolve.Resolver
	Clients  *extension.Clients
}

// Route implements Group.
func (h *Hosts) Route(r Routes) {
	Handle(r, api.SessionHost, h.host)
	Handle(r, api.HostAnswerRequest, func(call Call, p api.HostAnswerParams) (api.Empty, error) {
		return api.Empty{}, h.Clients.Answer(call.Connection.AsHost(), p)
	})
}

func (h *Hosts) host(call Call, p api.HostParams) (api.Empty, error) {
	if err := hosted.Check(p.Hosting, resolve.ToolNames()); err != nil {
		return api.Empty{}, api.Errorf(api.CodeInvalidParams, "%v", err)
	}
	return api.Empty{}, h.Registry.With(p.SessionID, func(s *session.Session) error {
		if s.Summary().Subagent != nil {
			return api.Errorf(api.CodeInvalidParams, "a subagent has the tools and hooks of the session above it; register them there")
		}
		h.Resolver.Conceal(call.Client, s)
		if len(p.Tools)+len(p.Hooks) == 0 {
			defer h.Clients.Serve(s.ID, p.Host, nil)
		} else {
			h.Clients.Serve(s.ID, p.Host, call.Connection.AsHost()) // first, since a running turn may ask at once
		}
		return s.Host(p.Hosting)
	})
}
