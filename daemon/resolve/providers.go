package daemon

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/adapters/provider/auth"
	"github.com/luc-harness/luc/adapters/provider/auth/keychain"
	"github.com/luc-harness/luc/adapters/system/proc"
)

const (
	// keyOwner owns key commands and exec adapters.
	keyOwner = "provider"
	// searchWait bounds a look into the keychain that holds up a request.
	searchWait = 2 * time.Second
)

func (c *caller) credentials() auth.Store {
	return auth.Store{
		Path: filepath.Join(c.own.State, "credentials.json"), Files: c.files,
		Keychain: keychain.Keychain{Getenv: c.env.get, Processes: c.processes.For(proc.Owner{Session: keyOwner})},
	}
}

// equip gives terms their providers, and the secrets that those may use.
func (c *caller) equip(t *terms) error {
	store, env := c.credentials(), t.env
	entries, err := store.Entries()
	if err != nil {
		return err
	}
	t.setup = provider.Setup{
		Getenv: env.get, Manifests: t.assets.Providers, Umask: c.umask, Providers: t.Providers, Models: t.Models, ContextWindow: t.ContextWindow,
		Processes: store.Keychain.Processes, IdleTimeout: t.Request.IdleTimeout,
		Stored: func(id string, search bool) (provider.StoredKey, bool) {
			entry, found := entries[id]
			if !found && search {
				ctx, cancel := context.WithTimeout(context.Background(), searchWait)
				defer cancel()
				accounts, _ := store.Keychain.List(ctx) // none that cannot be listed
				found = slices.Contains(accounts, id)
			}
			return provider.StoredKey{BaseURL: entry.BaseURL, Read: func(ctx context.Context) (string, error) { return store.Read(ctx, id, entry) }}, found
		},
	}
	original, defined := t.Original(func(id string) bool {
		return t.Provider.Kind != "" && slices.ContainsFunc(t.setup.Definitions(), func(d provider.Definition) bool { return d.ID == id })
	})
	t.modelName, t.setup.Manifests = cmp.Or(t.Model, original), slices.Concat(defined, t.setup.Manifests)
	if name, usable := t.setup.ClaudeModel(t.ClaudeModel, t.modelName); usable {
		t.modelName = name
	} else if t.ClaudeModel != "" {
		t.unusedModel = t.ClaudeModel
	}
	forTools, _ := t.secretNames()
	withheld, pass := append(t.setup.KeyVariables(), forTools...), t.ToolEnv.Pass
	if t.Restrictions.Sandbox != "" {
		withheld = append(withheld, t.Restrictions.SandboxVariables...)
	}
	t.setup.Environ = sync.OnceValue(func() []string { return env.without(withheld, pass) })
	for _, name := range append(t.setup.SecretVariables(), forTools...) {
		t.secrets = t.secrets.With(strings.TrimSpace(env[name]))
	}
	for _, server := range t.assets.Servers {
		t.secrets = t.secrets.With(server.Secrets(env.get)...)
	}
	for _, entry := range entries {
		t.secrets = t.secrets.With(entry.Key)
	}
	return nil
}
