package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// transcript turns events into finished lines, and holds the lines that may still change.
type transcript struct {
	out  *scrollback
	term *terminal
	// lucCommand is how a suggested command begins, as in sdk.Options.Command.
	lucCommand string
	// dir is the folder that paths are shown relative to.
	dir string

	// reply is the reply being written, if any, and replyBytes is its length so far.
	reply      *paint.Stream
	replyBytes int
	// thinking is the end of the model's thinking so far.
	thinking string
	// repliedTurn is the last turn that had a reply.
	repliedTurn string
	// echoedTurn is the last turn whose slash command was shown as its prompt.
	echoedTurn string
	// afterResult says that the last line is a call's result, which the next result follows without a gap.
	afterResult bool
	calls       []*toolCall
	queued      []api.InputQueued
	folds       []fold
}

// A fold is something that was left out, and that ctrl+o shows in full.
type fold struct {
	title string
	draw  drawFunc
}

// reset finishes the open reply, and forgets the session.
func (t *transcript) reset() {
	t.closeReply()
	*t = transcript{out: t.out, term: t.term, lucCommand: t.lucCommand}
}

func (t *transcript) resize() {
	if t.reply != nil {
		t.reply.SetWidth(t.term.textWidth())
	}
}

func (t *transcript) addFold(title string, draw drawFunc) {
	const maxFolds = 200
	t.folds = append(lastN(t.folds, maxFolds), fold{title, draw})
}

// printBlock prints lines after an empty line.
func (t *transcript) printBlock(lines ...string) {
	t.out.gap()
	t.out.print(lines...)
	t.afterResult = false
}

func (t *transcript) printMarkdown(text string) {
	t.printBlock(t.term.style.Markdown(text, t.term.textWidth())...)
}

// printMessage prints a message from luc itself.
func (t *transcript) printMessage(role paint.Role, text string) {
	lines := paint.Wrap(run.RetargetAdvice(text, t.lucCommand), t.term.textWidth())
	t.printBlock(paintLines(t.term.style, role, lines)...)
}

func (t *transcript) printNote(text string) { t.printMessage(paint.Muted, text) }

func (t *transcript) printError(text string) { t.printMessage(paint.Error, text) }

// printHeader starts a session's part of the scrollback.
func (t *transcript) printHeader(session api.Session) {
	t.dir = session.Cwd
	about := render.Line(cmp.Or(session.Name, session.Title)+" "+session.Cwd, 200)
	t.printBlock(t.term.style.Bold("luc") + " " + t.term.style.Paint(paint.Muted, about))
}

func (t *transcript) printPrompt(text string, images int) {
	const maxLines, maxBytes = 20, 64 << 10
	lines := paint.Wrap(strings.Trim(render.Prefix(text, maxBytes), "\n "), t.term.textWidth()-2)
	if len(lines) > maxLines {
		t.addFold("prompt: "+render.Line(text, 60), func(_ *paint.Style, width int) []string { return paint.Wrap(text, width) })
		lines = append(lines[:maxLines-1], "… ctrl+o shows the rest")
	}
	if images > 0 {
		lines = append(lines, "["+plural(images, "image")+"]")
	}
	for i, line := range lines {
		lines[i] = t.term.style.Bold(line)
	}
	t.printBlock(markAsPrompt(t.term.style, lines)...)
}

func (t *transcript) observe(event api.Event, payload api.Payload) {
	t.observeInput(event, payload)
	t.observeCall(payload)
	switch p := payload.(type) {
	case api.MessageDelta:
		if p.Kind == api.DeltaThinking {
			t.thinking = render.Suffix(t.thinking, 400) + p.Text
		} else {
			t.writeReply(p.Text)
		}
	case api.MessageDiscarded:
		hadReply := t.reply != nil
		t.closeReply()
		if hadReply {
			t.printNote("The text above was discarded.")
		}
	case api.AssistantMessage:
		t.repliedTurn = event.TurnID
		t.finishReply(p)
	case api.TurnEnded:
		t.turnEnded(event.TurnID, p)
	case api.Note:
		switch {
		case p.Render != "markdown":
			t.printNote(strings.TrimPrefix(p.Title+": "+p.Text, ": "))
		case p.Title == "":
			t.printMarkdown(p.Text)
		default:
			t.printMarkdown("**" + p.Title + "**\n\n" + p.Text)
		}
	case api.ProviderRetried, api.ModelSwitched, api.ImagesDropped:
		t.printMessage(paint.Warn, render.Aside(p))
	case api.ContextCompacted, api.ThinkingDropped, api.SessionRewound:
		t.printNote(render.Aside(p))
	case api.TaskUpdated:
		if p.Background && !p.Running() {
			t.printNote(render.Task(p.Task))
		}
	}
}

// observeInput shows prompts and mail, and keeps the list of queued prompts.
func (t *transcript) observeInput(event api.Event, payload api.Payload) {
	dequeue := func(id string) {
		t.queued = slices.DeleteFunc(t.queued, func(input api.InputQueued) bool { return input.InputID == id })
	}
	switch p := payload.(type) {
	case api.InputQueued:
		t.queued = append(t.queued, p)
		if p.Immediate {
			t.printPrompt(p.Text, 0)
		}
	case api.TurnStarted:
		dequeue(event.TurnID)
		if p.Input != nil && strings.HasPrefix(p.Input.Text, "/") && p.Resumes == "" {
			t.echoedTurn = event.TurnID
			t.printPrompt(p.Input.Text, len(p.Input.Images))
		}
	case api.UserMessage:
		dequeue(p.InputID)
		if p.Origin == api.FromUser && cmp.Or(p.InputID, event.TurnID) != t.echoedTurn {
			t.printPrompt(p.Text, len(p.Images))
		}
	case api.MailReceived:
		if strings.HasPrefix(p.Text, "A message from") {
			t.printNote(render.Line(p.Text, 300))
		}
		t.addFold("from "+render.Line(p.From, 40), func(style *paint.Style, width int) []string { return style.Markdown(p.Text, width) })
	case api.TurnEnded:
		dequeue(event.TurnID)
	}
}

func (t *transcript) writeReply(text string) {
	if text == "" {
		return
	}
	if t.reply == nil {
		t.endThinking()
		t.reply = t.term.style.NewStream(t.term.textWidth())
		t.printBlock()
	}
	t.replyBytes += len(text)
	t.out.print(t.reply.Write(text)...)
}

// endThinking replaces the live thinking with a note that there was some.
func (t *transcript) endThinking() {
	if t.thinking != "" {
		t.thinking = ""
		t.printNote("◌ thinking (ctrl+o)")
	}
}

// finishReply prints the part of a reply that was not streamed.
func (t *transcript) finishReply(reply api.AssistantMessage) {
	if thinking := strings.TrimSpace(reply.Thinking); thinking != "" {
		t.addFold("thinking: "+render.Line(thinking, 60), func(style *paint.Style, width int) []string {
			return paintLines(style, paint.Muted, paint.Wrap(thinking, width))
		})
		if t.reply == nil {
			t.thinking = thinking
		}
	}
	t.writeReply(reply.Text[min(t.replyBytes, len(reply.Text)):])
	t.endThinking()
	t.closeReply()
	for _, call := range reply.ToolCalls {
		t.calls = append(t.calls, &toolCall{ToolCall: call})
	}
}

// closeReply prints what is left of the reply, if there is a reply.
func (t *transcript) closeReply() {
	if t.reply != nil {
		t.out.print(t.reply.Close()...)
	}
	t.reply = nil
	t.replyBytes = 0
	t.thinking = ""
}

func (t *transcript) turnEnded(turnID string, ended api.TurnEnded) {
	ran := ended.Timing != (api.Timing{}) // If the turn never ran, another turn may be running.
	if ran {
		t.closeReply()
		t.calls = nil
	}
	switch {
	case ended.Status == api.TurnCancelled:
		if ran {
			t.printNote("Cancelled.")
		}
	case ended.Reason == api.ReasonCommand:
		if ended.Text != "" {
			t.printMarkdown(ended.Text)
		}
		t.printError("✗ " + ended.Error)
	case ended.Status != api.TurnCompleted:
		t.printError(fmt.Sprintf("The turn has ended (%s): %s", cmp.Or(string(ended.Reason), string(ended.Status)), ended.Error))
	case turnID != t.repliedTurn && ended.Text != "":
		t.printMarkdown(ended.Text)
	}
}

// liveLines returns the lines that may still change.
func (t *transcript) liveLines() []string {
	const maxQueuedLines = 5
	style, width := t.term.style, t.term.width
	var lines []string
	if t.thinking != "" {
		latest := render.Line(render.Suffix(t.thinking, width-16), width)
		lines = append(lines, "", style.Paint(paint.Muted, "◌ thinking: "+latest))
	}
	if t.reply != nil {
		lines = append(lines, t.reply.Live()...)
	}
	lines = append(lines, t.runningCallLines()...)
	for _, input := range lastN(t.queued, maxQueuedLines) {
		label := "› queued: "
		if input.WhenBusy == api.BusySteer {
			label = "› steering: "
		}
		lines = append(lines, style.Paint(paint.Muted, label+render.Line(input.Message().Text, width)))
	}
	return lines
}
