package daemon

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/luc-harness/luc/adapters/extension/skill"
	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/mode"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
	"github.com/luc-harness/luc/engine/tool"
)

// toolEnv returns the surroundings of a session's calls.
func (c *caller) toolEnv(s api.Session, t terms, owner proc.Owner) tool.Env {
	return tool.Env{
		Dir: s.Cwd, Workspace: s.Workspace, Environ: t.setup.Environ(), Umask: c.umask,
		OutputLimit: t.Limits.ToolOutputBytes, Processes: c.processes.For(owner), Blobs: c.store.Blobs,
	}
}

func (a *assembly) newStep(m loop.Model, desk task.Desk) *loop.Step {
	settings, crew := a.terms, a.attendant.crew.Load()
	hooks, env := crew.hooks(), a.toolEnv(a.session, settings, a.owner())
	env.Environ, env.OutputLimit = crew.environ(env.Environ), min(env.OutputLimit, m.Budget.QuarterBytes())
	env.Adopt = a.keeper.Jobs(a.turn)
	step := &loop.Step{Model: m, Precondition: a.requireDirectory, Pipeline: loop.Pipeline{
		Tools: a.attendant.toolbox(settings, a.offer, desk), Authority: a.authority(settings, a.owner()), Hooks: hooks, Env: env,
		Blobs: a.store.Blobs, SpillLimit: settings.Limits.SavedOutputBytes, Memory: a.memory,
	}}
	if a.prompter == nil {
		a.prompter = a.newPrompter(a.session, a.options, settings)
	}
	if a.stranded != nil {
		step.Interventions = []loop.Intervention{func(context.Context, *session.Turn) error { return a.stranded }}
		return step
	}
	a.compactor.Hooks = hooks
	truncation := loop.WarnOfTruncation(m.Name)
	step.Interventions = append(a.interventions(step), truncation)
	step.Conclusions = append([]loop.Intervention{truncation}, a.conclusions(step)...)
	step.Remedies = []loop.Remedy{loop.DropImages}
	if settings.Compaction.Enabled {
		step.Interventions = append(step.Interventions, a.compactor.Count(m, settings.Compaction.MaxMessages), a.compactor.Watch(m))
		step.Remedies = append(step.Remedies, a.compactor.Relieve(m))
	}
	step.Remedies = append(step.Remedies, loop.Fallback(m.Name, a.fallBack), loop.GiveUp(m))
	return step
}

// interventions returns what comes before each request, in order.
func (a *assembly) interventions(step *loop.Step) []loop.Intervention {
	hooks, skills := step.Pipeline.Hooks, a.terms.assets.Skills
	intake := loop.Intake{Hooks: hooks, Command: a.command, Hint: func(prompt string) string { return skill.Hint(skills, prompt) }}
	byRole := mode.Announce
	if a.session.Subagent != nil {
		byRole = a.brief(hooks)
	}
	list := []loop.Intervention{
		a.requireDirectory,
		a.greet(hooks),
		intake.Admit,
		loop.LimitRequests(a.limits.MaxTurns),
		loop.LimitRepeats(a.terms.MaxRepeats),
		loop.LimitCost,
		byRole,
		loop.ReadMail,
		intake.Steer,
		hooks.Step,
		a.prompter.context(step.Pipeline.Tools.Upfront(), a.attendant.crew.Load().instructions(), step.Model).Set(hooks),
		a.prompter.attachNested(step.Model.Budget),
		loop.Continue,
		a.attendant.faults.tell,
	}
	if a.schema != nil {
		list = append(list, a.schema.Ask)
	}
	return list
}

// conclusions returns what must agree before the turn completes, in order.
func (a *assembly) conclusions(step *loop.Step) (list []loop.Intervention) {
	if a.options.EndProcesses || a.options.Verify != "" {
		list = append(list, loop.AwaitAgents)
	}
	list = append(list, a.requireDirectory)
	stop := hook.Event{Point: hook.Stop}
	if a.session.Subagent != nil {
		stop = hook.Event{Point: hook.SubagentStop, Agent: agentName(a.session)}
	}
	list = append(list, step.Pipeline.Hooks.Stop(stop, a.terms.Extensions.MaxStopBlocks))
	if a.options.Verify != "" {
		list = append(list, loop.Verify(step.Pipeline, a.options.Verify, a.terms.MaxVerifyAttempts))
	}
	if a.schema != nil {
		list = append(list, a.schema.Check)
	}
	return list
}

// requireDirectory is the intervention that ends a turn whose directory was renamed
// or removed, even if another has taken its place.
func (a *assembly) requireDirectory(_ context.Context, t *session.Turn) error {
	s := t.Now()
	err := checkDirectory(s)
	if now, statErr := os.Stat(s.Cwd); statErr == nil && err == nil {
		if a.directories[s.Cwd] == nil {
			a.directories[s.Cwd] = now
		} else if !os.SameFile(a.directories[s.Cwd], now) {
			err = fmt.Errorf("the session's directory %s was replaced by another during the turn; send a prompt to go on in the new one, or follow the old one with `luc sessions move %s DIR`", s.Cwd, s.ID)
		}
	}
	if err != nil {
		return &session.End{Status: api.TurnFailed, Reason: api.ReasonDirectory, Message: err.Error()}
	}
	return nil
}

// greet returns the intervention that runs the hooks of the session's start, once.
// They may change the environment of commands, so the step is made anew.
func (a *assembly) greet(hooks loop.Hooks) loop.Intervention {
	return func(ctx context.Context, t *session.Turn) error {
		if !a.attendant.greet() || !slices.ContainsFunc(hooks.List, func(k hook.Hook) bool { return k.Point == hook.SessionStart }) {
			return nil
		}
		source := "resume"
		if len(t.Request().Messages) == 0 && t.Journal.Origin() == t.ID {
			source = "startup"
		} else if t.Session.Origin == api.OriginFork {
			source = "fork"
		}
		a.step = nil
		return cmp.Or(hooks.StartSession(ctx, t, source), loop.ErrAgain)
	}
}

// lapsed reports whether a pin is that of another turn, or of a task that has ended.
func (a *assembly) lapsed(pin string) bool {
	if id, isTask := strings.CutPrefix(pin, task.Pin); isTask {
		found, _ := a.turn.Own().Task(id) // one that is not there does not run
		return !found.Running()
	}
	return strings.HasPrefix(pin, loop.TurnPin) && pin != loop.TurnPin+a.turn.ID
}
