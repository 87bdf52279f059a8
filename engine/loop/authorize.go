package loop

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/tool"
)

// Authority is what a turn's calls are judged by and confined with. Its parts
// are functions so that a turn which makes no call pays for none.
type Authority struct {
	Policy func() *permission.Policy
	Limits permission.Limits
	// NoSandbox says why commands cannot be confined here, or is "".
	NoSandbox func() string
	Confine   func(permission.Confinement, tool.HostGate) tool.Processes
}

// Request describes a call to the policy.
func (a Authority) Request(toolName string, effects tool.Effects, mode api.PermissionMode) permission.Request {
	return a.Limits.Request(toolName, effects, mode, a.NoSandbox)
}

// judgement is a verdict with what it was reached under.
type judgement struct {
	api.Verdict
	policy  *permission.Policy
	request permission.Request
}

func (c *call) judge() judgement { return c.judgeIn(c.turn.Mode()) }

// policy returns the rules of the settings, with those that the session and the sessions above it have added.
func (c *call) policy() (*permission.Policy, error) {
	policy := c.Authority.Policy()
	sub := c.turn.Session.Subagent
	for i, s := range c.turn.Limits() {
		if s.Unknown != nil {
			return policy, s.Unknown
		}
		for _, answer := range s.Remembered {
			// they parsed when they were suggested
			rules, _ := permission.ParseAll(api.Action(answer.Decision), answer.Rules, "remembered in this session")
			policy = policy.With(rules)
		}
		for _, granted := range s.Granted {
			policy = policy.With(permission.Grants(granted.Rules, "granted by "+granted.By))
			policy = policy.With(permission.Denials(granted.Denied, "set by "+granted.By))
		}
		if sub != nil && i < len(sub.Above) {
			// they parsed for its turn
			rules, _ := permission.ParseAll(api.ActionDeny, permission.SplitList(strings.Join(s.Denied, ",")), "the session above")
			policy = policy.With(rules)
		}
	}
	return policy, nil
}

func (c *call) judgeIn(mode api.PermissionMode) judgement {
	policy, err := c.policy()
	j := judgement{policy: policy, request: c.Authority.Request(c.Tool, c.prepared.Effects, mode)}
	if err != nil {
		j.Verdict = api.Verdict{Action: api.ActionDeny, Reason: err.Error(), Source: "built in"}
		return j
	}
	j.request.Discards = c.discards
	for _, part := range c.prepared.Parts {
		j.request.Parts = append(j.request.Parts, part.Tool)
	}
	if sub := c.turn.Session.Subagent; sub != nil {
		for _, tools := range sub.ToolRules {
			j.Verdict = j.policy.ForSubagent(tools, j.request)
			if j.Action == api.ActionDeny {
				return j
			}
		}
	}
	j.request.Advice = api.Verdict{Action: c.advice.Permission, Reason: cmp.Or(c.advice.Reason, "a hook says so"), Source: c.advice.By}
	j.request.SavedOutput = func(path string) bool {
		blob := filepath.Base(path)
		return path == c.Env.Blobs.Path(blob) && c.turn.Conversation.RefersTo(blob)
	}
	j.Verdict = j.policy.Decide(j.request)
	return j
}

// authorize returns the judgement under which the call may run, or a refusal.
func (c *call) authorize(ctx context.Context, request *api.ApprovalRequested) (judgement, *refusal, error) {
	fromBeforeRestart := request != nil
	j := c.judge()
	if script := c.prepared.Effects.Script; script != nil && j.Action != api.ActionDeny && j.request.Mode != api.ModeAuto && !c.preapproved {
		c.discards = c.Checkpoints.WouldDiscard(ctx, c.turn.Session, script.Discards)
		if c.discards != "" {
			j = c.judge()
		}
	}
	if request == nil && j.Action == api.ActionAsk {
		v, refused, err := c.runHooks(ctx, hook.Approval, j.SuggestedRules)
		if refused != nil || err != nil {
			return j, refused, err
		}
		j = c.judge()
		if j.Action == api.ActionAsk && v.Permission == api.ActionAllow {
			j.Verdict = api.Verdict{Action: api.ActionAllow, Source: "by " + v.By}
		}
	}
	if request == nil && j.Action == api.ActionAsk {
		if c.neverAsk {
			return j, &refusal{api.ToolDenied, "The call would need an approval: " + j.String() + "."}, nil
		}
		preview, err := c.preview(ctx)
		if err != nil {
			return j, &refusal{api.ToolError, err.Error()}, nil
		}
		request = &api.ApprovalRequested{
			CallID:         c.CallID,
			Tool:           c.Tool,
			Input:          c.Input,
			Reason:         j.String(),
			Preview:        preview,
			SuggestedRules: append([]string{}, j.SuggestedRules...),
			BroaderRules:   j.policy.Broader(j.request),
			Modes:          c.modesOffered(j),
		}
	}
	if request == nil {
		return j, j.denial(), nil
	}
	answer, err := c.turn.Calls.Approve(ctx, *request, func() string {
		// What hooks said of the call is lost with a restart.
		if again := c.judge(); again.Action == api.ActionAllow && !fromBeforeRestart {
			return cmp.Or(again.Rule, again.Source)
		}
		return ""
	})
	switch {
	case err != nil:
		return j, nil, err
	case answer.By == api.ByPolicy:
		return j, &refusal{
			api.ToolDenied,
			"The call needs an approval, and nobody is there to give one: " + request.Reason +
				". Do what you can without it, and say what is left.",
		}, nil
	case answer.Decision != api.Allow:
		return j, &refusal{api.ToolDenied, strings.TrimSpace("The user denied this call. " + answer.Reason)}, nil
	}
	j, refused := c.checkApproved(ctx, *request, answer)
	return j, refused, nil
}

// checkApproved judges a call again once it is approved, with the input that the answer gives it.
func (c *call) checkApproved(ctx context.Context, request api.ApprovalRequested, answer api.ApprovalResolved) (judgement, *refusal) {
	if preview, err := c.preview(ctx); err != nil || preview != request.Preview {
		return judgement{}, &refusal{api.ToolError, "The call was not run: the file changed while the approval waited. Read it again first."}
	}
	if answer.Input != nil {
		c.Input = answer.Input
		c.rewritten = true
		c.context = paragraphs(c.context, "The user changed this call's input to: "+render.Shorten(string(answer.Input), 2<<10))
		if refused := c.prepare(); refused != nil {
			return judgement{}, refused
		}
	}
	j := c.judge()
	if j.denial() != nil { // the mode may have changed meanwhile too
		return j, j.denial()
	}
	j.Verdict = api.Verdict{Reason: "it was approved", Source: "by " + answer.By}
	return j, nil
}

// modesOffered returns the modes that the answer to a call's approval may switch to.
func (c *call) modesOffered(j judgement) []api.PermissionMode {
	effects := c.prepared.Effects
	if !effects.EndsPlan {
		isEdit := effects.Script == nil && j.request.Mode == api.ModeDefault
		if sub := c.turn.Session.Subagent; sub != nil && sub.Mode != "" { // its type holds it to its mode
			return nil
		}
		if isEdit && c.judgeIn(api.ModeAcceptEdits).Action == api.ActionAllow {
			return []api.PermissionMode{api.ModeAcceptEdits}
		}
		return nil
	}
	modes := []api.PermissionMode{api.ModeDefault, api.ModeAcceptEdits}
	if c.Authority.NoSandbox() == "" {
		modes = append(modes, api.ModeSandboxed)
	}
	if c.Authority.Limits.NoAuto == "" {
		modes = append(modes, api.ModeAuto)
	}
	return modes
}

func (j judgement) denial() *refusal {
	if j.Action != api.ActionDeny {
		return nil
	}
	return &refusal{api.ToolDenied, "The call is denied: " + j.String() + ". Do not try to reach the same effect another way."}
}

// preview returns the call's diff as the log holds it. A guarded file gets none,
// since even the error of a preview would tell of its content before anyone agreed.
func (c *call) preview(ctx context.Context) (string, error) {
	if c.prepared.Preview == nil || c.writesGuarded() {
		return "", nil
	}
	if err := c.reserveMemory(ctx); err != nil {
		return "", err
	}
	defer c.releaseMemory()
	diff, err := c.prepared.Preview()
	return c.secrets.Redact(strings.ToValidUTF8(diff, "\ufffd")), err
}

// writesGuarded reports whether the call changes a file that may not be read neverAsk.
func (c *call) writesGuarded() bool {
	return slices.ContainsFunc(c.prepared.Effects.Writes, func(path string) bool { return c.Authority.Policy().GuardOf(path).Action != "" })
}

// confine narrows what the call is handed to what it was judged under.
func (c *call) confine(j judgement) {
	if j.request.Confined() {
		c.Env.Sandboxed = true
		c.Env.Processes = c.Authority.Confine(j.policy.Confinement(j.request), newHostGate(c))
	}
	hidden := sync.OnceValue(func() func(string) bool { return j.policy.Hidden(j.request) })
	c.Env.Hidden = func(path string) bool { return hidden()(path) }
}
