package ui

import (
	"cmp"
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

const PlanTool = "ExitPlanMode"

// approvalDialog returns what all the dialogs about one approval have in common.
func approvalDialog(asked api.ApprovalRequested, title string) *Dialog {
	return &Dialog{RequestID: asked.ApprovalID, Call: CallRef{asked.SubagentID, asked.CallID}, Title: title}
}

func (r *Requests) Approval(asked api.ApprovalRequested) *Dialog {
	allow := func(answer api.ApprovalAnswerParams) Callback {
		answer.Decision = api.Allow
		return func() tea.Cmd { return r.decide(asked, answer, func() *Dialog { return r.Approval(asked) }) }
	}
	open := func(next *Dialog) Callback {
		return func() tea.Cmd {
			r.Push(next)
			return nil
		}
	}
	d := approvalDialog(asked, r.titlePrefix(asked.SubagentID)+asked.Tool+" needs approval")
	if asked.Host != "" {
		d.Title = r.titlePrefix(asked.SubagentID) + "A command wants to reach " + asked.Host
		d.OutlivesTurn = true
	}
	dir := r.Dir()
	d.Body = func(style *paint.Style, width int) []string { return approvalLines(style, width, dir, asked) }
	d.Offer("y", "allow", allow(api.ApprovalAnswerParams{}))
	if len(asked.SuggestedRules) > 0 {
		d.Offer("a", "always, in this project", allow(api.ApprovalAnswerParams{Remember: api.ScopeProject}))
		d.Offer("s", "in this session", allow(api.ApprovalAnswerParams{Remember: api.ScopeSession}))
	}
	d.Offer("n", "deny", open(r.denial(asked)))
	escEffect := ""
	if len(asked.SuggestedRules) == 0 && asked.Host == "" {
		escEffect = "cancel the turn"
	}
	r.withEsc(d, escEffect, nil)
	d.Hint += "\n"
	if len(asked.BroaderRules) > 0 {
		rules := render.Line(strings.Join(asked.BroaderRules, ", "), 60)
		d.Offer("r", "remember the wider rule "+rules+"…", open(r.ruleEditor(asked, strings.Join(asked.BroaderRules, "\n"))))
	}
	if asked.Tool == PlanTool {
		d.Title = "Approve this plan?"
		for i, mode := range asked.Modes {
			d.Offer(strconv.Itoa(i+1), "allow, and go on in "+render.Line(string(mode), 20), allow(api.ApprovalAnswerParams{Mode: mode}))
		}
	} else if slices.Contains(asked.Modes, api.ModeAcceptEdits) {
		d.Offer("e", "allow all edits in this session", allow(api.ApprovalAnswerParams{Mode: api.ModeAcceptEdits}))
	}
	return d
}

// followUp returns a dialog with a field, from which esc goes back to the approval.
func (r *Requests) followUp(asked api.ApprovalRequested, title string) *Dialog {
	d := approvalDialog(asked, title)
	call := api.ToolCall{Tool: asked.Tool, Input: asked.Input}
	d.Body = func(style *paint.Style, width int) []string {
		return []string{CallTitle(style, asked.Tool, CallSubject(call, r.Dir()), width-1)}
	}
	d.Field = new(Editor)
	d.OnDismiss = func() tea.Cmd {
		r.Push(r.Approval(asked))
		return nil
	}
	return d
}

// denial asks why a call is denied.
func (r *Requests) denial(asked api.ApprovalRequested) *Dialog {
	d := r.followUp(asked, "Deny "+cmp.Or(asked.Host, asked.Tool)+". Tell the model why, if you like")
	d.Hint = "enter deny · esc back"
	d.OnAnswer = func(_ []string, reason string) tea.Cmd {
		answer := api.ApprovalAnswerParams{Decision: api.Deny, Reason: reason}
		return r.decide(asked, answer, func() *Dialog { return r.Approval(asked) })
	}
	return d
}

// ruleEditor lets the user change the rules that allowing a call will remember. They are one to a line.
func (r *Requests) ruleEditor(asked api.ApprovalRequested, rules string) *Dialog {
	d := r.followUp(asked, "Allow this call, and remember")
	d.Field.Set(rules)
	d.Hint = "edit the rule if you like · enter allows · esc back"
	d.Menu.Items = []MenuItem{
		{Value: string(api.ScopeProject), Label: "always, in this project"},
		{Value: string(api.ScopeSession), Label: "in this session"},
	}
	d.OnAnswer = func(chosen []string, typed string) tea.Cmd {
		if typed == "" { // Without rules, the daemon would remember the suggested ones.
			return d.OnDismiss()
		}
		answer := api.ApprovalAnswerParams{Decision: api.Allow, Remember: api.Scope(chosen[0])}
		for line := range strings.Lines(typed) {
			rule := strings.TrimSpace(line)
			if rule != "" {
				answer.Rules = append(answer.Rules, rule)
			}
		}
		return r.decide(asked, answer, func() *Dialog {
			again := r.ruleEditor(asked, typed)
			again.Menu.SelectValue(chosen[0])
			return again
		})
	}
	return d
}

func (r *Requests) decide(asked api.ApprovalRequested, answer api.ApprovalAnswerParams, askAgain func() *Dialog) tea.Cmd {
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
	case asked.Host != "":
		return append(hostLines(style, width, asked.Host, subject), reasonLines(style, width, asked)...)
	case asked.Preview != "" && (subjectField != "file_path" || asked.Tool == render.PatchTool):
		lines = style.Diff(asked.Preview, paint.DiffOptions{Width: width, Dir: dir})
	case asked.Preview != "":
		lines = SafeLines(strings.TrimPrefix(subject, dir+"/"))
		lines = append(lines, style.Diff(asked.Preview, paint.DiffOptions{Width: width, Dir: dir, Titled: true})...)
	case asked.Tool == PlanTool:
		lines = append(style.Markdown(subject, width), "")
	case asked.Tool == "TaskInput" && subjectField == "task_id" && typed.Type == gjson.String:
		lines = append([]string{"Types into " + paint.OneLine(subject) + ":"}, typedLines(style, typed.Str)...)
		shownFields = append(shownFields, "text")
	case subjectField == "command":
		lines = style.Code("sh", subject)
	default:
		lines = SafeLines(subject)
	}
	if asked.Preview == "" && subjectField != "" {
		for name, value := range gjson.ParseBytes(asked.Input).ForEach {
			if !slices.Contains(shownFields, name.Str) {
				lines = append(lines, fieldLines(style, asked.Tool, name.Str, value)...)
			}
		}
	}
	return append(lines, reasonLines(style, width, asked)...)
}

// hostLines shows the host that a running command waits for, whole, and that command.
func hostLines(style *paint.Style, width int, host, command string) []string {
	lines := []string{"Host: " + style.Bold(paint.OneLine(host))}
	lines = append(lines, PaintLines(style, paint.Muted, paint.Wrap("This is running in the sandbox, and waits to connect:", width))...)
	return append(lines, style.Code("sh", command)...)
}

// reasonLines says why an approval is needed, and what remembering it would save.
func reasonLines(style *paint.Style, width int, asked api.ApprovalRequested) []string {
	why := "Because " + strings.ReplaceAll(asked.Reason, "\n", `\n`)
	if len(asked.SuggestedRules) > 0 {
		why += "\nTo remember: " + strings.Join(asked.SuggestedRules, ", ")
	}
	return PaintLines(style, paint.Muted, paint.Wrap(why, width))
}

// typedLines shows text for a terminal, with a mark wherever it presses enter.
func typedLines(style *paint.Style, text string) []string {
	var lines []string
	for line := range strings.Lines(CleanText(text)) {
		line, pressesEnter := strings.CutSuffix(line, "\n")
		line = render.Safe(line)
		if pressesEnter {
			line += style.Paint(paint.Muted, " ↵")
		}
		lines = append(lines, line)
	}
	return AsOutput(style, paint.Text, lines)
}

// FieldLines shows one field of a call's input: in words if it says where or how a command runs, else as it is.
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
	return PaintLines(style, paint.Muted, SafeLines(fmt.Sprintf("%s: %s", name, value.Raw)))
}
