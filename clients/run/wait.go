package run

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// Wait returns the outcome of a turn that someone else started. Without a turn
// id it waits as AwaitIdle does, and returns the last turn's.
func Wait(ctx context.Context, client *sdk.Client, session, turnID string) (Outcome, error) {
	s, err := sdk.Call(ctx, client, api.SessionGet, api.SessionRef{SessionID: session})
	if err != nil {
		return Outcome{}, err
	}
	if turnID != "" {
		return outcomeOf(ctx, client, s.ID, turnID)
	}
	idle, err := AwaitIdle(ctx, client, s.ID)
	if err != nil {
		return Outcome{SessionID: s.ID}, err
	}
	return LastOutcome(ctx, client, idle)
}

// AwaitIdle returns a session once neither it nor a subagent below it has a turn
// running or queued. That includes the turns that the subagents' reports start.
// Background commands do not count, since a server never ends.
func AwaitIdle(ctx context.Context, client *sdk.Client, sessionID string) (api.Session, error) {
	ref := api.SessionRef{SessionID: sessionID}
	for {
		before, err := sdk.Call(ctx, client, api.SessionGet, ref)
		if err != nil {
			return before, err
		}
		err = awaitWork(ctx, client, before)
		if err != nil {
			return before, err
		}
		after, err := sdk.Call(ctx, client, api.SessionGet, ref)
		if err != nil || after.LastSeq == before.LastSeq && after.Status == api.StatusIdle && after.Queued == 0 {
			return after, err
		}
	}
}

// awaitWork returns once some of the work that s shows has ended, or at once if
// there is none.
func awaitWork(ctx context.Context, client *sdk.Client, s api.Session) error {
	ref := api.SessionRef{SessionID: s.ID}
	turnID := s.NextTurnID
	if s.Status != api.StatusIdle {
		turnID = s.TurnID
	}
	if turnID != "" {
		_, err := sdk.Call(ctx, client, api.TurnWait, api.WaitParams{SessionRef: ref, TurnID: turnID})
		return err
	}
	// The list comes only once all that has happened is stored, so a report that
	// has ended a task shows in the next session/get, with the turn that it starts.
	agents, err := agentsOf(ctx, client, s.ID)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(agents, api.Task.Running) {
		return awaitTaskUpdate(ctx, client, s)
	}
	for _, agent := range agents { // one that has ended may have left its own running
		child, err := sdk.Call(ctx, client, api.SessionGet, api.SessionRef{SessionID: agent.SubagentID})
		if err == nil && child.Tasks > 0 {
			_, err = AwaitIdle(ctx, client, child.ID)
		}
		if err != nil && api.CodeOf(err) != api.CodeNotFound {
			return err
		}
	}
	return nil
}

func agentsOf(ctx context.Context, client *sdk.Client, sessionID string) ([]api.Task, error) {
	list, err := sdk.Call(ctx, client, api.TaskList, api.SessionRef{SessionID: sessionID})
	return slices.DeleteFunc(list.Tasks, func(task api.Task) bool { return task.SubagentID == "" }), err
}

// awaitTaskUpdate returns once a task has changed since s.
func awaitTaskUpdate(ctx context.Context, client *sdk.Client, s api.Session) error {
	stream, err := client.Attach(ctx, s.ID, s.LastSeq)
	if err != nil {
		return err
	}
	defer stream.Close()
	for event, err := range stream.Events(ctx) {
		if err != nil || event.Type == (api.TaskUpdated{}).EventType() {
			return err
		}
	}
	return ErrDeleted
}

// LastOutcome returns that of an idle session's last turn. It fails if a subagent
// has been interrupted since, as the work is then not done.
func LastOutcome(ctx context.Context, client *sdk.Client, s api.Session) (Outcome, error) {
	if s.TurnID == "" {
		return Outcome{SessionID: s.ID}, api.Errorf(api.CodeNotFound, "session %s has had no turn; send it a prompt first", s.ID)
	}
	o, err := outcomeOf(ctx, client, s.ID, s.TurnID)
	if err != nil || o.Status != api.TurnCompleted {
		return o, err
	}
	lost, err := lostAgent(ctx, client, s)
	if lost != "" {
		return o, fmt.Errorf("the daemon ended before the subagent %s did; to go on: %s send %s 'Go on.'", lost, o.luc(), s.ID)
	}
	return o, err
}

// lostAgent returns the id of an agent's task that was interrupted after the
// session's last turn, or "".
func lostAgent(ctx context.Context, client *sdk.Client, s api.Session) (taskID string, err error) {
	interrupted := func(task api.Task) bool { return task.Kind == api.TaskAgent && task.Status == api.TaskInterrupted }
	agents, err := agentsOf(ctx, client, s.ID)
	if err != nil || !slices.ContainsFunc(agents, interrupted) {
		return "", err
	}
	for event, err := range client.History(ctx, s.ID) {
		if err != nil {
			return "", err
		}
		var update api.TaskUpdated
		switch {
		case event.Type == (api.TurnEnded{}).EventType() && event.TurnID == s.TurnID:
			taskID = ""
		case event.Type == update.EventType() && json.Unmarshal(event.Data, &update) == nil && interrupted(update.Task):
			taskID = update.ID
		}
	}
	return taskID, nil
}

func outcomeOf(ctx context.Context, client *sdk.Client, sessionID, turnID string) (Outcome, error) {
	o := Outcome{SessionID: sessionID, command: client.Options().Command()}
	ended, err := sdk.Call(ctx, client, api.TurnWait, api.WaitParams{SessionRef: api.SessionRef{SessionID: sessionID}, TurnID: turnID})
	if err != nil {
		return o, err
	}
	o.TurnEnded = ended
	o.TurnID = turnID
	o.Duration = time.Duration(o.Timing.TotalMS() * float64(time.Millisecond))
	err = o.findPermissions(ctx, client)
	return o, err
}

// findPermissions looks them up if the advice will need them.
func (o *Outcome) findPermissions(ctx context.Context, client *sdk.Client) error {
	if len(o.Denials) == 0 {
		return nil
	}
	for event, err := range client.History(ctx, o.SessionID) {
		if err != nil {
			return err
		}
		o.note(event)
	}
	return nil
}
