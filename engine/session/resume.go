package session

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/luc-harness/luc/api"
)

// Resume starts a turn without a prompt, or takes over a recovered one. If
// expected is set, it must be the turn to go on from.
func (ts *Turns) Resume(req Request, expected string) (turnID string, err error) {
	rec := ts.recorder
	err = rec.changeWithPlans(req.Caller, func(p *planner) error {
		turnID = ts.repeated(req, p)
		if turnID != "" {
			return nil
		}
		if expected != "" && expected != rec.state.summary.TurnID {
			return api.Errorf(api.CodeBusy, "session %s has gone on to another turn since %.80s; send a prompt instead", rec.id, expected)
		}
		if ts.runner.running != nil || ts.runner.rewinding {
			return rec.busyError("resume")
		}
		open := rec.state.turn
		if open == nil {
			var spent api.Spent
			if last := rec.state.last; last.ended.Reason.Accident() { // else the user asks for a fresh try
				spent = last.spent()
			}
			turnID, err = ts.resumeLast(req, p, spent)
			return err
		}
		turnID = open.id
		req.Options.EndProcesses = false
		if !reflect.DeepEqual(overlay(req.Options, open.started.Options), open.started.Options) {
			return api.Errorf(api.CodeInvalidParams,
				"the turn waits for an approval and keeps its own options; leave yours out, or cancel it first")
		}
		return ts.takeOver(req, p)
	})
	return turnID, err
}

func (ts *Turns) resumeLast(req Request, p *planner, spent api.Spent) (string, error) {
	st := ts.recorder.state
	last := st.last
	nothingToAnswer := len(st.window.Request().Messages) == 0 && last.started.Input == nil
	if last.id == "" || last.ended.Status == api.TurnCompleted || nothingToAnswer {
		return "", api.Errorf(api.CodeInvalidParams, "session %s has no unfinished turn to resume; send a prompt instead", st.summary.ID)
	}
	options := overlay(req.Options, last.started.Options)

	// An interrupted turn keeps its provider unless the caller names a model: the
	// history must not go somewhere else by accident.
	var plan Plan
	var err error
	if req.Options.Model == "" && last.ended.Status == api.TurnInterrupted && last.started.Route != (api.Route{}) {
		plan, err = p.planOn(last.started.Route, st, "", options)
	} else {
		plan, err = p.plan(st, "", options)
	}
	if err != nil {
		return "", err
	}
	ts.claims.lendToQueue(p)
	if p.behind() {
		return "", errUnplanned
	}
	input := api.InputQueued{InputID: newID(), Delivery: req.delivery(), Options: options, Route: plan.Route}
	ts.runner.awaitingOwner = false
	ts.runner.start(input, plan, last, spent)
	ts.claims.setOwner(input.InputID, req.Owner)
	return input.InputID, nil
}

// overlay returns the options of top, completed from base. Lists are joined.
func overlay(top, base api.TurnOptions) api.TurnOptions {
	if top.OutputSchema == nil {
		top.OutputSchema = base.OutputSchema
	}
	if top.FallbackModels == nil {
		top.FallbackModels = base.FallbackModels
	}
	return api.TurnOptions{
		EmptySystemPrompt:  top.EmptySystemPrompt || base.EmptySystemPrompt && top.SystemPrompt == "",
		Tools:              cmp.Or(top.Tools, base.Tools),
		FallbackModels:     top.FallbackModels,
		NoThinking:         top.NoThinking || base.NoThinking,
		ThinkingBudget:     cmp.Or(top.ThinkingBudget, base.ThinkingBudget),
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
			AgentDirs: union(base.AgentDirs, top.AgentDirs), StrictMCP: top.StrictMCP || base.StrictMCP,
			SkipSources: union(base.SkipSources, top.SkipSources),
		},
		Permissions: api.Permissions{
			PermissionMode: cmp.Or(top.PermissionMode, base.PermissionMode), Trust: top.Trust || base.Trust,
			AllowedTools: union(base.AllowedTools, top.AllowedTools), DisallowedTools: union(base.DisallowedTools, top.DisallowedTools),
			AddDirs: union(base.AddDirs, top.AddDirs),
		},
	}
}

func union[T comparable](list, more []T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(slices.Clip(list), item)
		}
	}
	return list
}
