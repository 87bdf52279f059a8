package acp

import (
	"strings"

	acpsdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
)

// askApproval shows all of a tool call, with buttons to allow or deny it.
func (in *interactions) askApproval(p api.ApprovalRequested) {
	it := in.begin(p.ApprovalID, api.ToolCall{CallID: p.CallID, Tool: p.Tool, Input: p.Input}, p.SubagentID)
	if it == nil {
		return
	}
	decide := func(decision api.Decision, remember api.Scope) func() {
		params := api.ApprovalAnswerParams{ApprovalID: p.ApprovalID, Decision: decision, Remember: remember}
		return func() { sendAnswer(in, api.ApprovalAnswer, params) }
	}
	allow := button{"allow", "Allow", acpsdk.PermissionOptionKindAllowOnce, decide(api.Allow, "")}
	deny := button{"deny", "Deny", acpsdk.PermissionOptionKindRejectOnce, decide(api.Deny, "")}
	buttons := []button{allow, deny}
	explanation := "It needs approval: " + p.Reason
	if len(p.SuggestedRules) > 0 {
		explanation += "\n\nAn answer for the session or the project saves:\n" + fenced(strings.Join(p.SuggestedRules, "\n"))
		buttons = []button{
			allow,
			{"allow-session", "Allow for this session", acpsdk.PermissionOptionKindAllowAlways, decide(api.Allow, api.ScopeSession)},
			{"allow-project", "Allow for this project", acpsdk.PermissionOptionKindAllowAlways, decide(api.Allow, api.ScopeProject)},
			deny,
			{"deny-session", "Deny for this session", acpsdk.PermissionOptionKindRejectAlways, decide(api.Deny, api.ScopeSession)},
		}
	}
	switch {
	case p.Preview != "":
		it.call.showDiff(p.Preview)
	case p.Tool == "ExitPlanMode":
		it.call.Content = []toolContent{textContent(gjson.GetBytes(p.Input, "plan").Str)}
	default:
		it.call.Content = []toolContent{textContent(wholeInput(p.Input))}
	}
	it.call.Content = append(it.call.Content, textContent(explanation))
	in.askWithButtons(it, buttons, deny.onPress)
}

// wholeInput shows what a call is about, uncut, and then the call's other fields.
func wholeInput(input []byte) string {
	subject := render.Subject(api.ToolCall{Input: input})
	if subject == string(input) {
		return fenced(subject)
	}
	var others []string
	for name, value := range gjson.ParseBytes(input).ForEach {
		isSubject := value.Type == gjson.String && value.Str == subject
		if !isSubject {
			others = append(others, name.Raw+": "+value.Raw)
		}
	}
	if len(others) == 0 {
		return fenced(subject)
	}
	return fenced(subject) + "\n" + fenced(strings.Join(others, "\n"))
}
