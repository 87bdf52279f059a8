package provider

import (
	"cmp"
	"maps"
	"slices"

	"github.com/luc-harness/luc/adapters/provider/anthropic"
	"github.com/luc-harness/luc/adapters/provider/chat"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/model"
)

// Wire is a protocol that a provider speaks.
type Wire string

// The wires. WireEither tries Responses, and Chat Completions where the server
// has no such path.
const (
	WireAnthropic Wire = "anthropic"
	WireChat      Wire = "chat"
	WireResponses Wire = "responses"
	WireBedrock   Wire = "bedrock"
	WireVertex    Wire = "vertex"
	WireEither    Wire = "either"
)

// Values lists the wires that settings may name.
func (Wire) Values() []string { return []string{"anthropic", "chat", "responses", "bedrock", "vertex"} }

func (w Wire) isValid() bool { return slices.Contains(w.Values(), string(w)) }

func (w Wire) isCloud() bool { return w == WireBedrock || w == WireVertex }

// Settings say how a provider is reached. A manifest and the user's
// configuration have the same settings.
type Settings struct {
	Wire         Wire   `key:"wire" yaml:"wire"`
	BaseURL      string `key:"base_url" yaml:"base_url"`
	KeyVariable  string `key:"api_key_env" yaml:"api_key_env"`
	KeyCommand   string `key:"api_key_command" yaml:"api_key_command"`
	DefaultModel string `key:"default_model" yaml:"default_model"`
	// Headers may refer to the client's variables as ${NAME}.
	Headers map[string]string `key:"headers" yaml:"headers"`
	Quirks  map[string]bool   `key:"quirks" yaml:"quirks"`
}

// applyTo returns base with the fields that s sets.
func (s Settings) applyTo(base Settings) Settings {
	return Settings{
		Wire:         cmp.Or(s.Wire, base.Wire),
		BaseURL:      cmp.Or(s.BaseURL, base.BaseURL),
		KeyVariable:  cmp.Or(s.KeyVariable, base.KeyVariable),
		KeyCommand:   cmp.Or(s.KeyCommand, base.KeyCommand),
		DefaultModel: cmp.Or(s.DefaultModel, base.DefaultModel),
		Headers:      merged(base.Headers, s.Headers),
		Quirks:       merged(base.Quirks, s.Quirks),
	}
}

func merged[V any](base, top map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, base)
	maps.Copy(all, top)
	return all
}

// QuirkNames lists the quirks of every wire.
func QuirkNames() []string { return slices.Concat(chat.QuirkNames(), anthropic.QuirkNames()) }

// Definition is a provider: a preset, or what a manifest or the settings describe.
type Definition struct {
	ID string
	Settings
	// Program is set for an exec adapter, which has no wire.
	Program *Program
	// Models are the models that a manifest lists. The map is nil unless a manifest defines the provider.
	Models map[string]ModelSettings

	// The other fields are set only for presets.
	otherKeyVariables          []string // variables tried after KeyVariable
	urlVariable, modelVariable string
	// enableVariable turns on a provider whose credentials the user may have for other work.
	enableVariable string
	// local marks a server of the user's own: free, and without need of a key.
	local  bool
	preset bool
}

// Program is an exec adapter.
type Program struct {
	Command string
	Args    []string
	Env     map[string]string
	Dir     string
	// ClientActions says that the program may show dialogs to the user.
	ClientActions bool
}

// keyVariables returns the variables that may hold the provider's key.
func (d Definition) keyVariables() []string {
	if d.KeyVariable == "" {
		return d.otherKeyVariables
	}
	return append([]string{d.KeyVariable}, d.otherKeyVariables...)
}

// ModelSettings say, or correct, what is known of one model.
type ModelSettings struct {
	ContextWindow int   `key:"context_window" yaml:"context_window" min:"1000"`
	MaxOutput     int   `key:"max_output" yaml:"max_output"`
	Images        *bool `key:"images" yaml:"images"`
	Price         struct {
		Input      *float64 `key:"input" yaml:"input"`
		Output     *float64 `key:"output" yaml:"output"`
		CacheRead  *float64 `key:"cache_read" yaml:"cache_read"`
		CacheWrite *float64 `key:"cache_write" yaml:"cache_write"`
		// LongCacheWrite is the price of a cache entry that is kept for an hour.
		LongCacheWrite *float64 `key:"cache_write_1h" yaml:"cache_write_1h"`
	} `key:"price" yaml:"price"`
}

// applyTo returns info with the fields that m sets. A model without a price gets one only if m
// has both input and output. With both, cached tokens cost as much as input unless m prices them,
// and a long request costs as much as a short one.
func (m ModelSettings) applyTo(info model.Info) model.Info {
	info.Window = cmp.Or(m.ContextWindow, info.Window)
	info.MaxOutput = cmp.Or(m.MaxOutput, info.MaxOutput)
	if m.Images != nil {
		info.TextOnly = !*m.Images
	}
	given := m.Price
	base := info.Price
	if given.Input != nil && given.Output != nil {
		base = &api.Price{CacheRead: *given.Input, CacheWrite: *given.Input}
	}
	info.Price = m.correctPrice(base)
	return info
}

// correctPrice returns a copy of base, which may be nil, with the rates that m sets, in every tier.
func (m ModelSettings) correctPrice(base *api.Price) *api.Price {
	if base == nil {
		return nil
	}
	given := m.Price
	price := &api.Price{
		Input:          *cmp.Or(given.Input, &base.Input),
		Output:         *cmp.Or(given.Output, &base.Output),
		CacheRead:      *cmp.Or(given.CacheRead, &base.CacheRead),
		CacheWrite:     *cmp.Or(given.CacheWrite, &base.CacheWrite),
		LongCacheWrite: *cmp.Or(given.LongCacheWrite, &base.LongCacheWrite),
	}
	if base.Tier != nil {
		price.Tier = &api.PriceTier{Above: base.Tier.Above, Price: *m.correctPrice(&base.Tier.Price)}
	}
	return price
}

// AssetKind makes it an asset.Definition.
func (Definition) AssetKind() api.AssetKind { return api.KindProvider }
