package daemon

import (
	"cmp"
	"slices"

	"github.com/luc-harness/luc/adapters/extension/luc"
	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/rpc/server"
)

// runtimeMethods show, reload and use extensions.
type runtimeMethods struct{ *caller }

// subject returns the session that a method is about, or one that might be made,
// with the options that its extensions were last given.
func (c *caller) subject(p api.RuntimeParams) (s api.Session, options api.TurnOptions, err error) {
	if p.SessionID == "" {
		s.Cwd, s.Workspace, err = c.locate(p.Cwd)
	} else {
		s, err = c.summaryOf(p.SessionID)
	}
	if at := c.attendants.find(s.ID); at != nil {
		return s, at.patron().options, err
	}
	options.Trust, options.Extras = p.Trust, p.Extras
	return s, options, err
}

// attending runs fn with the extensions of a session started. They keep the
// environment of the session's last turn, since a read changes nothing.
func (c *caller) attending(call *server.Call, p api.RuntimeParams, fn func(*attendant) error) error {
	return c.attendAs(call, p, false, fn)
}

// attendAs is attending. With own, the extensions of an idle session take this
// client's environment, as they would for its turn.
func (c *caller) attendAs(call *server.Call, p api.RuntimeParams, own bool, fn func(*attendant) error) error {
	s, options, err := c.subject(p)
	if err != nil {
		return err
	}
	client := *c
	if at := c.attendants.find(s.ID); at != nil && !own {
		if owner, known := at.owner(); known {
			client = owner
		}
	}
	if err := call.Yield(); err != nil {
		return err
	}
	looker := patron{caller: client, options: options, session: client.withLikelyModel(s)}
	if looker.terms, err = client.terms(s, options, true); err != nil {
		return err
	}
	look := func() *attendant {
		at := client.attend(looker, nil)
		if own {
			at.serve(looker, nil)
		} else {
			at.refresh(looker)
		}
		return at
	}
	if s.ID == "" {
		at := look()
		defer at.close()
		return fn(at)
	}
	return client.sessions.With(s.ID, func(*session.Session) error { return fn(look()) })
}

func (m runtimeMethods) inspect(_ *server.Call, p api.RuntimeParams) (r api.Runtime, err error) {
	s, options, err := m.subject(p)
	if err != nil {
		return r, err
	}
	t, err := m.terms(s, options, true)
	if err != nil {
		return r, err
	}
	r = api.Runtime{
		Workspace: s.Workspace, Trusted: t.trusted, Assets: t.assets.All(), Diagnostics: t.diagnostics(), Unused: t.snapshot.Unused,
		Views: []api.View{},
		UI:    api.UI{Theme: cmp.Or(t.UI.Theme, m.env["LUC_THEME"], "auto"), InspectorOpen: t.UI.InspectorOpen, InspectorPosition: t.UI.InspectorPosition, AgentStatuses: t.UI.AgentStatuses},
	}
	for _, a := range t.assets.Assets {
		if a.Theme != nil {
			r.Themes = append(r.Themes, *a.Theme)
		}
		if a.View != nil {
			r.Views = append(r.Views, *a.View)
		}
	}
	if at := m.attendants.find(s.ID); at != nil {
		r.Diagnostics = append(r.Diagnostics, at.faults.all()...)
	}
	return r, nil
}

// diagnostics are the snapshot's, and one for policies that the settings leave idle.
func (t terms) diagnostics() []api.Diagnostic {
	all := append([]api.Diagnostic{}, t.snapshot.Diagnostics...)
	if policies := t.assets.Of(api.KindPolicy); len(policies) > 0 && t.UI.ApprovalsMode != config.ByPolicy {
		all = append(all, api.Diagnostic{Kind: api.KindPolicy, Source: policies[0].Source, Message: "approval policies are off; `luc config set ui.approvals_mode policy` turns them on"})
	}
	return all
}

func (m runtimeMethods) reloadAll(_ *server.Call, p api.RuntimeParams) (api.Reloaded, error) {
	s, options, err := m.subject(p)
	if err != nil {
		return api.Reloaded{}, err
	}
	return m.reload(s, options)
}

// reload changes nothing while the settings are wrong.
func (c *caller) reload(s api.Session, options api.TurnOptions) (api.Reloaded, error) {
	_, place, err := c.load(s, options.Extras)
	if err != nil {
		return api.Reloaded{}, err
	}
	before, after := c.snapshots.Reload(place)
	t, err := c.terms(s, options, false)
	if err != nil {
		return api.Reloaded{}, err
	}
	c.reloads.Add(1)
	c.servers.Retry()
	changes := asset.Changes(before.Assets(t.trusted).Registry, after.Assets(t.trusted).Registry)
	changes.Added = slices.DeleteFunc(changes.Added, func(a api.Asset) bool { return a.Layer == api.BuiltIn })
	changes.Diagnostics = t.diagnostics()
	return changes, nil
}

func (m runtimeMethods) commands(call *server.Call, p api.RuntimeParams) (list api.Commands, err error) {
	err = m.attending(call, p, func(at *attendant) error {
		list.Commands = at.commands(call.Context)
		return nil
	})
	return list, err
}

func (m runtimeMethods) render(call *server.Call, p api.RenderParams) (r api.Rendered, err error) {
	err = m.attending(call, api.RuntimeParams{SessionID: p.SessionID}, func(at *attendant) error {
		found, err := at.patron().terms.find(p.ViewID, api.KindView)
		if err == nil {
			r.View = *found.View
			r.Content, err = at.fill(call.Context, r.View)
		}
		r.Text = luc.Render(r.View.Render, r.Content)
		return err
	})
	return r, err
}

func (m runtimeMethods) perform(call *server.Call, p api.PerformParams) (result api.ActionResult, err error) {
	by := m.name
	err = m.attendAs(call, api.RuntimeParams{SessionID: p.SessionID}, true, func(at *attendant) (err error) {
		p.Action.Blocking = true
		result, err = at.act(call.Context, by, protocol.ImportAction(p.Action))
		return err
	})
	return result, err
}

func (m runtimeMethods) answer(_ *server.Call, p api.ActionAnswerParams) (api.Empty, error) {
	return api.Empty{}, m.sessions.WithAsker(p.ActionID, func(s *session.Session, id string) error {
		p.ActionID = id
		m.conceal(s)
		return s.AnswerDialog(m.name, p)
	})
}
