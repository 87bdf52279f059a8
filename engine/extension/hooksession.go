package extension

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/session"
)

// maxWakeBytes bounds a message with which an extension wakes the model.
const maxWakeBytes = 16 << 10

// sessionAccess implements the functions of hook.Session for one runtime.
type sessionAccess struct{ runtime *Runtime }

// newHookSession returns what extensions may ask of their session, apart from Shared
// and Extend, which belong to one set of instances.
func newHookSession(r *Runtime, setup Setup) hook.Session {
	access := sessionAccess{r}
	s := hook.Session{
		ID:        setup.Session.ID,
		Dir:       setup.Session.Cwd,
		Workspace: setup.Session.Workspace,
		Agent:     AgentOf(setup.Session),
		Facts:     access.facts,
		Events:    access.events,
		Report:    access.report,
		Act:       actions{r}.act,
		Invoke:    access.invoke,
		Grant:     access.grant,
		Forbid:    access.forbid,
		Consult:   access.consult,
		Delegate:  access.delegate,
		Wake:      access.wake,
	}
	s.StateDir, s.ProjectDir, s.Processes = setup.Adapters.Home(setup.Session)
	return s
}

// AgentOf names a subagent's session for hooks. It is zero for any other session.
func AgentOf(s api.Session) hook.Agent {
	if s.Subagent == nil {
		return hook.Agent{}
	}
	return hook.Agent{ID: s.ID, Type: s.Subagent.Type}
}

func (a sessionAccess) withSession(fn func(*session.Session) error) error {
	return a.runtime.runtimes.Sessions.With(a.runtime.sessionID, fn)
}

func (a sessionAccess) facts() hook.Facts {
	setup := a.runtime.Setup()
	return hook.Facts{
		Model:   setup.Session.Model,
		Mode:    setup.Session.PermissionMode,
		Environ: setup.Environ(),
		Getenv:  setup.Getenv,
		Umask:   setup.Client.Umask,
	}
}

// events reads the log itself, which answers while the daemon stops too.
func (a sessionAccess) events(after uint64) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		if a.runtime.sessionID == "" {
			return
		}
		_ = a.withSession((*session.Session).Sync) // a session that fails still has its log
		session.ReadEvents(a.runtime.runtimes.Log, a.runtime.sessionID, after)(yield)
	}
}

func (a sessionAccess) report(d api.Diagnostic) {
	r := a.runtime
	d.Message = r.Setup().Secrets.Redact(d.Message)
	r.Faults.report(d)
	go r.runtimes.contain(func() {
		turnRecordsIt := r.withTurn(r.ctx, func(context.Context, *ActiveTurn) {})
		if turnRecordsIt || r.sessionID == "" {
			return
		}
		if notes := r.Faults.takeNotes(); notes != nil {
			_ = a.withSession(func(s *session.Session) error { return s.Record(notes...) }) // a session that is gone has no use for them
		}
	})
}

// invoke runs a call in the running turn, or in a turn of its own if there is none.
func (a sessionAccess) invoke(ctx context.Context, by, name string, input json.RawMessage, neverAsk bool) (api.ToolFinished, error) {
	var finished api.ToolFinished
	var err error
	ran := a.runtime.withTurn(ctx, func(ctx context.Context, active *ActiveTurn) {
		finished, err = active.Pipeline.Invoke(ctx, active.Turn, by, name, input, neverAsk)
	})
	if ran {
		return finished, err
	}
	if neverAsk {
		return finished, ErrNoTurn
	}
	action := &api.ClientAction{ID: by, Kind: api.ActTool, ToolName: name, Arguments: input}
	ended, err := a.startTurn(ctx, session.Prompt{Input: api.Input{Origin: api.FromHook, Action: action}, WhenBusy: api.BusyQueue}, true)
	if err == nil && json.Unmarshal([]byte(ended.Text), &finished) != nil {
		err = errors.New(cmp.Or(ended.Error, "the call gave no result"))
	}
	return finished, err
}

// startTurn sends a prompt as the client of the last turn would, and may wait for its end.
func (a sessionAccess) startTurn(ctx context.Context, prompt session.Prompt, wait bool) (ended api.TurnEnded, err error) {
	r := a.runtime
	if r.sessionID == "" || r.ctx.Err() != nil || r.lastTurnID.Load() != nil {
		return ended, errors.New("the session's extensions are ending, and can start nothing more")
	}
	setup := r.Setup()
	request := session.Request{Caller: setup.Caller, Options: setup.Options}
	request.Options.OutputSchema = nil
	request.Options.Verify = ""
	err = a.withSession(func(s *session.Session) error {
		turnID, err := s.Turns.Start(request, prompt)
		if err == nil && wait {
			ended, err = s.Turns.Wait(ctx, setup.Caller, turnID)
		}
		return err
	})
	return ended, err
}

func (a sessionAccess) wake(text string) {
	prompt := session.Prompt{Input: api.Input{Text: render.Shorten(text, maxWakeBytes), Origin: api.FromHook}, WhenBusy: api.BusySteer}
	if _, err := a.startTurn(a.runtime.ctx, prompt, false); err != nil {
		a.runtime.Faults.report(api.Diagnostic{Message: "a hook's message did not reach the model: " + err.Error()})
	}
}

func (a sessionAccess) grant(by string, rules []string) {
	a.addRules(api.Granted{Rules: rules, By: by})
}

func (a sessionAccess) forbid(by string, rules []string) {
	a.addRules(api.Granted{Rules: []string{}, Denied: rules, By: by})
}

// addRules does nothing between turns, since the rules would hold for no turn.
func (a sessionAccess) addRules(added api.Granted) {
	if len(added.Rules)+len(added.Denied)+len(added.Hooks) > 0 {
		a.runtime.withTurn(a.runtime.ctx, func(_ context.Context, active *ActiveTurn) { active.Turn.Record(added) })
	}
}

func (a sessionAccess) consult(ctx context.Context, model, system, prompt string) (reply string, err error) {
	err = ErrNoTurn
	a.runtime.withTurn(ctx, func(ctx context.Context, active *ActiveTurn) {
		reply, err = active.Consult(ctx, model, system, active.Turn.Own().Secrets().Redact(prompt))
	})
	return reply, err
}

func (a sessionAccess) delegate(ctx context.Context, agentType, model, prompt string) (report string, err error) {
	err = ErrNoTurn
	a.runtime.withTurn(ctx, func(ctx context.Context, active *ActiveTurn) {
		report, err = active.Delegate(ctx, agentType, model, active.Turn.Own().Secrets().Redact(prompt))
	})
	return report, err
}
