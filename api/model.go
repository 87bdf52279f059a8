package api

// Effort says how hard a model is to think. A model that lacks a level gets the
// nearest that it has.
type Effort string

// The efforts, from the lowest.
const (
	EffortLow    Effort = "low"
	EffortMedium Effort = "medium"
	EffortHigh   Effort = "high"
	EffortXHigh  Effort = "xhigh"
	EffortMax    Effort = "max"
)

// Values lists the efforts.
func (Effort) Values() []string { return []string{"low", "medium", "high", "xhigh", "max"} }

// Price is what a model costs, in US dollars for a million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
	// LongCacheWrite is zero where the provider has no dearer, longer lifetime.
	LongCacheWrite float64    `json:"cache_write_1h,omitempty" doc:"For a cache entry that is kept for an hour."`
	Tier           *PriceTier `json:"tier,omitempty" doc:"The price of a long request."`
}

// PriceTier is the price of all the tokens of a request whose prompt is long.
type PriceTier struct {
	Above int64 `json:"above" doc:"It holds for a prompt of more tokens than this, cached ones included."`
	Price Price `json:"price"`
}

// For returns the price that holds for a prompt of so many tokens.
func (p *Price) For(promptTokens int64) *Price {
	for p != nil && p.Tier != nil && promptTokens > p.Tier.Above {
		p = &p.Tier.Price
	}
	return p
}

// Cost returns the price of one request, or nil if p is.
func (p *Price) Cost(u Usage) *float64 {
	p = p.For(u.PromptTokens())
	if p == nil {
		return nil
	}
	sum := float64(u.InputTokens) * p.Input
	sum += float64(u.OutputTokens) * p.Output
	sum += float64(u.CacheReadTokens) * p.CacheRead
	sum += float64(u.CacheWriteTokens-u.LongWriteTokens) * p.CacheWrite
	sum += float64(u.LongWriteTokens) * max(p.LongCacheWrite, p.CacheWrite)
	return new(Dollars(sum / 1e6))
}

// ModelFilter are the parameters of model/list.
type ModelFilter struct {
	Cwd      string `json:"cwd,omitempty" doc:"Default: the client's."`
	Provider string `json:"provider,omitempty" doc:"Only this one's. A local server that nothing else selects is asked only when it is named here."`
}

// Models is the result of model/list.
type Models struct {
	Models   []Model  `json:"models"`
	Problems []string `json:"problems,omitempty" doc:"Why a provider's models are missing."`
}

// Model is a model that the client could use now.
type Model struct {
	ID            string `json:"id" doc:"provider/model."`
	Default       bool   `json:"default,omitempty" doc:"A turn that names no model uses this one."`
	ContextWindow int    `json:"context_window,omitempty" doc:"In tokens; absent if it is not known before the model is used."`
	Price         *Price `json:"price,omitempty" doc:"Absent if it is not known."`
}

// ModelSwitched is the data of model.switched.
type ModelSwitched struct {
	From string `json:"from"`
	Route
	Error string `json:"error" doc:"How the other one failed."`
}

func (ModelSwitched) EventType() string { return "model.switched" }
