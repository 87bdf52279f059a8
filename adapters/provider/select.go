// Package provider chooses a model provider from a client's environment. It
// never reads the environment of its own process.
package provider

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/adapters/provider/internal/exchange"
	"github.com/luc-harness/luc/engine/model"
)

// ErrNone means that the environment does not supply the provider. Any other
// error of Select is a mistake in the configuration.
var ErrNone = errors.New("no model provider is configured")

// Choice is a provider and a model to use with it.
type Choice struct {
	Provider model.Provider
	// Name is "anthropic" or "openai".
	Name string
	// Model is the provider's own id for the model.
	Model string
	// Endpoint is the base URL without user, password or query.
	Endpoint string
	// Secrets are the credentials that Provider holds. Those of under eight
	// bytes are left out: redacting a placeholder such as "x" ruins any text.
	Secrets []string
}

// Select chooses from the environment that getenv reads, and contacts nothing.
//
// modelName is "provider/model", or a model of the first provider that the
// environment supplies, or "" for that provider's default. A request fails
// when the server is silent for idleTimeout; 0 waits for ever.
func (p *Pool) Select(modelName string, getenv func(string) string, idleTimeout time.Duration) (Choice, error) {
	env := environment(getenv)
	v, id, err := resolve(strings.TrimSpace(modelName), env)
	if err != nil {
		return Choice{}, err
	}
	keys, err := env.keys(v.keys)
	if err != nil {
		return Choice{}, err
	}
	base, err := env.baseURL(v)
	if err != nil {
		return Choice{}, err
	}
	proxy, err := env.proxy(base)
	if err != nil {
		return Choice{}, err
	}
	transport, err := p.transport(base, proxy, env)
	if err != nil {
		return Choice{}, err
	}

	secrets := slices.Concat(keys, urlSecrets(base), urlSecrets(proxy))
	endpoint := exchange.Endpoint{Base: base, Transport: transport, IdleTimeout: idleTimeout, Secrets: secrets}
	return Choice{
		Provider: v.build(endpoint, env),
		Name:     v.name,
		Model:    cmp.Or(id, env.get(v.modelVariable), v.defaultModel),
		Endpoint: exchange.PublicURL(base),
		Secrets:  slices.DeleteFunc(slices.Clone(secrets), func(s string) bool { return len(s) < exchange.MinSecret }),
	}, nil
}

// NameOf returns the provider that Select would try for a model name, or "".
func NameOf(modelName string, getenv func(string) string) string {
	for _, v := range vendors() {
		if strings.HasPrefix(strings.TrimSpace(modelName), v.name+"/") {
			return v.name
		}
	}
	v, _, _ := resolve("", getenv)
	return v.name
}

// resolve splits a model name into its provider and the provider's id.
func resolve(name string, env environment) (vendor, string, error) {
	all := vendors()
	prefix, id, hasSlash := strings.Cut(name, "/")
	named := slices.IndexFunc(all, func(v vendor) bool { return hasSlash && v.name == prefix })
	first := slices.IndexFunc(all, func(v vendor) bool { return v.suppliedBy(env) })
	switch {
	case named < 0 && first >= 0:
		return all[first], name, nil
	case named < 0:
		return vendor{}, "", fmt.Errorf("%w: set %s", ErrNone, selectors(all...))
	case id == "":
		return vendor{}, "", fmt.Errorf("%q names no model: write it as %s%s", name, name, all[named].defaultModel)
	case all[named].suppliedBy(env):
		return all[named], id, nil
	}
	err := fmt.Errorf("%w for %s: set %s", ErrNone, name, selectors(all[named]))
	if first >= 0 {
		err = fmt.Errorf("%w; or, to ask %s for that model, name it %[2]s/%s", err, all[first].name, name)
	}
	return vendor{}, "", err
}

func selectors(vendors ...vendor) string {
	var names []string
	for _, v := range vendors {
		names = append(names, v.selectedBy...)
	}
	return strings.Join(names, " or ")
}
