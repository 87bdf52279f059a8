package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/luc-harness/luc/adapters/proc"
	"github.com/luc-harness/luc/adapters/provider"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/tool"
)

// caller is who a client says it is. As a session.Caller, it assembles turns
// from that client's environment and the settings of the moment.
type caller struct {
	*services
	name  string
	cwd   string
	env   environment
	umask fs.FileMode
}

func (c *caller) Name() string { return c.name }

func (c *caller) Plan(s api.Session, options api.TurnOptions) (session.Plan, error) {
	settings, err := c.termsFor(s, options)
	if err != nil {
		return session.Plan{}, err
	}
	selected, err := c.providers.choose(s.ID, cmp.Or(options.Model, settings.Model), c.env, settings.Request.IdleTimeout)
	if err != nil {
		return session.Plan{}, err
	}
	plan := c.plan(settings, options, selected.Choice, func(_ context.Context, t *session.Turn) error {
		c.providers.remember(t.Session.ID, selected)
		return nil
	})
	if selected.borrowed {
		plan.Notes = append(plan.Notes, fmt.Sprintf("This client's environment names no provider, so the turn uses the session's last one: %s at %s.", plan.Route.Model, plan.Route.Endpoint))
	}
	return plan, nil
}

func (c *caller) Stranded(s api.Session, options api.TurnOptions, needs api.Route) (session.Plan, error) {
	settings, err := c.termsFor(s, options)
	if err != nil {
		return session.Plan{}, err
	}
	return c.plan(settings, options, provider.Choice{}, func(context.Context, *session.Turn) error {
		return &session.End{Status: api.TurnInterrupted, Reason: api.ReasonNoProvider, Message: fmt.Sprintf(
			"the daemon was restarted, and no client has since supplied %s at %s; resume the turn from the environment that started it", needs.Model, needs.Endpoint)}
	}), nil
}

func (c *caller) termsFor(s api.Session, options api.TurnOptions) (terms, error) {
	if info, err := os.Stat(s.Cwd); err != nil || !info.IsDir() {
		return terms{}, api.Errorf(api.CodeInvalidParams, "the session's directory %s is gone; point it to another with `luc sessions move %s DIR`", s.Cwd, s.ID)
	}
	t, err := c.terms(s.Cwd, s.Workspace, options.Permissions)
	if err != nil || cmp.Or(options.PermissionMode, s.PermissionMode) != api.ModeSandboxed {
		return t, err
	}
	switch why := c.noSandbox(t.Settings); {
	case why == "":
	case cmp.Or(options.Approvals, s.Approvals) == api.ApprovalsDeny:
		return t, api.Errorf(api.CodeBadConfig, "there is no sandbox here, and nobody to ask instead: %s", why)
	default:
		t.notes = append(t.notes, "There is no sandbox here, so commands will ask: "+why)
	}
	return t, nil
}

// plan is where a turn's parts are chosen. first runs before each request.
func (c *caller) plan(settings terms, options api.TurnOptions, choice provider.Choice, first loop.Intervention) session.Plan {
	route := api.Route{Model: choice.Name + "/" + choice.Model, Endpoint: choice.Endpoint}
	environ, secrets := c.env.forCommands(settings.ToolEnv.Pass), c.env.secrets(choice.Secrets...)
	tools := c.tools.Hiding(func(name string) bool { return permission.Hides(settings.rules, name) })
	shared, umask := c.services, c.umask // the caller itself may change
	run := func(ctx context.Context, t *session.Turn) error {
		owner := proc.Owner{Session: t.Session.ID, Turn: t.ID}
		if options.EndProcesses {
			defer shared.processes.End(owner)
		}
		if t.Mode() == api.ModeSandboxed {
			go shared.sandbox.Warm(owner.Session) // while the model thinks
		}
		err := loop.Loop{
			Model: loop.Model{
				Provider: choice.Provider, ID: choice.Model, Name: route.Model,
				MaxTokens: settings.MaxTokens, ThinkingBudget: settings.ThinkingBudget,
				MaxRetries: settings.Request.Retries, RetryDelay: settings.Request.RetryDelay,
				Remedies: []loop.Remedy{loop.DropImages},
			},
			Pipeline: loop.Pipeline{
				Tools: tools, Authority: shared.authority(settings, owner), Blobs: shared.store.Blobs, SpillLimit: settings.Limits.SavedOutputBytes, Secrets: secrets,
				Env: tool.Env{
					Dir: t.Session.Cwd, Workspace: t.Session.Workspace, Environ: environ, Umask: umask, OutputLimit: settings.Limits.ToolOutputBytes,
					Processes: shared.processes.For(owner), Blobs: shared.store.Blobs,
				},
			},
			Interventions: []loop.Intervention{
				first,
				loop.LimitRequests(cmp.Or(options.MaxTurns, settings.MaxTurns)),
				loop.LimitRepeats(settings.MaxRepeats),
				loop.Steer,
				loop.SetContext(api.ContextSet{System: loop.SystemPrompt(t.Session, options), Tools: tools.Specs()}),
				loop.Continue,
			},
		}.Run(ctx, t)
		shared.logTurn(t, route, err)
		return err
	}
	return session.Plan{
		Route: route, Tools: tools.Names(), Notes: slices.Clip(settings.notes), Run: run,
		Unwatched: shared.notifier(settings.Notify.Command, environ),
	}
}

// logTurn leaves out the turn's words, and the provider's.
func (s *services) logTurn(t *session.Turn, route api.Route, err error) {
	entry := s.log.Info().Str("session", t.Session.ID).Str("turn", t.ID).Str("model", route.Model)
	if end, named := errors.AsType[*session.End](err); named {
		entry = entry.Str("status", string(end.Status)).Str("reason", string(end.Reason))
	} else {
		entry = entry.Err(err)
	}
	entry.Dur("ms", time.Since(t.StartedAt)).Msg("turn ended")
}
