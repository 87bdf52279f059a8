package provider

import (
	"slices"

	"github.com/luc-harness/luc/adapters/provider/anthropic"
	"github.com/luc-harness/luc/adapters/provider/chat"
	"github.com/luc-harness/luc/adapters/provider/internal/exchange"
	"github.com/luc-harness/luc/engine/model"
)

// The models that are used when neither the user nor the environment names one.
const (
	DefaultAnthropicModel = "claude-sonnet-5"
	DefaultOpenAIModel    = "gpt-5.5"
)

// vendor is one provider as the environment configures it.
type vendor struct {
	name string
	// Any one of selectedBy supplies the provider.
	selectedBy    []string
	keys          []string
	urlVariable   string
	defaultURL    string
	modelVariable string
	defaultModel  string
	// pasted are endings that people copy along with the base URL.
	pasted []string
	build  func(endpoint exchange.Endpoint, env environment) model.Provider
}

// vendors lists the providers in order of precedence.
func vendors() []vendor {
	return []vendor{{
		name:          "anthropic",
		selectedBy:    []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"},
		keys:          []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"},
		urlVariable:   "ANTHROPIC_BASE_URL",
		defaultURL:    "https://api.anthropic.com",
		modelVariable: "ANTHROPIC_MODEL",
		defaultModel:  DefaultAnthropicModel,
		pasted:        []string{anthropic.Path, "/v1"},
		build: func(endpoint exchange.Endpoint, env environment) model.Provider {
			return &anthropic.Provider{Endpoint: endpoint, Key: env.get("ANTHROPIC_API_KEY"), Token: env.get("ANTHROPIC_AUTH_TOKEN")}
		},
	}, {
		name:          "openai",
		selectedBy:    []string{"OPENAI_API_KEY", "OPENAI_BASE_URL"},
		keys:          []string{"OPENAI_API_KEY"},
		urlVariable:   "OPENAI_BASE_URL",
		defaultURL:    "https://api.openai.com/v1",
		modelVariable: "OPENAI_MODEL",
		defaultModel:  DefaultOpenAIModel,
		pasted:        []string{chat.Path},
		build: func(endpoint exchange.Endpoint, env environment) model.Provider {
			return &chat.Provider{Endpoint: endpoint, Key: env.get("OPENAI_API_KEY")}
		},
	}}
}

func (v vendor) suppliedBy(env environment) bool {
	return slices.ContainsFunc(v.selectedBy, func(name string) bool { return env.get(name) != "" })
}

// KeyVariables returns the variables that hold provider keys, which are
// withheld from commands.
func KeyVariables() []string {
	var names []string
	for _, v := range vendors() {
		names = append(names, v.keys...)
	}
	return names
}
