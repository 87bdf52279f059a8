package acp

import (
	"cmp"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
)

const (
	userChunk    = "user_message_chunk"
	messageChunk = "agent_message_chunk"
	thoughtChunk = "agent_thought_chunk"
)

// screen shows a session's events as the editor's thread, live or replayed.
// Some clients print to a terminal, so all text goes through render.Safe.
type screen struct {
	editor    *conn
	sessionID string
	cwd       string

	calls          map[string]*call // those that have not ended
	text, thinking draft
	// echoed holds the turns whose prompts are on the screen.
	echoed map[string]bool
	// turnID is the running turn.
	turnID  string
	replied bool
	// trailing is the kind of chunk that ends the thread, if one does, and
	// streaming says that it is of the reply being written.
	trailing  string
	streaming bool
}

func newScreen(editor *conn, sessionID, cwd string) *screen {
	return &screen{editor: editor, sessionID: sessionID, cwd: cwd, calls: map[string]*call{}, echoed: map[string]bool{}}
}

func (s *screen) update(kind string, fields object) {
	fields["sessionUpdate"] = kind
	s.editor.notify("session/update", object{"sessionId": s.sessionID, "update": fields})
}

// show shows an event. The editor shows its own prompts, and their errors, itself.
func (s *screen) show(e api.Event, payload api.Payload, own bool) {
	switch p := payload.(type) {
	case api.SessionCreated:
		s.cwd = p.Cwd
	case api.SessionCopied:
		s.cwd = p.Cwd
	case api.SessionUpdated:
		s.cwd = cmp.Or(p.Cwd, s.cwd)
	case api.SessionRewound: // maybe to the middle of a call
		s.failCalls()
	case api.TurnStarted:
		if s.turnID, s.echoed[e.TurnID], s.replied = e.TurnID, own || p.Input != nil, false; !own && p.Input != nil && p.Resumes == "" {
			s.user(p.Input.Message())
		}
	case api.InputQueued:
		if p.Immediate && !own {
			s.user(p.Message())
		}
	case api.UserMessage:
		if !s.echoed[cmp.Or(p.InputID, e.TurnID)] {
			s.user(p)
		}
	case api.MessageDelta:
		s.turnID = e.TurnID // it may have begun before the editor came
		s.delta(p)
	case api.MessageDiscarded:
		s.text.restart()
		s.thinking.restart()
	case api.AssistantMessage:
		s.turnID = e.TurnID
		s.reply(p)
	case api.ToolRequested:
		s.announce(p.ToolCall, false)
	case api.ToolStarted:
		s.started(p)
	case api.ToolOutput:
		s.output(p)
	case api.ToolFinished:
		s.finished(p)
	case api.Note:
		s.notice(strings.TrimPrefix(p.Title+": "+p.Text, ": "))
	case api.ActionRequested:
		if p.ToSessionID != "" {
			s.alert(e)
		}
	case api.ProviderRetried, api.ImagesDropped, api.ModelSwitched, api.ContextCompacted:
		s.alert(e)
	case api.TurnEnded:
		s.ended(e.TurnID, p, own)
	}
}

// prompted notes that the editor has added a prompt of its own to the thread.
func (s *screen) prompted() {
	if !s.streaming {
		s.trailing = ""
	}
}

func (s *screen) user(m api.UserMessage) {
	if m.Origin == api.FromUser && m.Pin == "" {
		s.paragraph(userChunk, m.Text+strings.Repeat("\n[image]", max(0, len(m.Images)-strings.Count(m.Text, "[image]"))))
	}
}

func (s *screen) delta(d api.MessageDelta) {
	kind, sent := messageChunk, &s.text
	if d.Kind == api.DeltaThinking {
		kind, sent = thoughtChunk, &s.thinking
	}
	text, differs := sent.add(d.Text)
	if differs && kind == messageChunk {
		s.notice("The text above was discarded, and the reply begins again.")
	}
	if text != "" {
		s.chunk(kind, text, s.streaming && !differs)
		s.streaming = true
	}
}

// reply shows what was not streamed of a finished reply, and its calls.
func (s *screen) reply(m api.AssistantMessage) {
	s.delta(api.MessageDelta{Kind: api.DeltaThinking, Text: s.thinking.rest(m.Thinking)})
	s.delta(api.MessageDelta{Kind: api.DeltaText, Text: s.text.rest(m.Text)})
	s.text, s.thinking, s.replied, s.streaming = draft{}, draft{}, true, false
	for _, call := range m.ToolCalls {
		s.announce(call, false)
	}
}

func (s *screen) ended(turnID string, p api.TurnEnded, own bool) {
	// A command or a queued prompt can end beside the running turn.
	beside := s.turnID != "" && s.turnID != turnID
	if beside || !s.replied {
		s.paragraph(messageChunk, strings.TrimRight(p.Text, "\n"))
	}
	if !beside {
		s.text, s.thinking, s.turnID, s.replied, s.streaming = draft{}, draft{}, "", false, false
	}
	switch {
	case own && p.Reason.Accident():
		s.notice("The luc daemon died during this turn, and was started again.")
	case p.Error != "" && (!own || p.Status == api.TurnLimit):
		s.notice(p.Error)
	}
}

// alert shows an event in the words that a terminal gets.
func (s *screen) alert(e api.Event) {
	var text strings.Builder
	(&render.Transcript{Out: &text, Detail: render.Activity}).Print(e)
	s.notice(text.String())
}

// notice shows luc's own words as a quotation, apart from the model's.
func (s *screen) notice(text string) {
	s.paragraph(messageChunk, render.Indent(run.RetargetAdvice(text, s.editor.command), "> "))
}

func (s *screen) paragraph(kind, text string) {
	if text != "" {
		s.chunk(kind, text, false)
		s.streaming = false
	}
}

// chunk sets text off from what comes before, unless it continues that: editors
// join the chunks of one kind.
func (s *screen) chunk(kind, text string, continues bool) {
	if s.trailing == kind && !continues {
		text = "\n\n" + text
	}
	s.trailing = kind
	s.update(kind, object{"content": textBlock(text)})
}

func textBlock(text string) object { return object{"type": "text", "text": render.Safe(text)} }

func (s *screen) commands(commands []api.Command) {
	list := []object{}
	for _, c := range commands {
		command := object{"name": render.Safe(c.Name), "description": render.Line(c.Description, 300)}
		if c.ArgumentHint != "" {
			command["input"] = object{"hint": render.Line(c.ArgumentHint, 100)}
		}
		list = append(list, command)
	}
	s.update("available_commands_update", object{"availableCommands": list})
}
