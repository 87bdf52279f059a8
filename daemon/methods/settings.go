package methods

import (
	"cmp"
	"errors"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/daemon/workspace"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/tool"
)

// Settings shows and changes the settings, and what luc may do in a workspace.
type Settings struct {
	Resolver *resolve.Resolver
}

// Route implements Group.
func (h *Settings) Route(r Routes) {
	Handle(r, api.ConfigShow, h.show)
	Handle(r, api.ConfigSet, h.set)
	Handle(r, api.ConfigExplain, h.explain)
	Handle(r, api.WorkspaceTrust, h.trust)
}

func (h *Settings) show(call Call, p api.ShowParams) (api.Settings, error) {
	resolved, err := h.Resolver.ResolveAt(call.Client, p.Cwd)
	if err != nil {
		return api.Settings{}, err
	}
	shown, err := resolved.Settings.Show(p.Key)
	for i, s := range shown {
		shown[i].Value = resolved.Secrets.Redact(s.Value)
	}
	return api.Settings{Settings: shown, Notes: resolved.Notes}, err
}

func (h *Settings) set(call Call, p api.SetParams) (api.Written, error) {
	return h.Resolver.WriteSetting(call.Client, p)
}

func (h *Settings) explain(call Call, p api.ExplainParams) (api.Explanation, error) {
	place, err := resolve.Locate(call.Client, p.Cwd)
	if err != nil {
		return api.Explanation{}, err
	}
	resolved, err := h.Resolver.Resolve(call.Client, place, api.TurnOptions{Permissions: p.Permissions})
	if err != nil {
		return api.Explanation{}, err
	}
	config := resolved.Config()
	env := &tool.Env{Dir: place.Cwd, Workspace: place.Workspace, Environ: config.Environ()}
	name, effects, err := effectsOf(config.Tools.Standalone, env, p.Call)
	if err != nil {
		return api.Explanation{}, api.Errorf(api.CodeInvalidParams, "%.200q: %v", p.Call, err)
	}
	mode, _ := cmp.Or(p.PermissionMode, resolved.Settings.Permission.Mode).Canonical()
	authority := config.System.Authority("")
	request := authority.Request(name, effects, mode)
	verdict := authority.Policy().Decide(request)
	return api.Explanation{Verdict: verdict, Mode: request.Mode, Sandboxed: request.Confined(), Notes: resolved.Notes}, nil
}

// effectsOf has the real tool prepare a call that is written like a rule.
func effectsOf(tools *tool.Set, env *tool.Env, text string) (name string, effects tool.Effects, err error) {
	name, subject, _, err := permission.Split(strings.TrimSpace(text))
	if err != nil {
		return "", effects, err
	}
	inputs := map[string]map[string]string{
		"Bash":  {"command": subject},
		"Read":  {"file_path": subject},
		"Write": {"file_path": subject, "content": ""},
		"Edit":  {"file_path": subject, "old_string": "a", "new_string": "b"},
		"Glob":  {"pattern": "*", "path": subject},
		"Grep":  {"pattern": "a", "path": subject},
	}
	if inputs[name] == nil {
		return "", effects, errors.New("give a call of Bash, Read, Write, Edit, Glob or Grep, such as Bash(git push)")
	}
	input, err := api.Encode(inputs[name])
	if err != nil {
		return "", effects, err
	}
	call, _, err := tools.Prepare(env, api.ToolCall{Tool: name, Input: input})
	return name, call.Effects, err
}

func (h *Settings) trust(call Call, p api.TrustParams) (api.Trust, error) {
	records := h.Resolver.Records
	place, err := resolve.Locate(call.Client, p.Cwd)
	if err != nil {
		return api.Trust{}, err
	}
	root := place.Workspace
	if p.Revoke {
		if err := records.Forget(root); err != nil {
			return api.Trust{}, err
		}
	}
	items, err := h.Resolver.TrustItems(call.Client, place)
	if err != nil {
		return api.Trust{}, err
	}
	record, err := records.Get(root)
	if err != nil || p.Accept == "" {
		return record.Describe(root, items), err
	}
	if p.Accept != record.Describe(root, items).Version {
		return api.Trust{}, api.Errorf(api.CodeInvalidParams, "the workspace changed after it was shown, so nothing was accepted; look again")
	}
	err = records.Change(root, func(r *workspace.Record) {
		r.Accept(items)
		record = *r
	})
	return record.Describe(root, items), err
}
