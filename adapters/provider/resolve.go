package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/provider/catalog"
	"github.com/luc-harness/luc/api/render"
)

// DefaultModelAlias stands for a provider's default model, after its id and a slash.
const DefaultModelAlias = "*"

// resolve returns the provider that a model name leads to, and the provider's own id for the model.
func (s Setup) resolve(name string) (Definition, string, error) {
	all := s.Definitions()
	prefix, id, hasSlash := strings.Cut(name, "/")
	if !hasSlash {
		return s.resolveWithoutProvider(all, name)
	}
	for _, d := range all {
		if strings.EqualFold(d.ID, prefix) {
			return s.resolveWithProvider(all, d, name, id)
		}
	}

	// The slash is part of the model's id, as it is at gateways, unless the prefix looks like a typo.
	d, modelID, err := s.resolveWithoutProvider(all, name)
	if meant := misspeltProvider(all, prefix); err == nil && meant != "" && !ownsModel(d, name) {
		const format = "there is no provider %s; did you mean %s/%s? To ask %s for that model, name it %[4]s/%s"
		return Definition{}, "", fmt.Errorf(format, prefix, meant, id, d.ID, name)
	}
	return d, modelID, err
}

// resolveWithProvider resolves a name that is made of d's id, a slash and id.
func (s Setup) resolveWithProvider(all []Definition, d Definition, name, id string) (Definition, string, error) {
	if id == DefaultModelAlias {
		id = s.defaultModel(d)
	}
	if id == "" {
		return Definition{}, "", fmt.Errorf("%q names no model: write it as %s%s", name, name, cmp.Or(d.DefaultModel, "MODEL"))
	}
	if s.isUsable(d) {
		return d, id, nil
	}
	const searchKeychain = true
	if _, found := s.storedKey(d, searchKeychain); found {
		return d, id, nil
	}
	err := fmt.Errorf("%w for %s: %s", ErrNotConfigured, name, howToSetUp(d))
	if first := slices.IndexFunc(all, s.isSetUp); first >= 0 {
		err = fmt.Errorf("%w; or, to ask %s for that model, name it %[2]s/%s", err, all[first].ID, name)
	}
	return Definition{}, "", err
}

// misspeltProvider returns the provider whose id is one typo away from a prefix,
// or "". It leaves out short ids, and the names that gateways and model hubs give to
// vendors, such as x-ai or mistralai.
func misspeltProvider(all []Definition, prefix string) string {
	const shortest = 6
	prefix = strings.ToLower(prefix)
	for _, d := range all {
		if len(d.ID) >= shortest && !strings.ContainsAny(prefix, "-_.@~") && render.OneTypoApart(prefix, strings.ToLower(d.ID)) {
			return d.ID
		}
	}
	return ""
}

// resolveWithoutProvider gives a model to the first provider that is set up, unless that is
// a vendor's own server and the model belongs to another provider that can be used.
func (s Setup) resolveWithoutProvider(all []Definition, name string) (Definition, string, error) {
	chosen := slices.IndexFunc(all, s.isSetUp)
	if name != "" && (chosen < 0 || !s.mayServe(all[chosen], name)) {
		if owner := slices.IndexFunc(all, func(d Definition) bool { return ownsModel(d, name) && s.isUsable(d) }); owner >= 0 {
			chosen = owner
		}
	}
	if chosen < 0 {
		return Definition{}, "", fmt.Errorf("%w. Save a key with `luc auth set anthropic` (or another provider), "+
			"or set ANTHROPIC_API_KEY or OPENAI_API_KEY. For a local model, use -m ollama/qwen3 or set OPENAI_BASE_URL", ErrNotConfigured)
	}
	d := all[chosen]
	id := cmp.Or(name, s.variable(d.modelVariable), s.defaultModel(d))
	if id == "" {
		return d, "", fmt.Errorf("%w: %s has no default model; name one with -m %[2]s/MODEL", ErrNotConfigured, d.ID)
	}
	return d, id, nil
}

// defaultModel returns the model that a provider uses when none is named, or "".
func (s Setup) defaultModel(d Definition) string {
	if d.preset && d.ID == "openai" && s.hasCustomURL(d) {
		return cmp.Or(s.Providers[d.ID].DefaultModel, defaultChatModel)
	}
	return d.DefaultModel
}

// mayServe reports whether a provider owns a model, or is a gateway, which may serve any model.
func (s Setup) mayServe(d Definition, name string) bool {
	isGateway := d.local || d.enableVariable != "" || s.hasCustomURL(d)
	return isGateway || ownsModel(d, name)
}

// ownsModel reports whether a model's name shows that it belongs to this provider.
func ownsModel(d Definition, name string) bool {
	name, _ = cutLongWindow(name)
	if aliasedFamily(name) != "" && d.preset {
		return d.ID == "anthropic" || d.ID == "openrouter"
	}
	isBedrockID := strings.Contains(name, "anthropic.claude") || strings.HasPrefix(name, "arn:")
	if isBedrockID || d.Wire == WireBedrock {
		return isBedrockID && d.Wire == WireBedrock
	}
	isVertexID := strings.HasPrefix(name, "claude") && strings.Contains(name, "@")
	if isVertexID || d.Wire == WireVertex {
		return isVertexID && d.Wire == WireVertex
	}
	_, inManifest := d.Models[name]
	_, inCatalog := catalog.Lookup(d.ID, name)
	if d.ID == "openai" && catalog.PrefersPatches(name) && !strings.Contains(name, "/") {
		return true // It is one of the newer GPT models.
	}
	brand := brandOf(d.ID)
	return inManifest || inCatalog || (brand != "" && strings.HasPrefix(name, brand))
}

// brandOf returns how the ids of a vendor's own models start, or "". It tells
// whose a model is that the catalogue lacks.
func brandOf(providerID string) string {
	switch providerID {
	case "anthropic":
		return "claude-"
	case "gemini":
		return "gemini-"
	case "moonshot":
		return "kimi-k"
	case "xai":
		return "grok-"
	}
	return ""
}

func howToSetUp(d Definition) string {
	switch d.Wire {
	case WireBedrock:
		return "set AWS_PROFILE, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or " + d.KeyVariable
	case WireVertex:
		return "set GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth application-default login`"
	}
	return fmt.Sprintf("set %s, or run `luc auth set %s`", strings.Join(d.keyVariables(), " or "), d.ID)
}

// IDForModel returns the provider that a model name may lead to, going by the
// environment alone. Two names with one result lead to one provider.
func IDForModel(modelName string, getenv func(string) string) string {
	s := Setup{Getenv: getenv}
	name := strings.TrimSpace(modelName)
	if prefix, _, hasSlash := strings.Cut(name, "/"); hasSlash {
		return strings.ToLower(prefix)
	}
	first, _, _ := s.resolve("")
	if name == "" || (first.ID != "" && s.mayServe(first, name)) {
		return first.ID
	}
	if i := slices.IndexFunc(presets(), func(d Definition) bool { return ownsModel(d, name) }); i >= 0 {
		return presets()[i].ID
	}
	return first.ID
}
