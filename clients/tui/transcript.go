package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
	"github.com/luc-harness/luc/clients/tui/internal/ui"
	"github.com/luc-harness/luc/clients/tui/pager"
	"github.com/luc-harness/luc/clients/tui/paint"
)

// transcript turns events into finished lines, and holds the lines that may still change.
type transcript struct {
	// The lines go to one of these two. A pager's transcript is given only stored events.
	out   *scrollback
	pager *pager.Pager

	term *ui.Terminal
	// lucCommand is how a suggested command begins, as in sdk.Options.Command.
	lucCommand string
	// dir is the folder that paths are shown relative to.
	dir string

	// reply is the reply being written, if any, and replyBytes is its length so far.
	reply      *paint.Stream
	replyBytes int
	// replyLines holds the finished lines of that reply.
	replyLines []string
	// thinking is the end of the model's thinking so far.
	thinking string
	// repliedTurn is the last turn that had a reply.
	repliedTurn string
	// echoedTurn is the last turn whose slash command was shown as its prompt.
	echoedTurn string
	// afterOneLineResult says that the last line is all of a result, which the next result follows without a gap.
	afterOneLineResult bool
	calls              openCalls
	subagents          []*subagent
	rewinds            rewinds
	queued             []api.InputQueued
}

// An entry is one finished part of the transcript.
type entry struct {
	// brief draws it for the scrollback, and full for the pager. Where one is nil, the entry is left out.
	brief, full ui.DrawFunc
	isPrompt    bool
	isResult    bool
}

// reset finishes the open reply, and forgets the session.
func (t *transcript) reset() {
	t.closeReply()
	*t = transcript{out: t.out, term: t.term, lucCommand: t.lucCommand}
}

func (t *transcript) resize() {
	if t.reply != nil {
		t.reply.SetWidth(t.term.TextWidth())
	}
}

// add prints an entry, or appends it to the pager.
func (t *transcript) add(e entry) {
	switch {
	case t.pager != nil && e.full != nil:
		t.pager.Append(pager.Entry{Prompt: e.isPrompt, Draw: func(style *paint.Style, width int) []string {
			return append([]string{""}, e.full(style, width)...)
		}})
	case t.pager == nil && e.brief != nil:
		lines := e.brief(t.term.Style, t.term.TextWidth())
		if !e.isResult || !t.afterOneLineResult {
			t.out.gap()
		}
		t.out.print(lines...)
		t.afterOneLineResult = e.isResult && len(lines) == 1
	}
}

// print adds an entry that is always shown whole. With nil, it does nothing.
func (t *transcript) print(draw ui.DrawFunc) { t.add(entry{brief: draw, full: draw}) }

// printBlock prints lines after an empty line.
func (t *transcript) printBlock(lines ...string) {
	t.print(func(*paint.Style, int) []string { return lines })
}

func (t *transcript) printMarkdown(text string) {
	t.print(func(style *paint.Style, width int) []string { return style.Markdown(text, width) })
}

// printMessage prints a message from luc itself.
func (t *transcript) printMessage(role paint.Role, text string) {
	text = run.RetargetAdvice(text, t.lucCommand)
	t.print(func(style *paint.Style, width int) []string {
		return ui.PaintLines(style, role, paint.Wrap(text, width))
	})
}

func (t *transcript) printNote(text string) { t.printMessage(paint.Muted, text) }

func (t *transcript) printError(text string) { t.printMessage(paint.Error, text) }

// printHeader starts a session's part of the scrollback.
func (t *transcript) printHeader(session api.Session) {
	t.dir = session.Cwd
	about := render.Line(cmp.Or(session.Name, session.Title)+" "+session.Cwd, 200)
	t.printBlock(t.term.Style.Bold("luc") + " " + t.term.Style.Paint(paint.Muted, about))
}

func (t *transcript) printPrompt(text string, images int) {
	const maxLines, maxBytes = 20, 64 << 10
	text = strings.Trim(text, "\n ")
	decorate := func(style *paint.Style, lines []string) []string {
		if images > 0 {
			lines = append(lines, "["+ui.Plural(images, "image")+"]")
		}
		for i, line := range lines {
			lines[i] = style.Bold(line)
		}
		return ui.MarkAsPrompt(style, lines)
	}
	t.add(entry{
		isPrompt: true,
		full:     func(style *paint.Style, width int) []string { return decorate(style, paint.Wrap(text, width-2)) },
		brief: func(style *paint.Style, width int) []string {
			lines := paint.Wrap(render.Prefix(text, maxBytes), width-2)
			if len(lines) > maxLines {
				lines = append(lines[:maxLines-1], "… ctrl+o shows the rest")
			}
			return decorate(style, lines)
		},
	})
}

// printResult leaves a subagent's call out of the scrollback, unless it changed files.
func (t *transcript) printResult(r *result) {
	r.dir = t.dir
	e := entry{full: r.fullLines, isResult: true}
	if r.subagent == "" || r.changedFiles() {
		e.brief = r.briefLines
	}
	t.add(e)
}

func (t *transcript) observe(event api.Event, payload api.Payload) {
	t.observeInput(event, payload)
	t.print(t.rewinds.observe(event, payload))
	finished := t.calls.observe(payload)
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
	case api.ToolFinished:
		t.printResult(finished)
	case api.FilesChanged:
		if p.SubagentID == "" && t.calls.index(p.CallID) < 0 {
			t.printChanges(p, "")
		}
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
	case api.ProviderRetried, api.TurnPaused, api.ModelSwitched, api.ImagesDropped:
		t.printMessage(paint.Warn, render.Aside(p))
	case api.ContextCompacted, api.ThinkingDropped, api.WorktreeApplied, api.WorktreeUpdated:
		if text := render.Aside(p); text != "" {
			t.printNote(text)
		}
		applied, _ := p.(api.WorktreeApplied)
		for _, failed := range applied.Failed {
			t.printError("Not written: " + render.Uncovered(failed))
		}
	case api.TaskUpdated:
		t.noteTask(event.SessionID, p.Task)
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
		if t.pager == nil && strings.HasPrefix(p.Text, "A message from") {
			t.printNote(render.Line(p.Text, 300))
		}
		t.addSubagentText("From "+render.Line(p.From, 40), p.Text)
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
		t.reply = t.term.Style.NewStream(t.term.TextWidth())
		t.replyLines = []string{""}
		t.printBlock()
	}
	t.replyBytes += len(text)
	lines := t.reply.Write(text)
	t.replyLines = append(t.replyLines, lines...)
	t.out.print(lines...)
}

// endThinking replaces the live thinking with a note that there was some.
func (t *transcript) endThinking() {
	if t.thinking != "" {
		t.thinking = ""
		t.add(entry{brief: thinkingNote})
	}
}

func thinkingNote(style *paint.Style, _ int) []string {
	return []string{style.Paint(paint.Muted, "◌ thinking"+pagerHint)}
}

// finishReply prints the part of a reply that was not streamed.
func (t *transcript) finishReply(reply api.AssistantMessage) {
	thinking := strings.TrimSpace(reply.Thinking)
	if thinking != "" && t.reply == nil {
		t.thinking = ""
		t.add(entry{brief: thinkingNote, full: func(style *paint.Style, width int) []string {
			return ui.PaintLines(style, paint.Muted, append([]string{"◌ thinking"}, ui.Indent(paint.Wrap(thinking, width-2))...))
		}})
	}
	t.endThinking()
	if t.reply != nil {
		t.writeReply(reply.Text[min(t.replyBytes, len(reply.Text)):])
	} else if reply.Text != "" {
		t.printMarkdown(reply.Text)
	}
	t.closeReply()
}

// closeReply prints what is left of the reply, if there is a reply.
func (t *transcript) closeReply() {
	if t.reply != nil {
		t.out.print(t.reply.Close()...)
	}
	t.reply = nil
	t.replyBytes = 0
	t.replyLines = nil
	t.thinking = ""
}

func (t *transcript) turnEnded(turnID string, ended api.TurnEnded) {
	ran := hasRun(ended)
	if ran {
		t.closeReply()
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
	style, width := t.term.Style, t.term.Width
	var lines []string
	if t.thinking != "" {
		latest := render.Line(render.Suffix(t.thinking, width-16), width)
		lines = append(lines, "", style.Paint(paint.Muted, "◌ thinking: "+latest))
	}
	if t.reply != nil {
		lines = append(lines, t.reply.Live()...)
	}
	lines = append(lines, t.runningLines()...)
	for _, input := range ui.LastN(t.queued, maxQueuedLines) {
		label := "› queued: "
		if input.WhenBusy == api.BusySteer {
			label = "› steering: "
		}
		lines = append(lines, style.Paint(paint.Muted, label+render.Line(input.Message().Text, width)))
	}
	return lines
}
