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
// id it waits as AwaitIdle does, and returns the outcome of the last turn.
func Wait(ctx context.Context, client *sdk.Client, session, turnID string) (Outcome, error) {
	s, err := getSession(ctx, client, session)
	if err != nil {
		return Outcome{}, err
	}
	if turnID != "" {
		return awaitOutcome(ctx, client, s.ID, turnID)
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
	for {
		before, err := getSession(ctx, client, sessionID)
		if err != nil {
			return before, err
		}
		if err := awaitSomeWork(ctx, client, before); err != nil {
			return before, err
		}
		after, err := getSession(ctx, client, sessionID)
		if err != nil {
			return after, err
		}
		nothingHappened := after.LastSeq == before.LastSeq
		if nothingHappened && after.Status == api.StatusIdle && after.Queued == 0 {
			return after, nil
		}
	}
}

// awaitSomeWork returns once some of the work in s has ended, or at once if s has no work.
func awaitSomeWork(ctx context.Context, client *sdk.Client, s api.Session) error {
	turnID := s.NextTurnID
	if s.Status != api.StatusIdle {
		turnID = s.TurnID
	}
	if turnID != "" {
		_, err := awaitTurn(ctx, client, s.ID, turnID)
		return err
	}
	// The list comes only once all that has happened is stored, so a report that
	// has ended a task shows in the next session/get, with the turn that it starts.
	tasks, err := subagentTasks(ctx, client, s.ID)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(tasks, api.Task.Running) {
		return awaitTaskUpdate(ctx, client, s)
	}
	// A subagent that has ended may have left subagents of its own running.
	for _, task := range tasks {
		child, err := getSession(ctx, client, task.SubagentID)
		if err == nil && child.Tasks > 0 {
			_, err = AwaitIdle(ctx, client, child.ID)
		}
		if err != nil && api.CodeOf(err) != api.CodeNotFound {
			return err
		}
	}
	return nil
}

func awaitTurn(ctx context.Context, client *sdk.Client, sessionID, turnID string) (api.TurnEnded, error) {
	return sdk.Call(ctx, client, api.TurnWait, api.WaitParams{SessionRef: api.SessionRef{SessionID: sessionID}, TurnID: turnID})
}

// subagentTasks returns the tasks of a session that are done by subagents.
func subagentTasks(ctx context.Context, client *sdk.Client, sessionID string) ([]api.Task, error) {
	list, err := sdk.Call(ctx, client, api.TaskList, api.SessionRef{SessionID: sessionID})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Tasks, func(task api.Task) bool { return task.SubagentID == "" }), nil
}

// awaitTaskUpdate returns once a task has changed since s was fetched.
func awaitTaskUpdate(ctx context.Context, client *sdk.Client, s api.Session) error {
	stream, err := client.Attach(ctx, s.ID, s.LastSeq)
	if err != nil {
		return err
	}
	defer stream.Close()
	for event, err := range stream.Events(ctx) {
		if err != nil {
			return err
		}
		if event.Type == (api.TaskUpdated{}).EventType() {
			return nil
		}
	}
	return ErrDeleted
}

// LastOutcome returns the outcome of an idle session's last turn. It fails if a
// subagent has been interrupted since that turn, because the work is then not done.
func LastOutcome(ctx context.Context, client *sdk.Client, s api.Session) (Outcome, error) {
	if s.TurnID == "" {
		return Outcome{SessionID: s.ID}, api.Errorf(api.CodeNotFound, "session %s has had no turn; send it a prompt first", s.ID)
	}
	o, err := awaitOutcome(ctx, client, s.ID, s.TurnID)
	if err != nil || o.Status != api.TurnCompleted {
		return o, err
	}
	taskID, err := interruptedSubagent(ctx, client, s)
	if err != nil {
		return o, err
	}
	if taskID != "" {
		return o, fmt.Errorf("the daemon ended before the subagent %s did; to go on: %s send %s 'Go on.'", taskID, o.luc(), s.ID)
	}
	return o, nil
}

// interruptedSubagent returns the task id of a subagent that was interrupted after
// the session's last turn, or "".
func interruptedSubagent(ctx context.Context, client *sdk.Client, s api.Session) (string, error) {
	interrupted := func(task api.Task) bool { return task.Kind == api.TaskAgent && task.Status == api.TaskInterrupted }
	tasks, err := subagentTasks(ctx, client, s.ID)
	if err != nil || !slices.ContainsFunc(tasks, interrupted) {
		return "", err
	}
	taskID := ""
	for event, err := range client.History(ctx, s.ID) {
		if err != nil {
			return "", err
		}
		switch event.Type {
		case api.TurnEnded{}.EventType():
			if event.TurnID == s.TurnID {
				taskID = ""
			}
		case api.TaskUpdated{}.EventType():
			var update api.TaskUpdated
			if json.Unmarshal(event.Data, &update) == nil && interrupted(update.Task) {
				taskID = update.ID
			}
		}
	}
	return taskID, nil
}

// awaitOutcome waits for a turn to end, and returns its outcome.
func awaitOutcome(ctx context.Context, client *sdk.Client, sessionID, turnID string) (Outcome, error) {
	o := Outcome{SessionID: sessionID, lucCommand: client.Options().Command()}
	ended, err := awaitTurn(ctx, client, sessionID, turnID)
	if err != nil {
		return o, err
	}
	o.TurnEnded = ended
	o.TurnID = turnID
	o.Duration = time.Duration(o.Timing.TotalMS() * float64(time.Millisecond))
	if len(o.Denials) == 0 {
		return o, nil
	}
	// The advice about denials needs the turn's permissions, which only the history has.
	for event, err := range client.History(ctx, sessionID) {
		if err != nil {
			return o, err
		}
		o.noteEvent(event)
	}
	return o, nil
}
