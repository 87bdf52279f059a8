package anthropic

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/luc-harness/luc/adapters/provider/internal/exchange"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

const (
	// The protocol requires a limit. Every model since Claude 3.7 allows this one.
	defaultMaxTokens = 32000
	// answerTokens is the room for the answer when the limit leaves none after thinking.
	answerTokens = 8192
	minBudget    = 1024

	breakpoint = `,"cache_control":{"type":"ephemeral"}`
)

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

func encodeLimits(body *exchange.Body, req model.Request) {
	maxTokens := cmp.Or(req.MaxTokens, defaultMaxTokens)
	if req.ThinkingBudget > 0 && !continuesForeignCalls(req) {
		budget := max(req.ThinkingBudget, minBudget)
		if maxTokens <= budget {
			maxTokens = budget + min(maxTokens, answerTokens)
		}
		body.Raw(`,"thinking":{"type":"enabled","budget_tokens":` + strconv.Itoa(budget) + `}`)
	}
	body.Raw(`,"max_tokens":` + strconv.Itoa(maxTokens))
}

// continuesForeignCalls reports whether the request carries on a run of tool
// calls that another model began. Its thinking cannot be replayed, and the
// vendor does not let thinking start in the middle of such a run.
func continuesForeignCalls(req model.Request) bool {
	for i, m := range slices.Backward(req.Messages) {
		if m.Role != model.Assistant {
			continue
		}
		if i+1 == len(req.Messages) || req.Messages[i+1].Role != model.ToolResult {
			return false
		}
		if m.Source != req.Source {
			return true
		}
	}
	return false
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
