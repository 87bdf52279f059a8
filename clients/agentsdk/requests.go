package agentsdk

import (
	"context"
	"encoding/json"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
)

// request has the fields of every control request that luc supports, except initialize.
type request struct {
	Subtype       string             `json:"subtype"`
	CancelQueued  bool               `json:"cancel_queued"`
	Mode          api.PermissionMode `json:"mode"`
	Model         string             `json:"model"`
	UserMessageID string             `json:"user_message_id"`
	DryRun        bool               `json:"dry_run"`
	TaskID        string             `json:"task_id"`
	ServerName    string             `json:"serverName"`
	Enabled       bool               `json:"enabled"`
	// Sender and Message are those of mcp_message.
	Sender  string          `json:"server_name"`
	Message json.RawMessage `json:"message"`
}

// handleRequest answers a control request. It fails only if the session cannot be opened.
func (c *conversation) handleRequest(ctx context.Context, f *frame) error {
	var r request
	if err := json.Unmarshal(f.Request, &r); err != nil {
		c.program.respond(f.RequestID, nil, invalid("the control request cannot be read: %v", err))
		return nil
	}
	if r.Subtype == "initialize" && c.session.opened == nil {
		result, err := c.initialize(ctx, f.Request)
		c.program.respond(f.RequestID, result, err)
		return err
	}
	if r.Subtype != "mcp_message" { // A server may speak before initialize.
		if err := c.openUninitialized(ctx); err != nil {
			c.program.respond(f.RequestID, nil, err)
			return err
		}
	}
	result, err := c.answer(ctx, r)
	c.program.respond(f.RequestID, result, err)
	return nil
}

func (c *conversation) answer(ctx context.Context, r request) (run.Record, error) {
	switch r.Subtype {
	case "initialize":
		return nil, invalid("initialize must be the first frame, and comes only once")
	case "interrupt":
		return c.interrupt(ctx, r.CancelQueued)
	case "set_permission_mode":
		err := c.modes.set(ctx, r.Mode)
		return run.Record{"mode": c.modes.current()}, err
	case "set_model":
		return nil, c.session.setModel(ctx, r.Model)
	case "rewind_files":
		return c.session.rewindFiles(ctx, r.UserMessageID, r.DryRun)
	case "get_context_usage":
		return c.session.contextUsage(ctx)
	case "stop_task":
		return nil, c.tasks.stop(ctx, api.Task{ID: r.TaskID})
	case "mcp_status":
		return c.hosting.serverStatus(ctx)
	case "mcp_reconnect":
		return nil, c.hosting.reconnectServer(ctx, r.ServerName)
	case "mcp_toggle":
		return nil, c.hosting.toggleServer(ctx, r.ServerName, r.Enabled)
	case "mcp_message":
		return nil, c.hosting.hearServer(ctx, r.Sender, r.Message)
	}
	return nil, invalid("luc does not support the control request %.60q", r.Subtype)
}

func (c *conversation) interrupt(ctx context.Context, cancelQueued bool) (run.Record, error) {
	queued := []string{}
	for _, p := range c.turns.queue {
		queued = append(queued, p.uuid)
	}
	result := run.Record{"still_queued": queued}
	if cancelQueued {
		c.turns.queue = nil
		result = run.Record{"still_queued": []string{}, "cancelled": queued}
	}
	if err := c.turns.cancel(ctx); err != nil || c.keepAgents {
		return result, err
	}
	return result, c.tasks.stopAgents(ctx)
}
