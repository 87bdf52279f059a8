package agentsdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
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
	if r.Subtype == "initialize" && c.opened == nil {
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
		err := c.setMode(ctx, r.Mode)
		return run.Record{"mode": c.currentMode()}, err
	case "set_model":
		return nil, c.setModel(ctx, r.Model)
	case "rewind_files":
		return c.rewindFiles(ctx, r.UserMessageID, r.DryRun)
	case "get_context_usage":
		return c.contextUsage(ctx)
	case "stop_task":
		return nil, c.stopTasks(ctx, []api.Task{{ID: r.TaskID}})
	case "mcp_status":
		return c.serverStatus(ctx)
	case "mcp_reconnect":
		return nil, c.reconnectServer(ctx, r.ServerName)
	case "mcp_toggle":
		return nil, c.toggleServer(ctx, r.ServerName, r.Enabled)
	case "mcp_message":
		return nil, c.hearServer(ctx, r.Sender, r.Message)
	}
	return nil, invalid("luc does not support the control request %.60q", r.Subtype)
}

func (c *conversation) interrupt(ctx context.Context, cancelQueued bool) (run.Record, error) {
	queued := []string{}
	for _, p := range c.queue {
		queued = append(queued, p.uuid)
	}
	result := run.Record{"still_queued": queued}
	if cancelQueued {
		c.queue = nil
		result = run.Record{"still_queued": []string{}, "cancelled": queued}
	}
	if err := c.cancelTurns(ctx); err != nil || c.keepAgents {
		return result, err
	}
	return result, c.stopTasks(ctx, c.runningTasks(api.TaskAgent))
}

// setModel chooses the model of the next turns. With "" it is the default one.
func (c *conversation) setModel(ctx context.Context, model string) error {
	if model == "" || model == "default" {
		list, err := sdk.Call(ctx, c.client, api.ModelList, api.ModelFilter{})
		if err != nil {
			return err
		}
		model = ""
		for _, listed := range list.Models {
			if listed.Default {
				model = listed.ID
			}
		}
		if model == "" {
			return errors.New("there is no default model; name one")
		}
	}
	session, err := sdk.Call(ctx, c.client, api.SessionUpdate, api.UpdateParams{SessionRef: c.ref(), Model: model})
	if err == nil {
		c.options.Model = session.Model
	}
	return err
}

// rewindFiles takes back what the session has changed since a prompt. The conversation stays.
func (c *conversation) rewindFiles(ctx context.Context, promptUUID string, dryRun bool) (run.Record, error) {
	message, err := run.FindMessage(ctx, c.client, c.sessionID, promptUUID)
	if err != nil {
		return nil, err
	}
	if !message.IsPrompt {
		return nil, invalid("rewind_files needs the uuid of a prompt, which --replay-user-messages shows")
	}
	params := api.RevertParams{SessionRef: c.ref(), All: true, TurnID: message.TurnID, RestoreOptions: api.RestoreOptions{DryRun: dryRun}}
	restore, err := sdk.Call(ctx, c.client, api.SessionRevert, params)
	switch {
	case err != nil:
		return nil, err
	case len(restore.Conflicts) > 0:
		return nil, fmt.Errorf("no file was rewound, because of %s: %s", restore.Conflicts[0].Path, restore.Conflicts[0].Why)
	case len(restore.Failed) > 0:
		return nil, fmt.Errorf("%s could not be rewound: %s", restore.Failed[0].Path, restore.Failed[0].Why)
	}
	for _, uncovered := range restore.Uncovered {
		c.notice(fmt.Sprintf("%s cannot be rewound: %s", uncovered.Path, uncovered.Why))
	}
	changed := []string{}
	for _, file := range restore.Files {
		path := file.Path
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.opened.Session.Workspace, path)
		}
		changed = append(changed, path)
	}
	return run.Record{"canRewind": true, "filesChanged": changed}, nil
}

func (c *conversation) contextUsage(ctx context.Context) (run.Record, error) {
	window, err := sdk.Call(ctx, c.client, api.SessionContext, api.ContextParams{SessionID: c.sessionID, Model: c.options.Model})
	if err != nil {
		return nil, err
	}
	none := []run.Record{}
	categories := none
	memoryFiles := none
	for _, part := range window.Parts {
		categories = append(categories, run.Record{"name": part.Kind, "tokens": part.Tokens, "color": ""})
		if part.Kind == api.SectionInstructions || part.Kind == api.SectionMemory {
			for _, item := range part.Items {
				memoryFiles = append(memoryFiles, run.Record{"path": item.Name, "type": part.Kind, "tokens": item.Tokens})
			}
		}
	}
	return run.Record{
		"model":                window.Model,
		"categories":           categories,
		"totalTokens":          window.Tokens,
		"maxTokens":            window.ContextWindow,
		"rawMaxTokens":         window.ContextWindow,
		"percentage":           100 * float64(window.Tokens) / float64(max(window.ContextWindow, 1)),
		"isAutoCompactEnabled": window.CompactsAt > 0,
		"autoCompactThreshold": window.CompactsAt,
		"memoryFiles":          memoryFiles,
		"mcpTools":             none,
		"agents":               none,
		"gridRows":             none,
	}, nil
}

func (c *conversation) serverStatus(ctx context.Context) (run.Record, error) {
	list, err := sdk.Call(ctx, c.client, api.MCPList, api.ServerParams{RuntimeParams: c.runtimeParams()})
	if err != nil {
		return nil, err
	}
	statuses := c.hosting.statuses(true)
	for _, server := range list.Servers {
		tools := []run.Record{}
		for _, name := range server.Tools {
			tools = append(tools, run.Record{"name": name})
		}
		status := run.Record{"name": server.Name, "status": server.Status, "tools": tools}
		switch server.Status {
		case "idle":
			status["status"] = "pending"
		case "untrusted":
			status["status"] = "disabled"
		}
		if server.Error != "" {
			status["error"] = server.Error
		}
		statuses = append(statuses, status)
	}
	return run.Record{"mcpServers": statuses}, nil
}

// reconnectServer lists the tools of one of the program's servers again, or starts another server if that is down.
func (c *conversation) reconnectServer(ctx context.Context, name string) error {
	if s := c.hosting.server(name); s != nil {
		s.err = s.connect(ctx)
		return errors.Join(s.err, c.register(ctx))
	}
	list, err := sdk.Call(ctx, c.client, api.MCPList, api.ServerParams{RuntimeParams: c.runtimeParams(), Name: name, Connect: true})
	switch {
	case err != nil:
		return err
	case name == "" || len(list.Servers) == 0:
		return invalid("there is no MCP server %.60q", name)
	case list.Servers[0].Status != "connected":
		return fmt.Errorf("the MCP server %s is %s: %s", name, list.Servers[0].Status, list.Servers[0].Error)
	}
	return nil
}

func (c *conversation) toggleServer(ctx context.Context, name string, enabled bool) error {
	s := c.hosting.server(name)
	if s == nil {
		return invalid("luc supports mcp_toggle only for the servers that run inside the program, and %.60q is none of them", name)
	}
	s.disabled = !enabled
	return c.register(ctx)
}

// hearServer takes a message that one of the program's servers has sent by itself.
func (c *conversation) hearServer(ctx context.Context, name string, raw json.RawMessage) error {
	var message struct {
		ID     json.RawMessage
		Method string
	}
	if err := json.Unmarshal(raw, &message); err != nil {
		return invalid("the MCP message cannot be read: %v", err)
	}
	s := c.hosting.server(name)
	switch {
	case message.ID != nil && message.Method != "":
		return invalid("luc does not support the MCP request %.60q from a server inside the program", message.Method)
	case message.Method != "notifications/tools/list_changed" || s == nil || c.opened == nil:
		return nil
	}
	s.err = s.listTools(ctx)
	return errors.Join(s.err, c.register(ctx))
}
