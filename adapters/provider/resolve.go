package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/provider/catalog"
)

// Default stands for a provider's default model, after its id and a slash.
const Default = "*"

// resolve splits a model name into its provider and the provider's id.
func (s Setup) resolve(name string) (none Definition, id string, err error) {
	all := s.Definitions()
	prefix, id, hasSlash := strings.Cut(name, "/")
	named := slices.IndexFunc(all, func(d Definition) bool { return hasSlash && strings.EqualFold(d.ID, prefix) })
	if named < 0 {
		d, model, err := s.resolveBare(all, name)
		if meant := misspeltProvider(all, prefix); err == nil && hasSlash && meant != "" && !offers(d, name) {
			return none, "", fmt.Errorf("there is no provider %s; did you mean %s/%s? To ask %s for that model, name it %[4]s/%s", prefix, meant, id, d.ID, name)
		}
		return d, model, err
	}
	d := all[named]
	if id == Default {
		id = d.DefaultModel
	}
	if id == "" {
		return none, "", fmt.Errorf("%q names no model: write it as %s%s", name, name, cmp.Or(d.DefaultModel, "MODEL"))
	}
	if s.supplies(d) {
		return d, id, nil
	}
	if _, found := s.stored(d, true); found {
		return d, id, nil
	}
	err = fmt.Errorf("%w for %s: %s", ErrNone, name, howToSupply(d))
	if first := slices.IndexFunc(all, s.selects); first >= 0 {
		err = fmt.Errorf("%w; or, to ask %s for that model, name it %[2]s/%s", err, all[first].ID, name)
	}
	return none, "", err
}

// misspeltProvider returns the provider whose id is one slip of the finger from a
// prefix, or "". Short ids are left out, as is what gateways and model hubs call a
// vendor, such as x-ai or mistralai.
func misspeltProvider(all []Definition, prefix string) string {
	const shortest = 6
	prefix = strings.ToLower(prefix)
	for _, d := range all {
		if len(d.ID) >= shortest && !strings.ContainsAny(prefix, "-_.@~") && oneSlipApart(prefix, strings.ToLower(d.ID)) {
			return d.ID
		}
	}
	return ""
}

// oneSlipApart reports whether one letter that is added, dropped, changed or swapped
// with its neighbour turns a into b.
func oneSlipApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) == 1
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
	return a[1:] == b || a == b[1:] || a[1:] == b[1:] || swapped
}

// resolveBare gives a name without a provider to the first one that is set up,
// unless that is a vendor's own server and the model is another's.
func (s Setup) resolveBare(all []Definition, name string) (Definition, string, error) {
	first := slices.IndexFunc(all, s.selects)
	if name != "" && (first < 0 || !s.isGateway(all[first]) && !offers(all[first], name)) {
		if i := slices.IndexFunc(all, func(d Definition) bool { return offers(d, name) && s.supplies(d) }); i >= 0 {
			first = i
		}
	}
	if first < 0 {
		return Definition{}, "", fmt.Errorf("%w: set ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN or OPENAI_API_KEY or OPENAI_BASE_URL, store a key with `luc auth set PROVIDER`, or name a local model as in -m ollama/qwen3", ErrNone)
	}
	d := all[first]
	if name = cmp.Or(name, s.env().get(d.modelVariable), d.DefaultModel); name == "" {
		return d, "", fmt.Errorf("%w: %s has no default model; name one with -m %[2]s/MODEL", ErrNone, d.ID)
	}
	return d, name, nil
}

func (s Setup) isGateway(d Definition) bool {
	return d.local || d.switchVariable != "" || s.EnvironmentURL(d) != "" || s.Providers[d.ID].BaseURL != ""
}

// offers reports whether a model's name shows it to be this provider's.
func offers(d Definition, name string) bool {
	switch bedrocks, vertexes := strings.Contains(name, "anthropic.claude") || strings.HasPrefix(name, "arn:"), strings.HasPrefix(name, "claude") && strings.Contains(name, "@"); {
	case bedrocks, d.Wire == WireBedrock:
		return bedrocks && d.Wire == WireBedrock
	case vertexes, d.Wire == WireVertex:
		return vertexes && d.Wire == WireVertex
	}
	_, listed := d.Models[name]
	_, known := catalog.Lookup(d.ID, name)
	return listed || known || d.ID == "moonshot" && strings.HasPrefix(name, "kimi-k")
}

func howToSupply(d Definition) string {
	switch d.Wire {
	case WireBedrock:
		return "set AWS_PROFILE, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or " + d.KeyVariable
	case WireVertex:
		return "set GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth application-default login`"
	}
	return fmt.Sprintf("set %s, or run `luc auth set %s`", strings.Join(d.keyVariables(), " or "), d.ID)
}

// NameOf returns the provider that a model name may lead to, going by the
// environment alone. Two names with one result lead to one provider.
func NameOf(modelName string, getenv func(string) string) string {
	s, name := Setup{Getenv: getenv}, strings.TrimSpace(modelName)
	if prefix, _, hasSlash := strings.Cut(name, "/"); hasSlash {
		return strings.ToLower(prefix)
	}
	first, _, _ := s.resolve("")
	if name == "" || first.ID != "" && (s.isGateway(first) || offers(first, name)) {
		return first.ID
	}
	if i := slices.IndexFunc(presets(), func(d Definition) bool { return offers(d, name) }); i >= 0 {
		return presets()[i].ID
	}
	return first.ID
}
