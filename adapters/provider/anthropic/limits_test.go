package anthropic

import (
	"math/rand/v2"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/luc-harness/luc/adapters/provider/internal/providertest"
	"github.com/luc-harness/luc/api"
)

const limits = "[thinking.type,thinking.budget_tokens,output_config.effort,max_tokens,temperature,tool_choice]"

func TestEfforts(t *testing.T) {
	for _, c := range []struct {
		model     string
		effort    api.Effort
		levels    []api.Effort
		maxOutput int
		want      string
	}{
		{"claude-opus-4-8", "", nil, 0, `[32000]`},
		{"claude-sonnet-5", "", nil, 0, `["adaptive",32000]`},
		{"claude-sonnet-5", "low", nil, 128000, `["adaptive","low",32000]`},
		{"claude-sonnet-5", "max", nil, 128000, `["adaptive","max",64000]`},
		{"claude-sonnet-5", "max", []api.Effort{"low", "high"}, 0, `["adaptive","high",32000]`},
		{"claude-sonnet-5", "max", nil, 2000, `["adaptive","max",2000]`},
		{"claude-mythos-preview", "high", nil, 0, `["adaptive","high",32000]`},
		{"us.anthropic.claude-opus-4-6-v1", "xhigh", nil, 0, `["adaptive","high",32000]`},
		{"us.anthropic.claude-sonnet-4-20250514-v1:0", "low", nil, 0, `["enabled",4096,32000]`},
		{"claude-sonnet-4-5@20250929", "max", nil, 0, `["enabled",55808,64000]`},
		{"claude-opus-4-1", "max", nil, 32000, `["enabled",23808,32000]`},
		{"claude-3-5-haiku-20241022", "high", nil, 8192, `[8192]`},
		{"m", "high", nil, 2048, `["enabled",1024,2048]`},
		{"m", "high", nil, 2000, `[2000]`},
		{"m", "", nil, 2000, `[2000]`},
	} {
		req := Request(User("a"))
		req.Model, req.Effort, req.MaxOutput = c.model, c.effort, c.maxOutput
		body, _ := sentBy(t, Provider{Efforts: c.levels}, "http://test", req)
		wantAt(t, body, limits, c.want)
	}
}

func TestLimitsAlwaysFit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	size := func() int { return r.IntN(2) * r.IntN(1<<r.IntN(18)) }
	for range 3000 {
		req := Request(User("a"))
		req.Model = []string{"m", "claude-opus-4-6", "claude-opus-5"}[r.IntN(3)]
		req.Effort = api.Effort(append(req.Effort.Values(), "", "", "")[r.IntN(8)])
		req.MaxTokens, req.ThinkingBudget, req.MaxOutput = size(), size(), size()
		body := sent(t, req)
		total, budget := gjson.Get(body, "max_tokens").Int(), gjson.Get(body, "thinking.budget_tokens")
		if total < 1 || req.MaxOutput > 0 && total > int64(req.MaxOutput) || budget.Exists() && (budget.Int() < 1024 || budget.Int() >= total) {
			t.Fatalf("%+v: sent %s", req, body)
		}
	}
}
