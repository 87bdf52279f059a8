package acp

import (
	"cmp"
	"strings"

	acpsdk "github.com/coder/acp-go-sdk"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
)

// chunkKind says whose text a chunk of the thread is.
type chunkKind int

const (
	noChunk chunkKind = iota
	userChunk
	messageChunk
	thoughtChunk
)

// thread shows a session's events, live or replayed, as the conversation in the editor.
// Some ACP clients print to a terminal, so all text goes through render.Safe.
type thread struct {
	editor    *conn
	sessionID acpsdk.SessionId
	cwd       string
	// diffOfCall fetches what a call has changed, or the first page of that.
	diffOfCall func(callID string) (api.Diff, error)

	// openCalls holds, by id, the tool calls that the editor knows and that have not ended.
	openCalls map[string]*openCall
	// promptShown holds the ids of the turns whose prompts are in the thread.
	promptShown map[string]bool
	// lastChunk is the kind of the chunk at the end of the thread, or noChunk if something else is there.
	lastChunk chunkKind

	// turnID is the id of the running turn.
	turnID string
	// replied says that the running turn has had a reply from the model.
	replied bool
	// text and thinking are what has been sent of the reply that is being written.
	text, thinking sentText
	// streaming says that the last chunk is part of that reply.
	streaming bool
}

func newThread(editor *conn, sessionID, cwd string) *thread {
	return &thread{
		editor:      editor,
		sessionID:   acpsdk.SessionId(sessionID),
		cwd:         cwd,
		openCalls:   map[string]*openCall{},
		promptShown: map[string]bool{},
	}
}

func (t *thread) send(update acpsdk.SessionUpdate) {
	t.editor.notify(acpsdk.ClientMethodSessionUpdate, acpsdk.SessionNotification{SessionId: t.sessionID, Update: update})
}

// show shows an event. own says that the event's turn began with a prompt from this
// editor. The editor shows such a prompt, and its error, by itself.
func (t *thread) show(e api.Event, payload api.Payload, own bool) {
	switch p := payload.(type) {
	case api.SessionCreated:
		t.cwd = p.Cwd
	case api.SessionCopied:
		t.cwd = p.Cwd
	case api.SessionUpdated:
		t.cwd = cmp.Or(p.Cwd, t.cwd)
	case api.SessionRewound:
		t.failOpenCalls() // The rewind may go back to the middle of a call.
	case api.TurnStarted:
		t.turnStarted(e.TurnID, p, own)
	case api.InputQueued:
		if p.Immediate && !own {
			t.showUserMessage(p.Message())
		}
	case api.UserMessage:
		if !t.promptShown[cmp.Or(p.InputID, e.TurnID)] {
			t.showUserMessage(p)
		}
	case api.MessageDelta:
		t.turnID = e.TurnID // The turn may have begun before the editor came.
		t.showDelta(p)
	case api.MessageDiscarded:
		t.text.restart()
		t.thinking.restart()
	case api.AssistantMessage:
		t.turnID = e.TurnID
		t.showReply(p)
	case api.ToolRequested:
		t.announceCall(p.ToolCall, false)
	case api.ToolStarted:
		t.toolStarted(p)
	case api.ToolOutput:
		t.toolOutput(p)
	case api.FilesChanged:
		t.filesChanged(e.Seq, p)
	case api.ToolFinished:
		t.toolFinished(p)
	case api.Note:
		t.notice(strings.TrimPrefix(p.Title+": "+p.Text, ": "))
	case api.ActionRequested:
		if p.ToSessionID != "" {
			t.showAsInTerminal(e)
		}
	case api.ProviderRetried, api.TurnPaused, api.ImagesDropped, api.ThinkingDropped, api.ModelSwitched, api.ContextCompacted:
		t.showAsInTerminal(e)
	case api.TurnEnded:
		t.turnEnded(e.TurnID, p, own)
	}
}

// noteOwnPrompt records that the editor has added a prompt of its own to the thread.
func (t *thread) noteOwnPrompt() {
	if !t.streaming {
		t.lastChunk = noChunk
	}
}

func (t *thread) turnStarted(turnID string, p api.TurnStarted, own bool) {
	t.turnID = turnID
	t.replied = false
	t.promptShown[turnID] = own || p.Input != nil
	if !own && p.Input != nil && p.Resumes == "" {
		t.showUserMessage(p.Input.Message())
	}
}

func (t *thread) showUserMessage(m api.UserMessage) {
	if m.Origin != api.FromUser || m.Pin != "" {
		return
	}
	unmarkedImages := max(0, len(m.Images)-strings.Count(m.Text, imagePlaceholder))
	t.sendParagraph(userChunk, m.Text+strings.Repeat("\n"+imagePlaceholder, unmarkedImages))
}

func (t *thread) showDelta(d api.MessageDelta) {
	kind := messageChunk
	sent := &t.text
	if d.Kind == api.DeltaThinking {
		kind = thoughtChunk
		sent = &t.thinking
	}
	unsent, diverged := sent.add(d.Text)
	if diverged && kind == messageChunk {
		t.notice("The text above was discarded, and the reply begins again.")
	}
	if unsent != "" {
		t.sendChunk(kind, unsent, t.streaming && !diverged)
		t.streaming = true
	}
}

// showReply shows what was not streamed of a finished reply, and the reply's tool calls.
func (t *thread) showReply(m api.AssistantMessage) {
	t.showDelta(api.MessageDelta{Kind: api.DeltaThinking, Text: t.thinking.remainder(m.Thinking)})
	t.showDelta(api.MessageDelta{Kind: api.DeltaText, Text: t.text.remainder(m.Text)})
	t.endReply()
	t.replied = true
	for _, call := range m.ToolCalls {
		t.announceCall(call, false)
	}
}

func (t *thread) endReply() {
	t.text = sentText{}
	t.thinking = sentText{}
	t.streaming = false
}

func (t *thread) turnEnded(turnID string, p api.TurnEnded, own bool) {
	// A command or a queued prompt can end while another turn is running.
	anotherIsRunning := t.turnID != "" && t.turnID != turnID
	if anotherIsRunning || !t.replied {
		t.sendParagraph(messageChunk, strings.TrimRight(p.Text, "\n"))
	}
	if !anotherIsRunning {
		t.endReply()
		t.turnID = ""
		t.replied = false
	}
	// The answer to the editor's own prompt carries the error, except after a limit.
	errorIsInAnswer := own && p.Status != api.TurnLimit
	switch {
	case own && p.Reason.Accident():
		t.notice("The luc daemon died during this turn, and was started again.")
	case p.Error != "" && !errorIsInAnswer:
		t.notice(p.Error)
	}
}

// showAsInTerminal shows an event as a notice, in the words that a terminal gets.
func (t *thread) showAsInTerminal(e api.Event) {
	var text strings.Builder
	transcript := render.Transcript{Out: &text, Detail: render.Activity}
	transcript.Print(e)
	t.notice(text.String())
}

// notice shows luc's own words as a quotation, which sets them apart from the model's words.
func (t *thread) notice(text string) {
	t.sendParagraph(messageChunk, render.Indent(run.RetargetAdvice(text, t.editor.lucCommand), "> "))
}

func (t *thread) sendParagraph(kind chunkKind, text string) {
	if text != "" {
		t.sendChunk(kind, text, false)
		t.streaming = false
	}
}

// sendChunk sends text. Editors join the chunks of one kind, so text that does not
// continue the last chunk begins with a blank line.
func (t *thread) sendChunk(kind chunkKind, text string, continues bool) {
	if t.lastChunk == kind && !continues {
		text = "\n\n" + text
	}
	t.lastChunk = kind
	switch kind {
	case userChunk:
		t.send(acpsdk.UpdateUserMessage(textBlock(text)))
	case thoughtChunk:
		t.send(acpsdk.UpdateAgentThought(textBlock(text)))
	default:
		t.send(acpsdk.UpdateAgentMessage(textBlock(text)))
	}
}

func textBlock(text string) acpsdk.ContentBlock { return acpsdk.TextBlock(render.Safe(text)) }

func (t *thread) showCommands(commands []api.Command) {
	var update acpsdk.SessionAvailableCommandsUpdate
	for _, c := range commands {
		command := acpsdk.AvailableCommand{Name: render.Safe(c.Name), Description: render.Line(c.Description, 300)}
		if c.ArgumentHint != "" {
			hint := render.Line(c.ArgumentHint, 100)
			command.Input = &acpsdk.AvailableCommandInput{Unstructured: &acpsdk.UnstructuredCommandInput{Hint: hint}}
		}
		update.AvailableCommands = append(update.AvailableCommands, command)
	}
	t.send(acpsdk.SessionUpdate{AvailableCommandsUpdate: &update})
}
