package ui

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

const tabStop = 8

// A DrawFunc returns the lines of something for a style and a width.
type DrawFunc func(style *paint.Style, width int) []string

// SafeLines splits untrusted text into lines that a terminal can show.
func SafeLines(text string) []string {
	return strings.Split(render.Safe(strings.TrimRight(text, "\n")), "\n")
}

// PaintLines colours lines in place, and returns them.
func PaintLines(style *paint.Style, role paint.Role, lines []string) []string {
	for i, line := range lines {
		lines[i] = style.Paint(role, line)
	}
	return lines
}

// HardWrap makes lines fit the frame without losing any of them.
func HardWrap(lines []string, width int) (rows []string) {
	for _, line := range lines {
		rows = append(rows, strings.Split(ansi.Hardwrap(ExpandTabs(line), width, true), "\n")...)
	}
	return rows
}

// Clip cuts a line to the width of the frame.
func Clip(line string, width int) string { return ansi.Truncate(ExpandTabs(line), width, "…") }

func ExpandTabs(line string) string {
	if !strings.Contains(line, "\t") {
		return line
	}
	var expanded strings.Builder
	column := 0
	for part := range strings.SplitAfterSeq(line, "\t") {
		text, tabbed := strings.CutSuffix(part, "\t")
		expanded.WriteString(text)
		column += ansi.StringWidth(text)
		if tabbed {
			expanded.WriteString(strings.Repeat(" ", tabStop-column%tabStop))
			column += tabStop - column%tabStop
		}
	}
	return expanded.String()
}

// FirstN returns up to n items from the start. A negative n counts as 0.
func FirstN[T any](items []T, n int) []T { return items[:max(min(len(items), n), 0)] }

// LastN returns up to n items from the end. A negative n counts as 0.
func LastN[T any](items []T, n int) []T { return items[len(items)-max(min(len(items), n), 0):] }

func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// MarkAsPrompt puts the sign of a prompt before its lines.
func MarkAsPrompt(style *paint.Style, lines []string) []string {
	sign := "› "
	for i, line := range lines {
		lines[i] = style.Paint(paint.Accent, sign) + line
		sign = "  "
	}
	return lines
}

func Indent(lines []string) []string {
	for i, line := range lines {
		lines[i] = "  " + ExpandTabs(line)
	}
	return lines
}

// AsOutput sets rows apart as what a call has printed.
func AsOutput(style *paint.Style, role paint.Role, rows []string) []string {
	marked := make([]string, len(rows))
	for i, row := range rows {
		marked[i] = style.Paint(paint.Line, "  │ ") + style.Paint(role, ExpandTabs(row))
	}
	return marked
}

// CallTitle returns a call's tool and subject, in about so many characters.
func CallTitle(style *paint.Style, tool, subject string, width int) string {
	return strings.TrimSpace(style.Bold(render.Line(tool, 60)) + " " + render.Line(subject, max(width-len(tool), 8)))
}

// CallSubject returns what a call is about, with paths relative to a folder. It may be "".
func CallSubject(call api.ToolCall, dir string) string {
	subject := strings.TrimPrefix(render.Subject(call), dir+"/")
	if call.Tool == render.PatchTool {
		subject = strings.ReplaceAll(subject, ", "+dir+"/", ", ")
	}
	if subject == "{}" || call.Tool == "TodoWrite" || call.Tool == PlanTool {
		return ""
	}
	return subject
}
