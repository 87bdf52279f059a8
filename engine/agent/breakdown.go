package agent

import (
	"cmp"
	"context"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
)

// Breakdown says what would fill the window of a session's next turn. modelName, if
// set, asks about another model than the session's.
func (c Caller) Breakdown(ctx context.Context, s api.Session, next session.NextContext, modelName string) (api.Breakdown, error) {
	t, err := c.newTurn(s, api.TurnOptions{Model: cmp.Or(modelName, next.Model)})
	if err != nil {
		return api.Breakdown{}, err
	}
	if err := t.chooseModels(); err != nil {
		return api.Breakdown{}, err
	}
	chain := newModelChain(t.models)
	choice := chain.current()
	m := t.config.LoopModel(choice, *chain.connect(ctx), "", next.LearnedWindows[choice.Route.Model])
	w := next.Window
	if w.Context().System == "" || modelName != "" { // else the window has what the last turn used, with its flags
		now := t.situation(t.config, s.PermissionMode, s.Approvals == api.ApprovalsDeny)
		tools, aboutTools := t.toolsOfNewSession(ctx, audience{m.Info.PrefersPatches, now.unattended})
		fixed := newPrompt(t.config, s, t.options, t.config.Secrets.With(chain.secrets...)).
			fixed(tools, aboutTools, m, func() situation { return now })
		if set, _ := fixed.Update(w, fixed.Basis()); set != nil {
			w.Apply(0, *set)
		}
	}
	breakdown := api.Breakdown{Model: m.Name, ContextWindow: m.Budget.Window, Tokens: w.Tokens(), Parts: w.Parts()}
	if t.config.Settings.Compacts {
		breakdown.CompactsAt = m.Budget.Limit()
	}
	return breakdown, nil
}

// toolsOfNewSession starts extensions of its own, so that those of the session stay as they are.
func (t *plannedTurn) toolsOfNewSession(ctx context.Context, to audience) (tools []api.ToolSpec, aboutTools string) {
	s := t.session
	s.ID = ""
	runtime := t.builder.Extensions.Inspect(t.builder.Setup(t.config, s, t.options))
	defer runtime.Close()
	instances := runtime.Instances()
	spawner := task.Spawner{Types: t.config.Assets.Of(api.KindAgent)}
	tools = toolsOf(t.config, runtime, instances.Offer(ctx), spawner, to).Upfront()
	return tools, instances.Instructions()
}
