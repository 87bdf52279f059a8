package anthropic

import (
	"fmt"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

const breakpoint = `,"cache_control":{"type":"ephemeral"}`

// encodeRequest continues an object that has its first field.
func (d dialect) encodeRequest(body *rawjson.Body, req model.Request) {
	d.encodeLimits(body, req)
	mark := breakpoint
	if d.noCacheControl {
		mark = ""
	}

	// The cache reads tools, then system, so one breakpoint covers both.
	if compat.Blank(req.System) {
		encodeTools(body, req.Tools, mark)
	} else {
		encodeTools(body, req.Tools, "")
		body.Raw(`,"system":[{"type":"text","text":`)
		body.Quote(req.System)
		body.Raw(mark + `}]`)
	}
	body.Raw(`,"messages":[`)
	d.encodeHistory(body, req, mark)
	body.Raw(`]}`)
}

func encodeTools(body *rawjson.Body, tools []api.ToolSpec, mark string) {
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
	body.Raw(mark)
	body.Raw(`}]`)
}

// encodeHistory writes turns that alternate, and begin and end with the user.
//
// It sets a breakpoint at the end, and one where the previous request ended: the
// vendor looks back only 20 blocks for a cached prefix, and a round may add more.
func (d dialect) encodeHistory(body *rawjson.Body, req model.Request, mark string) {
	style := style{source: req.Source, flat: len(req.Tools) == 0, unsigned: d.unsignedThinking, padded: d.thinkingBeforeCalls}
	key, encode := fmt.Sprint("anthropic ", style), style.encodeBlocks
	lastReply := len(req.Messages) - 1
	for lastReply >= 0 && req.Messages[lastReply].Role != model.Assistant {
		lastReply--
	}

	user := userTurn{body: body, mark: mark}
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
	body *rawjson.Body
	mark string // a breakpoint, or nothing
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
		t.add(appendText(nil, compat.Continue))
	}
	if cached {
		t.body.Raw(t.mark)
	}
	t.body.Raw(`}]}`)
	t.open = false
}
