package exthost

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/tools/toolnames"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/tool"
)

const (
	maxTools           = 128
	defaultToolTimeout = 30 * time.Second
)

// Call has a handler of one of the session's hosts serve a tool call. A timeout that is
// not above 0 means 30 seconds. A result may come together with an error.
func Call(
	ctx context.Context, s hook.Session, hostID, handler string, request protocol.ToolRequest, timeout time.Duration,
) (tool.Result, error) {
	h, found := hostsOf(s).Load(keyword(hostID))
	if !found {
		return tool.Result{}, fmt.Errorf("this session has no extension host %q; "+
			"check the tool's runtime.extension_id, and that the host's manifest loads", hostID)
	}
	if timeout <= 0 {
		timeout = defaultToolTimeout
	}
	result, err := h.(*host).invoke(ctx, handler, request, timeout)
	return result.Tool(), err
}

// invoke sends the program a tool_invoke, and returns its tool_result.
func (h *host) invoke(ctx context.Context, handler string, request protocol.ToolRequest, timeout time.Duration) (protocol.Result, error) {
	p, err := h.currentProcess(ctx)
	if err != nil {
		return protocol.Result{}, err
	}
	var answer struct {
		Result *protocol.Result `json:"result"`
		Error  string           `json:"error"`
	}
	err = p.ask(ctx, object{"type": "tool_invoke", "handler": handler, "tool": request}, timeout, "tool_result", &answer)
	switch {
	case errors.Is(err, errNoAnswer):
		return protocol.Result{Metadata: protocol.Metadata{"timed_out": true}}, err
	case err != nil:
		return protocol.Result{}, err
	case !isBlank(answer.Error):
		err = errors.New(answer.Error)
	case answer.Result == nil:
		err = fmt.Errorf("the host %s sent a tool_result with neither result nor error", h.manifest.ID)
	}
	if answer.Result == nil {
		return protocol.Result{}, err
	}
	return *answer.Result, err
}

// registeredTools holds the tools that a process has sent in tools.register. They end with
// the process.
type registeredTools struct {
	// known is set at the first registration, or when that is overdue.
	known *latch

	mu sync.Mutex
	// line is the message that list was made from. Sending it again keeps the same list.
	line []byte
	list []tool.Tool
}

// tools returns the tools of the current process, once it has had time to register them.
func (h *host) tools(ctx context.Context) []tool.Tool {
	p, err := h.currentProcess(ctx)
	if err != nil || !h.manifest.declares("tools.dynamic") {
		return nil
	}
	select {
	case <-p.tools.known.done:
	case <-p.alive.Done():
	case <-ctx.Done():
	}
	if p.alive.Err() != nil {
		return nil
	}
	p.tools.mu.Lock()
	defer p.tools.mu.Unlock()
	return p.tools.list
}

// registerTools handles a tools.register message, which replaces all of the process's tools.
func (p *process) registerTools(line []byte) error {
	if err := p.host.manifest.require("tools.dynamic", "tools.register"); err != nil {
		return err
	}
	tools, err := p.host.parseTools(line)
	if err != nil {
		return fmt.Errorf("its tools.register is not valid: %w", err)
	}
	p.tools.mu.Lock()
	if !bytes.Equal(line, p.tools.line) {
		p.tools.line = line
		p.tools.list = tools
	}
	p.tools.mu.Unlock()
	p.tools.known.set()
	p.host.publish("tools.registered", nil)
	return nil
}

// registration is one tool of a tools.register message.
type registration struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
	Schema      json.RawMessage `json:"schema"`
	Handler     string          `json:"handler"`
	Timeout     float64         `json:"timeout_seconds"`
	ReadOnly    bool            `json:"read_only"`
	UI          struct {
		DefaultCollapsed bool   `json:"default_collapsed"`
		CollapsedSummary string `json:"collapsed_summary"`
	} `json:"ui"`
}

func (h *host) parseTools(line []byte) ([]tool.Tool, error) {
	var message struct {
		Tools []registration `json:"tools"`
	}
	if err := json.Unmarshal(line, &message); err != nil {
		return nil, protocol.Explain(err)
	}
	if len(message.Tools) > maxTools {
		return nil, fmt.Errorf("a host may have at most %d tools", maxTools)
	}
	var tools []tool.Tool
	for _, r := range message.Tools {
		r.Name = strings.TrimSpace(r.Name)
		if !protocol.IsToolName(r.Name) {
			return nil, fmt.Errorf("the name %.80q must be 1 to 64 letters, digits, _ or -", r.Name)
		}
		isBuiltin := toolnames.Dialect{}.ImportName(r.Name) != r.Name
		isRepeated := slices.ContainsFunc(tools, func(t tool.Tool) bool { return t.Spec.Name == r.Name })
		if isBuiltin || isRepeated {
			return nil, fmt.Errorf("there is already a tool named %s; choose another name", r.Name)
		}
		schema, err := r.schema()
		if err != nil {
			return nil, fmt.Errorf("the schema of %s: %w", r.Name, err)
		}
		tools = append(tools, h.newTool(r, schema))
	}
	// The schemas are compiled here, so that a bad one cannot cost the session all of its tools.
	if _, err := tool.NewSet(tools...); err != nil {
		return nil, err
	}
	return tools, nil
}

// schema returns the input schema in a form that every provider takes.
func (r registration) schema() (json.RawMessage, error) {
	for _, given := range []json.RawMessage{r.Schema, r.InputSchema} {
		var fields map[string]json.RawMessage
		if given != nil && json.Unmarshal(given, &fields) != nil {
			return nil, errors.New("it must be a JSON object")
		}
		switch {
		case len(fields) == 0:
			continue
		case fields["type"] == nil:
			fields["type"] = json.RawMessage(`"object"`)
			return api.Encode(fields)
		case string(fields["type"]) == `"object"`:
			return given, nil
		default:
			return nil, errors.New(`its type must be "object"`)
		}
	}
	return json.RawMessage(`{"type":"object","properties":{}}`), nil
}

func (h *host) newTool(r registration, schema json.RawMessage) tool.Tool {
	var effects tool.Effects
	if !r.ReadOnly {
		effects.ServedBy = "dynamic:" + h.manifest.ID
	}
	timeout := durationOr(r.Timeout, time.Second, defaultToolTimeout)
	prepare := func(env *tool.Env, input json.RawMessage) (tool.Call, error) {
		run := func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			request := protocol.NewToolRequest(h.session, env, r.Name, input)
			result, err := h.invoke(ctx, cmp.Or(r.Handler, r.Name), request, timeout)
			result.DefaultCollapsed = result.DefaultCollapsed || r.UI.DefaultCollapsed
			result.CollapsedSummary = cmp.Or(result.CollapsedSummary, r.UI.CollapsedSummary)
			return result.Tool(), err
		}
		return tool.Call{Effects: effects, Run: run}, nil
	}
	return tool.Tool{Spec: api.ToolSpec{Name: r.Name, Description: r.Description, InputSchema: schema}, Prepare: prepare}
}
