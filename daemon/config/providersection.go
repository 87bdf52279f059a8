package config

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/luc-harness/luc/adapters/provider"
)

// ApprovalsMode says whether the approval policies of extensions apply.
type ApprovalsMode string

// ByPolicy turns them on.
const ByPolicy ApprovalsMode = "policy"

// Values lists the modes.
func (ApprovalsMode) Values() []string { return []string{"trusted", "policy"} }

// stateFile holds the choices that the original Luc's interface last made.
const stateFile = "state.yaml"

// state reads that file. Its other keys are not luc's to judge.
func (p *parser) state(root *yaml.Node) error {
	names := map[string]string{"theme": "ui.theme", "provider_kind": "provider.kind", "model": "provider.model"}
	pairs, err := p.members(root)
	for _, pair := range pairs {
		if k, known := lookup(names[strings.ToLower(pair[0].Value)]); known && pair[1].Value != "" {
			if err := p.assign(k, pair[0].Line, pair[1]); err != nil {
				return err
			}
		}
	}
	return err
}

// ProviderSection returns what the `provider` section says: a model, and the provider
// that it defines, if its kind is none that is known.
func (s *Settings) ProviderSection(known func(id string) bool) (model string, defined []provider.Definition) {
	p := s.Provider
	id := strings.ToLower(cmp.Or(p.Kind, "openai-compatible"))
	switch {
	case known(id) && p.Model == "":
		return id + "/" + provider.DefaultModelAlias, nil
	case known(id):
		return id + "/" + p.Model, nil
	case p.Kind == "" && p.BaseURL == "" && p.KeyVariable == nil:
		return p.Model, nil
	}
	settings := provider.Settings{
		BaseURL:     cmp.Or(p.BaseURL, "https://api.openai.com/v1"),
		KeyVariable: *cmp.Or(p.KeyVariable, new("OPENAI_API_KEY")),
	}
	return id + "/" + cmp.Or(p.Model, provider.DefaultOpenAIModel), []provider.Definition{
		{ID: id, Settings: settings, Models: map[string]provider.ModelSettings{}},
	}
}
