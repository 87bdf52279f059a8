package agentsdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

// hostName is the same for every program, so that each replaces what a killed one has left in a session.
const hostName = "agent-sdk"

// hosting is the tools and hooks that run inside the program.
type hosting struct {
	program *program
	session *session
	servers []*server
	hooks   []sdk.Hook
	// registered says that the session may have a registration under hostName.
	registered bool
}

// addServer returns the server of a name, which it adds if need be.
func (h *hosting) addServer(name string) *server {
	if known := h.server(name); known != nil {
		return known
	}
	added := &server{name: name, program: h.program}
	h.servers = append(h.servers, added)
	return added
}

// server returns the server of a name, or nil.
func (h *hosting) server(name string) *server {
	for _, s := range h.servers {
		if s.name == name {
			return s
		}
	}
	return nil
}

// connect learns the tools of all servers. One that fails is left out, as any MCP server would be.
func (h *hosting) connect(ctx context.Context, notice func(string)) {
	var connecting sync.WaitGroup
	for _, s := range h.servers {
		connecting.Go(func() { s.err = s.connect(ctx) })
	}
	connecting.Wait()
	for _, s := range h.servers {
		if s.err != nil {
			notice(fmt.Sprintf("the program's MCP server %s has failed: %v", s.name, s.err))
		}
	}
}

func (h *hosting) host() sdk.Host {
	host := sdk.Host{Name: hostName, Hooks: h.hooks}
	for _, s := range h.servers {
		if s.status() == "connected" {
			host.Tools = append(host.Tools, s.hostedTools()...)
		}
	}
	return host
}

// instructions returns what the servers want added to the system prompt.
func (h *hosting) instructions() string {
	var text strings.Builder
	for _, s := range h.servers {
		if s.status() == "connected" && s.instructions != "" {
			fmt.Fprintf(&text, "\n\nInstructions of the MCP server %s:\n%s", s.name, s.instructions)
		}
	}
	return text.String()
}

// statuses describes the servers for the init record or, in detail, for mcp_status.
func (h *hosting) statuses(detailed bool) []run.Record {
	statuses := []run.Record{}
	for _, s := range h.servers {
		status := run.Record{"name": s.name, "status": s.status()}
		statuses = append(statuses, status)
		if !detailed {
			continue
		}
		tools := []run.Record{}
		for _, tool := range s.tools {
			tools = append(tools, run.Record{"name": tool.Name, "description": tool.Description})
		}
		status["tools"] = tools
		status["config"] = run.Record{"type": "sdk", "name": s.name}
		if s.err != nil {
			status["error"] = s.err.Error()
		}
	}
	return statuses
}

// addHooks takes the matchers of one event, as initialize lists them.
func (h *hosting) addHooks(event string, matchers []json.RawMessage) error {
	for _, raw := range matchers {
		var matcher struct {
			Matcher         string
			HookCallbackIDs []string
			Timeout         float64
			OnFailure       string
		}
		if err := decodeSupported(raw, &matcher, "a hook for "+event); err != nil {
			return err
		}
		for _, id := range matcher.HookCallbackIDs {
			hook := api.HostedHook{
				ID:        id,
				Event:     event,
				Matcher:   matcher.Matcher,
				TimeoutMS: int64(matcher.Timeout * 1000),
				OnFailure: matcher.OnFailure,
			}
			h.hooks = append(slices.Clip(h.hooks), sdk.Hook{HostedHook: hook, Run: h.runHook})
		}
	}
	return nil
}

func (h *hosting) runHook(ctx context.Context, request api.HostRequest) (api.HostAnswer, error) {
	callback := run.Record{"subtype": "hook_callback", "callback_id": request.Hook, "input": request.Input}
	var input struct {
		CallID string `json:"tool_use_id"`
	}
	if json.Unmarshal(request.Input, &input) == nil && input.CallID != "" {
		callback["tool_use_id"] = input.CallID
	}
	var output json.RawMessage
	if err := h.program.ask(ctx, callback, &output); err != nil || isEmptyJSON(output) {
		return api.HostAnswer{}, err
	}
	return api.HostAnswer{Output: output}, nil
}

// register makes the session's hosting the program's. That also removes the guards of an
// earlier program that was killed.
func (h *hosting) register(ctx context.Context) error {
	host := h.host()
	if len(host.Tools)+len(host.Hooks) == 0 && !h.registered && h.session.opened.Session.Hosts == 0 {
		return nil
	}
	h.registered = true
	return h.session.client.Host(ctx, h.session.id, host)
}

func (h *hosting) serverStatus(ctx context.Context) (run.Record, error) {
	list, err := sdk.Call(ctx, h.session.client, api.MCPList, api.ServerParams{RuntimeParams: h.session.runtimeParams()})
	if err != nil {
		return nil, err
	}
	statuses := h.statuses(true)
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
func (h *hosting) reconnectServer(ctx context.Context, name string) error {
	if s := h.server(name); s != nil {
		s.err = s.connect(ctx)
		return errors.Join(s.err, h.register(ctx))
	}
	params := api.ServerParams{RuntimeParams: h.session.runtimeParams(), Name: name, Connect: true}
	list, err := sdk.Call(ctx, h.session.client, api.MCPList, params)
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

func (h *hosting) toggleServer(ctx context.Context, name string, enabled bool) error {
	s := h.server(name)
	if s == nil {
		return invalid("luc supports mcp_toggle only for the servers that run inside the program, and %.60q is none of them", name)
	}
	s.disabled = !enabled
	return h.register(ctx)
}

// hearServer takes a message that one of the program's servers has sent by itself.
func (h *hosting) hearServer(ctx context.Context, name string, raw json.RawMessage) error {
	var message struct {
		ID     json.RawMessage
		Method string
	}
	if err := json.Unmarshal(raw, &message); err != nil {
		return invalid("the MCP message cannot be read: %v", err)
	}
	s := h.server(name)
	switch {
	case message.ID != nil && message.Method != "":
		return invalid("luc does not support the MCP request %.60q from a server inside the program", message.Method)
	case message.Method != "notifications/tools/list_changed" || s == nil || h.session.opened == nil:
		return nil
	}
	s.err = s.listTools(ctx)
	return errors.Join(s.err, h.register(ctx))
}
