package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/command"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/session"
)

// plannedTurn is a turn that has been checked and is ready to run. Once it is planned, it
// does not change. What changes between its rounds is in a stepper.
type plannedTurn struct {
	builder *Builder
	config  *Config
	session api.Session
	options api.TurnOptions
	limits  limits
	schema  *loop.Schema
	// notes are shown to the user as the turn starts.
	notes []string
	// models is the model to use, and then its fallbacks.
	models []ModelChoice
	// noModel, if set, ends the turn where it would need the model.
	noModel error
}

func (t *plannedTurn) note(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

// checkMode refuses a permission mode that the settings forbid, or that needs a sandbox
// where there is none.
func (t *plannedTurn) checkMode() error {
	mode := cmp.Or(t.options.PermissionMode, t.session.PermissionMode)
	restrictions := t.config.Restrictions
	if restrictions.UnknownPolicy != "" {
		return api.Errorf(api.CodeBadConfig, "a program computes this machine's managed settings (%s), and luc does not run it; "+
			"ask the administrator for a managed-settings.json that holds them", restrictions.UnknownPolicy)
	}
	if mode == api.ModeAuto && restrictions.NoAuto != "" && t.session.Subagent == nil {
		return Forbidden("the mode auto is", restrictions.NoAuto)
	}
	if mode != api.ModeSandboxed && restrictions.Sandbox == "" {
		return nil
	}
	whyNone := t.config.System.Authority("").NoSandbox()
	switch {
	case whyNone == "":
	case restrictions.NeedsSandbox != "":
		return api.Errorf(api.CodeBadConfig, "there is no sandbox here, and the settings need one (%s): %s", restrictions.NeedsSandbox, whyNone)
	case mode == api.ModeSandboxed && cmp.Or(t.options.Approvals, t.session.Approvals) == api.ApprovalsDeny:
		return api.Errorf(api.CodeBadConfig, "there is no sandbox here, and nobody to ask instead: %s", whyNone)
	default:
		t.note("There is no sandbox here, so commands will ask: %s", whyNone)
	}
	return nil
}

func (t *plannedTurn) plan() session.Plan {
	config := t.config
	plan := session.Plan{
		Route:      t.models[0].Route,
		Tools:      knownToolNames(config, t.session.Subagent, t.options.Tools),
		Notes:      t.notes,
		Secrets:    config.Secrets,
		IsCommand:  func(in api.Input) (bool, error) { return command.IsCommand(config.Assets, in) },
		Screens:    config.ScreensPrompts,
		Run:        t.run,
		Unattended: config.Restrictions.NoPrompts != "",
		MaxCostUSD: t.limits.costUSD,
		MaxAgents:  config.Settings.MaxSubagents,
		Unwatched:  t.notifier(),
	}
	if !t.options.EndProcesses || t.session.Subagent != nil {
		plan.Wakes = t.builder.Caller(config.Client)
	}
	return plan
}

// notifier returns what tells the user of a session that nobody watches. Of a
// subagent, only the need for a person is news.
func (t *plannedTurn) notifier() func(api.Session, string) {
	notify := t.config.Notify
	sessions := t.builder.Sessions
	if notify == nil || t.session.Subagent == nil {
		return notify
	}
	return func(s api.Session, news string) {
		go func() {
			if s.Waiting != nil && !sessions.Watched(s.Subagent.Above...) {
				notify(s, news)
			}
		}()
	}
}

// run is session.Plan.Run.
func (t *plannedTurn) run(ctx context.Context, turn *session.Turn) error {
	ctx, cancel := loop.WithTimeout(ctx, turn, t.limits.timeoutMS)
	defer cancel()
	if turn.Mode() == api.ModeSandboxed {
		go t.config.System.WarmSandbox() // while the model thinks
	}
	if t.noModel == nil {
		t.builder.lastProviders.remember(turn.Session.ID, t.models[0])
	}
	steps := newStepper(t, turn)
	if err := turn.Await(ctx, func() error { return steps.checkOutWorktree(ctx) }); err != nil {
		t.builder.TurnEnded(turn, "", err)
		return err
	}
	lease := t.builder.Extensions.Lease(ctx, steps.setup(), turn)
	steps.lease = lease
	defer t.releaseExtensions(lease, turn)

	// The work may be given up and go on, so nothing after it may touch steps.
	err := turn.Await(ctx, func() error { return steps.run(ctx) })
	t.endTasks(turn, err)
	t.countChanges(turn, err)
	t.builder.TurnEnded(turn, lease.Runtime.Setup().Session.Model, err)
	return err
}

// releaseExtensions takes the turn back from the extensions. A turn that ends its
// processes ends the extensions too, once they have seen its end.
func (t *plannedTurn) releaseExtensions(lease *extension.Lease, turn *session.Turn) {
	defer lease.Release(t.options.EndProcesses)
	lease.Withdraw()
	if t.options.EndProcesses {
		lease.Runtime.RunSessionEndHooks("prompt_input_exit")
		t.config.System.EndProcesses(turn.ID)
	}
	_ = lease.Runtime.Faults.Record(context.Background(), turn) // it never fails
}

// endTasks stops what must not outlast the turn: its subagents if it was stopped
// or nothing follows it, and in the second case its jobs too.
func (t *plannedTurn) endTasks(turn *session.Turn, err error) {
	end, _ := errors.AsType[*session.End](err)
	if end != nil && end.Reason == api.ReasonStopped {
		return
	}
	if t.options.EndProcesses || end != nil && end.Deliberate() {
		_ = turn.Own().Family.StopSubagents("the turn above it has ended") // fails only if they cannot go on anyway
	}
	if t.options.EndProcesses {
		t.builder.Jobs.For(turn).End(err == nil || end != nil && end.Status == api.TurnCompleted)
	}
	if s := turn.Session; s.Subagent != nil && s.Subagent.Isolated && s.Worktree != nil {
		whereItsWorkIs, err := t.config.System.LeaveAtEnd(*s.Worktree)
		if err != nil {
			whereItsWorkIs = err.Error()
		}
		turn.SetResult(strings.TrimSpace(turn.Text()+"\n\n"+whereItsWorkIs), nil)
	}
}
