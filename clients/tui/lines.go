package tui

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/paint"
)

const tabStop = 8

// A drawFunc returns the lines of something for a style and a width.
type drawFunc func(style *paint.Style, width int) []string

// safeLines splits untrusted text into lines that a terminal can show.
func safeLines(text string) []string {
	return strings.Split(render.Safe(strings.TrimRight(text, "\n")), "\n")
}

// paintLines colours lines in place, and returns them.
func paintLines(style *paint.Style, role paint.Role, lines []string) []string {
	for i, line := range lines {
		lines[i] = style.Paint(role, line)
	}
	return lines
}

// hardWrap makes lines fit the frame without losing any of them.
func hardWrap(lines []string, width int) (rows []string) {
	for _, line := range lines {
		rows = append(rows, strings.Split(ansi.Hardwrap(expandTabs(line), width, true), "\n")...)
	}
	return rows
}

// clip cuts a line to the width of the frame.
func clip(line string, width int) string { return ansi.Truncate(expandTabs(line), width, "…") }

func expandTabs(line string) string {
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

// firstN returns up to n items from the start. A negative n counts as 0.
func firstN[T any](items []T, n int) []T { return items[:max(min(len(items), n), 0)] }

// lastN returns up to n items from the end. A negative n counts as 0.
func lastN[T any](items []T, n int) []T { return items[len(items)-max(min(len(items), n), 0):] }

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// markAsPrompt puts the sign of a prompt before its lines.
func markAsPrompt(style *paint.Style, lines []string) []string {
	sign := "› "
	for i, line := range lines {
		lines[i] = style.Paint(paint.Accent, sign) + line
		sign = "  "
	}
	return lines
}

func indent(lines []string) []string {
	for i, line := range lines {
		lines[i] = "  " + expandTabs(line)
	}
	return lines
}

// limitLines keeps at most so many lines, unless that is 0. The last then counts the rest.
func limitLines(style *paint.Style, lines []string, limit int) []string {
	if limit == 0 || len(lines) <= limit {
		return lines
	}
	more := fmt.Sprintf("  … %d more%s", len(lines)-limit+1, pagerHint)
	return append(lines[:limit-1], style.Paint(paint.Subtle, more))
}
