package anthropic

import (
	"fmt"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// cacheBreakpoint marks the block up to which the vendor caches a request.
const cacheBreakpoint = `,"cache_control":{"type":"ephemeral"}`

// encodeRequest writes the rest of a request whose first field has been written.
func (d dialect) encodeRequest(body *rawjson.Body, req model.Request) {
	d.encodeLimits(body, req)
	breakpoint := cacheBreakpoint
	if d.noCacheControl {
		breakpoint = ""
	}

	// The cache reads tools, then system, so one breakpoint covers both.
	if compat.IsBlank(req.System) {
		encodeTools(body, req.Tools, breakpoint)
	} else {
		encodeTools(body, req.Tools, "")
		body.Raw(`,"system":[{"type":"text","text":`)
		body.Quote(req.System)
		body.Raw(breakpoint + `}]`)
	}
	body.Raw(`,"messages":[`)
	d.encodeHistory(body, req, breakpoint)
	body.Raw(`]}`)
}

func encodeTools(body *rawjson.Body, tools []api.ToolSpec, breakpoint string) {
	if len(tools) == 0 {
		return
	}
	separator := `,"tools":[`
	for _, tool := range tools {
		body.Raw(separator)
		body.Raw(`{"name":`)
		body.Quote(tool.Name)
		body.Raw(`,"description":`)
		body.Quote(tool.Description)
		body.Raw(`,"input_schema":`)
		body.Schema(tool.InputSchema)
		separator = `},`
	}
	body.Raw(breakpoint)
	body.Raw(`}]`)
}

// encodeHistory writes turns that alternate, and begin and end with the user.
//
// It sets a breakpoint at the end, and one where the previous request ended: the
// vendor looks back only 20 blocks for a cached prefix, and a round may add more.
func (d dialect) encodeHistory(body *rawjson.Body, req model.Request, breakpoint string) {
	encoder := messageEncoder{
		source:              req.Source,
		callsAsText:         len(req.Tools) == 0,
		unsignedThinking:    d.unsignedThinking,
		thinkingBeforeCalls: d.thinkingBeforeCalls,
	}
	cacheKey := fmt.Sprint("anthropic ", encoder)
	lastReply := len(req.Messages) - 1
	for lastReply >= 0 && req.Messages[lastReply].Role != model.Assistant {
		lastReply--
	}

	user := userTurn{body: body, breakpoint: breakpoint}
	for i, m := range req.Messages {
		blocks := m.Encoded(cacheKey, encoder.encode)
		switch {
		case len(blocks) == 0:
		case m.Role == model.Assistant:
			user.close(i == lastReply)
			body.Raw(`,{"role":"assistant","content":[`)
			body.Share(blocks)
			body.Raw(`]},`)
		default:
			user.add(blocks)
		}
	}
	user.close(true)
}

// userTurn joins neighbouring results and user messages into one message. It
// leaves the last block open, so that a breakpoint can go into it.
type userTurn struct {
	body       *rawjson.Body
	breakpoint string // cacheBreakpoint, or "" for a server that refuses it
	open       bool
}

func (t *userTurn) add(blocks []byte) {
	if t.open {
		t.body.Raw(`},`)
	} else {
		t.body.Raw(`{"role":"user","content":[`)
	}
	t.body.Share(blocks[:len(blocks)-len(`}`)])
	t.open = true
}

// close ends the message. An empty turn gets a filler text, because the vendor refuses a gap.
func (t *userTurn) close(withBreakpoint bool) {
	if !t.open {
		t.add(appendText(nil, compat.Continue))
	}
	if withBreakpoint {
		t.body.Raw(t.breakpoint)
	}
	t.body.Raw(`}]}`)
	t.open = false
}
