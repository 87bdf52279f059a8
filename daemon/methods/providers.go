package daemon

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/adapters/provider/auth"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/rpc/server"
)

const maxKeyBytes = 16 << 10

// providerMethods list models and keep keys.
type providerMethods struct{ *caller }

func (m providerMethods) models(call *server.Call, p api.ModelFilter) (list api.Models, err error) {
	t, err := m.termsAt(p.Cwd)
	if err = cmp.Or(err, call.Yield()); err != nil {
		return list, err
	}
	if list, err = m.providers.pool.List(call.Context, p.Provider, t.setup); err != nil {
		return list, providerError(err)
	}
	chosen, err := m.providers.choose("", t.modelName, t.setup)
	if err != nil && p.Provider == "" {
		list.Problems = append(list.Problems, err.Error())
	}
	if err != nil || p.Provider != "" && !strings.EqualFold(p.Provider, chosen.Name) {
		return list, nil
	}
	model := api.Model{ID: chosen.Route().Model, Default: true, ContextWindow: chosen.Info.Window, Price: chosen.Info.Price}
	list.Models = slices.Insert(slices.DeleteFunc(list.Models, func(m api.Model) bool { return m.ID == model.ID }), 0, model)
	return list, nil
}

// keyTerms are those of the client's directory, where a project may define the
// provider, else the user's own.
func (m providerMethods) keyTerms() (terms, error) { return m.termsAt(cmp.Or(m.cwd, "/")) }

func (m providerMethods) setKey(call *server.Call, p api.KeyParams) (none api.Credential, err error) {
	t, err := m.keyTerms()
	if err != nil {
		return none, err
	}
	id, key, all := strings.ToLower(p.Provider), strings.TrimSpace(strings.TrimPrefix(p.Key, "\ufeff")), t.setup.Definitions()
	i := slices.IndexFunc(all, func(d provider.Definition) bool { return d.ID == id })
	_, forTools := t.secretNames()
	switch {
	case i < 0 && (id == "" || !slices.Contains(forTools, id)):
		return none, api.Errorf(api.CodeInvalidParams, "%v; for a site's secret, name it in browser.logins first", t.setup.NoSuchProvider(id))
	case key == "" || len(key) > maxKeyBytes || i >= 0 && !provider.IsKey(key):
		return none, api.Errorf(api.CodeInvalidParams, "a key is one line of plain ASCII, of at most 16 KiB; copy it again")
	}
	store, entry := m.credentials(), auth.Entry{Key: key, Secret: i < 0}
	if i >= 0 {
		entry.BaseURL = t.setup.EnvironmentURL(all[i])
	}
	if err := call.Yield(); err != nil {
		return none, err
	}
	inKeychain, err := store.Set(call.Context, id, entry)
	if inKeychain {
		entry.Key = ""
	}
	return describeKey(store, id, entry), err
}

func describeKey(store auth.Store, id string, e auth.Entry) api.Credential {
	if e.Key == "" {
		return api.Credential{Provider: id, Source: "keychain", Endpoint: tool.PublicURL(e.BaseURL)}
	}
	return api.Credential{Provider: id, Source: "file", Detail: store.Path, Endpoint: tool.PublicURL(e.BaseURL)}
}

func (m providerMethods) listKeys(call *server.Call, _ api.Empty) (list api.Credentials, err error) {
	t, err := m.keyTerms()
	store := m.credentials()
	entries, entriesErr := store.Entries()
	if err = cmp.Or(err, entriesErr, call.Yield()); err != nil {
		return list, err
	}
	list.Credentials = []api.Credential{}
	for _, d := range t.setup.Definitions() {
		if d.KeyVariable != "" && d.Wire != provider.WireBedrock && d.Wire != provider.WireVertex {
			list.Providers = append(list.Providers, d.ID)
		}
		if variable := t.setup.KeyVariable(d); variable != "" {
			list.Credentials = append(list.Credentials, api.Credential{Provider: d.ID, Source: "environment", Detail: variable})
		}
		if d.KeyCommand != "" {
			list.Credentials = append(list.Credentials, api.Credential{Provider: d.ID, Source: "command"})
		}
	}
	ctx, cancel := context.WithTimeout(call.Context, searchWait)
	defer cancel()
	accounts, _ := store.Keychain.List(ctx) // the file lists those that luc put there
	for _, id := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(accounts, maps.Keys(entries))))) {
		list.Credentials = append(list.Credentials, describeKey(store, id, entries[id]))
	}
	return list, nil
}

func (m providerMethods) unsetKey(call *server.Call, p api.ProviderRef) (none api.Empty, err error) {
	store := m.credentials()
	if err := call.Yield(); err != nil {
		return none, err
	}
	found, err := store.Unset(call.Context, strings.ToLower(p.Provider))
	if err == nil && !found {
		err = api.Errorf(api.CodeNotFound, "no key is stored for %.40q; `luc auth list` shows where keys come from", p.Provider)
	}
	return none, err
}
