package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/extension"
	"github.com/luc-harness/luc/engine/hook"
	"github.com/luc-harness/luc/engine/permission"
	"github.com/luc-harness/luc/engine/tool"
)

const maxViewBytes = 1 << 20

// FillView runs the tool that supplies a view's content, outside any turn.
func FillView(ctx context.Context, config *Config, runtime *extension.Runtime, view api.View) (string, error) {
	instances := runtime.Instances()
	env := config.System.ToolEnv("")
	env.View = &view
	env.Session = outsideTurns{}
	call := api.ToolCall{Tool: view.SourceTool, Input: json.RawMessage("{}")}
	prepared, _, err := instances.Offer(ctx).AddTo(config.Tools.Standalone).Prepare(&env, call)
	if err != nil {
		return "", api.Errorf(api.CodeBadConfig, "the view %s: %v", view.ID, err)
	}
	if verdict := judgeViewCall(ctx, config, instances, view, call, prepared.Effects); verdict.Action != api.ActionAllow {
		return "", api.Errorf(api.CodeInvalidParams, "the view's tool %s may not run: %s", call.Tool, verdict)
	}
	secrets := runtime.Setup().Secrets
	out := &tool.Output{Limit: maxViewBytes, SpillLimit: maxViewBytes, Blobs: env.Blobs, Secrets: secrets, Live: func(string) {}}
	result, err := prepared.Run(ctx, out)
	content, _ := out.Finish(result.Text)
	if err != nil {
		return "", fmt.Errorf("the view's tool %s failed: %s", call.Tool, secrets.Redact(strings.TrimSpace(content+"\n"+err.Error())))
	}
	return content, nil
}

// judgeViewCall needs no approval for the call itself, since the user has asked for the
// view. What denies the call, or asks by a rule or a policy, still holds.
func judgeViewCall(
	ctx context.Context, config *Config, instances *extension.Instances, view api.View, call api.ToolCall, effects tool.Effects,
) api.Verdict {
	advice := instances.Policies().Run(ctx, nil, hook.Event{Point: hook.Preflight, Call: call})
	if advice.Block {
		return api.Verdict{Action: api.ActionDeny, Reason: advice.Reason, Source: advice.By}
	}
	verdict := config.System.Authority("").Policy().Decide(permission.Request{
		Tool:    call.Tool,
		Effects: effects,
		Mode:    api.ModeAuto,
		Advice:  api.Verdict{Action: advice.Permission, Reason: advice.Reason, Source: advice.By},
	})
	if verdict.Action != api.ActionAsk {
		return verdict
	}
	confirm := api.ClientAction{Kind: api.ActConfirm, Blocking: true, Title: "Run " + call.Tool + "?", Body: verdict.String()}
	if answer, err := instances.Session.Act(ctx, "view "+view.ID, confirm); err == nil && answer.Accepted {
		verdict.Action = api.ActionAllow
	}
	return verdict
}

// outsideTurns is the tool.Session of a call that no turn records.
type outsideTurns struct{}

func (outsideTurns) Seen(string) tool.Seen { return tool.Seen{} }

func (outsideTurns) CheckOverwrite(string, []byte, []byte) error { return extension.ErrNoTurn }

func (outsideTurns) Authorize(context.Context, tool.Effects) error { return extension.ErrNoTurn }

func (outsideTurns) Ask(context.Context, []api.Question) ([]string, error) {
	return nil, extension.ErrNoTurn
}
