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
	setting := newSetting(session.Workspace, session.Facts())
	servers, links := make([]*server, len(defs)), make([]*link, len(defs))
	for i, d := range defs {
		servers[i] = p.acquire(setting.launch(d))
		defer p.release(servers[i])
		if connect {
			servers[i].forgive()
			links[i], _ = servers[i].start() // a failure is part of its condition
		}
	}
	states := make([]api.ServerState, len(defs))
	for i, s := range servers {
		if l := links[i]; l != nil {
			await(ctx, l.settled, l.began.Add(3*p.wait()))
			s.settle(ctx, l, false)
		}
		states[i] = s.state(connect)
		states[i].Source = defs[i].Source
	}
	return states
}

func (s *server) state(awaited bool) api.ServerState {
	now := s.condition()
	if s.unset != nil {
		now = condition{failure: s.unset}
	} else if now.up && s.challenge.Load() != nil {
		now.up, now.failure = false, s.explain(errNeedsLogin)
	}
	state := api.ServerState{Name: s.Name, Target: s.target, Status: "idle", Error: strings.Join(now.problems(), "; ")}
	switch {
	case now.up:
		state.Status = "connected"
	case now.starting && awaited:
		state.Status, state.Error = "failed", "it has not answered yet"
	case now.starting:
		state.Status, state.Error = "pending", ""
	case needsLogin(now.failure):
		state.Status = "needs-auth"
	case now.failure != nil:
		state.Status = "failed"
	}
	if now.catalog != nil {
		state.Resources = now.catalog.resources
		for _, t := range now.catalog.tools {
			state.Tools = append(state.Tools, t.spec.Name)
		}
		for _, p := range now.catalog.prompts {
			state.Prompts = append(state.Prompts, p.command)
		}
	}
	return state
}
