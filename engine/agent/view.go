package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/loop"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/tool"
)

const maxViewBytes = 1 << 20

// fill runs a view's tool, outside any turn. The user has asked for the view, so
// the call needs no approval of its own; what denies it, or asks by a rule or a
// policy, still holds.
func (at *attendant) fill(ctx context.Context, view api.View) (string, error) {
	p, c := at.patron(), at.crew.Load()
	env := p.caller.toolEnv(p.session, p.terms, proc.Owner{Session: at.id})
	env.View, env.Session = &view, outsideTurns{}
	call := api.ToolCall{Tool: view.SourceTool, Input: json.RawMessage("{}")}
	prepared, _, err := c.tools(at.tools, c.offer(ctx)).Prepare(&env, call)
	if err != nil {
		return "", api.Errorf(api.CodeBadConfig, "the view %s: %v", view.ID, err)
	}
	var policies loop.Hooks
	for _, m := range c.all() {
		if m.Kind == api.KindPolicy {
			policies.List = append(policies.List, m.Hooks...)
		}
	}
	advice := policies.Run(ctx, nil, hook.Event{Point: hook.Preflight, Call: call})
	verdict := p.terms.policy().Decide(permission.Request{
		Tool: call.Tool, Effects: prepared.Effects, Mode: api.ModeAuto, Advice: api.Verdict{Action: advice.Permission, Reason: advice.Reason, Source: advice.By},
	})
	if advice.Block {
		verdict = api.Verdict{Action: api.ActionDeny, Reason: advice.Reason, Source: advice.By}
	}
	if verdict.Action == api.ActionAsk {
		answer, err := at.act(ctx, "view "+view.ID, api.ClientAction{Kind: api.ActConfirm, Blocking: true, Title: "Run " + call.Tool + "?", Body: verdict.String()})
		if err == nil && answer.Accepted {
			verdict.Action = api.ActionAllow
		}
	}
	if verdict.Action != api.ActionAllow {
		return "", api.Errorf(api.CodeInvalidParams, "the view's tool %s may not run: %s", call.Tool, verdict)
	}
	out := &tool.Output{Limit: maxViewBytes, SpillLimit: maxViewBytes, Blobs: env.Blobs, Secrets: p.terms.secrets, Live: func(string) {}}
	result, err := prepared.Run(ctx, out)
	content, _ := out.Finish(result.Text)
	if err != nil {
		return "", fmt.Errorf("the view's tool %s failed: %s", call.Tool, p.terms.secrets.Redact(strings.TrimSpace(content+"\n"+err.Error())))
	}
	return content, nil
}

// outsideTurns is the tool.Session of a call that no turn records.
type outsideTurns struct{}

func (outsideTurns) Seen(string) tool.Seen                                 { return tool.Seen{} }
func (outsideTurns) SaveFile(string, []byte, []byte) error                 { return errNoTurn }
func (outsideTurns) Authorize(context.Context, tool.Effects) error         { return errNoTurn }
func (outsideTurns) Ask(context.Context, []api.Question) ([]string, error) { return nil, errNoTurn }
