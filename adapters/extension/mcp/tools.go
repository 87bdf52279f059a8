package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// tool returns one of the server's tools as a tool of a session.
func (s *server) tool(session hook.Session, t offeredTool) tool.Tool {
	return tool.Tool{Spec: t.spec, Prepare: func(env *tool.Env, input json.RawMessage) (tool.Call, error) {
		run := func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			reply, err := request(ctx, s, session, func(ctx context.Context, c *sdk.ClientSession) (*sdk.CallToolResult, error) {
				return c.CallTool(ctx, &sdk.CallToolParams{Name: t.name, Arguments: input})
			})
			if err != nil {
				return tool.Result{}, err
			}
			out := resultBuilder{blobs: env.Blobs}
			for _, block := range reply.Content {
				out.addBlock(block)
			}
			out.addStructured(restoreNumbers(reply.StructuredContent))
			if reply.IsError {
				return out.result(), fmt.Errorf("%s says that the call failed", s.title())
			}
			return out.result(), nil
		}
		effects := tool.Effects{ServedBy: s.title(), ClaimsReadOnly: t.readOnly}
		if slices.Contains(s.Asked, t.name) {
			effects.Consent = "the entry of " + s.title() + " says to ask before each call of " + t.name
		}
		return tool.Call{Effects: effects, Run: run}, nil
	}}
}
