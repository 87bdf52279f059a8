package session

import (
	"math"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
)

// activity is what a call was doing. Where calls overlap, the moment counts for
// the first in this list: a question is asked from inside a running tool, and an
// approval costs no time while another call is working.
type activity int

const (
	awaitingAnswer activity = iota
	runningTool
	runningHook
	awaitingApproval
	activities
)

type interval struct {
	activity   activity
	start, end time.Time
}

// clock derives a turn's timing from its events, so that a turn which outlives
// a daemon has one too.
type clock struct {
	start, last time.Time
	intervals   []interval // of the current step
	timing      api.Timing
}

func (c *clock) addRequest(transportMS, modelMS float64) {
	c.timing.TransportMS += transportMS
	c.timing.ModelMS += modelMS
}

// add notes an activity that has just ended.
func (c *clock) add(a activity, end time.Time, durationMS float64) {
	c.intervals = append(c.intervals, interval{a, end.Add(-time.Duration(durationMS * float64(time.Millisecond))), end})
}

// endStep adds the intervals of a finished step to the timing.
func (c *clock) endStep() {
	type edge struct {
		at       time.Time
		activity activity
		change   int
	}
	var edges []edge
	for _, i := range c.intervals {
		if i.end.After(i.start) {
			edges = append(edges, edge{i.start, i.activity, +1}, edge{i.end, i.activity, -1})
		}
	}
	c.intervals = c.intervals[:0]
	slices.SortFunc(edges, func(a, b edge) int { return a.at.Compare(b.at) })
	accounts := [activities]*float64{&c.timing.ApprovalMS, &c.timing.ToolMS, &c.timing.HookMS, &c.timing.ApprovalMS}
	var under [activities]int
	for i, e := range edges {
		if first := slices.IndexFunc(under[:], func(n int) bool { return n > 0 }); first >= 0 {
			*accounts[first] += Milliseconds(e.at.Sub(edges[i-1].at))
		}
		under[e.activity] += e.change
	}
}

// read returns the timing of a turn that ends at the given time.
func (c *clock) read(end time.Time) api.Timing {
	c.endStep()
	t := c.timing
	t.HarnessMS = max(0, Milliseconds(end.Sub(c.start))-t.TotalMS())
	for _, part := range []*float64{&t.TransportMS, &t.ModelMS, &t.ApprovalMS, &t.ToolMS, &t.HookMS, &t.HarnessMS} {
		*part = math.Round(*part*1000) / 1000
	}
	return t
}

// Milliseconds returns d as events state it: in milliseconds, to the microsecond.
func Milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
