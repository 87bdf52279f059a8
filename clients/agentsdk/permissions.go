package agentsdk

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/sdk"
)

// verdict is the program's answer to can_use_tool.
type verdict struct {
	Behavior           string
	Message            string
	Interrupt          bool
	UpdatedInput       json.RawMessage
	UpdatedPermissions []permissionUpdate
}

type permissionUpdate struct {
	Type        string             `json:"type"`
	Rules       []rule             `json:"rules,omitempty"`
	Behavior    string             `json:"behavior,omitempty"`
	Mode        api.PermissionMode `json:"mode,omitempty"`
	Destination string             `json:"destination"`
}

type rule struct {
	Tool    string `json:"toolName"`
	Content string `json:"ruleContent,omitempty"`
}

func (r rule) String() string {
	if r.Content == "" {
		return r.Tool
	}
	return r.Tool + "(" + r.Content + ")"
}

// asker puts approvals and questions to the program's permission callback.
type asker struct {
	program *program
	session *session
	modes   *modeState
	turns   *turns
	// post hands work to the goroutine of serve.
	post func(ctx context.Context, work func() error)
	// withdraw ends the can_use_tool request of an approval or a question.
	withdraw map[string]context.CancelFunc
}

// askProgram sends can_use_tool for an approval or a question, and has serve pass the verdict to
// answer. If the callback fails, the verdict is a denial. If another client answers first, the
// request is withdrawn.
func (a *asker) askProgram(ctx context.Context, id string, request run.Record, answer func(verdict) error) {
	request["subtype"] = "can_use_tool"
	askCtx, withdraw := context.WithCancel(ctx)
	a.withdraw[id] = withdraw
	dontAsk := a.modes.dontAsk // The running turn may have begun in another mode.
	go func() {
		v := verdict{Message: "Nobody is asked in the permission mode dontAsk."}
		if !dontAsk {
			v = verdict{}
			if err := a.program.ask(askCtx, request, &v); err != nil {
				v = verdict{Message: err.Error()}
			}
		}
		a.post(askCtx, func() error {
			if askCtx.Err() != nil {
				return nil
			}
			if v.Interrupt && v.Behavior != "allow" {
				return a.cancelBefore(ctx, func() error { return answer(v) })
			}
			return unlessAnswered(answer(v))
		})
	}()
}

// cancelBefore ends the turn before it gives a denial, so that the model makes no request in between.
func (a *asker) cancelBefore(ctx context.Context, deny func() error) error {
	if err := a.turns.cancel(ctx); err != nil {
		return err
	}
	return unlessAnswered(deny())
}

func unlessAnswered(err error) error {
	if code := api.CodeOf(err); code == api.CodeAlreadyAnswered || code == api.CodeNotFound {
		return nil
	}
	return err
}

func (a *asker) withdrawRequest(id string) {
	if withdraw, ok := a.withdraw[id]; ok {
		withdraw()
		delete(a.withdraw, id)
	}
}

func (a *asker) askApproval(ctx context.Context, approval api.ApprovalRequested) {
	request := run.Record{
		"tool_name":              approval.Tool,
		"input":                  approval.Input,
		"tool_use_id":            approval.CallID,
		"decision_reason":        approval.Reason,
		"permission_suggestions": suggestions(approval.SuggestedRules),
	}
	if approval.SubagentID != "" {
		request["agent_id"] = approval.SubagentID
	}
	if approval.Host != "" { // The command runs already, and what is asked about is the connection.
		request["tool_name"] = "SandboxNetworkAccess"
		request["input"] = run.Record{"host": approval.Host}
	}
	a.askProgram(ctx, approval.ApprovalID, request, func(v verdict) error {
		if v.Behavior == "allow" {
			err := unlessAnswered(a.allow(ctx, approval, v))
			if err == nil {
				return nil
			}
			v.Message = "The program's answer could not be used: " + err.Error()
			a.session.notice(fmt.Sprintf("a call of %s is denied, since the program's answer could not be used: %v", approval.Tool, err))
		}
		return a.deny(ctx, approval, v.Message)
	})
}

func suggestions(suggested []string) []permissionUpdate {
	update := permissionUpdate{Type: "addRules", Behavior: "allow", Destination: "session"}
	for _, text := range suggested {
		tool, content, _ := strings.Cut(text, "(")
		update.Rules = append(update.Rules, rule{Tool: tool, Content: strings.TrimSuffix(content, ")")})
	}
	if len(update.Rules) == 0 {
		return []permissionUpdate{}
	}
	return []permissionUpdate{update}
}

func (a *asker) allow(ctx context.Context, approval api.ApprovalRequested, v verdict) error {
	answer := api.ApprovalAnswerParams{ApprovalID: approval.ApprovalID, Decision: api.Allow}
	if approval.Host == "" && !isEmptyJSON(v.UpdatedInput) {
		answer.Input = v.UpdatedInput
	}
	var mode api.PermissionMode
	for _, update := range v.UpdatedPermissions {
		switch {
		case update.Type == "setMode":
			mode = a.modes.lucMode(update.Mode)
		case update.Type == "addRules" && update.Behavior == "allow" && update.Destination != "userSettings":
			for _, r := range update.Rules {
				answer.Rules = append(answer.Rules, r.String())
			}
			if update.Destination == "localSettings" || update.Destination == "projectSettings" {
				answer.Remember = cmp.Or(answer.Remember, api.ScopeProject)
			} else {
				answer.Remember = api.ScopeSession
			}
		default:
			return fmt.Errorf("of updatedPermissions, luc supports setMode, and addRules that allow for the session or the project; not %s",
				strings.Join(strings.Fields(update.Type+" "+update.Behavior+" for "+update.Destination), " "))
		}
	}
	canonical, approvals := mode.Canonical()
	if approvals == "" && canonical != api.ModeAuto && slices.Contains(approval.Modes, canonical) {
		answer.Mode = canonical // So it wins over the mode that an approved plan would return to.
		a.modes.changed = true
	} else if mode != "" {
		if err := a.modes.set(ctx, mode); err != nil {
			return err
		}
	}
	_, err := sdk.Call(ctx, a.session.client, api.ApprovalAnswer, answer)
	return err
}

func isEmptyJSON(value json.RawMessage) bool {
	return slices.Contains([]string{"", "null", "{}"}, string(bytes.TrimSpace(value)))
}

func (a *asker) deny(ctx context.Context, approval api.ApprovalRequested, reason string) error {
	if len(a.turns.open) > 0 {
		outcome := &a.turns.open[0].outcome
		call := api.ToolCall{CallID: approval.CallID, Tool: approval.Tool, Input: approval.Input}
		outcome.Denials = append(outcome.Denials, api.Denial{ToolCall: call})
	}
	answer := api.ApprovalAnswerParams{ApprovalID: approval.ApprovalID, Decision: api.Deny, Reason: reason}
	_, err := sdk.Call(ctx, a.session.client, api.ApprovalAnswer, answer)
	return err
}

// askQuestions asks as Claude Code does: the program allows the call, and adds the answers to its input.
func (a *asker) askQuestions(ctx context.Context, asked api.QuestionAsked) {
	var questions []run.Record
	for _, q := range asked.Questions {
		options := append([]api.Option{}, q.Options...)
		questions = append(questions, run.Record{"question": q.Question, "header": q.Header, "multiSelect": q.MultiSelect, "options": options})
	}
	request := run.Record{"tool_name": "AskUserQuestion", "input": run.Record{"questions": questions}, "tool_use_id": asked.CallID}
	a.askProgram(ctx, asked.QuestionID, request, func(v verdict) error {
		answer := api.QuestionAnswerParams{QuestionID: asked.QuestionID}
		var input struct{ Answers map[string]json.RawMessage }
		if v.Behavior == "allow" && json.Unmarshal(v.UpdatedInput, &input) == nil && len(input.Answers) > 0 {
			for _, q := range asked.Questions {
				answer.Answers = append(answer.Answers, answerText(input.Answers[q.Question]))
			}
		}
		_, err := sdk.Call(ctx, a.session.client, api.QuestionAnswer, answer)
		return err
	})
}

// answerText reads an answer that is a text, or a list of the chosen labels.
func answerText(answer json.RawMessage) string {
	var text string
	var labels []string
	if json.Unmarshal(answer, &text) != nil && json.Unmarshal(answer, &labels) == nil {
		text = strings.Join(labels, ", ")
	}
	return cmp.Or(text, "(no answer)")
}

// dismissDialog keeps an extension's dialog, which a program cannot be shown, from holding up the turn.
func (a *asker) dismissDialog(ctx context.Context, dialog api.ActionRequested) {
	a.session.notice(fmt.Sprintf("a dialog of %s is dismissed, since no terminal is there to show it", dialog.By))
	_, err := sdk.Call(ctx, a.session.client, api.ActionAnswer, api.ActionAnswerParams{ActionID: dialog.ActionID})
	if unlessAnswered(err) != nil {
		a.session.notice(err.Error())
	}
}
