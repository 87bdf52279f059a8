package session

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/luc-harness/luc/api"
)

// Resume starts a turn without a prompt, or takes over a recovered one. If
// expected is set, it must be the turn to go on from.
func (s *Session) Resume(req Request, expected string) (turnID string, err error) {
	err = s.changeWithPlans(req.Caller, func(p *planner) error {
		if turnID = s.repeated(req, p); turnID != "" {
			return nil
		}
		switch open := s.state.turn; {
		case expected != "" && expected != s.state.summary.TurnID:
			return api.Errorf(api.CodeBusy, "session %s has gone on to another turn since %.80s; send a prompt instead", s.id, expected)
		case s.turn != nil || s.rewinding:
			return s.busy("resume")
		case open == nil:
			turnID, err = s.resumeLast(req, p)
			return err
		default:
			turnID, req.Options.EndProcesses = open.id, false
			if !reflect.DeepEqual(overlay(req.Options, open.started.Options), open.started.Options) {
				return api.Errorf(api.CodeInvalidParams, "the turn waits for an approval and keeps its own options; leave yours out, or cancel it first")
			}
			return s.takeOver(req, p)
		}
	})
	return turnID, err
}

func (s *Session) resumeLast(req Request, p *planner) (turnID string, err error) {
	last := s.state.last
	if last.id == "" || last.ended.Status == api.TurnCompleted || len(s.state.window.Request().Messages) == 0 && last.started.Input == nil {
		return "", api.Errorf(api.CodeInvalidParams, "session %s has no unfinished turn to resume; send a prompt instead", s.id)
	}
	options := overlay(req.Options, last.started.Options)
	plan, err := s.planResume(req, options, p)
	if err != nil {
		return "", err
	}
	s.claimQueue(p)
	if p.behind() {
		return "", errUnplanned
	}
	turnID, s.held = newID(), false
	s.claims[turnID] = claim{plan: plan}
	s.begin(api.InputQueued{InputID: turnID, Delivery: req.delivery(), Options: options, Route: plan.Route}, last, last.spent())
	s.own(turnID, req.Owner)
	return turnID, nil
}

// planResume keeps an interrupted turn on its provider, unless the caller names
// a model: the history must not go somewhere else by accident.
func (s *Session) planResume(req Request, options api.TurnOptions, p *planner) (Plan, error) {
	last := s.state.last
	if req.Options.Model != "" || last.ended.Status != api.TurnInterrupted || last.started.Route == (api.Route{}) {
		return p.plan(s.state, "", options)
	}
	return p.planOn(last.started.Route, s.state, "", options)
}

func overlay(top, base api.TurnOptions) api.TurnOptions {
	if top.OutputSchema == nil {
		top.OutputSchema = base.OutputSchema
	}
	return api.TurnOptions{
		Model:              cmp.Or(top.Model, base.Model),
		Approvals:          cmp.Or(top.Approvals, base.Approvals),
		MaxTurns:           cmp.Or(top.MaxTurns, base.MaxTurns),
		MaxCostUSD:         cmp.Or(top.MaxCostUSD, base.MaxCostUSD),
		Effort:             cmp.Or(top.Effort, base.Effort),
		OutputSchema:       top.OutputSchema,
		TimeoutMS:          cmp.Or(top.TimeoutMS, base.TimeoutMS),
		SystemPrompt:       cmp.Or(top.SystemPrompt, base.SystemPrompt),
		AppendSystemPrompt: cmp.Or(top.AppendSystemPrompt, base.AppendSystemPrompt),
		Verify:             cmp.Or(top.Verify, base.Verify),
		EndProcesses:       top.EndProcesses || base.EndProcesses,
		Extras: api.Extras{
			Bare: top.Bare || base.Bare, Settings: cmp.Or(top.Settings, base.Settings),
			PluginDirs: union(base.PluginDirs, top.PluginDirs), MCPConfigs: union(base.MCPConfigs, top.MCPConfigs),
		},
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
