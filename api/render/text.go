// Package render turns sessions and events into plain text for people.
package render

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/luc-harness/luc/api"
)

// Safe spells out the characters with which text could drive a terminal or hide
// part of itself. Newlines and tabs stay.
func Safe(text string) string {
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\r\n", "\n")
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if unsafe(r) {
			b.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func unsafe(r rune) bool {
	switch r {
	case '\n', '\t', '\u200c', '\u200d': // scripts and emoji need the two joiners
		return false
	}
	return unicode.IsControl(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp)
}

// Line returns text as one safe line of at most so many characters.
func Line(text string, width int) string {
	cut := len(text) > 8*width
	runes := []rune(Safe(strings.Join(strings.Fields(text[:min(len(text), 8*width)]), " ")))
	if len(runes) > width || cut {
		return string(runes[:min(len(runes), width-1)]) + "…"
	}
	return string(runes)
}

// Subject returns what a call is about, whole: its command, pattern or files.
func Subject(call api.ToolCall) string {
	if files := PatchFiles(call); len(files) > 0 {
		return strings.Join(files, ", ")
	}
	text, path := SubjectField(call.Input)
	if typed := gjson.GetBytes(call.Input, "text"); path == "task_id" && typed.Exists() {
		return text + " " + strconv.Quote(typed.Str)
	}
	return text
}

// SubjectField also returns where the text is from: nowhere, if it is the whole input.
func SubjectField(input []byte) (text, path string) {
	for _, path := range []string{
		"command", "pattern", "file_path", "notebook_path", "url", "query", "selector", "description", "prompt",
		"task_id", "skill", "plan", "message", "name", "questions.0.question",
	} {
		if value := gjson.GetBytes(input, path); value.Type == gjson.String {
			return value.Str, path
		}
	}
	if patch := gjson.GetBytes(input, "input").Str; strings.Contains(patch, "*** Begin Patch") {
		return patch, "input"
	}
	return string(input), ""
}

// Call returns a call as one short line.
func Call(call api.ToolCall) string { return Line(call.Tool+" "+Subject(call), 100) }

// Duration returns milliseconds in the unit that suits them.
func Duration(ms float64) string {
	switch {
	case ms < 100:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	case ms < 60_000:
		return fmt.Sprintf("%.1f s", ms/1000)
	}
	return (time.Duration(ms) * time.Millisecond).Round(time.Second).String()
}

// Indent makes text safe and starts each of its lines with prefix.
func Indent(text, prefix string) string {
	return prefix + strings.ReplaceAll(Safe(strings.TrimRight(text, "\n")), "\n", "\n"+prefix)
}
