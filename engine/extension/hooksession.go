package daemon

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"path/filepath"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/session"
)

var errNoTurn = errors.New("that needs a running turn, and the session has none")

// hookSession returns what extensions may ask of their session, apart from what a crew adds.
func (at *attendant) hookSession(s api.Session) hook.Session {
	return hook.Session{
		ID: s.ID, Dir: s.Cwd, Workspace: s.Workspace, Agent: agentName(s),
		StateDir: at.sessionDir(s.ID), ProjectDir: filepath.Join(at.own.State, "extensions", fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.Home())))),
		Processes: at.processes.For(proc.Owner{Session: cmp.Or(s.ID, lookOwner), Turn: "extensions", Standby: true}),
		Facts:     at.facts, Delegate: at.delegate, Events: at.events, Act: at.act, Invoke: at.invoke, Grant: at.grant, Forbid: at.forbid, Consult: at.consult, Wake: at.wake,
		Report: func(d api.Diagnostic) {
			d.Message = at.patron().terms.secrets.Redact(d.Message)
			at.faults.report(d)
			go at.contain(at.tellLate)
		},
	}
}

// lookOwner owns what is started for a look at extensions without a session.
const lookOwner = "look"

func (s *services) sessionDir(id string) string {
	return filepath.Join(s.own.State, "sessions", cmp.Or(id, lookOwner))
}

func (at *attendant) facts() hook.Facts {
	p := at.patron()
	return hook.Facts{
		Model: p.session.Model, Mode: p.session.PermissionMode,
		Environ: p.terms.setup.Environ(), Getenv: p.terms.env.get, Umask: p.caller.umask,
	}
}

func (at *attendant) events(after uint64) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		for at.id != "" { // through the store, which answers while the daemon stops too
			_ = at.sessions.With(at.id, (*session.Session).Sync)
			page, err := at.store.Read(at.id, after, defaultEvents)
			if err != nil {
				yield(api.Event{}, err)
			}
			if len(page) == 0 {
				return
			}
			for _, encoded := range page {
				var event api.Event
				if err := json.Unmarshal(encoded, &event); !yield(event, err) {
					return
				}
			}
			after += uint64(len(page))
		}
	}
}

// invoke runs a call in the turn, or in one of its own if there is none.
func (at *attendant) invoke(ctx context.Context, by, name string, input json.RawMessage, unasked bool) (finished api.ToolFinished, err error) {
	s, leave := at.enter(ctx)
	defer leave()
	if s != nil {
		return s.step.Pipeline.Invoke(s.ctx, s.turn, by, name, input, unasked)
	}
	if unasked {
		return finished, errNoTurn
	}
	ended, err := at.startTurn(ctx, api.Input{Origin: api.FromHook, Action: &api.ClientAction{ID: by, Kind: api.ActTool, ToolName: name, Arguments: input}}, api.BusyQueue, true)
	if err == nil && json.Unmarshal([]byte(ended.Text), &finished) != nil {
		err = errors.New(cmp.Or(ended.Error, "the call gave no result"))
	}
	return finished, err
}

// startTurn sends an input on the terms of the last turn, and may wait for its end.
func (at *attendant) startTurn(ctx context.Context, in api.Input, whenBusy api.WhenBusy, wait bool) (ended api.TurnEnded, err error) {
	p := at.patron()
	if at.id == "" || at.ctx.Err() != nil || at.lastTurn.Load() != nil {
		return ended, errors.New("the session's extensions are ending, and can start nothing more")
	}
	p.options.OutputSchema = nil
	p.options.Verify = ""
	err = at.sessions.With(at.id, func(s *session.Session) error {
		turnID, err := s.Start(session.Request{Caller: &p.caller, Options: p.options}, session.Prompt{Input: in, WhenBusy: whenBusy})
		if err == nil && wait {
			ended, err = s.Wait(ctx, &p.caller, turnID)
		}
		return err
	})
	return ended, err
}

func (at *attendant) wake(text string) {
	if _, err := at.startTurn(at.ctx, api.Input{Text: render.Shorten(text, maxWakeBytes), Origin: api.FromHook}, api.BusySteer, false); err != nil {
		at.faults.report(api.Diagnostic{Message: "a hook's message did not reach the model: " + err.Error()})
	}
}

const maxWakeBytes = 16 << 10

func (at *attendant) grant(by string, rules []string) { at.addRules(api.Granted{Rules: rules, By: by}) }

func (at *attendant) forbid(by string, rules []string) {
	at.addRules(api.Granted{Rules: []string{}, Denied: rules, By: by})
}

func (at *attendant) addRules(added api.Granted) {
	s, leave := at.enter(at.ctx)
	defer leave()
	if s != nil && len(added.Rules)+len(added.Denied)+len(added.Hooks) > 0 {
		s.turn.Record(added)
	}
}

func (at *attendant) consult(ctx context.Context, modelName, system, prompt string) (string, error) {
	s, leave := at.enter(ctx)
	defer leave()
	if s == nil {
		return "", errNoTurn
	}
	p, m := at.patron(), s.step.Model
	if chosen, other := p.terms.otherModel(at.providers, at.id, modelName, m.Name); other {
		connection, err := chosen.Open(s.ctx)
		if err != nil {
			return "", err
		}
		m = p.terms.model(chosen.Choice, connection, p.options, 0)
	}
	return m.Consult(s.ctx, s.turn, "hook", system, s.turn.Own().Secrets().Redact(prompt))
}
