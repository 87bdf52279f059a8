package luc

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/extension/luc/exthost"
	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

// hostedTool is a tool whose calls a handler of an extension host serves.
type hostedTool struct {
	name    string
	host    string
	handler string
	timeout time.Duration
}

func newHostedTool(f *manifestFile, m *toolManifest, timeout time.Duration) (toolRunner, error) {
	t := hostedTool{name: m.Name, host: strings.TrimSpace(m.Runtime.Host), handler: strings.TrimSpace(m.Runtime.Handler), timeout: timeout}
	switch {
	case m.version() != "luc.tool/v2":
		return nil, f.errorf("schema", "a tool of the kind extension needs schema: luc.tool/v2")
	case t.host == "" || t.handler == "":
		return nil, f.errorf("runtime", "a tool of the kind extension needs runtime.extension_id and runtime.handler")
	}
	return t, nil
}

const hostedFormat = "the handler %q of the extension host %q"

func (t hostedTool) describe() string { return fmt.Sprintf(hostedFormat, t.handler, t.host) }

// hostOf reads the host's id back from what describe returned.
func hostOf(runs string) (host string, hosted bool) {
	var handler string
	_, err := fmt.Sscanf(runs, hostedFormat, &handler, &host)
	return host, err == nil
}

func (t hostedTool) prepare(s hook.Session, env *tool.Env, input json.RawMessage) (runFunc, error) {
	return func(ctx context.Context, _ io.Writer) (tool.Result, error) {
		return exthost.Call(ctx, s, t.host, t.handler, protocol.NewToolRequest(s, env, t.name, input), t.timeout)
	}, nil
}
