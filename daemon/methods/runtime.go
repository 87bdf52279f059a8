package methods

import (
	"cmp"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/luc"
	"github.com/luc-harness/luc/adapters/extension/luc/protocol"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/agent"
	"github.com/luc-harness/luc/engine/command"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/session"
)

// Runtime shows, reloads and uses extensions.
type Runtime struct {
	Registry   *session.Registry
	Resolver   *resolve.Resolver
	Agents     *agent.Builder
	Extensions *extension.Runtimes
}

// Route implements Group.
func (h *Runtime) Route(r Routes) {
	Handle(r, api.RuntimeInspect, h.inspect)
	Handle(r, api.RuntimeReload, h.reload)
	Handle(r, api.CommandList, h.listCommands)
	Handle(r, api.ViewRender, h.renderView)
	Handle(r, api.ActionPerform, h.perform)
}

// sessionFor returns the session that a method is about, or one that might be made,
// with the options that its extensions were last given.
func (h *Runtime) sessionFor(call Call, p api.RuntimeParams) (s api.Session, options api.TurnOptions, err error) {
	if p.SessionID == "" {
		s, err = resolve.Locate(call.Client, p.Cwd)
	} else {
		s, err = h.Registry.Summary(p.SessionID)
	}
	if runtime := h.Extensions.Find(s.ID); runtime != nil {
		return s, runtime.Setup().Options, err
	}
	options.Trust = p.Trust
	options.Extras = p.Extras
	return s, options, err
}

// intent says why a client wants a session's extensions.
type intent int

const (
	// toRead leaves them the environment of the session's last turn, since a read changes nothing.
	toRead intent = iota
	// toAct gives those of an idle session the client's environment, as its turn would.
	toAct
)

// withExtensions calls fn with the extensions of a session started.
func withExtensions[T any](h *Runtime, call Call, p api.RuntimeParams, why intent, fn func(*extension.Runtime) (T, error)) (T, error) {
	var zero T
	s, options, err := h.sessionFor(call, p)
	if err != nil {
		return zero, err
	}
	client := call.Client
	start := h.Extensions.Use
	if why == toRead {
		start = h.Extensions.Inspect
		if runtime := h.Extensions.Find(s.ID); runtime != nil {
			if last, known := runtime.TurnClient(); known {
				client = last
			}
		}
	}
	if err := call.Yield(); err != nil {
		return zero, err
	}
	resolved, err := h.Resolver.Resolve(client, s, options)
	if err != nil {
		return zero, err
	}
	setup := h.Agents.Setup(resolved.Config(), WithLikelyModel(h.Resolver, h.Agents, client, s), options)
	if s.ID == "" {
		runtime := start(setup)
		defer runtime.Close()
		return fn(runtime)
	}
	return session.With(h.Registry, s.ID, func(*session.Session) (T, error) { return fn(start(setup)) })
}

func (h *Runtime) inspect(call Call, p api.RuntimeParams) (api.Runtime, error) {
	s, options, err := h.sessionFor(call, p)
	if err != nil {
		return api.Runtime{}, err
	}
	resolved, err := h.Resolver.Resolve(call.Client, s, options)
	if err != nil {
		return api.Runtime{}, err
	}
	ui := resolved.Settings.UI
	report := api.Runtime{
		Workspace:   s.Workspace,
		Trusted:     resolved.Trusted,
		Assets:      resolved.Assets.All(),
		Diagnostics: resolved.Diagnostics(),
		Unused:      resolved.Snapshot.Unused,
		Views:       []api.View{},
		UI: api.UI{
			Theme:             cmp.Or(ui.Theme, call.Client.Getenv("LUC_THEME"), "auto"),
			InspectorOpen:     ui.InspectorOpen,
			InspectorPosition: ui.InspectorPosition,
			AgentStatuses:     ui.AgentStatuses,
		},
	}
	for _, a := range resolved.Assets.Assets {
		if a.Theme != nil {
			report.Themes = append(report.Themes, *a.Theme)
		}
		if a.View != nil {
			report.Views = append(report.Views, *a.View)
		}
	}
	if runtime := h.Extensions.Find(s.ID); runtime != nil {
		report.Diagnostics = append(report.Diagnostics, runtime.Faults.All()...)
	}
	return report, nil
}

func (h *Runtime) reload(call Call, p api.RuntimeParams) (api.Reloaded, error) {
	s, options, err := h.sessionFor(call, p)
	if err != nil {
		return api.Reloaded{}, err
	}
	return h.Resolver.Reload(call.Client, s, options)
}

// listCommands lists all that a user may type, by name.
func (h *Runtime) listCommands(call Call, p api.RuntimeParams) (api.Commands, error) {
	return withExtensions(h, call, p, toRead, func(runtime *extension.Runtime) (api.Commands, error) {
		commands := command.List(runtime.Setup().Assets)
		for _, offered := range runtime.Instances().Commands(call.Context) {
			commands = append(commands, offered.Command)
		}
		slices.SortStableFunc(commands, func(a, b api.Command) int { return strings.Compare(a.Name, b.Name) })
		return api.Commands{Commands: slices.CompactFunc(commands, func(a, b api.Command) bool { return a.Name == b.Name })}, nil
	})
}

func (h *Runtime) renderView(call Call, p api.RenderParams) (api.Rendered, error) {
	return withExtensions(h, call, api.RuntimeParams{SessionID: p.SessionID}, toRead, func(runtime *extension.Runtime) (api.Rendered, error) {
		config := resolve.Of(runtime).Config()
		found, err := config.Assets.Lookup(p.ViewID, api.KindView)
		if err != nil {
			return api.Rendered{}, err
		}
		view := *found.View
		content, err := agent.FillView(call.Context, config, runtime, view)
		return api.Rendered{View: view, Content: content, Text: luc.RenderView(view.Render, content)}, err
	})
}

func (h *Runtime) perform(call Call, p api.PerformParams) (api.ActionResult, error) {
	p.Action.Blocking = true
	return withExtensions(h, call, api.RuntimeParams{SessionID: p.SessionID}, toAct,
		func(runtime *extension.Runtime) (api.ActionResult, error) {
			return runtime.Instances().Session.Act(call.Context, call.Client.Name, protocol.ImportAction(p.Action))
		})
}
