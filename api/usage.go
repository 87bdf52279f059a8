package api

import "math"

// Usage counts tokens. Input tokens exclude cache reads and writes.
type Usage struct {
	InputTokens      int64 `json:"input_tokens" doc:"Without cache reads and writes."`
	OutputTokens     int64 `json:"output_tokens"`
	CacheReadTokens  int64 `json:"cache_read_input_tokens"`
	CacheWriteTokens int64 `json:"cache_creation_input_tokens"`
	LongWriteTokens  int64 `json:"cache_creation_1h_input_tokens,omitempty" doc:"Those of the cache writes that are kept for an hour."`
	Estimated        bool  `json:"estimated,omitempty" doc:"The provider reported nothing for at least one request."`
}

// Plus returns the sum of u and v.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		InputTokens:      u.InputTokens + v.InputTokens,
		OutputTokens:     u.OutputTokens + v.OutputTokens,
		CacheReadTokens:  u.CacheReadTokens + v.CacheReadTokens,
		CacheWriteTokens: u.CacheWriteTokens + v.CacheWriteTokens,
		LongWriteTokens:  u.LongWriteTokens + v.LongWriteTokens,
		Estimated:        u.Estimated || v.Estimated,
	}
}

// PromptTokens returns all the tokens that were sent, cached or not.
func (u Usage) PromptTokens() int64 { return u.InputTokens + u.CacheReadTokens + u.CacheWriteTokens }

// Bill is what some requests used and cost.
type Bill struct {
	Usage   Usage    `json:"usage"`
	CostUSD *float64 `json:"cost_usd,omitempty" doc:"Absent if the price of any request is not known."`
}

// Plus returns the sum of b and c. An unknown cost makes that of the sum unknown.
func (b Bill) Plus(c Bill) Bill {
	switch {
	case c.Usage == Usage{}:
		return b
	case b.Usage == Usage{}:
		return c
	case b.CostUSD == nil || c.CostUSD == nil:
		return Bill{Usage: b.Usage.Plus(c.Usage)}
	}
	return Bill{b.Usage.Plus(c.Usage), new(Dollars(*b.CostUSD + *c.CostUSD))}
}

// Known returns the cost, or 0 if it is not known.
func (b Bill) Known() float64 {
	if b.CostUSD == nil {
		return 0
	}
	return *b.CostUSD
}

// Dollars rounds away what floating point adds to a sum.
func Dollars(amount float64) float64 { return math.Round(amount*1e10) / 1e10 }

// CacheMiss is the part of a prompt that the request before it had also sent, and that the
// provider did not read from its cache.
type CacheMiss struct {
	Tokens  int64    `json:"tokens"`
	Cause   string   `json:"cause" doc:"What changed since the request before."`
	CostUSD *float64 `json:"cost_usd,omitempty" doc:"What a hit would have saved. Absent if the price is not known."`
}

// PurposeSubagent marks the usage that a subagent passes up. Its own session has it too.
const PurposeSubagent = "subagent"

// UsageAdded is the data of usage.added.
type UsageAdded struct {
	Purpose string `json:"purpose" doc:"Such as summary or subagent."`
	Model   string `json:"model"`
	Bill
	TransportMS float64 `json:"transport_ms"`
	ModelMS     float64 `json:"model_ms"`
}

func (UsageAdded) EventType() string { return "usage.added" }

// Timing splits a span of wall-clock time. Each moment counts once, so the
// parts add up to the span even when calls run in parallel.
type Timing struct {
	TransportMS float64 `json:"transport_ms" doc:"Connecting, sending requests and waiting to retry."`
	ModelMS     float64 `json:"model_ms" doc:"From a request's last byte to its reply's last byte."`
	ApprovalMS  float64 `json:"approval_ms" doc:"Waiting for a person."`
	ToolMS      float64 `json:"tool_ms"`
	HookMS      float64 `json:"hook_ms"`
	HarnessMS   float64 `json:"harness_ms" doc:"The rest: luc itself."`
}

// TotalMS returns the length of the span.
func (t Timing) TotalMS() float64 {
	return t.TransportMS + t.ModelMS + t.ApprovalMS + t.ToolMS + t.HookMS + t.HarnessMS
}
