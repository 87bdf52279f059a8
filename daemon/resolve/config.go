package resolve

import (
	"cmp"
	"sync"

	"github.com/luc-harness/luc/adapters/extension/skill"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/config"
	"github.com/luc-harness/luc/engine/agent"
)

// Config returns what the engine needs of a resolution, with the adapters bound to it.
func (res *Resolved) Config() *agent.Config {
	r := res.resolver
	skills := res.Assets.Skills
	return &agent.Config{
		Client:         res.Client,
		Settings:       turnSettings(res.Settings, res.Model),
		Restrictions:   turnRestrictions(res.Settings.Restrictions),
		Notes:          res.Notes,
		Secrets:        res.Secrets,
		Reloads:        res.reloads,
		Assets:         res.Assets.Registry,
		Diagnostics:    res.Diagnostics(),
		ScreensPrompts: res.Assets.Screens,
		Agent:          res.agent,
		Skills: agent.Skills{
			Catalog: res.Assets.Catalog,
			Shorten: func(room int) (text, lost string) { return skill.CatalogWithin(skills, room) },
			Hint:    func(prompt string) string { return skill.Hint(skills, prompt) },
		},
		Rules:            res.Rules,
		Getenv:           res.getenv,
		Environ:          res.Providers.Environ,
		SelectModel:      res.selectModel,
		LoadInstructions: res.Instructions,
		Notify:           res.notifier(),
		Reload:           func() (api.Reloaded, error) { return r.Reload(res.Client, res.Session, res.Options) },
		Tools:            res.tools(),
		Checkpoints:      sync.OnceValue(res.Checkpoints),
		Worktree:         res.Worktree,
		System:           system{res},
		Extensions:       extensionAdapters{res},
	}
}

func turnSettings(s *config.Settings, model string) agent.Settings {
	return agent.Settings{
		Model:             model,
		FallbackModels:    s.FallbackModels,
		Effort:            s.Effort,
		Temperature:       s.Provider.Temperature,
		MaxTokens:         cmp.Or(s.MaxTokens, s.Provider.MaxTokens),
		ThinkingBudget:    s.ThinkingBudget,
		Retries:           s.Request.Retries,
		RetryDelay:        s.Request.RetryDelay,
		MaxTurns:          s.MaxTurns,
		MaxRepeats:        s.MaxRepeats,
		MaxVerifyAttempts: s.MaxVerifyAttempts,
		MaxStopBlocks:     s.Extensions.MaxStopBlocks,
		MaxCostUSD:        s.MaxCostUSD,
		MaxTime:           s.MaxTime,
		Compacts:          s.Compaction.Enabled,
		ReserveTokens:     s.Compaction.ReserveTokens,
		KeepRecentTokens:  s.Compaction.KeepRecentTokens,
		MaxMessages:       s.Compaction.MaxMessages,
		SavedOutputBytes:  s.Limits.SavedOutputBytes,
		MaxSubagents:      s.Limits.Subagents,
		MaxSubagentDepth:  s.Limits.SubagentDepth,
		HooksEnabled:      s.Extensions.HooksEnabled,
		PoliciesEnabled:   s.UI.ApprovalsMode == config.ByPolicy,
	}
}

func turnRestrictions(r config.Restrictions) agent.Restrictions {
	return agent.Restrictions{
		NoAuto:           r.NoAuto,
		NoPrompts:        r.NoPrompts,
		Sandbox:          r.Sandbox,
		NeedsSandbox:     r.NeedsSandbox,
		UnknownPolicy:    r.UnknownPolicy,
		HasAllowedModels: len(r.AllowedModels) > 0,
		RefusesModel:     r.RefusesModel,
		Effort:           r.Effort,
	}
}
