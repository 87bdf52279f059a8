package anthropic

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/luc-harness/luc/adapters/provider/internal/compat"
	"github.com/luc-harness/luc/adapters/provider/internal/rawjson"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

const (
	// defaultMaxTokens is sent because the protocol requires a limit. Every model since Claude 3.7 allows this much.
	defaultMaxTokens = 32000
	// answerTokens is the room that thinking leaves for the answer.
	answerTokens = 8192
	minBudget    = 1024
	// deepEffortTokens is the least limit that Anthropic advises for the efforts xhigh and max.
	deepEffortTokens = 64000

	adaptiveThinking = `,"thinking":{"type":"adaptive","display":"summarized"}`
)

// encodeLimits writes the fields for thinking and for the length of the reply.
func (d dialect) encodeLimits(body *rawjson.Body, req model.Request) {
	ceiling := cmp.Or(max(req.MaxOutput, 0), math.MaxInt)
	maxTokens := min(cmp.Or(req.MaxTokens, defaultMaxTokens), ceiling)
	effort := compat.EffortOf(req, d.efforts)
	if req.NoThinking && d.thinksByDefault { // Most of these refuse to have thinking switched off.
		effort = api.EffortLow
	}
	switch {
	case d.noThinking:
	case effort == "":
		if d.thinksByDefault && d.adaptiveThinking {
			body.Raw(adaptiveThinking)
		}
	case d.adaptiveThinking:
		if req.MaxTokens == 0 && (effort == api.EffortXHigh || effort == api.EffortMax) {
			maxTokens = min(deepEffortTokens, ceiling)
		}
		body.Raw(adaptiveThinking)
		encodeEffort(body, effort)
	case d.unsignedThinking || !d.continuesCallsWithoutThinking(req):
		budget, total := fitBudget(req, effort, ceiling)
		if budget < minBudget {
			break
		}
		maxTokens = total
		body.Raw(`,"thinking":{"type":"enabled","budget_tokens":` + strconv.Itoa(budget) + `}`)
		if d.effortWithBudget {
			encodeEffort(body, effort)
		}
	}
	body.Raw(`,"max_tokens":` + strconv.Itoa(maxTokens))
}

func encodeEffort(body *rawjson.Body, effort api.Effort) {
	body.Raw(`,"output_config":{"effort":`)
	body.Quote(string(effort))
	body.Raw(`}`)
}

// fitBudget returns a thinking budget and a limit above it, both within ceiling.
func fitBudget(req model.Request, effort api.Effort, ceiling int) (budget, total int) {
	budget = max(req.ThinkingBudget, minBudget)
	if req.Effort != "" {
		budget = budgetFor(effort)
	}
	total = cmp.Or(req.MaxTokens, defaultMaxTokens)
	if req.MaxTokens <= budget {
		total = max(total, budget+min(total, answerTokens))
	}
	if total > ceiling {
		return min(budget, ceiling-min(answerTokens, ceiling/2)), ceiling
	}
	return budget, total
}

// budgetFor returns the thinking budget for an effort. It keeps high within defaultMaxTokens,
// and max within the 64,000 that Claude allows from 4.5 on.
func budgetFor(effort api.Effort) int {
	switch effort {
	case api.EffortLow:
		return 4096
	case api.EffortMedium:
		return 10240
	case api.EffortXHigh:
		return 40960
	case api.EffortMax:
		return deepEffortTokens - answerTokens
	}
	return 20480
}

// continuesCallsWithoutThinking reports whether the request carries on a run of tool calls whose
// thinking cannot be sent back, because it is stale or from another model or protocol.
// Thinking on a budget may not start in the middle of such a run; adaptive thinking may.
func (d dialect) continuesCallsWithoutThinking(req model.Request) bool {
	if len(req.Tools) == 0 { // The calls are sent as text.
		return false
	}
	isForeign := func(b model.Block) bool { return b.Native != "" && !isSigned(b) && !isRedacted(b) }
	for i, m := range slices.Backward(req.Messages) {
		if m.Role != model.Assistant {
			continue
		}
		if i+1 == len(req.Messages) || req.Messages[i+1].Role != model.ToolResult {
			return false
		}
		if !takesThinkingOf(m, req.Source, d.bindsThinking) || slices.ContainsFunc(m.Blocks, isForeign) {
			return true
		}
	}
	return false
}
