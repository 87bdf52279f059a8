package anthropic

import (
	"github.com/luc-harness/luc/adapters/provider/internal/exchange"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

const breakpoint = `,"cache_control":{"type":"ephemeral"}`

func encodeRequest(body *exchange.Body, req model.Request) {
	body.Raw(`{"model":`)
	body.Quote(req.Model)
	body.Raw(`,"stream":true`)
	encodeLimits(body, req)

	// The cache reads tools, then system, so one breakpoint covers both.
	hasSystem := !exchange.Blank(req.System)
	encodeTools(body, req.Tools, !hasSystem)
	if hasSystem {
		body.Raw(`,"system":[{"type":"text","text":`)
		body.Quote(req.System)
		body.Raw(breakpoint + `}]`)
	}
	body.Raw(`,"messages":[`)
	encodeHistory(body, req)
	body.Raw(`]}`)
}

func encodeTools(body *exchange.Body, tools []api.ToolSpec, cached bool) {
	if len(tools) == 0 {
		return
	}
	before := `,"tools":[`
	for _, tool := range tools {
		body.Raw(before)
		body.Raw(`{"name":`)
		body.Quote(tool.Name)
		body.Raw(`,"description":`)
		body.Quote(tool.Description)
		body.Raw(`,"input_schema":`)
		body.Schema(tool.InputSchema)
		before = `},`
	}
	if cached {
		body.Raw(breakpoint)
	}
	body.Raw(`}]`)
}

// encodeHistory writes turns that alternate, and begin and end with the user.
//
// It sets a breakpoint at the end, and one where the previous request ended: the
// vendor looks back only 20 blocks for a cached prefix, and a round may add more.
func encodeHistory(body *exchange.Body, req model.Request) {
	key := "anthropic " + req.Source
	encode := func(m *model.Message) []byte { return encodeBlocks(m, req.Source) }
	lastReply := len(req.Messages) - 1
	for lastReply >= 0 && req.Messages[lastReply].Role != model.Assistant {
		lastReply--
	}

	user := userTurn{body: body}
	for i, m := range req.Messages {
		switch blocks := m.Encoded(key, encode); {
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
	body *exchange.Body
	open bool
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

func (t *userTurn) close(cached bool) {
	if !t.open {
		t.add(appendText(nil, exchange.Continue))
	}
	if cached {
		t.body.Raw(breakpoint)
	}
	t.body.Raw(`}]}`)
	t.open = false
}
