package resolve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/adapters/provider/auth"
	"github.com/luc-harness/luc/adapters/provider/auth/keychain"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/agent"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/session"
)

const (
	// keyOwner owns key commands and exec adapters.
	keyOwner = "provider"
	// KeychainWait bounds a look into the keychain that holds up a request.
	KeychainWait = 2 * time.Second
)

// Credentials returns the stored keys, with the keychain that a client can reach.
func (r *Resolver) Credentials(client session.ClientEnv) auth.Store {
	return auth.Store{
		Path:     filepath.Join(r.Places.State, "credentials.json"),
		Files:    r.Files,
		Keychain: keychain.Keychain{Getenv: client.Getenv, Processes: r.Processes.For(proc.Owner{Session: keyOwner})},
	}
}

// setUpProviders gives a resolution its providers, its default model, and the secrets that those may use.
func setUpProviders(res *Resolved) error {
	settings := res.Settings
	store := res.resolver.Credentials(res.Client)
	entries, err := store.Entries()
	if err != nil {
		return err
	}
	setup := provider.Setup{
		Getenv:        res.getenv,
		Manifests:     res.Assets.Providers,
		Providers:     settings.Providers,
		Models:        settings.Models,
		ContextWindow: settings.ContextWindow,
		Stored:        func(id string, search bool) (provider.StoredKey, bool) { return storedKey(store, entries, id, search) },
		Processes:     store.Keychain.Processes,
		Umask:         res.Client.Umask,
		IdleTimeout:   settings.Request.IdleTimeout,
	}
	sectionModel, sectionProviders := settings.ProviderSection(func(id string) bool {
		return settings.Provider.Kind != "" && slices.ContainsFunc(setup.Definitions(), func(d provider.Definition) bool { return d.ID == id })
	})
	setup.Manifests = slices.Concat(sectionProviders, setup.Manifests)
	res.Model = cmp.Or(settings.Model, sectionModel)
	if name, usable := setup.ClaudeModel(settings.ClaudeModel, res.Model); usable {
		res.Model = name
	} else {
		res.UnusedModel = settings.ClaudeModel
	}

	toolVariables, _ := res.ToolSecretNames()
	withheld := append(setup.KeyVariables(), toolVariables...)
	if settings.Restrictions.Sandbox != "" {
		withheld = append(withheld, settings.Restrictions.SandboxVariables...)
	}
	variables := res.variables // Environ may outlive res, and must not keep it in memory
	pass := settings.ToolEnv.Pass
	setup.Environ = sync.OnceValue(func() []string { return Environ(variables, withheld, pass) })
	res.Providers = setup

	for _, name := range append(setup.SecretVariables(), toolVariables...) {
		res.Secrets = res.Secrets.With(strings.TrimSpace(res.getenv(name)))
	}
	for _, server := range res.Assets.Servers {
		res.Secrets = res.Secrets.With(server.Secrets(res.getenv)...)
	}
	for _, entry := range entries {
		res.Secrets = res.Secrets.With(entry.Key)
	}
	return nil
}

// storedKey is provider.Setup.Stored.
func storedKey(store auth.Store, entries map[string]auth.Entry, id string, search bool) (provider.StoredKey, bool) {
	entry, found := entries[id]
	if !found && search {
		ctx, cancel := context.WithTimeout(context.Background(), KeychainWait)
		defer cancel()
		accounts, _ := store.Keychain.List(ctx) // a keychain that cannot be listed has none
		found = slices.Contains(accounts, id)
	}
	read := func(ctx context.Context) (string, error) { return store.Read(ctx, id, entry) }
	return provider.StoredKey{BaseURL: entry.BaseURL, Read: read}, found
}

// Environ returns variables as KEY=value, without those withheld that pass does not name.
func Environ(variables map[string]string, withheld, pass []string) []string {
	environ := make([]string, 0, len(variables))
	for name, value := range variables {
		if !slices.Contains(withheld, name) || slices.Contains(pass, name) {
			environ = append(environ, name+"="+value)
		}
	}
	return environ
}

// selectModel is agent.Config.SelectModel.
func (res *Resolved) selectModel(name string, getenv func(string) string,
	extensions func() (hook.Session, error)) (agent.ModelChoice, error) {
	setup := res.Providers
	setup.Getenv = getenv
	setup.ClientAction = func(ctx context.Context, by string, action json.RawMessage) (json.RawMessage, error) {
		s, err := extensions()
		if err != nil {
			return nil, err
		}
		answer := protocol.Perform(ctx, s, by, action, nil)
		return json.RawMessage(gjson.GetBytes(answer, "result").Raw), nil
	}
	choice, err := res.resolver.Providers.Select(name, setup)
	if err != nil {
		return agent.ModelChoice{}, ProviderError(err)
	}
	open := func(ctx context.Context) (agent.Connection, error) {
		connection, err := choice.Open(ctx)
		return agent.Connection{Provider: connection.Provider, Info: connection.Info, Secrets: connection.Secrets}, err
	}
	return agent.ModelChoice{
		Provider: choice.Name, ID: choice.Model, Route: choice.Route(), Info: choice.Info, Open: open, Notes: choice.Notes,
	}, nil
}

// ProviderError gives an error of the providers its code.
func ProviderError(err error) error {
	if errors.Is(err, provider.ErrNotConfigured) {
		return api.Errorf(api.CodeNoProvider, "%v", err)
	}
	return api.Errorf(api.CodeBadConfig, "%v", err)
}
