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
	"github.com/luc-harness/luc/engine/tool"
)

const maxTools = 128

// dynamic is the tools that a process has registered. They end with it.
type dynamic struct {
	// known is closed at the first registration, or when that is overdue.
	known     chan struct{}
	markKnown func()

	mu    sync.Mutex
	line  []byte
	tools []tool.Tool
}

func (d *dynamic) init() {
	d.known = make(chan struct{})
	d.markKnown = sync.OnceFunc(func() { close(d.known) })
}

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

func (h *host) tools(ctx context.Context) []tool.Tool {
	p, err := h.running(ctx)
	if err != nil || !h.declares("tools.dynamic") {
		return nil
	}
	select {
	case <-p.dynamic.known:
	case <-p.alive.Done():
	case <-ctx.Done():
	}
	if p.alive.Err() != nil {
		return nil
	}
	p.dynamic.mu.Lock()
	defer p.dynamic.mu.Unlock()
	return p.dynamic.tools
}

func (p *process) register(line []byte) error {
	if err := p.require("tools.dynamic", "tools.register"); err != nil {
		return err
	}
	tools, err := p.parseTools(line)
	if err != nil {
		return fmt.Errorf("its tools.register is not valid: %w", err)
	}
	p.dynamic.mu.Lock()
	if !bytes.Equal(line, p.dynamic.line) {
		p.dynamic.line, p.dynamic.tools = line, tools
	}
	p.dynamic.mu.Unlock()
	p.dynamic.markKnown()
	p.publish("tools.registered", nil)
	return nil
}

func (h *host) parseTools(line []byte) (tools []tool.Tool, err error) {
	var message struct {
		Tools []registration `json:"tools"`
	}
	if err := json.Unmarshal(line, &message); err != nil {
		return nil, protocol.Explain(err)
	}
	if len(message.Tools) > maxTools {
		return nil, fmt.Errorf("a host may have at most %d tools", maxTools)
	}
	for _, r := range message.Tools {
		r.Name = strings.TrimSpace(r.Name)
		switch {
		case !protocol.IsToolName(r.Name):
			return nil, fmt.Errorf("the name %.80q must be 1 to 64 letters, digits, _ or -", r.Name)
		case toolnames.Dialect{}.ImportName(r.Name) != r.Name, slices.ContainsFunc(tools, func(t tool.Tool) bool { return t.Spec.Name == r.Name }):
			return nil, fmt.Errorf("there is already a tool named %s; choose another name", r.Name)
		}
		schema, err := r.schema()
		if err != nil {
			return nil, fmt.Errorf("the schema of %s: %w", r.Name, err)
		}
		tools = append(tools, h.dynamicTool(r, schema))
	}
	if _, err := tool.NewSet(tools...); err != nil { // one bad schema must not cost the session its tools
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

func (h *host) dynamicTool(r registration, schema json.RawMessage) tool.Tool {
	var effects tool.Effects
	if !r.ReadOnly {
		effects.Foreign = "dynamic:" + h.ID
	}
	prepare := func(env *tool.Env, input json.RawMessage) (tool.Call, error) {
		return tool.Call{Effects: effects, Run: func(ctx context.Context, _ io.Writer) (tool.Result, error) {
			request := protocol.NewToolRequest(h.session, env, r.Name, input)
			result, err := h.invoke(ctx, cmp.Or(r.Handler, r.Name), request, duration(r.Timeout, time.Second, toolTimeout))
			result.DefaultCollapsed = result.DefaultCollapsed || r.UI.DefaultCollapsed
			result.CollapsedSummary = cmp.Or(result.CollapsedSummary, r.UI.CollapsedSummary)
			return result.Tool(), err
		}}, nil
	}
	return tool.Tool{Spec: api.ToolSpec{Name: r.Name, Description: r.Description, InputSchema: schema}, Prepare: prepare}
}
