package methods

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/adapters/provider/auth"
	"github.com/luc-harness/luc/adapters/system/disk/text"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/agent"
	"github.com/luc-harness/luc/engine/tool"
)

const maxKeyBytes = 16 << 10

// Providers lists models and keeps keys.
type Providers struct {
	Resolver *resolve.Resolver
	Agents   *agent.Builder
}

// Route implements Group.
func (h *Providers) Route(r Routes) {
	Handle(r, api.ModelList, h.listModels)
	Handle(r, api.AuthSet, h.setKey)
	Handle(r, api.AuthList, h.listKeys)
	Handle(r, api.AuthUnset, h.unsetKey)
}

// listModels puts the default model first.
func (h *Providers) listModels(call Call, p api.ModelFilter) (api.Models, error) {
	resolved, err := h.Resolver.ResolveAt(call.Client, p.Cwd)
	if err != nil {
		return api.Models{}, err
	}
	if err := call.Yield(); err != nil {
		return api.Models{}, err
	}
	list, err := h.Resolver.Providers.List(call.Context, p.Provider, resolved.Providers)
	if err != nil {
		return api.Models{}, resolve.ProviderError(err)
	}
	choice, err := h.Agents.ChooseModel(resolved.Config(), "", resolved.Model)
	if err != nil && p.Provider == "" {
		list.Problems = append(list.Problems, err.Error())
	}
	if err != nil || p.Provider != "" && !strings.EqualFold(p.Provider, choice.Provider) {
		return list, nil
	}
	first := api.Model{ID: choice.Route.Model, Default: true, ContextWindow: choice.Info.Window, Price: choice.Info.Price}
	others := slices.DeleteFunc(list.Models, func(m api.Model) bool { return m.ID == first.ID })
	list.Models = slices.Insert(others, 0, first)
	return list, nil
}

// resolveForKeys reads the settings of the client's directory, where a project may define
// the provider, else the user's own.
func (h *Providers) resolveForKeys(call Call) (*resolve.Resolved, error) {
	return h.Resolver.ResolveAt(call.Client, cmp.Or(call.Client.Cwd, "/"))
}

// setKey stores the key of a provider, or a secret that a tool uses.
func (h *Providers) setKey(call Call, p api.KeyParams) (api.Credential, error) {
	resolved, err := h.resolveForKeys(call)
	if err != nil {
		return api.Credential{}, err
	}
	id := strings.ToLower(p.Provider)
	key := strings.TrimSpace(text.StripBOM(p.Key))
	definitions := resolved.Providers.Definitions()
	i := slices.IndexFunc(definitions, func(d provider.Definition) bool { return d.ID == id })
	isProvider := i >= 0
	_, toolSecrets := resolved.ToolSecretNames()
	if !isProvider && (id == "" || !slices.Contains(toolSecrets, id)) {
		return api.Credential{}, api.Errorf(api.CodeInvalidParams,
			"%v; for a site's secret, name it in browser.logins first", resolved.Providers.NoSuchProvider(id))
	}
	if key == "" || len(key) > maxKeyBytes || isProvider && !provider.IsHeaderSafe(key) {
		return api.Credential{}, api.Errorf(api.CodeInvalidParams, "a key is one line of plain ASCII, of at most 16 KiB; copy it again")
	}
	entry := auth.Entry{Key: key, Secret: !isProvider}
	if isProvider {
		entry.BaseURL = resolved.Providers.EnvironmentURL(definitions[i])
	}
	if err := call.Yield(); err != nil {
		return api.Credential{}, err
	}
	keys := h.Resolver.Credentials(call.Client)
	inKeychain, err := keys.Set(call.Context, id, entry)
	if inKeychain {
		entry.Key = ""
	}
	return describeKey(keys, id, entry), err
}

func describeKey(keys auth.Store, id string, e auth.Entry) api.Credential {
	if e.Key == "" {
		return api.Credential{Provider: id, Source: "keychain", Endpoint: tool.PublicURL(e.BaseURL)}
	}
	return api.Credential{Provider: id, Source: "file", Detail: keys.Path, Endpoint: tool.PublicURL(e.BaseURL)}
}

func (h *Providers) listKeys(call Call, _ api.Empty) (api.Credentials, error) {
	resolved, err := h.resolveForKeys(call)
	if err != nil {
		return api.Credentials{}, err
	}
	keys := h.Resolver.Credentials(call.Client)
	entries, err := keys.Entries()
	if err != nil {
		return api.Credentials{}, err
	}
	if err := call.Yield(); err != nil {
		return api.Credentials{}, err
	}
	list := api.Credentials{Credentials: []api.Credential{}}
	for _, d := range resolved.Providers.Definitions() {
		if d.KeyVariable != "" && d.Wire != provider.WireBedrock && d.Wire != provider.WireVertex {
			list.Providers = append(list.Providers, d.ID)
		}
		if variable := resolved.Providers.KeyVariable(d); variable != "" {
			list.Credentials = append(list.Credentials, api.Credential{Provider: d.ID, Source: "environment", Detail: variable})
		}
		if d.KeyCommand != "" {
			list.Credentials = append(list.Credentials, api.Credential{Provider: d.ID, Source: "command"})
		}
	}
	ctx, cancel := context.WithTimeout(call.Context, resolve.KeychainWait)
	defer cancel()
	ids, _ := keys.Keychain.List(ctx) // the file lists those that luc put there
	ids = slices.AppendSeq(ids, maps.Keys(entries))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		list.Credentials = append(list.Credentials, describeKey(keys, id, entries[id]))
	}
	return list, nil
}

func (h *Providers) unsetKey(call Call, p api.ProviderRef) (api.Empty, error) {
	if err := call.Yield(); err != nil {
		return api.Empty{}, err
	}
	found, err := h.Resolver.Credentials(call.Client).Unset(call.Context, strings.ToLower(p.Provider))
	if err == nil && !found {
		err = api.Errorf(api.CodeNotFound, "no key is stored for %.40q; `luc auth list` shows where keys come from", p.Provider)
	}
	return api.Empty{}, err
}
