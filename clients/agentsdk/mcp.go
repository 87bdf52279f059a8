package agentsdk

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

// handshakeLimit bounds each wait for a server's own description. The SDKs give initialize a minute.
const handshakeLimit = 30 * time.Second

// server is an MCP server inside the program. Its messages travel in mcp_message requests, one
// answer for each, so there is no connection for an MCP library to manage.
type server struct {
	name    string
	program *program
	// timeout bounds a call of a tool, unless it is 0.
	timeout time.Duration
	lastID  atomic.Int64

	// Only the conversation's goroutine uses these.
	instructions string
	tools        []mcpTool
	err          error
	disabled     bool
}

type mcpTool struct {
	Name, Description string
	InputSchema       json.RawMessage
	Annotations       struct{ ReadOnlyHint bool }
}

func (s *server) status() string {
	switch {
	case s.disabled:
		return "disabled"
	case s.err != nil:
		return "failed"
	}
	return "connected"
}

func (s *server) connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, handshakeLimit)
	defer cancel()
	var greeting struct {
		Instructions string
		Capabilities struct{ Tools *struct{} }
	}
	params := run.Record{
		"protocolVersion": "2025-06-18",
		"capabilities":    run.Record{},
		"clientInfo":      run.Record{"name": "luc", "version": run.ProtocolLevel},
	}
	if err := s.call(ctx, "initialize", params, &greeting); err != nil {
		return err
	}
	s.instructions = greeting.Instructions
	if err := s.notify(ctx, "notifications/initialized", run.Record{}); err != nil || greeting.Capabilities.Tools == nil {
		return err
	}
	return s.listTools(ctx)
}

func (s *server) listTools(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, handshakeLimit)
	defer cancel()
	var tools []mcpTool
	params := run.Record{}
	for {
		var page struct {
			Tools      []mcpTool
			NextCursor string
		}
		if err := s.call(ctx, "tools/list", params, &page); err != nil {
			return err
		}
		tools = append(tools, page.Tools...)
		if page.NextCursor == "" {
			s.tools = tools
			return nil
		}
		params["cursor"] = page.NextCursor
	}
}

func (s *server) hostedTools() []sdk.Tool {
	var hosted []sdk.Tool
	for _, tool := range s.tools {
		name := "mcp__" + plainName(s.name) + "__" + plainName(tool.Name)
		spec := api.ToolSpec{Name: name, Description: cmp.Or(tool.Description, tool.Name), InputSchema: tool.InputSchema}
		hosted = append(hosted, sdk.Tool{
			HostedTool: api.HostedTool{ToolSpec: spec, ReadOnly: tool.Annotations.ReadOnlyHint},
			Run: func(ctx context.Context, request api.HostRequest) (api.HostAnswer, error) {
				return s.callTool(ctx, tool.Name, request)
			},
		})
	}
	return hosted
}

// plainName replaces what providers refuse in the name of a tool, as Claude Code does.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

func (s *server) callTool(ctx context.Context, name string, request api.HostRequest) (api.HostAnswer, error) {
	if s.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, s.timeout, fmt.Errorf("the tool did not answer within %s", s.timeout))
		defer cancel()
	}
	var result toolResult
	params := run.Record{"name": name, "arguments": request.Input, "_meta": run.Record{"claudecode/toolUseId": request.CallID}}
	if err := s.call(ctx, "tools/call", params, &result); err != nil {
		return api.HostAnswer{}, err
	}
	return result.answer(), nil
}

type toolResult struct {
	Content []struct {
		Type, Text, URI string
		Data            []byte
		Resource        struct{ URI, Text string }
	}
	StructuredContent json.RawMessage
	IsError           bool
}

func (r toolResult) answer() api.HostAnswer {
	var answer api.HostAnswer
	var texts []string
	for _, block := range r.Content {
		switch {
		case block.Type == "text":
			texts = append(texts, block.Text)
		case block.Type == "image":
			answer.Images = append(answer.Images, block.Data)
		case block.Resource.Text != "":
			texts = append(texts, block.Resource.Text)
		default:
			texts = append(texts, strings.TrimSpace(fmt.Sprintf("[%s, not shown] %s%s", block.Type, block.URI, block.Resource.URI)))
		}
	}
	answer.Text = strings.Join(texts, "\n")
	if answer.Text == "" && !isEmptyJSON(r.StructuredContent) {
		answer.Text = string(r.StructuredContent)
	}
	if r.IsError {
		return api.HostAnswer{Error: cmp.Or(answer.Text, "the tool has failed")}
	}
	return answer
}

func (s *server) call(ctx context.Context, method string, params run.Record, result any) error {
	id := s.lastID.Add(1)
	var answer struct {
		Response struct {
			Result json.RawMessage
			Error  *struct{ Message string }
		} `json:"mcp_response"`
	}
	err := s.program.ask(ctx, s.envelope(run.Record{"id": id, "method": method, "params": params}), &answer)
	switch {
	case ctx.Err() != nil: // The TypeScript SDK aborts a tool only on MCP's own notification.
		noticeCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = s.notify(noticeCtx, "notifications/cancelled", run.Record{"requestId": id})
		return context.Cause(ctx)
	case err != nil:
		return err
	case answer.Response.Error != nil:
		return errors.New(answer.Response.Error.Message)
	}
	return json.Unmarshal(answer.Response.Result, result)
}

func (s *server) notify(ctx context.Context, method string, params run.Record) error {
	return s.program.ask(ctx, s.envelope(run.Record{"method": method, "params": params}), new(json.RawMessage))
}

func (s *server) envelope(message run.Record) run.Record {
	message["jsonrpc"] = "2.0"
	return run.Record{"subtype": "mcp_message", "server_name": s.name, "message": message}
}
