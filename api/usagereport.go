package api

import "time"

// UsageKey is what a report on usage is broken down by.
type UsageKey string

// The keys. A project is a workspace, with its worktrees. A session includes its subagents.
const (
	ByDay     UsageKey = "day"
	ByProject UsageKey = "project"
	ByModel   UsageKey = "model"
	BySession UsageKey = "session"
)

// Values lists the keys.
func (UsageKey) Values() []string { return []string{"day", "project", "model", "session"} }

// UsageParams are the parameters of usage/report.
type UsageParams struct {
	By        UsageKey  `json:"by,omitempty" doc:"Default: day."`
	Since     time.Time `json:"since,omitzero" doc:"Default: all that is stored."`
	UTCOffset int       `json:"utc_offset,omitempty" doc:"The seconds by which the client's days are ahead of UTC."`
}

// UsageReport is the result of usage/report.
type UsageReport struct {
	Rows  []UsageRow `json:"rows" doc:"Days from the first; anything else from the dearest."`
	Total UsageRow   `json:"total"`
}

// UsageRow adds up some requests to models.
type UsageRow struct {
	Key      string  `json:"key" doc:"A date, a directory, a model or a session's id."`
	Label    string  `json:"label,omitempty" doc:"A session's name or title."`
	Requests int     `json:"requests"`
	Usage    Usage   `json:"usage"`
	CostUSD  float64 `json:"cost_usd" doc:"Of the requests whose price is known."`
	Unpriced int     `json:"unpriced_requests,omitempty" doc:"Requests whose price is not known."`
	// CacheHitRate and the two after it describe the prompt cache.
	CacheHitRate float64 `json:"cache_hit_rate" doc:"The share of the prompts' tokens that was read from the cache, from 0 to 1."`
	CacheMisses  int     `json:"cache_misses"`
	MissCostUSD  float64 `json:"cache_miss_cost_usd" doc:"The part of cost_usd that hits would have saved."`
}

// UsageSum adds up usage.
var UsageSum = Method[UsageParams, UsageReport]{
	Name: "usage/report", Repeatable: true,
	Doc: "Adds up the tokens, cache hits and cost of all stored sessions. Each request counts once, whatever was forked or rewound.",
}
