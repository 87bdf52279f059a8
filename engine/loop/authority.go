package loop

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"sync"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/tool"
)

// Authority is what a turn's calls are judged by and confined with. Its parts
// are functions so that a turn which makes no call pays for none.
type Authority struct {
	Policy func() *permission.Policy
	// NoSandbox says why commands cannot be confined here, or is "".
	NoSandbox func() string
	Confine   func(permission.Confinement) tool.Processes
}

// Request describes a call to the policy.
func (a Authority) Request(toolName string, effects tool.Effects, mode api.PermissionMode) permission.Request {
	r := permission.Request{Tool: toolName, Effects: effects, Mode: mode}
	if mode == api.ModeSandboxed {
		r.NoSandbox = a.NoSandbox()
	}
	return r
}

// judgement is a verdict with what it was reached under.
type judgement struct {
	api.Verdict
	policy  *permission.Policy
	request permission.Request
}

func (c *call) judge() judgement {
	j := judgement{policy: c.Authority.Policy(), request: c.Authority.Request(c.Tool, c.prepared.Effects, c.turn.Mode())}
	for i, s := range c.turn.Lineage() {
		for _, answer := range s.Remembered {
			rules, _ := permission.ParseAll(api.Action(answer.Decision), answer.Rules, "remembered in this session") // they parsed when they were suggested
			j.policy = j.policy.With(rules)
		}
		for _, granted := range s.Granted {
			j.policy = j.policy.With(permission.Grants(granted.Rules, "granted by "+granted.By))
		}
		if sub := c.turn.Session.Subagent; sub != nil && i < len(sub.Above) {
			rules, _ := permission.ParseAll(api.ActionDeny, permission.SplitList(strings.Join(s.Denied, ",")), "the session above") // they parsed for its turn
			j.policy = j.policy.With(rules)
		}
	}
	j.request.Advice = api.Verdict{Action: c.advice.Permission, Reason: cmp.Or(c.advice.Reason, "a hook says so"), Source: c.advice.By}
	j.request.SavedOutput = func(path string) bool {
		blob := filepath.Base(path)
		return path == c.Env.Blobs.Path(blob) && c.turn.Owns(blob)
	}
	j.Verdict = j.policy.Decide(j.request)
	return j
}

// authorize returns the judgement under which the call may run, or a refusal.
func (c *call) authorize(ctx context.Context, request *api.ApprovalRequested) (judgement, *refusal, error) {
	j := c.judge()
	if request == nil && j.Action == api.ActionAsk {
		v, refused, err := c.consult(ctx, hook.Approval, j.SuggestedRules)
		if refused != nil || err != nil {
			return j, refused, err
		}
		if j = c.judge(); j.Action == api.ActionAsk && v.Permission == api.ActionAllow {
			j.Verdict = api.Verdict{Action: api.ActionAllow, Source: "by " + v.By}
		}
	}
	if request == nil && j.Action == api.ActionAsk {
		if c.unasked {
			return j, &refusal{api.ToolDenied, "The call would need an approval: " + j.String() + "."}, nil
		}
		preview, err := c.preview()
		if err != nil {
			return j, &refusal{api.ToolError, err.Error()}, nil
		}
		request = &api.ApprovalRequested{
			CallID: c.CallID, Tool: c.Tool, Input: c.Input, Reason: c.Secrets.Redact(j.String()), Preview: preview, SuggestedRules: append([]string{}, j.SuggestedRules...),
		}
	}
	if request == nil {
		return j, j.denial(), nil
	}
	answer, err := c.turn.Approve(ctx, *request)
	switch {
	case err != nil:
		return j, nil, err
	case answer.By == api.ByPolicy:
		return j, &refusal{api.ToolDenied, "The call needs an approval, and nobody is there to give one: " + request.Reason + ". Do what you can without it, and say what is left."}, nil
	case answer.Decision != api.Allow:
		return j, &refusal{api.ToolDenied, strings.TrimSpace("The user denied this call. " + answer.Reason)}, nil
	}
	if j = c.judge(); j.denial() != nil { // the mode may have changed meanwhile
		return j, j.denial(), nil
	}
	if preview, err := c.preview(); err != nil || preview != request.Preview {
		return j, &refusal{api.ToolError, "The call was not run: the file changed while the approval waited. Read it again first."}, nil
	}
	j.Verdict = api.Verdict{Reason: "it was approved", Source: "by " + answer.By}
	return j, nil, nil
}

func (j judgement) denial() *refusal {
	if j.Action != api.ActionDeny {
		return nil
	}
	return &refusal{api.ToolDenied, "The call is denied: " + j.String() + ". Do not try to reach the same effect another way."}
}

// preview returns the call's diff as the log holds it.
func (c *call) preview() (string, error) {
	if c.prepared.Preview == nil {
		return "", nil
	}
	diff, err := c.prepared.Preview()
	return c.Secrets.Redact(strings.ToValidUTF8(diff, "\ufffd")), err
}

// confine narrows what the call is handed to what it was judged under.
func (c *call) confine(j judgement) {
	if j.request.Confined() {
		c.Env.Processes = c.Authority.Confine(j.policy.Confinement(j.request))
	}
	hidden := sync.OnceValue(func() func(string) bool { return j.policy.Hidden(j.request) })
	c.Env.Hidden = func(path string) bool { return hidden()(path) }
}
