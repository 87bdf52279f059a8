package anthropic

import (
	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/engine/model"
)

// encodeRequest writes the rest of a request whose first field has been written.
func (d dialect) encodeRequest(body *rawjson.Body, req model.Request) {
	d.encodeLimits(body, req)
	breakpoint := d.breakpoint(req)

	// The cache reads tools, then system, so one breakpoint covers both.
	if compat.IsBlank(req.System) {
		encodeTools(body, req, breakpoint)
	} else {
		encodeTools(body, req, "")
		body.Raw(`,"system":[{"type":"text","text":`)
		body.Quote(req.System)
		body.Raw(breakpoint + `}]`)
	}
	body.Raw(`,"messages":[`)
	d.encodeHistory(body, req, breakpoint)
	body.Raw(`]}`)
}

func encodeTools(body *rawjson.Body, req model.Request, breakpoint string) {
	if len(req.Tools) == 0 {
		return
	}
	separator := `,"tools":[`
	for _, tool := range req.Tools {
		body.Raw(separator)
		body.Raw(`{"name":`)
		body.Quote(tool.Name)
		body.Raw(`,"description":`)
		body.Quote(tool.Description)
		body.Raw(`,"input_schema":`)
		body.Schema(compat.ToolSchema(tool, req.Model))
		separator = `},`
	}
	body.Raw(breakpoint)
	body.Raw(`}]`)
}

// encodeHistory writes turns that alternate, and begin and end with the user.
//
// It sets a breakpoint at the end, and one where the previous request ended.
func (d dialect) encodeHistory(body *rawjson.Body, req model.Request, breakpoint string) {
	encoder := messageEncoder{
		source:              req.Source,
		callsAsText:         len(req.Tools) == 0,
		bindsThinking:       d.bindsThinking,
		unsignedThinking:    d.unsignedThinking,
		thinkingBeforeCalls: d.thinkingBeforeCalls,
	}
	keys := compat.NewEncodingKeys("anthropic ", encoder)
	lastReply := compat.LastReply(req.Messages)

	user := userTurn{body: body, breakpoint: breakpoint}
	for i, m := range req.Messages {
		blocks := m.Encoded(keys.For(m), encoder.encode)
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
	breakpoint string // empty for a request that is not to be cached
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
