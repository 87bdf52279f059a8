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

// transcript turns events into finished lines, and knows those that are not finished.
type transcript struct {
	out   *scrollback
	style *paint.Style
	width int
	dir   string // paths are shown relative to it
	// command is how a suggested command begins, as in sdk.Options.Command.
	command string

	reply    *paint.Stream
	streamed int    // bytes of the reply's text so far
	thought  string // the end of the thinking so far
	// spoke is the last turn with a reply, and echoed the last whose command was shown.
	spoke, echoed string
	inCalls       bool // the last line is a call's
	calls         []*call
	queued        []api.InputQueued
	folds         []fold
}

// fold is something that was left out, and can be shown on demand.
type fold struct {
	title string
	lines func(*paint.Style, int) []string
}

func (t *transcript) restyle(style *paint.Style, width int) {
	if t.style, t.width = style, width; t.reply != nil {
		t.reply.SetWidth(width - 1)
	}
}

func (t *transcript) fold(f fold) {
	const most = 200
	t.folds = append(t.folds[max(len(t.folds)-most, 0):], f)
}

// block prints lines apart from those before.
func (t *transcript) block(lines []string) {
	t.out.gap()
	t.out.print(lines...)
	t.inCalls = false
}

func (t *transcript) say(role paint.Role, text string) {
	t.block(painted(t.style, role, paint.Wrap(run.RetargetAdvice(text, t.command), t.width-1)))
}

func (t *transcript) note(text string) { t.say(paint.Muted, text) }

func (t *transcript) prompt(text string, images int) {
	const most = 20
	lines := paint.Wrap(strings.Trim(text[:min(len(text), 64<<10)], "\n "), t.width-3)
	if len(lines) > most {
		t.fold(fold{"prompt: " + render.Line(text, 60), func(_ *paint.Style, width int) []string { return paint.Wrap(text, width) }})
		lines = append(lines[:most-1], "… ctrl+o shows the rest")
	}
	if images > 0 {
		lines = append(lines, "["+plural(images, "image")+"]")
	}
	for i, line := range lines {
		lines[i] = t.style.Bold(line)
	}
	t.block(marked(t.style, lines))
}

func (t *transcript) show(e api.Event, p api.Payload) {
	t.showInput(e, p)
	t.showCall(p)
	switch p := p.(type) {
	case api.MessageDelta:
		if p.Kind == api.DeltaThinking {
			t.thought = t.thought[max(len(t.thought)-400, 0):] + p.Text
		} else {
			t.write(p.Text)
		}
	case api.MessageDiscarded:
		if t.settle() {
			t.note("The text above was discarded.")
		}
	case api.AssistantMessage:
		t.spoke = e.TurnID
		t.finish(p)
	case api.TurnEnded:
		t.ended(e.TurnID, p)
	case api.Note:
		if p.Render == "markdown" {
			t.block(t.style.Markdown(strings.TrimPrefix("**"+p.Title+"**\n\n", "****\n\n")+p.Text, t.width-1))
		} else {
			t.note(strings.TrimPrefix(p.Title+": "+p.Text, ": "))
		}
	case api.ProviderRetried, api.ModelSwitched, api.ImagesDropped:
		t.say(paint.Warn, render.Aside(p))
	case api.ContextCompacted, api.SessionRewound:
		t.note(render.Aside(p))
	case api.TaskUpdated:
		if p.Background && !p.Running() {
			t.note(render.Task(p.Task))
		}
	}
}

func (t *transcript) showInput(e api.Event, p api.Payload) {
	take := func(id string) {
		t.queued = slices.DeleteFunc(t.queued, func(in api.InputQueued) bool { return in.InputID == id })
	}
	switch p := p.(type) {
	case api.InputQueued:
		if t.queued = append(t.queued, p); p.Immediate {
			t.prompt(p.Text, 0)
		}
	case api.TurnStarted:
		if take(e.TurnID); p.Input != nil && strings.HasPrefix(p.Input.Text, "/") && p.Resumes == "" {
			t.echoed = e.TurnID
			t.prompt(p.Input.Text, len(p.Input.Images))
		}
	case api.UserMessage:
		if take(p.InputID); p.Origin == api.FromUser && cmp.Or(p.InputID, e.TurnID) != t.echoed {
			t.prompt(p.Text, len(p.Images))
		}
	case api.MailReceived:
		if strings.HasPrefix(p.Text, "A message from") {
			t.note(render.Line(p.Text, 300))
		}
		t.fold(fold{"from " + render.Line(p.From, 40), func(style *paint.Style, width int) []string { return style.Markdown(p.Text, width) }})
	case api.TurnEnded:
		take(e.TurnID)
	}
}

func (t *transcript) write(text string) {
	if text == "" {
		return
	}
	if t.reply == nil {
		t.foldThought()
		t.reply = t.style.NewStream(t.width - 1)
		t.block(nil)
	}
	t.streamed += len(text)
	t.out.print(t.reply.Write(text)...)
}

func (t *transcript) foldThought() {
	if t.thought != "" {
		t.thought = ""
		t.note("◌ thinking (ctrl+o)")
	}
}

func (t *transcript) finish(reply api.AssistantMessage) {
	if thinking := strings.TrimSpace(reply.Thinking); thinking != "" {
		t.fold(fold{"thinking: " + render.Line(thinking, 60), func(style *paint.Style, width int) []string {
			return painted(style, paint.Muted, paint.Wrap(thinking, width))
		}})
		if t.reply == nil {
			t.thought = thinking
		}
	}
	t.write(reply.Text[min(t.streamed, len(reply.Text)):])
	t.foldThought()
	t.settle()
	for _, c := range reply.ToolCalls {
		t.calls = append(t.calls, &call{ToolCall: c})
	}
}

// settle prints what is left of the reply, and reports whether there was one.
func (t *transcript) settle() (was bool) {
	if was = t.reply != nil; was {
		t.out.print(t.reply.Close()...)
	}
	t.reply, t.streamed, t.thought = nil, 0, ""
	return was
}

func (t *transcript) ended(turnID string, p api.TurnEnded) {
	if p.Timing != (api.Timing{}) { // else it never ran, and another may be running
		t.settle()
		t.calls = nil
	}
	switch {
	case p.Status == api.TurnCancelled && p.Timing == (api.Timing{}):
	case p.Status == api.TurnCancelled:
		t.note("Cancelled.")
	case p.Reason == api.ReasonCommand:
		if p.Text != "" {
			t.block(t.style.Markdown(p.Text, t.width-1))
		}
		t.say(paint.Error, "✗ "+p.Error)
	case p.Status != api.TurnCompleted:
		t.say(paint.Error, fmt.Sprintf("The turn has ended (%s): %s", cmp.Or(string(p.Reason), string(p.Status)), p.Error))
	case turnID != t.spoke && p.Text != "":
		t.block(t.style.Markdown(p.Text, t.width-1))
	}
}

// live returns the lines that may still change.
func (t *transcript) live() (lines []string) {
	if t.thought != "" {
		words := render.Line(strings.ToValidUTF8(t.thought[max(len(t.thought)-max(t.width-16, 0), 0):], ""), t.width)
		lines = append(lines, "", t.style.Paint(paint.Muted, "◌ thinking: "+words))
	}
	if t.reply != nil {
		lines = append(lines, t.reply.Live()...)
	}
	lines = append(lines, t.liveCalls()...)
	for _, in := range t.queued[max(len(t.queued)-5, 0):] {
		lines = append(lines, t.style.Paint(paint.Muted, map[bool]string{true: "› steering: ", false: "› queued: "}[in.WhenBusy == api.BusySteer]+render.Line(in.Message().Text, t.width)))
	}
	return lines
}
