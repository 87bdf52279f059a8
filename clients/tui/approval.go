package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// This file is the part of requests that deals with approvals.

const planTool = "ExitPlanMode"

// approvalDialog returns what all the dialogs about one approval have in common.
func approvalDialog(asked api.ApprovalRequested, title string) *dialog {
	return &dialog{requestID: asked.ApprovalID, call: callRef{asked.SubagentID, asked.CallID}, title: title}
}

func (r *requests) approval(asked api.ApprovalRequested) *dialog {
	allow := func(answer api.ApprovalAnswerParams) callback {
		answer.Decision = api.Allow
		return func() tea.Cmd { return r.decide(asked, answer, func() *dialog { return r.approval(asked) }) }
	}
	open := func(next *dialog) callback {
		return func() tea.Cmd {
			r.dialogs.push(next)
			return nil
		}
	}
	d := approvalDialog(asked, r.titlePrefix(asked.SubagentID)+asked.Tool+" needs approval")
	dir := r.transcript.dir
	d.body = func(style *paint.Style, width int) []string { return approvalLines(style, width, dir, asked) }
	d.offer("y", "allow", allow(api.ApprovalAnswerParams{}))
	if len(asked.SuggestedRules) > 0 {
		d.offer("a", "always, in this project", allow(api.ApprovalAnswerParams{Remember: api.ScopeProject}))
		d.offer("s", "in this session", allow(api.ApprovalAnswerParams{Remember: api.ScopeSession}))
	}
	d.offer("n", "deny", open(r.denial(asked)))
	if len(asked.SuggestedRules) == 0 {
		d.hint += " · esc cancel the turn"
	}
	d.hint += "\n"
	if len(asked.BroaderRules) > 0 {
		rules := render.Line(strings.Join(asked.BroaderRules, ", "), 60)
		d.offer("r", "remember the wider rule "+rules+"…", open(r.ruleEditor(asked, strings.Join(asked.BroaderRules, "\n"))))
	}
	if asked.Tool == planTool {
		d.title = "Approve this plan?"
		for i, mode := range asked.Modes {
			d.offer(strconv.Itoa(i+1), "allow, and go on in "+render.Line(string(mode), 20), allow(api.ApprovalAnswerParams{Mode: mode}))
		}
	} else if slices.Contains(asked.Modes, api.ModeAcceptEdits) {
		d.offer("e", "allow all edits in this session", allow(api.ApprovalAnswerParams{Mode: api.ModeAcceptEdits}))
	}
	return d
}

// followUp returns a dialog with a field, from which esc goes back to the approval.
func (r *requests) followUp(asked api.ApprovalRequested, title string) *dialog {
	d := approvalDialog(asked, title)
	call := toolCall{ToolCall: api.ToolCall{Tool: asked.Tool, Input: asked.Input}}
	d.body = func(style *paint.Style, width int) []string {
		return []string{callTitle(style, asked.Tool, call.subject(r.transcript.dir), width-1)}
	}
	d.field = new(editor)
	d.onDismiss = func() tea.Cmd {
		r.dialogs.push(r.approval(asked))
		return nil
	}
	return d
}

// denial asks why a call is denied.
func (r *requests) denial(asked api.ApprovalRequested) *dialog {
	d := r.followUp(asked, "Deny "+asked.Tool+". Tell the model why, if you like")
	d.hint = "enter deny · esc back"
	d.onAnswer = func(_ []string, reason string) tea.Cmd {
		answer := api.ApprovalAnswerParams{Decision: api.Deny, Reason: reason}
		return r.decide(asked, answer, func() *dialog { return r.approval(asked) })
	}
	return d
}

// ruleEditor lets the user change the rules that allowing a call will remember. They are one to a line.
func (r *requests) ruleEditor(asked api.ApprovalRequested, rules string) *dialog {
	d := r.followUp(asked, "Allow this call, and remember")
	d.field.set(rules)
	d.hint = "edit the rule if you like · enter allows · esc back"
	d.menu.items = []menuItem{
		{value: string(api.ScopeProject), label: "always, in this project"},
		{value: string(api.ScopeSession), label: "in this session"},
	}
	d.onAnswer = func(chosen []string, typed string) tea.Cmd {
		if typed == "" { // Without rules, the daemon would remember the suggested ones.
			return d.onDismiss()
		}
		answer := api.ApprovalAnswerParams{Decision: api.Allow, Remember: api.Scope(chosen[0])}
		for line := range strings.Lines(typed) {
			rule := strings.TrimSpace(line)
			if rule != "" {
				answer.Rules = append(answer.Rules, rule)
			}
		}
		return r.decide(asked, answer, func() *dialog {
			again := r.ruleEditor(asked, typed)
			again.menu.selectValue(chosen[0])
			return again
		})
	}
	return d
}

func (r *requests) decide(asked api.ApprovalRequested, answer api.ApprovalAnswerParams, askAgain func() *dialog) tea.Cmd {
	answer.ApprovalID = asked.ApprovalID
	return sendAnswer(r, api.ApprovalAnswer, answer, askAgain)
}

// approvalLines shows the whole of a call, and why it needs approval. Paths are relative to dir.
func approvalLines(style *paint.Style, width int, dir string, asked api.ApprovalRequested) []string {
	subject, subjectField := render.SubjectField(asked.Input)
	shownFields := []string{subjectField}
	typed := gjson.GetBytes(asked.Input, "text")
	var lines []string
	switch {
	case asked.Preview != "" && (subjectField != "file_path" || asked.Tool == render.PatchTool):
		lines = style.Diff(asked.Preview, paint.DiffOptions{Width: width, Dir: dir})
	case asked.Preview != "":
		lines = safeLines(strings.TrimPrefix(subject, dir+"/"))
		lines = append(lines, style.Diff(asked.Preview, paint.DiffOptions{Width: width, Dir: dir, Titled: true})...)
	case asked.Tool == planTool:
		lines = append(style.Markdown(subject, width), "")
	case asked.Tool == "TaskInput" && subjectField == "task_id" && typed.Type == gjson.String:
		lines = append([]string{"Types into " + paint.OneLine(subject) + ":"}, typedLines(style, typed.Str)...)
		shownFields = append(shownFields, "text")
	case subjectField == "command":
		lines = style.Code("sh", subject)
	default:
		lines = safeLines(subject)
	}
	if asked.Preview == "" && subjectField != "" {
		for name, value := range gjson.ParseBytes(asked.Input).ForEach {
			if !slices.Contains(shownFields, name.Str) {
				lines = append(lines, fieldLines(style, asked.Tool, name.Str, value)...)
			}
		}
	}
	why := "Because " + strings.ReplaceAll(asked.Reason, "\n", `\n`)
	if len(asked.SuggestedRules) > 0 {
		why += "\nTo remember: " + strings.Join(asked.SuggestedRules, ", ")
	}
	return append(lines, paintLines(style, paint.Muted, paint.Wrap(why, width))...)
}

// typedLines shows text for a terminal, with a mark wherever it presses enter.
func typedLines(style *paint.Style, text string) []string {
	var lines []string
	for line := range strings.Lines(cleanText(text)) {
		line, pressesEnter := strings.CutSuffix(line, "\n")
		line = render.Safe(line)
		if pressesEnter {
			line += style.Paint(paint.Muted, " ↵")
		}
		lines = append(lines, line)
	}
	return asOutput(style, paint.Text, lines)
}

// fieldLines shows one field of a call's input: in words if it says where or how a command runs, else as it is.
func fieldLines(style *paint.Style, tool, name string, value gjson.Result) []string {
	switches := map[string]string{
		"tty":                       "Runs in a terminal that the model can type into",
		"keep_running":              "Keeps running after the turn has ended",
		"run_in_background":         "Runs in the background",
		"dangerouslyDisableSandbox": "Runs outside the sandbox",
	}
	switch {
	case tool != "Bash":
	case name == "workdir" && value.Str != "":
		return []string{style.Paint(paint.Warn, "Runs in the folder "+paint.OneLine(value.Str))}
	case name == "description" && value.Type == gjson.String:
		return []string{style.Paint(paint.Muted, "The model says: "+paint.OneLine(value.Str))}
	case switches[name] != "" && value.Type == gjson.True:
		return []string{style.Paint(paint.Warn, switches[name])}
	case switches[name] != "" && value.Type == gjson.False:
		return nil
	}
	return paintLines(style, paint.Muted, safeLines(fmt.Sprintf("%s: %s", name, value.Raw)))
}
