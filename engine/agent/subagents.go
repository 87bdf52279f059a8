package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/asset"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
)

// desk returns what the tools of this step start subagents with. It holds copies,
// since they run beside the turn's own goroutine.
func (a *assembly) desk() task.Desk {
	p, t, limits := a.patron(), a.turn, a.limits
	return task.Desk{
		Keeper: a.keeper, Turn: t, Caller: &p.caller, MaxDepth: p.terms.Limits.SubagentDepth, Types: p.terms.assets.Of(api.KindAgent),
		Denied: slices.Concat(p.options.DisallowedTools, p.terms.agent.DisallowedTools),
		Options: func() api.TurnOptions {
			o := api.TurnOptions{Effort: p.options.Effort, MaxTurns: p.options.MaxTurns, EndProcesses: true, Permissions: p.options.Permissions, Extras: p.options.Extras}
			o.PermissionMode, o.DisallowedTools = "", nil // those are its session's
			if t.Unattended() {
				o.Approvals = api.ApprovalsDeny
			}
			if limits.MaxCostUSD > 0 {
				o.MaxCostUSD = max(limits.MaxCostUSD-t.Cost(), 1e-9)
			}
			if limits.TimeoutMS > 0 {
				o.TimeoutMS = max(limits.TimeoutMS-time.Since(t.StartedAt).Milliseconds(), 1)
			}
			return o
		},
		Model: func(name string) string {
			if chosen, other := p.terms.otherModel(p.caller.providers, p.session.ID, name, p.session.Model); other {
				return chosen.Route().Model
			}
			return p.session.Model
		},
		Isolate: func(ctx context.Context) (api.SessionUpdated, error) { return p.enterWorktree(ctx, t.Now(), "") },
	}
}

// agentOf returns the type of a subagent's session. One that is gone must not
// leave the session without its restrictions.
func (t terms) agentOf(s api.Session) (asset.Agent, error) {
	if s.Subagent == nil {
		return asset.Agent{}, nil
	}
	found, err := t.find(s.Subagent.Type, api.KindAgent)
	if err != nil {
		return asset.Agent{}, err
	}
	return *found.Agent, nil
}

func agentName(s api.Session) hook.Agent {
	if s.Subagent == nil {
		return hook.Agent{}
	}
	return hook.Agent{ID: s.ID, Type: s.Subagent.Type}
}

// brief returns the intervention that starts a subagent off, with its hooks and skills.
func (a *assembly) brief(hooks loop.Hooks) loop.Intervention {
	return func(ctx context.Context, t *session.Turn) error {
		if a.briefed || t.Session.Title != "" && len(t.Request().Messages) > 1 {
			return nil
		}
		a.briefed = true
		for _, name := range a.terms.agent.Skills {
			found, err := a.terms.find(name, api.KindSkill, api.KindCommand)
			var expansion hook.Expansion
			if known := found.Skill; known != nil {
				expansion, err = known.Expand(ctx, a.attendant.crew.Load().session, "")
			}
			if err != nil {
				t.Record(api.Note{Text: "The subagent starts without a skill: " + err.Error()})
			} else if expansion.Prompt != "" {
				loop.Pin(t, "skill:"+found.Name, expansion.Prompt)
			}
		}
		return hooks.StartSubagent(ctx, t, agentName(t.Session))
	}
}

// endTasks stops what must not outlast the turn: its subagents if it was stopped
// or nothing follows it, and in that case its jobs.
func (a *assembly) endTasks(err error) {
	end, _ := errors.AsType[*session.End](err)
	if end != nil && end.Reason == api.ReasonStopped {
		return
	}
	if a.options.EndProcesses || end != nil && end.Deliberate() {
		_ = a.turn.Own().StopBelow("the turn above it has ended") // fails only if they cannot go on anyway
	}
	if a.options.EndProcesses {
		a.keeper.StopJobs(a.session.ID, a.turn.ID)
	}
	a.tidyWorktree()
}

// tidyWorktree adds to the report of an isolated subagent where its work is.
func (a *assembly) tidyWorktree() {
	if sub := a.session.Subagent; sub != nil && sub.Isolated && a.session.Worktree != nil {
		ctx, cancel := context.WithTimeout(context.Background(), worktreeWait)
		defer cancel()
		fate, err := withDeadline(a.session.Worktree.Path, func() (string, error) { return a.patron().leaveWorktree(ctx, *a.session.Worktree) })
		if err != nil {
			fate = err.Error()
		}
		a.turn.Conclude(strings.TrimSpace(a.turn.Text()+"\n\n"+fate), nil)
	}
}

// delegate is hook.Session.Delegate.
func (at *attendant) delegate(ctx context.Context, agentType, model, prompt string) (string, error) {
	s, leave := at.enter(ctx)
	defer leave()
	if s == nil {
		return "", errNoTurn
	}
	done, err := s.desk.Delegate(s.ctx, task.Order{Type: agentType, Model: model, Prompt: s.turn.Own().Secrets().Redact(prompt)})
	return done.Result, err
}

// unwatched returns what tells the user of a session that nobody watches. Of a
// subagent, only the need for a person is news.
func (a *assembly) unwatched() func(api.Session, string) {
	notify := a.notifier(a.terms.Notify.Command, a.terms.setup.Environ)
	if notify == nil || a.session.Subagent == nil {
		return notify
	}
	return func(s api.Session, news string) {
		go func() {
			if s.Status == api.StatusWaiting && !a.sessions.Watched(s.Subagent.Above...) {
				notify(s, news)
			}
		}()
	}
}

// lender returns the session whose last provider may stand in for the client's.
func lender(s api.Session) string {
	if s.Subagent != nil {
		return cmp.Or(s.ParentID, s.ID)
	}
	return s.ID
}
