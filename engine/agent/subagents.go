package agent

import (
	"context"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
)

// spawner returns what the tools of a step start subagents with. It holds copies,
// since the tools run beside the turn's own goroutine.
func (s *stepper) spawner() task.Spawner {
	planned := s.planned
	config := s.config
	turn := s.turn
	ownModel := s.models.current().Route.Model
	return task.Spawner{
		Jobs:     planned.builder.Jobs,
		Turn:     turn,
		Caller:   planned.builder.Caller(config.Client),
		Options:  func() api.TurnOptions { return subagentOptions(planned.options, planned.limits, turn) },
		Denied:   slices.Concat(planned.options.DisallowedTools, config.Agent.DisallowedTools),
		MaxDepth: config.Settings.MaxSubagentDepth,
		Types:    config.Assets.Of(api.KindAgent),
		Model: func(name string) string {
			if choice, ok := planned.builder.otherModel(config, turn.Session.ID, name, ownModel); ok {
				return choice.Route.Model
			}
			return ownModel
		},
		Isolate: func(ctx context.Context) (api.SessionUpdated, error) { return config.System.Enter(ctx, turn.Now(), "") },
	}
}

// subagentOptions returns what a subagent inherits now: its parent's options, and what
// is left of its parent's money and time.
func subagentOptions(parent api.TurnOptions, limits limits, turn *session.Turn) api.TurnOptions {
	options := api.TurnOptions{
		Effort:         parent.Effort,
		MaxTurns:       parent.MaxTurns,
		EndProcesses:   true,
		Tools:          parent.Tools,
		FallbackModels: parent.FallbackModels,
		NoThinking:     parent.NoThinking,
		ThinkingBudget: parent.ThinkingBudget,
		Permissions:    parent.Permissions,
		Extras:         parent.Extras,
	}
	options.PermissionMode = "" // the subagent's session holds its mode and its deny rules
	options.DisallowedTools = nil
	if turn.Unattended() {
		options.Approvals = api.ApprovalsDeny
	}
	if limits.costUSD > 0 {
		const leastCost = 1e-9 // zero would be no limit
		options.MaxCostUSD = max(limits.costUSD-turn.Cost(), leastCost)
	}
	if limits.timeoutMS > 0 {
		options.TimeoutMS = max(limits.timeoutMS-time.Since(turn.StartedAt).Milliseconds(), 1)
	}
	return options
}

// briefSubagent returns the intervention that starts a subagent off, with its skills and hooks.
func (s *stepper) briefSubagent(hooks loop.Hooks) loop.Intervention {
	return func(ctx context.Context, t *session.Turn) error {
		hasWorkedBefore := t.Session.Title != "" && len(t.Conversation.Request().Messages) > 1
		if s.briefed || hasWorkedBefore {
			return nil
		}
		s.briefed = true
		for _, name := range s.config.Agent.Skills {
			found, err := s.config.Assets.Lookup(name, api.KindSkill, api.KindCommand)
			var expansion hook.Expansion
			if found.Skill != nil {
				expansion, err = found.Skill.Expand(ctx, s.lease.Runtime.Instances().Session, "")
			}
			if err != nil {
				t.Record(api.Note{Text: "The subagent starts without a skill: " + err.Error()})
			} else if expansion.Prompt != "" {
				loop.Pin(t, "skill:"+found.Name, expansion.Prompt)
			}
		}
		return hooks.StartSubagent(ctx, t, extension.AgentOf(t.Session))
	}
}
