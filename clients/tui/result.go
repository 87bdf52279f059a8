package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// These limit how many rows of a result the scrollback shows.
const (
	maxExcerptRows       = 16
	maxOutputRows        = 4
	maxFailedOutputRows  = 14
	maxRowsOfFailureLine = 3
	maxChangedFileRows   = 6
)

// pagerHint follows the count of what was left out.
const pagerHint = " (ctrl+o)"

// A result is a finished call, as it is shown.
type result struct {
	api.ToolFinished
	call *toolCall
	// dir is the folder that paths are shown relative to.
	dir string
	// subagent names who made the call, unless the session itself did.
	subagent string
}

func (r *result) failed() bool { return r.Status != api.ToolOK || r.ExitCode != 0 }

func (r *result) changedFiles() bool {
	return r.Diff != "" || len(r.call.changes.Changes) > 0 || len(r.call.changes.Uncovered) > 0
}

func (r *result) hidesContent() bool { return gjson.GetBytes(r.Metadata, "ui_hide_content").Bool() }

// heading is the one line that every result gets. The call's subject is cut to fit it.
func (r *result) heading(style *paint.Style, width int, subject string) string {
	mark := style.Paint(paint.Success, "● ")
	if r.failed() {
		mark = style.Paint(paint.Error, "✗ ")
	}
	mark += subagentPrefix(style, r.subagent)
	facts := []string{render.Line(r.summary(), 40), render.Line(r.call.approvalNote, 30)}
	if r.DurationMS >= 500 {
		facts = append(facts, render.Duration(r.DurationMS))
	}
	details := strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), " · ")
	title := ui.CallTitle(style, r.call.Tool, subject, width-ansi.StringWidth(mark+details)-3)
	return ui.Clip(mark+title+"  "+style.Paint(paint.Muted, details), width)
}

// summary says in a few words how the call went. It may be "".
func (r *result) summary() string {
	summary := gjson.GetBytes(r.Metadata, "ui_collapsed_summary").Str
	lines := strings.Count(strings.TrimSpace(r.Content), "\n") + 1
	switch {
	case r.Status != api.ToolOK:
		return string(r.Status)
	case r.ExitCode != 0:
		return fmt.Sprint("exit code ", r.ExitCode)
	case summary == "" && r.Diff == "" && lines > 1 && !isCommandTool(r.Tool) && r.Tool != ui.PlanTool:
		return ui.Plural(lines, "line")
	}
	return summary
}

// briefLines returns what is worth seeing of the result without asking.
func (r *result) briefLines(style *paint.Style, width int) []string {
	heading := r.heading(style, width, r.call.subject(r.dir))
	return slices.Concat([]string{heading}, r.excerpt(style, width), r.changeLines(style, width, maxChangedFileRows))
}

func (r *result) excerpt(style *paint.Style, width int) []string {
	content := strings.TrimSpace(r.Content)
	switch {
	case r.Diff != "":
		return style.Diff(r.Diff, paint.DiffOptions{Width: width, Dir: r.dir, Titled: true, MaxRows: maxExcerptRows, More: pagerHint})
	case r.Status == api.ToolOK && (r.subagent != "" || r.call.by == "/shell" || r.call.by == "/terminal"):
		return nil // Those two commands print the output themselves.
	case isCommandTool(r.Tool) && r.call.running:
		return r.endOfOutput(style, width)
	case r.Status != api.ToolOK:
		lastLine := content[strings.LastIndexByte(content, '\n')+1:]
		return ui.AsOutput(style, paint.Muted, wrapBriefly(render.Safe(render.Prefix(lastLine, 4000)), width-outputIndent))
	case r.Tool == ui.PlanTool:
		plan := gjson.GetBytes(r.call.Input, "plan").Str
		return limitLines(style, ui.Indent(style.Markdown(plan, width-2)), maxExcerptRows)
	case r.Tool == "TodoWrite":
		_, items, _ := strings.Cut(content, "\n")
		boxes := strings.NewReplacer("- [pending]", "  ☐", "- [in_progress]", "  ▸", "- [completed]", "  ✓")
		return limitLines(style, ui.SafeLines(boxes.Replace(items)), maxExcerptRows)
	}
	return nil
}

// output returns the result's lines, without those that say no more than the heading.
func (r *result) output() []string {
	text := strings.TrimRight(r.Content, " \n")
	if r.ExitCode != 0 {
		text = strings.TrimSuffix(text, fmt.Sprint("Exit code ", r.ExitCode))
	}
	text = strings.Trim(text, "\n")
	if text == "" || text == "(no output)" {
		return nil
	}
	return ui.SafeLines(text)
}

// endOfOutput returns the last lines that a command printed. A failure gets more of them, and its long lines are wrapped.
func (r *result) endOfOutput(style *paint.Style, width int) []string {
	width = max(width-outputIndent, 1)
	limit := maxOutputRows
	role := paint.Muted
	if r.failed() {
		limit = maxFailedOutputRows
		role = paint.Text
	}
	earlier := r.output()
	var rows []string
	for len(earlier) > 0 && (len(rows) < limit || len(earlier) == 1) { // A count of one line would save no row.
		line := render.Prefix(earlier[len(earlier)-1], 4000)
		earlier = earlier[:len(earlier)-1]
		if r.failed() {
			rows = append(wrapBriefly(line, width), rows...)
		} else {
			rows = slices.Insert(rows, 0, ui.Clip(line, width))
		}
	}
	rows = ui.AsOutput(style, role, rows)
	if len(earlier) == 0 {
		return rows
	}
	count := ui.Plural(len(earlier), "earlier line")
	if savedOutput(r.ToolFinished) != "" {
		count = "earlier lines"
	}
	return append(ui.AsOutput(style, paint.Subtle, []string{"… " + count + pagerHint}), rows...)
}

// wrapBriefly wraps a line into a few rows, and cuts what does not fit them.
func wrapBriefly(line string, width int) []string {
	width = max(width, 1)
	rows := ui.HardWrap(strings.Split(ansi.Wrap(ui.ExpandTabs(line), width, ""), "\n"), width)
	if len(rows) > maxRowsOfFailureLine {
		rows[maxRowsOfFailureLine-1] = ansi.Truncate(rows[maxRowsOfFailureLine-1], width-1, "") + "…"
	}
	return ui.FirstN(rows, maxRowsOfFailureLine)
}

// fullLines returns the whole call and the whole result.
func (r *result) fullLines(style *paint.Style, width int) []string {
	subject := r.call.subject(r.dir)
	lines := []string{r.heading(style, width, subject)}
	if !strings.Contains(lines[0], subject) {
		whole := ui.SafeLines(subject)
		if r.Tool == "Bash" {
			whole = style.Code("sh", "$ "+subject)
		}
		lines = append([]string{r.heading(style, width, "")}, ui.Indent(whole)...)
	}
	switch {
	case r.hidesContent():
	case r.Diff != "":
		lines = append(lines, style.Diff(r.Diff, paint.DiffOptions{Width: width, Dir: r.dir, Titled: true})...)
	default:
		lines = append(lines, ui.Indent(r.output())...)
	}
	return append(lines, r.changeLines(style, width, 0)...)
}

// changeLines lists the files that the call changed, unless its diff shows them.
func (r *result) changeLines(style *paint.Style, width, maxRows int) []string {
	changes := r.call.changes
	if r.Diff != "" {
		changes.Changes = nil
	}
	return changeLines(style, width, changes, maxRows)
}

// outputIndent is the width of what asOutput puts before a row.
const outputIndent = 4

// limitLines keeps at most so many lines, unless that is 0. The last then counts the rest.
func limitLines(style *paint.Style, lines []string, limit int) []string {
	if limit == 0 || len(lines) <= limit {
		return lines
	}
	more := fmt.Sprintf("  … %d more%s", len(lines)-limit+1, pagerHint)
	return append(lines[:limit-1], style.Paint(paint.Subtle, more))
}
