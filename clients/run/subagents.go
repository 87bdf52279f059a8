package run

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// Subagents reads the logs of a session's subagents, and of theirs, in step with the session's
// own events. The session's log has an echo of each reply, approval and end of a subagent, so
// nothing needs to be attached to, and a subagent's events always come before its report.
type Subagents struct {
	Client *sdk.Client
	// Observe receives each stored event of a subagent, with the call that has started the subagent.
	Observe func(callID string, e api.Event)

	// since is the time of the first event. A subagent that is put to work again has older ones.
	since time.Time
	known []*subagent
}

type subagent struct {
	sessionID, callID string
	lastSeq           uint64
	running           bool
	below             *Subagents
}

// CatchUp takes an event of the session. It passes on what the subagents have done before that event.
func (s *Subagents) CatchUp(ctx context.Context, e api.Event) error {
	if s.since.IsZero() {
		s.since = e.Time
	}
	switch e.Type {
	case api.UsageAdded{}.EventType(), api.ApprovalRequested{}.EventType(), api.QuestionAsked{}.EventType():
		return s.readRunning(ctx)
	case api.TaskUpdated{}.EventType():
		var update api.TaskUpdated
		if json.Unmarshal(e.Data, &update) != nil || update.SubagentID == "" {
			return nil
		}
		err := s.readRunning(ctx)
		s.track(update.Task)
		return err
	}
	return nil
}

func (s *Subagents) track(task api.Task) {
	i := slices.IndexFunc(s.known, func(known *subagent) bool { return known.sessionID == task.SubagentID })
	if i < 0 {
		i = len(s.known)
		below := &Subagents{Client: s.Client, Observe: s.Observe, since: s.since}
		s.known = append(s.known, &subagent{sessionID: task.SubagentID, callID: task.CallID, below: below})
	}
	s.known[i].running = task.Running()
}

func (s *Subagents) readRunning(ctx context.Context) error {
	for _, agent := range s.known {
		if !agent.running {
			continue
		}
		if err := s.read(ctx, agent); err != nil && api.CodeOf(err) != api.CodeNotFound {
			return err
		}
	}
	return nil
}

func (s *Subagents) read(ctx context.Context, agent *subagent) error {
	for more := true; more; {
		params := api.EventsParams{SessionRef: api.SessionRef{SessionID: agent.sessionID}, AfterSeq: agent.lastSeq}
		page, err := sdk.Call(ctx, s.Client, api.SessionEvents, params)
		if err != nil {
			return err
		}
		for _, event := range page.Events {
			agent.lastSeq = event.Seq
			if event.Time.Before(s.since) {
				continue
			}
			if err := agent.below.CatchUp(ctx, event); err != nil {
				return err
			}
			s.Observe(agent.callID, event)
		}
		more = page.HasMore
	}
	return nil
}
