package exthost

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

const toolTimeout = 30 * time.Second

// Call has a handler of one of the session's hosts serve a tool call. A timeout
// that is not above 0 is 30 seconds. A result may come with an error.
func Call(ctx context.Context, s hook.Session, hostID, handler string, request protocol.ToolRequest, timeout time.Duration) (tool.Result, error) {
	h, found := hosts(s).Load(keyword(hostID))
	if !found {
		return tool.Result{}, fmt.Errorf("this session has no extension host %q; check the tool's runtime.extension_id, and that the host's manifest loads", hostID)
	}
	if timeout <= 0 {
		timeout = toolTimeout
	}
	result, err := h.(*host).invoke(ctx, handler, request, timeout)
	return result.Tool(), err
}

func (h *host) invoke(ctx context.Context, handler string, request protocol.ToolRequest, timeout time.Duration) (protocol.Result, error) {
	p, err := h.running(ctx)
	if err != nil {
		return protocol.Result{}, err
	}
	var answer struct {
		Result *protocol.Result `json:"result"`
		Error  string           `json:"error"`
	}
	err = p.ask(ctx, object{"type": "tool_invoke", "handler": handler, "tool": request}, timeout, "tool_result", &answer)
	switch {
	case errors.Is(err, errLate):
		return protocol.Result{Metadata: protocol.Metadata{"timed_out": true}}, err
	case err != nil:
		return protocol.Result{}, err
	case !blank(answer.Error):
		err = errors.New(answer.Error)
	case answer.Result == nil:
		err = fmt.Errorf("the host %s sent a tool_result with neither result nor error", h.ID)
	}
	if answer.Result == nil {
		return protocol.Result{}, err
	}
	return *answer.Result, err
}
