package agent

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/engine/task"
	"github.com/luc-harness/luc/engine/tool"
)

// Builder makes the plans of turns. One Builder serves every session.
type Builder struct {
	Resolver   Resolver
	Sessions   *session.Registry
	Extensions *extension.Runtimes
	Jobs       *task.Jobs
	Blobs      session.Blobs
	Memory     *tool.MemoryBudget
	// TurnEnded is told how each turn's work ended, and on which model.
	TurnEnded func(t *session.Turn, model string, err error)

	lastProviders lastProviders
}

// Caller is a client as a session.Caller: it plans turns in that client's environment.
type Caller struct {
	builder  *Builder
	client   session.ClientEnv
	resolved *resolvedFor
}

// resolvedFor is a Config, or why there is none, with what it was resolved for.
type resolvedFor struct {
	cwd     string
	options api.TurnOptions
	config  *Config
	err     error
}

// Caller returns the Caller of a client.
func (b *Builder) Caller(client session.ClientEnv) Caller { return Caller{builder: b, client: client} }

// WithConfig returns a Caller for one request, which has resolved the Config of its own turn.
// If that failed, err is returned only when the turn is planned, so that a repeated
// request still finds its turn.
func (c Caller) WithConfig(s api.Session, options api.TurnOptions, config *Config, err error) Caller {
	c.resolved = &resolvedFor{cwd: s.Cwd, options: options, config: config, err: err}
	return c
}

func (c Caller) configFor(s api.Session, options api.TurnOptions) (*Config, error) {
	r := c.resolved
	if r != nil && r.cwd == s.Cwd && reflect.DeepEqual(r.options.Permissions, options.Permissions) &&
		reflect.DeepEqual(r.options.Extras, options.Extras) {
		return r.config, r.err
	}
	return c.builder.Resolver.ConfigFor(c.client, s, options)
}

// Name implements session.Caller.
func (c Caller) Name() string { return c.client.Name }

// Plan implements session.Caller.
func (c Caller) Plan(s api.Session, options api.TurnOptions) (session.Plan, error) {
	t, err := c.newTurn(s, options)
	if err != nil {
		return session.Plan{}, err
	}
	if err := t.chooseModels(); err != nil {
		return session.Plan{}, err
	}
	return t.plan(), nil
}

// PlanWithoutModel implements session.Caller.
func (c Caller) PlanWithoutModel(s api.Session, options api.TurnOptions, needs api.Route) (session.Plan, error) {
	t, err := c.newTurn(s, options)
	if err != nil {
		return session.Plan{}, err
	}
	t.models = []ModelChoice{{Open: func(context.Context) (Connection, error) { return Connection{}, nil }}}
	t.noModel = &session.End{Status: api.TurnInterrupted, Reason: api.ReasonNoProvider, Message: fmt.Sprintf(
		"the daemon was restarted, and no client has since supplied %s at %s; resume the turn from the environment that started it",
		needs.Model, needs.Endpoint)}
	return t.plan(), nil
}

// newTurn checks all that a turn needs but its model.
func (c Caller) newTurn(s api.Session, options api.TurnOptions) (*plannedTurn, error) {
	config, err := c.configFor(s, options)
	if err != nil {
		return nil, err
	}
	options.Effort = cmp.Or(options.Effort, s.Effort)
	options.MaxTurns = cmp.Or(options.MaxTurns, s.MaxTurns)
	t := &plannedTurn{
		builder: c.builder,
		config:  config,
		session: s,
		options: options,
		limits:  limitsOf(config, options),
		notes:   slices.Clip(config.Notes),
	}
	if options.Verify != "" && strings.TrimSpace(options.Verify) == "" {
		return nil, api.Errorf(api.CodeInvalidParams, "--verify needs a command")
	}
	if config.Secrets.Redact(options.Verify) != options.Verify {
		return nil, HoldsSecret("--verify")
	}
	if err := checkChosenTools(config, options.Tools); err != nil {
		return nil, err
	}
	if options.OutputSchema != nil {
		t.schema, err = loop.NewSchema(options.OutputSchema)
		if err != nil {
			return nil, err
		}
	}
	return t, t.checkMode()
}

// limits are those of a turn's options, completed from the settings. Zero is no limit.
type limits struct {
	requests  int
	costUSD   float64
	timeoutMS int64
}

func limitsOf(config *Config, options api.TurnOptions) limits {
	l := limits{
		requests:  cmp.Or(options.MaxTurns, config.Settings.MaxTurns),
		costUSD:   cmp.Or(options.MaxCostUSD, config.Settings.MaxCostUSD),
		timeoutMS: cmp.Or(options.TimeoutMS, config.Settings.MaxTime.Milliseconds()),
	}
	if config.Agent.MaxTurns > 0 {
		l.requests = min(l.requests, config.Agent.MaxTurns)
	}
	return l
}

// Setup returns what a session's extensions run with under a Config.
func (b *Builder) Setup(config *Config, s api.Session, options api.TurnOptions) extension.Setup {
	return extension.Setup{
		Session:         s,
		Client:          config.Client,
		Caller:          b.Caller(config.Client),
		Options:         options,
		Assets:          config.Assets,
		Reloads:         config.Reloads,
		HooksEnabled:    config.Settings.HooksEnabled,
		PoliciesEnabled: config.Settings.PoliciesEnabled,
		AgentHooks:      config.Agent.Hooks,
		Secrets:         config.Secrets,
		Environ:         config.Environ,
		Getenv:          config.Getenv,
		Adapters:        config.Extensions,
	}
}
