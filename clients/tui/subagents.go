package tui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// This file is the part of the transcript that shows what subagents do.

// A subagent is a session below the one on the screen, at any depth.
type subagent struct {
	task api.Task
	// parentID is the session that started it.
	parentID string
	calls    openCalls
	// finishedCalls counts its results, and latest is the call of the newest.
	finishedCalls int
	latest        *toolCall
	// writing is "thinking" or "writing" while a reply streams.
	writing string
}

func (s *subagent) name() string { return render.Line(cmp.Or(s.task.Name, s.task.Description), 40) }

// subagentPrefix goes before what a subagent did. It is "" for no name.
func subagentPrefix(style *paint.Style, name string) string {
	if name == "" {
		return ""
	}
	return style.Paint(paint.Muted, render.Line(name, 24)+" › ")
}

// findSubagent returns nil unless a session is a known subagent.
func (t *transcript) findSubagent(sessionID string) *subagent {
	for _, s := range t.subagents {
		if sessionID != "" && s.task.SubagentID == sessionID {
			return s
		}
	}
	return nil
}

// subagentName returns "" for a session that is not a known subagent.
func (t *transcript) subagentName(sessionID string) string {
	s := t.findSubagent(sessionID)
	if s == nil {
		return ""
	}
	return s.name()
}

// callsOf returns the open calls of a subagent, or those of the session itself for "".
func (t *transcript) callsOf(subagentID string) openCalls {
	if subagentID == "" {
		return t.calls
	}
	s := t.findSubagent(subagentID)
	if s == nil {
		return nil
	}
	return s.calls
}

// noteTask keeps the list of subagents current.
func (t *transcript) noteTask(parentID string, task api.Task) {
	for _, s := range t.subagents {
		if s.parentID == parentID && s.task.ID == task.ID {
			s.task = task
			return
		}
	}
	if task.SubagentID != "" {
		t.subagents = append(t.subagents, &subagent{task: task, parentID: parentID})
	}
}

// isAtWork reports whether a subagent runs. Its end is heard of only while its parent is followed.
func (t *transcript) isAtWork(s *subagent) bool {
	parent := t.findSubagent(s.parentID)
	return s.task.Running() && (parent == nil || parent.task.Running())
}

// observeSubagent takes an event of a subagent. The scrollback gets only its changes to
// files, and the pager all of it. An old event is from before the session was opened, and prints nothing.
func (t *transcript) observeSubagent(event api.Event, payload api.Payload, isOld bool) {
	s := t.findSubagent(event.SessionID)
	if s == nil {
		return
	}
	finished := s.calls.observe(payload)
	switch p := payload.(type) {
	case api.TaskUpdated:
		t.noteTask(event.SessionID, p.Task)
	case api.MessageDelta:
		s.writing = "writing"
		if p.Kind == api.DeltaThinking {
			s.writing = "thinking"
		}
	case api.MessageDiscarded:
		s.writing = ""
	case api.AssistantMessage:
		s.writing = ""
		if len(p.ToolCalls) > 0 { // The last reply is its report, which the parent is given.
			t.addSubagentText(s.name(), p.Text)
		}
	case api.UserMessage:
		if p.Origin == api.FromUser {
			t.addSubagentText(s.name()+" is asked", p.Text)
		}
	case api.FilesChanged:
		if !isOld && p.SubagentID == "" && s.calls.index(p.CallID) < 0 {
			t.printChanges(p, s.name())
		}
	case api.ToolFinished:
		s.finishedCalls++
		s.latest = finished.call
		finished.subagent = s.name()
		if !isOld {
			t.printResult(finished)
		}
	}
}

func (t *transcript) addSubagentText(title, text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	t.add(entry{full: func(style *paint.Style, width int) []string {
		return append([]string{style.Paint(paint.Muted, title+" ›")}, ui.Indent(style.Markdown(text, width-2))...)
	}})
}

// runningLines shows the calls and the subagents that are at work.
func (t *transcript) runningLines() []string {
	style, width := t.term.Style, t.term.TextWidth()
	var lines []string
	for _, call := range t.calls {
		startedSubagent := slices.ContainsFunc(t.subagents, func(s *subagent) bool {
			return s.task.Running() && s.task.CallID == call.CallID && t.findSubagent(s.parentID) == nil
		})
		if call.running && !startedSubagent {
			lines = append(lines, call.runningLines(style, t.dir, width)...)
		}
	}
	for _, s := range t.subagents {
		if t.isAtWork(s) {
			lines = append(lines, s.runningLines(style, t.dir, width)...)
		}
	}
	if len(lines) > 0 && !t.afterOneLineResult {
		return append([]string{""}, lines...)
	}
	return lines
}

// runningLines returns two lines, however much the subagent does, so that the frame keeps its height.
func (s *subagent) runningLines(style *paint.Style, dir string, width int) []string {
	var facts []string
	if s.finishedCalls > 0 {
		facts = append(facts, ui.Plural(s.finishedCalls, "call"))
	}
	if s.task.Background {
		facts = append(facts, "in the background")
	}
	heading := style.Paint(paint.Accent, "○ ") + style.Bold("Agent") + " " + s.name()
	heading += "  " + style.Paint(paint.Muted, strings.Join(facts, " · "))
	return append([]string{heading}, ui.AsOutput(style, paint.Muted, []string{render.Line(s.activity(dir), max(width, 8))})...)
}

// activity says what the subagent is doing now.
func (s *subagent) activity(dir string) string {
	describe := func(call *toolCall) string { return call.Tool + " " + call.subject(dir) }
	for _, call := range s.calls {
		switch {
		case call.running:
			return describe(call)
		case call.approvalID != "":
			return "waits for approval: " + describe(call)
		}
	}
	doing := cmp.Or(s.writing, "thinking")
	if s.latest != nil {
		return doing + ", after " + describe(s.latest)
	}
	return doing
}
