package luc

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/luc-harness/luc/adapters/extension/luc/exthost"
	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// hostedTool is served by an extension host.
type hostedTool struct {
	name, host, handler string
	timeout             time.Duration
}

const hostedFormat = "the handler %q of the extension host %q"

func (h hostedTool) describe() string { return fmt.Sprintf(hostedFormat, h.handler, h.host) }

// hostOf reads the host back from a hosted tool's Runs.
func hostOf(runs string) (host string, hosted bool) {
	_, err := fmt.Sscanf(runs, hostedFormat, new(string), &host)
	return host, err == nil
}

func (h hostedTool) prepare(s hook.Session, env *tool.Env, input json.RawMessage) (runFunc, error) {
	return func(ctx context.Context, _ io.Writer) (tool.Result, error) {
		return exthost.Call(ctx, s, h.host, h.handler, protocol.NewToolRequest(s, env, h.name, input), h.timeout)
	}, nil
}
