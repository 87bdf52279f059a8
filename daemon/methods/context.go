package daemon

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/luc-harness/luc/adapters/tools/search"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
	"github.com/luc-harness/luc/engine/tool"
	"github.com/luc-harness/luc/engine/window"
	"github.com/luc-harness/luc/rpc/server"
)

// contextMethods show and shrink what the model is given.
type contextMethods struct{ *caller }

func (m contextMethods) compact(call *server.Call, p api.CompactParams) (api.Session, error) {
	turns := turnMethods(m)
	turn, err := turns.start(call, api.StartParams{SessionRef: p.SessionRef, Prompt: "/compact " + p.Instructions, WhenBusy: api.BusyReject})
	if err != nil {
		return api.Session{}, err
	}
	return m.summaryAfter(p.SessionID, func(s *session.Session) error {
		ended, err := turns.awaitEnd(call, s, turn.TurnID)
		if err == nil && ended.Status != api.TurnCompleted {
			err = errors.New(ended.Error)
		}
		return err
	})
}

func (m contextMethods) breakdown(call *server.Call, p api.ContextParams) (b api.Breakdown, err error) {
	s, outlook, err := m.outlook(p)
	if err != nil {
		return b, err
	}
	options := api.TurnOptions{Model: cmp.Or(p.Model, outlook.Model)}
	a, err := m.assemble(s, options)
	if err == nil {
		err = a.chooseModels()
	}
	if err = cmp.Or(err, call.Yield()); err != nil {
		return b, err
	}
	choice, w := a.chain[0].Choice, outlook.Window
	model := a.terms.model(choice, *a.connect(call.Context), options, outlook.Learned[choice.Route().Model])
	if w.Context().System == "" || p.Model != "" { // else it shows what the last turn used, with its flags
		tools, instructions := a.lookAtTools(call.Context, s)
		fixed := a.newPrompter(s, options, a.terms).context(tools, instructions, model)
		if set, _ := fixed.Update(w, fixed.Basis()); set != nil {
			w.Apply(0, *set)
		}
	}
	b = api.Breakdown{Model: model.Name, ContextWindow: model.Budget.Window, Tokens: w.Tokens(), Parts: w.Parts()}
	if a.terms.Compaction.Enabled {
		b.CompactsAt = model.Budget.Limit()
	}
	return b, nil
}

// outlook returns a session's, or that of one which might be made.
func (m contextMethods) outlook(p api.ContextParams) (s api.Session, o session.Outlook, err error) {
	if p.SessionID == "" {
		s.CreatedAt, o.Window = time.Now(), window.New(nil)
		s.Cwd, s.Workspace, err = m.locate(p.Cwd)
		return s, o, err
	}
	s, err = m.summaryAfter(p.SessionID, func(found *session.Session) (err error) {
		o, err = found.Outlook()
		return err
	})
	return s, o, err
}

// lookAtTools returns the tools that a new session would start with, and what their servers say of them.
func (a *assembly) lookAtTools(ctx context.Context, s api.Session) (tools []api.ToolSpec, instructions string) {
	s.ID = ""
	p := patron{a.caller, a.terms, a.options, s}
	at := a.attend(p, nil)
	at.serve(p, nil)
	defer at.close()
	tools = at.toolbox(a.terms, at.crew.Load().offer(ctx), task.Desk{}).Upfront()
	return tools, at.crew.Load().instructions()
}

func (m contextMethods) findFiles(call *server.Call, p api.FilesParams) (found api.Files, err error) {
	env := new(tool.Env)
	if env.Dir, env.Workspace, err = m.locate(p.Cwd); err == nil {
		err = call.Yield()
	}
	if err != nil {
		return found, err
	}
	const patience = 2 * time.Second // in a home directory, what is found by then will do
	ctx, cancel := context.WithTimeout(call.Context, patience)
	defer cancel()
	found.Paths, found.More = search.Names(ctx, env, p.Query, min(cmp.Or(p.Limit, defaultPage), maxPage))
	found.More = found.More || ctx.Err() != nil
	return found, nil
}
