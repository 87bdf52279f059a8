package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
)

// Detail says how much a Transcript shows.
type Detail int

const (
	// Everything is the whole conversation.
	Everything Detail = iota
	// Activity leaves out the prompts, the last reply and the end of each turn,
	// for a caller that prints those itself.
	Activity
	// Alerts is only what needs the user's eye: notes, retries and approvals.
	Alerts
)

// Transcript prints events as they come, live or stored, with a line or two for
// each tool call. Nothing that it prints can drive a terminal.
type Transcript struct {
	Out    io.Writer
	Detail Detail

	unattended bool // approvals are refused at once, so there is no point in offering them
	calls      map[string]api.ToolCall
	streamed   strings.Builder // what has been printed of the current reply
	midLine    bool
}

// Print shows one event.
func (t *Transcript) Print(e api.Event) {
	if e.Seq == 0 && t.Detail != Everything || t.Detail == Alerts && isRoutine(e.Type) {
		return
	}
	payload, _ := e.Payload() // one that does not decode is not shown
	if text := t.alert(payload); text != "" {
		t.line("%s", text)
	}
	if t.Detail == Alerts {
		return
	}
	switch p := payload.(type) {
	case api.MessageDelta:
		if p.Kind == api.DeltaText {
			t.streamed.WriteString(p.Text)
			t.write(Safe(p.Text))
		}
	case api.MessageDiscarded:
		if t.streamed.Len() > 0 {
			t.streamed.Reset()
			t.line("[the text above was discarded]")
		}
	case api.AssistantMessage:
		t.reply(p)
	case api.ToolRequested:
		if t.calls == nil {
			t.calls = map[string]api.ToolCall{}
		}
		t.calls[p.CallID] = p.ToolCall
	case api.ToolStarted:
		if _, known := t.calls[p.CallID]; known && p.Input != nil {
			t.calls[p.CallID] = api.ToolCall{CallID: p.CallID, Tool: p.Tool, Input: p.Input}
		}
		t.line("→ %s", Call(t.calls[p.CallID]))
	case api.TaskUpdated:
		if p.Background {
			t.line("[%s %s] %s", Line(p.ID, 20), Line(string(p.Status), 20), Line(p.Description, 100))
		}
	case api.ToolFinished:
		t.result(p)
	default:
		if text := milestone(e, p); text != "" && t.Detail == Everything {
			t.line("%s", text)
		}
	}
}

// isRoutine names the large and the frequent events, which hold no alert and need not be decoded for one.
func isRoutine(eventType string) bool {
	return slices.ContainsFunc([]api.Payload{
		api.SessionCreated{}, api.ContextSet{}, api.UserMessage{}, api.AssistantMessage{}, api.ToolStarted{}, api.ToolFinished{},
	},
		func(p api.Payload) bool { return p.EventType() == eventType })
}

func (t *Transcript) reply(p api.AssistantMessage) {
	if text := strings.TrimPrefix(p.Text, t.streamed.String()); t.Detail == Everything || len(p.ToolCalls) > 0 {
		t.write(Safe(text))
		t.endLine()
	}
	t.streamed.Reset()
	t.calls = map[string]api.ToolCall{}
	for _, call := range p.ToolCalls {
		t.calls[call.CallID] = call
	}
}

func (t *Transcript) result(p api.ToolFinished) {
	call := t.calls[p.CallID]
	call.Tool = p.Tool
	lines := strings.Split(strings.TrimSpace(p.Content), "\n")
	switch last := Line(lines[len(lines)-1], 160); {
	case p.Status != api.ToolOK:
		t.line("✗ %s: %s: %s", Call(call), Line(string(p.Status), 20), last)
	case p.ExitCode != 0:
		t.line("✗ %s: exit code %d (%s)", Call(call), p.ExitCode, Duration(p.DurationMS))
	default:
		t.line("✓ %s (%s)", Call(call), Duration(p.DurationMS))
	}
}

func (t *Transcript) alert(p api.Payload) string {
	if text := dialogue(p); text != "" && !t.unattended {
		return text
	}
	switch p := p.(type) {
	case api.TurnStarted:
		t.unattended = p.Options.Approvals == api.ApprovalsDeny
	case api.InputQueued:
		if t.Detail != Everything && !p.Immediate {
			return "[the session is busy, so the prompt is queued; `luc tail` shows what it waits for]"
		}
	case api.ProviderRetried, api.TurnPaused, api.ImagesDropped, api.ModelSwitched:
		return Aside(p)
	case api.ContextCompacted, api.ThinkingDropped, api.FilesRestored, api.WorktreeApplied, api.WorktreeUpdated:
		if t.Detail != Alerts {
			return Aside(p)
		}
	case api.Note:
		return "[" + Safe(strings.TrimPrefix(p.Title+": "+p.Text, ": ")) + "]"
	case api.ActionRequested:
		if p.ToSessionID != "" {
			return "[handed off to session " + Line(p.ToSessionID, 80) + "]"
		}
	}
	return ""
}

// Aside returns a line about what luc has done by itself, or "" for another event.
func Aside(p api.Payload) string {
	switch p := p.(type) {
	case api.ProviderRetried:
		return fmt.Sprintf("[retry %d of %d in %s] %s", p.Attempt, p.MaxRetries, Duration(float64(p.DelayMS)), Line(p.Error, 300))
	case api.ImagesDropped:
		return "[the provider refused an image, so it is left out] " + Line(p.Error, 300)
	case api.TurnPaused:
		return "[waiting until " + clockTime(p.Until) + "] " + Line(p.Error, 300)
	case api.FilesRestored:
		return restored(p)
	case api.WorktreeApplied, api.WorktreeUpdated:
		return worktreeNews(p)
	case api.ThinkingDropped:
		return "[the provider refused earlier thinking, so it is left out]"
	case api.ModelSwitched:
		return Line(fmt.Sprintf("[%s failed, so %s takes over] %s", p.From, p.Model, p.Error), 500)
	case api.ContextCompacted:
		return compaction(p)
	case api.SessionRewound:
		return fmt.Sprintf("[rewound to event %d]", p.ToSeq)
	}
	return ""
}

func compaction(p api.ContextCompacted) string {
	how := "summarised"
	if p.Summary == "" {
		how = "cleared old tool output"
	}
	return fmt.Sprintf("[%s: from %d to about %d tokens]", how, p.TokensBefore, p.TokensAfter)
}

func dialogue(p api.Payload) string {
	switch p := p.(type) {
	case api.ApprovalRequested:
		return strings.TrimSuffix(Approval(p), "\n")
	case api.QuestionAsked:
		return strings.TrimSuffix(Question(p), "\n")
	case api.ActionRequested:
		if p.Action.IsDialog() {
			return strings.TrimSuffix(Dialog(p), "\n")
		}
	case api.ApprovalResolved:
		return Line(fmt.Sprintf("[%s, by %s] %s", p.Decision, p.By, p.Reason), 200)
	case api.QuestionAnswered:
		return Line(fmt.Sprintf("[answered by %s] %s", p.By, strings.Join(p.Answers, "; ")), 200)
	}
	return ""
}

func milestone(e api.Event, p api.Payload) string {
	switch p := p.(type) {
	case api.TurnStarted:
		if p.Input != nil && strings.HasPrefix(p.Input.Text, "/") {
			return "\n" + Indent(p.Input.Text, "> ") + "\n"
		}
	case api.UserMessage:
		if p.Pin != "" {
			return Line("[luc added "+p.Pin+"]", 300)
		}
		return "\n" + Indent(p.Text, "> ") + "\n"
	case api.InputQueued:
		return Line(fmt.Sprintf("[%s] %s", p.WhenBusy, p.Message().Text), 120)
	case api.SessionRewound:
		return fmt.Sprintf("[event %d: rewound to event %d]", e.Seq, p.ToSeq)
	case api.SessionCopied:
		return Line(fmt.Sprintf("[event %d: %s] %s", e.Seq, p.Origin, p.ParentID), 120)
	case api.SessionDeleted:
		return "[the session was deleted]"
	case api.TurnEnded:
		spent := Duration(p.Timing.TotalMS())
		if p.Usage != (api.Usage{}) {
			spent += "; " + Cost(p.Bill)
		}
		return Line(fmt.Sprintf("[event %d: turn %s after %s] %s", e.Seq, p.Status, spent, p.Error), 600)
	}
	return ""
}

func (t *Transcript) line(format string, args ...any) {
	t.endLine()
	t.write(fmt.Sprintf(format, args...) + "\n")
}

func (t *Transcript) endLine() {
	if t.midLine {
		t.write("\n")
	}
}

func (t *Transcript) write(text string) {
	if text != "" {
		fmt.Fprint(t.Out, text)
		t.midLine = !strings.HasSuffix(text, "\n")
	}
}
