package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/session"
)

// assembly is where a turn's parts are chosen. Once the turn runs, only its
// goroutine uses it.
type assembly struct {
	caller
	// session is as the turn found it, or as it was when it last moved.
	session api.Session
	terms   terms
	options api.TurnOptions
	// limits are those of options, completed from the settings.
	limits api.TurnOptions
	schema *loop.Schema
	// chain is the model in use, and then its fallbacks.
	chain []selection
	// stranded, if set, ends the turn where it would need the model.
	stranded error

	turn      *session.Turn
	attendant *attendant
	// stage is the turn as the attendant sees it, apart from the step.
	stage     stage
	compactor loop.Compactor
	// directories are those that the turn has worked in, as it first found them.
	directories map[string]fs.FileInfo
	briefed     bool
	// step is made from these three, and anew when one of them is nil or changes.
	connection *provider.Connection
	prompter   *prompter
	offer      offer
	step       *loop.Step
}

func (a *assembly) note(format string, args ...any) {
	a.terms.notes = append(slices.Clip(a.terms.notes), fmt.Sprintf(format, args...))
}

func (a *assembly) plan() session.Plan {
	plan := session.Plan{
		Route: a.chain[0].Route(), Tools: a.terms.toolNames(), Notes: a.terms.notes, Secrets: a.terms.secrets, Unattended: a.terms.Restrictions.NoPrompts != "", Run: a.run,
		IsCommand: a.terms.isCommand, Screens: a.terms.assets.Screens, Unwatched: a.unwatched(),
		MaxCostUSD: a.limits.MaxCostUSD, MaxAgents: a.terms.Limits.Subagents,
	}
	if !a.options.EndProcesses || a.session.Subagent != nil {
		plan.Wakes = new(a.caller)
	}
	return plan
}

func (a *assembly) run(ctx context.Context, t *session.Turn) error {
	ctx, cancel := loop.WithTimeout(ctx, t, a.limits.TimeoutMS)
	defer cancel()
	a.turn = t
	a.directories = map[string]fs.FileInfo{}
	if a.session.Cwd == t.Session.Cwd { // else it moved while the prompt was queued, which next finds
		a.session = t.Session
	}
	if t.Mode() == api.ModeSandboxed {
		go a.sandbox.Warm(t.Session.ID) // while the model thinks
	}
	if a.stranded == nil {
		a.providers.remember(t.Session.ID, a.chain[0])
	}
	a.attendant = a.attend(a.patron(), t)
	a.attendant.serve(a.patron(), t)
	staged, endStage := context.WithCancelCause(ctx)
	a.stage = stage{ctx: staged, turn: t, users: new(sync.WaitGroup)}
	defer a.finish(endStage)

	work := *a // so that what follows shares nothing with work that was given up
	work.compactor.Lapsed = work.lapsed
	err := t.Await(ctx, func() error { return work.loop(ctx) })
	a.endTasks(err)
	a.logTurn(err)
	return err
}

// loop does the turn's work.
func (a *assembly) loop(ctx context.Context) error {
	err := loop.Run(ctx, a.turn, a.next)
	if end, _ := errors.AsType[*session.End](err); end != nil && end.Status == api.TurnCompleted && a.options.Verify != "" {
		const attempts = 1 // a command did the work, so there is no model to send back
		return loop.Verify(a.step.Pipeline, a.options.Verify, attempts)(ctx, a.turn)
	}
	return err
}

// finish takes the turn back from the extensions. A turn that ends its processes
// ends those too, once they have seen its end.
func (a *assembly) finish(endStage context.CancelCauseFunc) {
	defer a.attendant.letGo(a.turn, a.options.EndProcesses)
	a.attendant.show(a.turn, nil)
	endStage(&session.End{Status: api.TurnCancelled, Message: "its turn has ended"})
	_ = a.turn.Await(a.stage.ctx, func() error { // what does not stop is given up
		a.stage.users.Wait()
		return nil
	})
	if a.options.EndProcesses {
		a.attendant.farewell("prompt_input_exit")
		a.processes.End(a.owner())
	}
	_ = a.attendant.faults.tell(context.Background(), a.turn)
}

func (a *assembly) owner() proc.Owner { return proc.Owner{Session: a.turn.Session.ID, Turn: a.turn.ID} }

func (a *assembly) patron() patron {
	s := a.session
	s.Model, s.PermissionMode = a.chain[0].Route().Model, a.turn.Mode()
	return patron{a.caller, a.terms, a.options, s}
}

// next returns the parts of the next round.
func (a *assembly) next(ctx context.Context) *loop.Step {
	if now := a.turn.Now(); a.terms.reloads != a.reloads.Load() || now.Cwd != a.session.Cwd {
		a.renewTerms(now)
	}
	if a.connection == nil {
		a.connection, a.step = a.connect(ctx), nil
	}
	if a.step == nil {
		a.turn.Own().Conceal(a.terms.secrets)
	}
	if a.step == nil || a.attendant.patron().session.PermissionMode != a.turn.Mode() {
		a.attendant.serve(a.patron(), a.turn)
		a.attendant.crew.Load().restoreSkillHooks(a.turn.SkillHooks())
	}
	m := a.terms.model(a.chain[0].Choice, *a.connection, a.options, a.turn.LearnedWindow(a.chain[0].Route().Model))
	m.Memory = a.memory
	if offer := a.attendant.crew.Load().offer(ctx); a.step == nil || a.step.Model.Budget != m.Budget || !offer.same(a.offer) {
		first := a.prompter == nil
		a.offer = offer
		desk := a.desk()
		a.step = a.newStep(m, desk)
		a.attendant.show(a.turn, &stage{a.stage.ctx, a.turn, a.step, desk, a.stage.users})
		if first {
			a.turn.Emit(a.equipment(ctx))
		}
	}
	return a.step
}

// renewTerms follows a reload or a move. If the new terms are wrong, the turn goes
// on with the old ones; after a move, it ends.
func (a *assembly) renewTerms(now api.Session) {
	reloads := a.reloads.Load()
	switch fresh, err := a.caller.terms(now, a.options, true); {
	case err == nil:
		a.session, a.terms, a.connection, a.prompter = now, fresh, nil, nil
	case now.Cwd != a.session.Cwd:
		a.stranded, a.step = &session.End{Status: api.TurnFailed, Reason: api.ReasonInternal, Message: err.Error()}, nil
	default:
		a.terms.reloads = reloads
		a.turn.Record(api.Note{Text: "The turn keeps its settings and extensions: " + err.Error()})
	}
}

// logTurn leaves out the turn's words, and the provider's.
func (a *assembly) logTurn(err error) {
	entry := a.log.Info().Str("session", a.turn.Session.ID).Str("turn", a.turn.ID).Str("model", a.attendant.patron().session.Model)
	if end, named := errors.AsType[*session.End](err); named {
		entry = entry.Str("status", string(end.Status)).Str("reason", string(end.Reason))
	} else if err != nil {
		entry = entry.Str("error", a.turn.Own().Secrets().Redact(err.Error()))
	}
	entry.Dur("ms", time.Since(a.turn.StartedAt)).Msg("turn ended")
}
