package agentsdk

import (
	"context"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// tasks has the jobs and subagents that were started while the program was there.
type tasks struct {
	session *session
	byID    map[string]task
}

type task struct {
	api.Task
	// own says that the program has started it, and not another client.
	own bool
}

// running returns the program's own running tasks of a kind.
func (ts *tasks) running(kind api.TaskKind) []api.Task {
	var running []api.Task
	for _, t := range ts.byID {
		if t.own && t.Kind == kind && t.Running() {
			running = append(running, t.Task)
		}
	}
	return running
}

func (ts *tasks) ofSubagent(subagentID string) (task, bool) {
	for _, t := range ts.byID {
		if subagentID != "" && t.SubagentID == subagentID {
			return t, true
		}
	}
	return task{}, false
}

func (ts *tasks) stop(ctx context.Context, list ...api.Task) error {
	for _, t := range list {
		_, err := sdk.Call(ctx, ts.session.client, api.TaskStop, api.TaskRef{SessionRef: ts.session.ref(), TaskID: t.ID})
		if err != nil {
			return err
		}
	}
	return nil
}

// stopAgents stops the program's own subagents.
func (ts *tasks) stopAgents(ctx context.Context) error {
	return ts.stop(ctx, ts.running(api.TaskAgent)...)
}

// closeSubagents closes the sessions of the program's subagents. One that has ended may have left subagents of its own running.
func (ts *tasks) closeSubagents(ctx context.Context) error {
	for _, t := range ts.byID {
		if !t.own || t.SubagentID == "" {
			continue
		}
		_, err := sdk.Call(ctx, ts.session.client, api.SessionClose, api.SessionRef{SessionID: t.SubagentID})
		if err != nil && api.CodeOf(err) != api.CodeNotFound {
			return err
		}
	}
	return nil
}
