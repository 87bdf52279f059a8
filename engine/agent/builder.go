package daemon

import (
	"cmp"
	"fmt"
	"io/fs"
	"strings"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/session"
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
	a, err := c.assemble(s, options)
	if err == nil {
		err = a.chooseModels()
	}
	if err != nil {
		return session.Plan{}, err
	}
	return a.plan(), nil
}

func (c *caller) Stranded(s api.Session, options api.TurnOptions, needs api.Route) (session.Plan, error) {
	a, err := c.assemble(s, options)
	if err != nil {
		return session.Plan{}, err
	}
	a.stranded = &session.End{Status: api.TurnInterrupted, Reason: api.ReasonNoProvider, Message: fmt.Sprintf(
		"the daemon was restarted, and no client has since supplied %s at %s; resume the turn from the environment that started it", needs.Model, needs.Endpoint)}
	return a.plan(), nil
}

// assemble checks all that a turn needs but its model.
func (c *caller) assemble(s api.Session, options api.TurnOptions) (a *assembly, err error) {
	c.restoreWorktree(s, options)
	if _, err := withDeadline(s.Cwd, func() (none struct{}, err error) { return none, checkDirectory(s) }); err != nil {
		return nil, err
	}
	options.Effort, options.MaxTurns = cmp.Or(options.Effort, s.Effort), cmp.Or(options.MaxTurns, s.MaxTurns)
	a = &assembly{caller: *c, session: s, options: options, chain: []selection{{}}} // the caller itself may change
	if a.terms, err = c.terms(s, options, true); err != nil {
		return nil, err
	}
	a.limits = api.TurnOptions{
		MaxCostUSD: cmp.Or(options.MaxCostUSD, a.terms.MaxCostUSD), TimeoutMS: cmp.Or(options.TimeoutMS, a.terms.MaxTime.Milliseconds()),
		MaxTurns: cmp.Or(options.MaxTurns, a.terms.MaxTurns),
	}
	a.limits.MaxTurns = min(a.limits.MaxTurns, cmp.Or(a.terms.agent.MaxTurns, a.limits.MaxTurns))
	if options.Verify != "" && strings.TrimSpace(options.Verify) == "" {
		return nil, api.Errorf(api.CodeInvalidParams, "--verify needs a command")
	}
	if a.terms.secrets.Redact(options.Verify) != options.Verify {
		return nil, holdsSecret("--verify")
	}
	if options.OutputSchema != nil {
		if a.schema, err = loop.NewSchema(options.OutputSchema); err != nil {
			return nil, err
		}
	}
	mode, restrictions := cmp.Or(options.PermissionMode, s.PermissionMode), a.terms.Restrictions
	if restrictions.UnknownPolicy != "" {
		return nil, api.Errorf(api.CodeBadConfig, "a program computes this machine's managed settings (%s), and luc does not run it; ask the administrator for a managed-settings.json that holds them", restrictions.UnknownPolicy)
	}
	if mode == api.ModeAuto && restrictions.NoAuto != "" && s.Subagent == nil {
		return nil, forbidden("the mode auto is", restrictions.NoAuto)
	}
	if mode != api.ModeSandboxed && restrictions.Sandbox == "" {
		return a, nil
	}
	switch why := c.noSandbox(a.terms.Settings); {
	case why == "":
	case restrictions.NeedsSandbox != "":
		return nil, api.Errorf(api.CodeBadConfig, "there is no sandbox here, and the settings need one (%s): %s", restrictions.NeedsSandbox, why)
	case mode == api.ModeSandboxed && cmp.Or(options.Approvals, s.Approvals) == api.ApprovalsDeny:
		return nil, api.Errorf(api.CodeBadConfig, "there is no sandbox here, and nobody to ask instead: %s", why)
	default:
		a.note("There is no sandbox here, so commands will ask: %s", why)
	}
	return a, nil
}

// checkDirectory fails if the session's directory is gone.
func checkDirectory(s api.Session) error {
	if disk.IsDir(s.Cwd) {
		return nil
	}
	return api.Errorf(api.CodeInvalidParams, "the session's directory %s is gone; point it to another with `luc sessions move %s DIR`", s.Cwd, s.ID)
}

// holdsSecret refuses a command that would be stored, and so run, with a secret cut out.
func holdsSecret(what string) error {
	return api.Errorf(api.CodeInvalidParams, "the command of %s holds the value of a secret, which luc does not store; name its variable instead, as in '$GITHUB_TOKEN'", what)
}
