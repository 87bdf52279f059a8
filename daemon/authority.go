package daemon

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/workspace"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/rpc/server"
)

// authorityMethods show and change what luc may do in a workspace.
type authorityMethods struct{ *caller }

func (m authorityMethods) explain(_ *server.Call, p api.ExplainParams) (e api.Explanation, err error) {
	cwd, root, err := m.locate(p.Cwd)
	if err != nil {
		return e, err
	}
	t, err := m.terms(api.Session{Cwd: cwd, Workspace: root}, api.TurnOptions{Permissions: p.Permissions}, true)
	if err != nil {
		return e, err
	}
	name, effects, err := m.effectsOf(p.Call, &tool.Env{Dir: cwd, Workspace: root, Environ: t.setup.Environ()})
	if err != nil {
		return e, api.Errorf(api.CodeInvalidParams, "%.200q: %v", p.Call, err)
	}
	mode, _ := cmp.Or(p.PermissionMode, t.Permission.Mode).Canonical()
	authority := m.authority(t, proc.Owner{})
	request := authority.Request(name, effects, mode)
	return api.Explanation{Verdict: authority.Policy().Decide(request), Mode: request.Mode, Sandboxed: request.Confined(), Notes: t.notes}, nil
}

// effectsOf has the real tool prepare a call that is written like a rule.
func (m authorityMethods) effectsOf(text string, env *tool.Env) (name string, effects tool.Effects, err error) {
	name, subject, _, err := permission.Split(strings.TrimSpace(text))
	if err != nil {
		return "", effects, err
	}
	input, known := map[string]map[string]string{
		"Bash":  {"command": subject},
		"Read":  {"file_path": subject},
		"Write": {"file_path": subject, "content": ""},
		"Edit":  {"file_path": subject, "old_string": "a", "new_string": "b"},
		"Glob":  {"pattern": "*", "path": subject},
		"Grep":  {"pattern": "a", "path": subject},
	}[name]
	if !known {
		return "", effects, fmt.Errorf("give a call of Bash, Read, Write, Edit, Glob or Grep, such as Bash(git push)")
	}
	encoded, err := api.Encode(input)
	if err != nil {
		return "", effects, err
	}
	call, _, err := m.tools.Prepare(env, api.ToolCall{Tool: name, Input: encoded})
	return name, call.Effects, err
}

func (m authorityMethods) trust(_ *server.Call, p api.TrustParams) (none api.Trust, err error) {
	cwd, root, err := m.locate(p.Cwd)
	if err == nil && p.Revoke {
		err = m.records.Forget(root)
	}
	if err != nil {
		return none, err
	}
	settings, place, err := m.load(api.Session{Cwd: cwd, Workspace: root}, api.Extras{})
	if err != nil {
		return none, err
	}
	items := slices.Concat(settings.Held, m.snapshots.Get(place, true).Items, workspace.GitItems(root))
	record, err := m.records.Get(root)
	if err != nil || p.Accept == "" {
		return record.Describe(root, items), err
	}
	if p.Accept != record.Describe(root, items).Version {
		return none, api.Errorf(api.CodeInvalidParams, "the workspace changed after it was shown, so nothing was accepted; look again")
	}
	err = m.records.Change(root, func(r *workspace.Record) {
		r.Accept(items)
		record = *r
	})
	return record.Describe(root, items), err
}
