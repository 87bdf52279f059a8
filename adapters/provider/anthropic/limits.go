package anthropic

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/luc-harness/luc/adapters/provider/internal/exchange"
	"github.com/luc-harness/luc/engine/model"
)

const (
	// The protocol requires a limit. Every model since Claude 3.7 allows this one.
	defaultMaxTokens = 32000
	// answerTokens is the room that thinking leaves for the answer.
	answerTokens = 8192
	minBudget    = 1024
)

// encodeLimits writes the fields for thinking and for the length of the reply.
func encodeLimits(body *exchange.Body, req model.Request) {
	maxTokens := cmp.Or(req.MaxTokens, defaultMaxTokens)
	switch {
	case req.ThinkingBudget <= 0:
	case takesNoBudget(req.Model):
		body.Raw(`,"thinking":{"type":"adaptive","display":"summarized"}`)
		body.Raw(`,"output_config":{"effort":"` + exchange.Effort(req.ThinkingBudget) + `"}`)
	case !continuesForeignCalls(req):
		budget := max(req.ThinkingBudget, minBudget)
		if req.MaxTokens <= budget {
			maxTokens = max(maxTokens, budget+min(maxTokens, answerTokens))
		}
		body.Raw(`,"thinking":{"type":"enabled","budget_tokens":` + strconv.Itoa(budget) + `}`)
	}
	body.Raw(`,"max_tokens":` + strconv.Itoa(maxTokens))
}

// takesNoBudget recognises Claude from 4.7 on, which thinks only adaptively.
func takesNoBudget(id string) bool {
	_, name, _ := strings.Cut(id, "claude-")
	var version [2]int
	for i, digits := range strings.FieldsFunc(name, func(r rune) bool { return r < '0' || r > '9' }) {
		if i < len(version) && len(digits) <= 2 { // longer is a date
			version[i], _ = strconv.Atoi(digits)
		}
	}
	return slices.Compare(version[:], []int{4, 7}) >= 0
}

// continuesForeignCalls reports whether the request carries on a run of tool
// calls that another model began. Its thinking cannot be replayed, and thinking
// on a budget may not start in the middle of such a run.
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
