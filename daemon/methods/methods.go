// Package methods serves the protocol's methods. Each type here serves one group of
// them, and has as fields just what those use.
package methods

import (
	"cmp"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/agent"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/rpc/server"
)

// Call is one request, with the client as it was when it sent that.
type Call struct {
	*server.Call
	Client     session.ClientEnv
	Connection Connection
}

// Connection is the connection that a call came on.
type Connection interface {
	// RouterFor returns every method, served as for the given client.
	RouterFor(client session.ClientEnv) server.Router
	// AsHost returns the connection as one that serves tools and hooks. It is the same value each time.
	AsHost() extension.Client
}

// Routes adds methods to the router of one connection.
type Routes struct {
	Router     server.Router
	Connection Connection
	// Client is called as each request begins.
	Client func() session.ClientEnv
}

// Handle registers the handler of a method.
func Handle[P, R any](r Routes, m api.Method[P, R], handler func(Call, P) (R, error)) {
	server.Handle(r.Router, m, func(call *server.Call, params P) (R, error) {
		return handler(Call{Call: call, Client: r.Client(), Connection: r.Connection}, params)
	})
}

// Group is some methods that belong together.
type Group interface{ Route(Routes) }

const (
	defaultPage = 50
	maxPage     = 1000
)

func pageSize(wanted int) int { return min(cmp.Or(wanted, defaultPage), maxPage) }

// summaryAfter runs fn on a session, and describes the session afterwards.
func summaryAfter(sessions *session.Registry, ref string, fn func(*session.Session) error) (api.Session, error) {
	return session.With(sessions, ref, func(s *session.Session) (api.Session, error) {
		err := fn(s)
		return s.Summary(), err
	})
}

// WithLikelyModel names the model that a client's first turn in a session would use.
func WithLikelyModel(resolver *resolve.Resolver, agents *agent.Builder, client session.ClientEnv, s api.Session) api.Session {
	if s.Model != "" {
		return s
	}
	resolved, err := resolver.ResolveQuickly(client, s, api.TurnOptions{})
	if err != nil {
		return s
	}
	if choice, err := agents.ChooseModel(resolved.Config(), s.ID, resolved.Model); err == nil {
		s.Model = choice.Route.Model
	}
	return s
}
