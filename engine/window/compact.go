package window

import (
	"math"
	"slices"
	"strings"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/engine/model"
)

const (
	clearedResult = "[This output was cleared to save room. Make the call again if you need it.]"
	beforeSummary = "The conversation so far was too long to keep, so here is your own summary of it. " +
		"What follows the summary is kept word for word; go on from there, and do not redo what is done.\n\n"
	// minResult is the size below which a result that is cut says too little.
	minResult = 400
)

// compact applies a compaction. It trusts no number, since logs can be imported.
func (w *Window) compact(e api.ContextCompacted) {
	messages, seqs := w.messages, w.seqs
	w.messages = nil
	w.seqs = nil
	w.sizeEstimate = sizeEstimate{fixedBytes: w.fixedBytes}
	w.compacted = true
	clear(w.open)
	if e.Summary != "" {
		w.add(0, &model.Message{Role: model.User, Text: beforeSummary + "<summary>\n" + e.Summary + "\n</summary>\n\n" + e.Reminder})
		w.pins = slices.DeleteFunc(w.pins, func(p pin) bool { return !slices.Contains(e.Pins, p.key) })
	}
	for i, m := range messages {
		old := seqs[i] < e.FirstKeptSeq
		isResult := m.Role == model.ToolResult
		switch {
		case old && e.Summary != "" && (m.Role != model.User || !slices.Contains(e.Verbatim, seqs[i])):
			continue
		case !isResult || slices.ContainsFunc(w.pins, func(p pin) bool { return p.callID == m.CallID }):
		case old && messageBytes(m) > frameBytes+len(clearedResult):
			m = resultMessage(m.CallID, m.Tool, clearedResult, m.Failed)
		case e.ResultBytes > 0 && messageBytes(m) > frameBytes+e.ResultBytes:
			m = resultMessage(m.CallID, m.Tool, render.Shorten(m.WithoutImages().Text, e.ResultBytes), m.Failed)
		}
		w.add(seqs[i], m)
	}
}

// After returns the window as a compaction would leave it.
func (w *Window) After(e api.ContextCompacted) *Window {
	after := w.Clone()
	after.compact(e)
	return after
}

// PlanClearing returns the compaction that clears all tool output but the most
// recent, and the tokens that would be left, by the provider's own measure.
func (w *Window) PlanClearing(b Budget) (e api.ContextCompacted, left int) {
	e.FirstKeptSeq, e.ResultBytes = w.recent(b)
	return e, w.tokensIn(w.After(e).bytes())
}

// SummaryPlan is a compaction that lacks only its summary.
type SummaryPlan struct {
	api.ContextCompacted
	// Old is what the summary is to replace.
	Old []*model.Message
	// SummaryBytes is the room for it.
	SummaryBytes int
}

// PlanSummary returns the compaction that replaces all but the recent messages
// and the current request. With no room for recent ones it replaces a request
// that has been answered too. It fails if only an earlier summary would go.
func (w *Window) PlanSummary(b Budget, expired func(pin string) bool) (c SummaryPlan, ok bool) {
	const maxSummaryBytes, maxReminderBytes = 24 << 10, 96 << 10
	c.FirstKeptSeq, c.ResultBytes = w.recent(b)
	if w.After(c.ContextCompacted).bytesFrom(c.FirstKeptSeq) > b.QuarterBytes()*4/3 || b.Recent == 0 { // such as a Write of a long file
		c.FirstKeptSeq = math.MaxInt64
		c.ResultBytes = 0
	}
	if n := len(w.messages); n > 0 {
		c.FirstKeptSeq = min(c.FirstKeptSeq, w.seqs[n-1]+1)
		if b.Recent > 0 || w.messages[n-1].Role != model.Assistant {
			c.Verbatim = slices.Clone(w.request)
		}
	}
	for i, m := range w.messages {
		if w.seqs[i] < c.FirstKeptSeq {
			c.Old = append(c.Old, m)
			ok = ok || w.seqs[i] != 0 && !slices.Contains(c.Verbatim, w.seqs[i])
		}
	}
	c.SummaryBytes = min(b.QuarterBytes()/3, maxSummaryBytes)
	c.Reminder, c.Pins = w.reminder(c.FirstKeptSeq, min(b.QuarterBytes()/3, maxReminderBytes), expired)
	return c, ok
}

// With returns the compaction with a summary, which it makes fit.
func (c SummaryPlan) With(summary string) api.ContextCompacted {
	c.Summary = render.Shorten(summary, c.SummaryBytes)
	return c.ContextCompacted
}

// recent returns where the messages start that fit the budget's room for recent
// ones. They always include the last reply, whose results the model has not seen;
// if those take much more than a quarter of the window, it returns a size for them.
func (w *Window) recent(b Budget) (firstSeq uint64, resultBytes int) {
	var newest []string
	room, replied := b.Recent*denseBytes, false
	for i, m := range slices.Backward(w.messages) {
		room -= messageBytes(m)
		if replied && room < 0 || w.seqs[i] == 0 {
			break
		}
		if m.Role != model.ToolResult {
			firstSeq = w.seqs[i]
		} else if !replied {
			newest = append(newest, m.Text)
		}
		replied = replied || m.Role == model.Assistant
	}
	if excess := w.bytesFrom(firstSeq) - b.QuarterBytes()*5/4; excess > 0 {
		resultBytes = max(fairShare(newest, len(strings.Join(newest, ""))-excess), minResult)
	}
	return firstSeq, resultBytes
}

func (w *Window) bytesFrom(seq uint64) (n int) {
	for i, m := range w.messages {
		if w.seqs[i] >= seq {
			n += messageBytes(m)
		}
	}
	return n
}
