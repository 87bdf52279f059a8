package session

import (
	"cmp"
	"context"
	"reflect"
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
	Text     string
	Images   []api.Image
	WhenBusy api.WhenBusy
}

// Start sends a prompt and returns the turn that will see it.
func (s *Session) Start(req Request, prompt Prompt) (turnID string, err error) {
	err = s.change(func() error {
		if turnID = s.repeated(req); turnID != "" {
			return nil
		}
		plan, err := s.plan(req.Caller, req.Options)
		if err != nil {
			return err
		}
		s.claimQueue(req.Caller)
		s.advance()
		input := api.InputQueued{
			InputID: newID(), WhenBusy: cmp.Or(prompt.WhenBusy, api.BusyQueue), Text: prompt.Text, Images: prompt.Images,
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
	busy := open != nil || s.held
	switch {
	case busy && input.WhenBusy == api.BusyReject:
		return "", api.Errorf(api.CodeBusy, "session %s is busy; send the prompt with when_busy queue or steer, or wait", s.id)
	case busy && len(s.state.queue) >= maxQueued:
		return "", api.Errorf(api.CodeOverLimit, "session %s already has %d prompts queued; wait for some to run", s.id, maxQueued)
	}
	s.claims[input.InputID] = claim{plan: plan}
	if !busy {
		s.begin(input, lastTurn{})
		return input.InputID, nil
	}
	if open == nil || s.turn != nil && (s.turn.sealed || s.turn.ctx.Err() != nil) {
		input.WhenBusy = api.BusyQueue // too late to steer
	}
	turnID = input.InputID
	if input.WhenBusy == api.BusySteer {
		turnID = open.id
	}
	s.record(turnID, input)
	return turnID, nil
}

// Resume starts a turn without a prompt, or takes over a recovered one. If
// expected is set, it must be the turn to go on from.
func (s *Session) Resume(req Request, expected string) (turnID string, err error) {
	err = s.change(func() error {
		if turnID = s.repeated(req); turnID != "" {
			return nil
		}
		switch open := s.state.turn; {
		case expected != "" && expected != s.state.summary.TurnID:
			return api.Errorf(api.CodeBusy, "session %s has gone on to another turn since %.80s; send a prompt instead", s.id, expected)
		case open == nil:
			turnID, err = s.resumeLast(req)
			return err
		case s.turn != nil:
			return s.busy("resume")
		default:
			turnID, req.Options.EndProcesses = open.id, false
			if !reflect.DeepEqual(overlay(req.Options, open.started.Options), open.started.Options) {
				return api.Errorf(api.CodeInvalidParams, "the turn waits for an approval and keeps its own options; leave yours out, or cancel it first")
			}
			return s.takeOver(req)
		}
	})
	return turnID, err
}

func (s *Session) resumeLast(req Request) (turnID string, err error) {
	last := s.state.last
	if last.id == "" || last.ended.Status == api.TurnCompleted || len(s.state.window.Request().Messages) == 0 {
		return "", api.Errorf(api.CodeInvalidParams, "session %s has no unfinished turn to resume; send a prompt instead", s.id)
	}
	options := overlay(req.Options, last.started.Options)
	plan, err := s.planResume(req, options)
	if err != nil {
		return "", err
	}
	turnID, s.held = newID(), false
	s.claims[turnID] = claim{plan: plan}
	s.claimQueue(req.Caller)
	s.begin(api.InputQueued{InputID: turnID, Delivery: req.delivery(), Options: options, Route: plan.Route}, last)
	s.own(turnID, req.Owner)
	return turnID, nil
}

// planResume keeps an interrupted turn on its provider, unless the caller names
// a model: the history must not go somewhere else by accident.
func (s *Session) planResume(req Request, options api.TurnOptions) (Plan, error) {
	last := s.state.last
	if req.Options.Model != "" || last.ended.Status != api.TurnInterrupted || last.started.Route == (api.Route{}) {
		return s.plan(req.Caller, options)
	}
	return s.planOn(last.started.Route, req.Caller, options)
}

func overlay(top, base api.TurnOptions) api.TurnOptions {
	return api.TurnOptions{
		Model:              cmp.Or(top.Model, base.Model),
		Approvals:          cmp.Or(top.Approvals, base.Approvals),
		MaxTurns:           cmp.Or(top.MaxTurns, base.MaxTurns),
		TimeoutMS:          cmp.Or(top.TimeoutMS, base.TimeoutMS),
		SystemPrompt:       cmp.Or(top.SystemPrompt, base.SystemPrompt),
		AppendSystemPrompt: cmp.Or(top.AppendSystemPrompt, base.AppendSystemPrompt),
		EndProcesses:       top.EndProcesses || base.EndProcesses,
		Permissions: api.Permissions{
			PermissionMode: cmp.Or(top.PermissionMode, base.PermissionMode), Trust: top.Trust || base.Trust,
			AllowedTools: union(base.AllowedTools, top.AllowedTools), DisallowedTools: union(base.DisallowedTools, top.DisallowedTools),
			AddDirs: union(base.AddDirs, top.AddDirs),
		},
	}
}

func union(list, more []string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(slices.Clip(list), item)
		}
	}
	return list
}

// repeated returns the turn of an earlier request with the same key. If a
// restart came between the two, the repeat supplies what that lost.
func (s *Session) repeated(req Request) (turnID string) {
	turnID = s.state.keys[req.Key]
	switch open := s.state.turn; {
	case turnID == "":
		return ""
	case open == nil || open.started.IdempotencyKey != req.Key:
		s.reclaimQueued(req)
		s.advance()
	case s.turn == nil:
		_ = s.takeOver(req) // without its provider, the turn goes on waiting
	default:
		s.own(turnID, req.Owner)
	}
	return turnID
}

// begin records the start of a claimed turn and runs it.
func (s *Session) begin(input api.InputQueued, resumes lastTurn) {
	plan := s.claims[input.InputID].plan
	s.stage(input.InputID, api.TurnStarted{Tools: plan.Tools, Resumes: resumes.id, Spent: resumes.spent(), Delivery: input.Delivery, Options: input.Options, Route: input.Route})
	if resumes.id == "" {
		s.stage(input.InputID, api.UserMessage{Text: input.Text, Images: input.Images, Origin: api.FromUser})
	}
	for _, note := range plan.Notes {
		s.stage(input.InputID, api.Note{Text: note})
	}
	s.submit()
	s.launch(plan)
}

// advance starts the first queued prompt that has a claim, if the session is idle.
func (s *Session) advance() {
	if s.shutdown != nil || s.held || s.state == nil || s.state.turn != nil {
		return
	}
	if i := slices.IndexFunc(s.state.queue, func(in api.InputQueued) bool { return s.claimed(in.InputID) }); i >= 0 {
		s.begin(s.state.queue[i], lastTurn{})
	}
}
