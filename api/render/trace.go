package render

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"math"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/luc-harness/luc/api"
)

// Trace is where one turn's time went.
type Trace struct {
	TurnID string `json:"turn_id"`
	// Status is "running" for a turn that has not ended; its Timing is then zero.
	Status  string     `json:"status"`
	Prompt  string     `json:"prompt"`
	Started time.Time  `json:"started_at"`
	Timing  api.Timing `json:"timing"`
	api.Bill
	Spans []Span `json:"spans"`
}

// Span is one wait of a turn. Those of parallel calls overlap.
type Span struct {
	// Kind is transport, model, approval, hook or tool.
	Kind       string  `json:"kind"`
	StartMS    float64 `json:"start_ms"`
	DurationMS float64 `json:"duration_ms"`
	What       string  `json:"what"`
	// CacheMiss is set for a request that paid again for what an earlier one had sent.
	CacheMiss *api.CacheMiss `json:"cache_miss,omitempty"`
}

// Traces reads the turns out of a history.
func Traces(history iter.Seq2[api.Event, error]) ([]*Trace, error) {
	traces := []*Trace{}
	calls := map[string]api.ToolCall{}
	asked := map[string]time.Time{}
	var t *Trace
	for e, err := range history {
		if err != nil {
			return nil, err
		}
		payload, _ := e.Payload() // one that does not decode took no time
		if _, starts := payload.(api.TurnStarted); starts {
			t = &Trace{TurnID: e.TurnID, Status: "running", Started: e.Time, Spans: []Span{}}
			traces = append(traces, t)
		}
		if t == nil || t.TurnID != e.TurnID {
			continue
		}
		switch p := payload.(type) {
		case api.UserMessage:
			t.Prompt = cmp.Or(t.Prompt, Line(p.Text, 60))
		case api.AssistantMessage:
			t.add("transport", e.Time, p.ModelMS, p.TransportMS, "")
			t.add("model", e.Time, 0, p.ModelMS, Line(p.Model+": "+Bill(p.Bill), 200))
			t.Spans[len(t.Spans)-1].CacheMiss = p.CacheMiss
			for _, call := range p.ToolCalls {
				calls[call.CallID] = call
			}
		case api.UsageAdded:
			t.add("transport", e.Time, p.ModelMS, p.TransportMS, "")
			t.add("model", e.Time, 0, p.ModelMS, Line(p.Purpose+" by "+p.Model+": "+Bill(p.Bill), 200))
		case api.ToolRequested:
			calls[p.CallID] = p.ToolCall
		case api.HookRan:
			t.add("hook", e.Time, 0, p.DurationMS, Line(p.Point+": "+strings.Join(p.Hooks, ", "), 100))
		case api.ApprovalRequested:
			asked[p.ApprovalID] = e.Time
		case api.QuestionAsked:
			asked[p.QuestionID] = e.Time
		case api.ApprovalResolved:
			t.add("approval", e.Time, 0, t.since(asked[p.ApprovalID], e.Time), Line(string(p.Decision)+", by "+p.By, 100))
		case api.QuestionAnswered:
			t.add("approval", e.Time, 0, t.since(asked[p.QuestionID], e.Time), Line("answered by "+p.By, 100))
		case api.ToolFinished:
			t.add("tool", e.Time, 0, p.DurationMS, Call(calls[p.CallID])+": "+Line(string(p.Status), 20))
		case api.TurnEnded:
			t.Status = Line(string(p.Status), 20)
			t.Timing = p.Timing
			t.Bill = p.Bill
		}
	}
	return traces, nil
}

func between(from, to time.Time) float64 { return float64(to.Sub(from).Microseconds()) / 1000 }

// since leaves out the time before the turn, when a subagent may have asked already.
func (t *Trace) since(asked, answered time.Time) float64 {
	return min(between(asked, answered), between(t.Started, answered))
}

// add notes a span that ended so many milliseconds before an event.
func (t *Trace) add(kind string, at time.Time, before, duration float64, what string) {
	start := max(0, between(t.Started, at)-before-duration)
	t.Spans = append(t.Spans, Span{Kind: kind, StartMS: math.Round(start*1000) / 1000, DurationMS: duration, What: what})
}

// Print shows the totals, then the spans.
func (t *Trace) Print(w io.Writer) error {
	total := t.Timing.TotalMS()
	fmt.Fprintf(w, "turn %s, %s: %s\n", Line(t.TurnID, 40), t.Status, t.Prompt)
	fmt.Fprintf(w, "tokens: %s\n", Bill(t.Bill))
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, part := range []Span{
		{Kind: "transport", DurationMS: t.Timing.TransportMS}, {Kind: "model", DurationMS: t.Timing.ModelMS},
		{Kind: "approval", DurationMS: t.Timing.ApprovalMS}, {Kind: "tool", DurationMS: t.Timing.ToolMS},
		{Kind: "hook", DurationMS: t.Timing.HookMS}, {Kind: "harness", DurationMS: t.Timing.HarnessMS}, {Kind: "total", DurationMS: total},
	} {
		if total > 0 {
			fmt.Fprintf(table, "%s\t%s\t%.0f%%\t\n", part.Kind, Duration(part.DurationMS), 100*part.DurationMS/total)
		}
	}
	fmt.Fprintln(table)
	for _, s := range t.Spans {
		fmt.Fprintf(table, "+%s\t%s\t%s\t%s\n", Duration(s.StartMS), s.Kind, Duration(s.DurationMS), strings.TrimRight("  "+s.What, " "))
		if s.CacheMiss != nil {
			fmt.Fprintf(table, "\t\t\t  %s\n", CacheMiss(*s.CacheMiss))
		}
	}
	return table.Flush()
}
