package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/checkpoint"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/mode"
	"github.com/luc-harness/luc/engine/session"
)

// addRules gives a step what runs around each request. A new rule about turns is one
// more entry in one of these lists.
func (s *stepper) addRules(step *loop.Step, prompt *prompt) {
	if stop := s.stop; stop != nil {
		step.Interventions = []loop.Intervention{func(context.Context, *session.Turn) error { return stop }}
		return
	}
	m := step.Model
	settings := s.config.Settings
	s.compactor.Hooks = step.Pipeline.Hooks
	truncation := loop.WarnOfTruncation(m.Name)
	step.Interventions = append(s.beforeEachRequest(step, prompt), truncation)
	step.Conclusions = append([]loop.Intervention{truncation}, s.beforeTheEnd(step)...)
	step.Remedies = []loop.Remedy{loop.DropImages, loop.DropThinking}
	if settings.Compacts {
		step.Interventions = append(step.Interventions, s.compactor.WhenTooManyMessages(m, settings.MaxMessages), s.compactor.WhenFull(m))
		step.Remedies = append(step.Remedies, s.compactor.OnOverflow(m))
	}
	step.Remedies = append(step.Remedies, loop.Fallback(m.Name, s.models.fallBack), loop.GiveUp(m))
}

// beforeEachRequest returns what comes before each request, in order.
func (s *stepper) beforeEachRequest(step *loop.Step, prompt *prompt) []loop.Intervention {
	hooks := step.Pipeline.Hooks
	runtime := s.lease.Runtime
	intake := loop.Intake{Hooks: hooks, Command: s.commandFor, Hint: s.config.Skills.Hint}
	tellRole := mode.Announce
	if s.session.Subagent != nil {
		tellRole = s.briefSubagent(hooks)
	}
	fixed := prompt.fixed(step.Pipeline.Tools.Upfront(), runtime.Instances().Instructions(), step.Model, s.situation)
	list := []loop.Intervention{
		s.requireDirectory,
		s.setUpWorktree(step.Pipeline),
		s.runStartHooks(hooks),
		intake.Admit,
		loop.LimitRequests(s.planned.limits.requests),
		loop.LimitRepeats(s.config.Settings.MaxRepeats),
		loop.LimitCost,
		tellRole,
		loop.ReadMail,
		intake.Steer,
		hooks.Step,
		fixed.Set(hooks),
		s.announceSituation,
		prompt.addNestedInstructions(step.Model.Budget),
		loop.Continue,
		runtime.Faults.Record,
	}
	if s.inBackground {
		list = append(list, s.countChanges, loop.KeepPausing)
	}
	if schema := s.planned.schema; schema != nil {
		list = append(list, schema.Ask)
	}
	return append(list, warmCheckpoints(step.Pipeline.Checkpoints))
}

// warmCheckpoints starts the scan of the workspace, once, for the time in which the model thinks.
// Started any earlier, the scan would take processors from the making of the first request.
func warmCheckpoints(checkpoints checkpoint.Workspace) loop.Intervention {
	warmed := false
	return func(_ context.Context, t *session.Turn) error {
		if !warmed && checkpoints.Commands && t.Mode() != api.ModePlan {
			warmed = true
			checkpoints.Tracker.Warm()
		}
		return nil
	}
}

// beforeTheEnd returns what must agree before the turn completes, in order.
func (s *stepper) beforeTheEnd(step *loop.Step) []loop.Intervention {
	options := s.planned.options
	list := []loop.Intervention{s.replies.Conclusion(step.Pipeline.Tools, s.planned.schema != nil)}
	if options.EndProcesses || options.Verify != "" || s.session.Origin == api.OriginBackground {
		list = append(list, loop.AwaitAgents)
	}
	if options.EndProcesses {
		list = append(list, s.warnOfJobs)
	}
	stop := hook.Event{Point: hook.Stop}
	if s.session.Subagent != nil {
		stop = hook.Event{Point: hook.SubagentStop, Agent: extension.AgentOf(s.session)}
	}
	list = append(list, s.requireDirectory, step.Pipeline.Hooks.Stop(stop, s.config.Settings.MaxStopBlocks))
	if options.Verify != "" {
		list = append(list, loop.Verify(s.withShell(step.Pipeline), options.Verify, s.config.Settings.MaxVerifyAttempts))
	}
	if schema := s.planned.schema; schema != nil {
		list = append(list, schema.Check)
	}
	return list
}

// warnOfJobs is the conclusion that gives the model one more step, once, if the end of the
// turn would stop its jobs.
func (s *stepper) warnOfJobs(_ context.Context, t *session.Turn) error {
	if s.warnedOfJobs || t.Now().Tasks == 0 || t.Requests() >= s.planned.limits.requests {
		return nil
	}
	warning := s.planned.builder.Jobs.For(t).Warning()
	if warning == "" {
		return nil
	}
	s.warnedOfJobs = true
	t.Record(api.UserMessage{Origin: api.FromHarness, Text: warning})
	return loop.ErrAgain
}

// requireDirectory is the intervention that ends a turn whose directory was renamed
// or removed, even if another has taken its place.
func (s *stepper) requireDirectory(_ context.Context, t *session.Turn) error {
	now := t.Now()
	id := s.config.System.DirectoryID(now.Cwd)
	first := cmp.Or(s.directories[now.Cwd], id)
	s.directories[now.Cwd] = first
	var message string
	switch id {
	case "":
		message = DirectoryGone(now).Error()
	case first:
		return nil
	default:
		message = fmt.Sprintf("the session's directory %s was replaced by another during the turn; "+
			"send a prompt to go on in the new one, or follow the old one with `luc sessions move %s DIR`", now.Cwd, now.ID)
	}
	return &session.End{Status: api.TurnFailed, Reason: api.ReasonDirectory, Message: message}
}

// runStartHooks returns the intervention that runs the hooks of the session's start, once.
func (s *stepper) runStartHooks(hooks loop.Hooks) loop.Intervention {
	return func(ctx context.Context, t *session.Turn) error {
		first := s.lease.Runtime.MarkSessionStarted()
		if !first || !slices.ContainsFunc(hooks.List, func(k hook.Hook) bool { return k.Point == hook.SessionStart }) {
			return nil
		}
		source := "resume"
		if len(t.Conversation.Request().Messages) == 0 && t.Journal.Origin() == t.ID {
			source = "startup"
		} else if t.Session.Origin == api.OriginFork {
			source = "fork"
		}
		s.startHooksRan = true
		if err := hooks.StartSession(ctx, t, source); err != nil {
			return err
		}
		return loop.ErrAgain
	}
}
