package mcp

import (
	"context"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
)

// States says how the servers of a session are doing. With connect it first starts
// them, in spite of any back-off, and waits three times as long as a turn would.
func (p *Pool) States(ctx context.Context, session hook.Session, defs []Definition, connect bool) []api.ServerState {
	env := newSessionEnv(session.Workspace, session.Facts())
	servers := make([]*server, len(defs))
	conns := make([]*connection, len(defs))
	for i, d := range defs {
		servers[i] = p.acquire(env.launch(d))
		defer p.release(servers[i])
		if connect {
			servers[i].resetBackoff()
			conns[i], _ = servers[i].start() // A failure shows in the server's status.
		}
	}
	states := make([]api.ServerState, len(defs))
	for i, s := range servers {
		if c := conns[i]; c != nil {
			waitFor(ctx, c.started, c.began.Add(3*p.startWait()))
			s.waitForRefresh(ctx, c)
		}
		states[i] = s.apiState(connect)
		states[i].Source = defs[i].Source
	}
	return states
}

// apiState returns the server's status as clients see it. If the caller has waited for
// the server, a start that is still under way counts as failed.
func (s *server) apiState(waited bool) api.ServerState {
	now := s.status()
	if s.unsetErr != nil {
		now = status{failure: s.unsetErr}
	} else if now.up && s.challenge.Load() != nil {
		now.up = false
		now.failure = s.publicError(errNeedsLogin)
	}
	state := api.ServerState{Name: s.Name, Target: s.target, Status: "idle", Error: strings.Join(now.problems(), "; ")}
	switch {
	case now.up:
		state.Status = "connected"
	case now.starting && waited:
		state.Status = "failed"
		state.Error = "it has not answered yet"
	case now.starting:
		state.Status = "pending"
		state.Error = ""
	case needsLogin(now.failure):
		state.Status = "needs-auth"
	case now.failure != nil:
		state.Status = "failed"
	}
	if now.catalog != nil {
		state.Resources = now.catalog.hasResources
		for _, t := range now.catalog.tools {
			state.Tools = append(state.Tools, t.spec.Name)
		}
		for _, p := range now.catalog.prompts {
			state.Prompts = append(state.Prompts, p.command)
		}
	}
	return state
}
