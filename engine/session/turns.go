package session

import (
	"cmp"
	"context"
	"slices"

	"github.com/luc-harness/luc/api"
)

// maxQueued bounds the prompts that wait in one session.
const maxQueued = 1000

// Request asks for a turn.
type Request struct {
	Caller  Caller
	Options api.TurnOptions
	Key     string
	// Owner, if set, cancels the turn when it is done.
	Owner context.Context
}

func (r Request) delivery() api.Delivery {
	return api.Delivery{IdempotencyKey: r.Key, CancelOnDisconnect: r.Owner != nil}
}

// Prompt is what a user says.
type Prompt struct {
	api.Input
	WhenBusy api.WhenBusy
}

// Start sends a prompt and returns the turn that will see it.
func (s *Session) Start(req Request, prompt Prompt) (turnID string, err error) {
	err = s.changeWithPlans(req.Caller, func(p *planner) error {
		if turnID = s.repeated(req, p); turnID != "" {
			return nil
		}
		plan, err := p.plan(s.state, "", req.Options)
		if err != nil {
			return err
		}
		s.claimQueue(p)
		if p.behind() {
			return errUnplanned
		}
		s.Conceal(plan.Secrets)
		s.advance()
		input := api.InputQueued{
			InputID: newID(), WhenBusy: cmp.Or(prompt.WhenBusy, api.BusyQueue), Input: prompt.Input,
			Delivery: req.delivery(), Options: req.Options, Route: plan.Route,
		}
		if turnID, err = s.admit(input, plan); err == nil {
			s.own(input.InputID, req.Owner) // of steering, only until it is delivered
		}
		return err
	})
	return turnID, err
}

func (s *Session) admit(input api.InputQueued, plan Plan) (turnID string, err error) {
	open := s.state.turn
	busy := open != nil || s.held || s.rewinding
	isCommand, err := plan.isCommand(input.Input)
	switch {
	case err != nil:
		return "", err
	case busy && input.WhenBusy == api.BusyReject:
		return "", api.Errorf(api.CodeBusy, "session %s is busy; send the prompt with when_busy queue or steer, or wait", s.id)
	case busy && len(s.state.queue) >= maxQueued:
		return "", api.Errorf(api.CodeOverLimit, "session %s already has %d prompts queued; wait for some to run", s.id, maxQueued)
	}
	s.claims[input.InputID] = claim{plan: plan}
	if !busy {
		s.begin(input, lastTurn{}, api.Spent{})
		return input.InputID, nil
	}
	if open == nil || s.turn != nil && (s.turn.sealed || s.turn.ctx.Err() != nil) || isCommand {
		input.WhenBusy = api.BusyQueue // it is too late to steer, or there is no message to steer with
	}
	turnID = input.InputID
	if input.WhenBusy == api.BusySteer {
		turnID = open.id
	}
	s.record(turnID, input)
	return turnID, nil
}

// repeated returns the turn of an earlier request with the same key. If a
// restart came between the two, the repeat supplies what that lost.
func (s *Session) repeated(req Request, p *planner) (turnID string) {
	turnID = s.state.keys[req.Key]
	switch open := s.state.turn; {
	case turnID == "":
		return ""
	case open == nil || open.started.IdempotencyKey != req.Key:
		s.reclaimQueued(req, p)
		s.advance()
	case s.turn == nil:
		_ = s.takeOver(req, p) // without its provider, the turn goes on waiting
	default:
		s.own(turnID, req.Owner)
	}
	return turnID
}

// begin records the start of a claimed turn and runs it.
func (s *Session) begin(input api.InputQueued, resumes lastTurn, spent api.Spent) {
	plan := s.claims[input.InputID].plan
	s.Conceal(plan.Secrets)
	started := api.TurnStarted{Tools: plan.Tools, Resumes: resumes.id, Input: resumes.started.Input, Spent: spent, Delivery: input.Delivery, Options: input.Options, Route: input.Route}
	if isCommand, _ := plan.isCommand(input.Input); resumes.id == "" && (isCommand || plan.Screens || len(s.state.unheard) > 0) {
		started.Input = &input.Input
	}
	s.stage(input.InputID, started)
	if resumes.id == "" && started.Input == nil {
		s.stage(input.InputID, input.Message())
	}
	for _, note := range plan.Notes {
		s.stage(input.InputID, api.Note{Text: note})
	}
	s.submit()
	s.launch(plan)
}

// advance starts the first queued prompt that has a claim, if the session is
// idle, or else a turn for its mail.
func (s *Session) advance() {
	if !s.canStart() {
		return
	}
	if i := slices.IndexFunc(s.state.queue, func(in api.InputQueued) bool { return s.claimed(in.InputID) }); i >= 0 {
		s.begin(s.state.queue[i], lastTurn{}, api.Spent{})
	} else {
		s.wakeSoon()
	}
}

// canStart reports whether a turn may begin now.
func (s *Session) canStart() bool {
	return s.shutdown == nil && !s.held && !s.rewinding && s.state != nil && s.state.turn == nil
}

// Known returns the turn of an earlier request with a key, or "". It fails if that
// was a command which began to change the session and never got its turn.
func (s *Session) Known(key string) (turnID string, err error) {
	err = s.change(func() error {
		turnID = s.state.keys[key]
		if turnID == "" && s.state.commands[key] {
			return api.Errorf(api.CodeBusy, "this command was begun before and did not finish, so it is not run again; `luc sessions show %s` shows what it did", s.id)
		}
		return nil
	})
	return turnID, err
}

// Answered records a command that has run outside the queue, as a turn that ends
// at once. Beside an open turn, that is one which never starts.
func (s *Session) Answered(key, prompt, text, failure string) (turnID string, err error) {
	turnID = newID()
	err = s.change(func() error {
		in, delivery, route := api.Input{Text: prompt}, api.Delivery{IdempotencyKey: key}, api.Route{Model: s.state.summary.Model}
		var start api.Payload = api.TurnStarted{Tools: []string{}, Immediate: true, Input: &in, Delivery: delivery, Route: route}
		if s.state.turn != nil || s.held {
			start = api.InputQueued{InputID: turnID, WhenBusy: api.BusyQueue, Immediate: true, Input: in, Delivery: delivery, Route: route}
		}
		ended := api.TurnEnded{Status: api.TurnCompleted, Text: text}
		if failure != "" {
			ended = api.TurnEnded{Status: api.TurnFailed, Reason: api.ReasonCommand, Text: text, Error: failure}
		}
		s.record(turnID, start, ended)
		return nil
	})
	return turnID, err
}
