package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/run"
)

// Report is how a batch stands at the end of a run.
type Report struct {
	// Results has every task, in the order of the file.
	Results []Result `json:"tasks"`
	// SpentUSD is the known cost of all runs.
	SpentUSD float64 `json:"total_cost_usd"`
	// Stopped is why the run ended early, or nil.
	Stopped error `json:"-"`
}

func (r Report) count(state State) (n int) {
	for _, result := range r.Results {
		if result.State == state {
			n++
		}
	}
	return n
}

// Print writes the report as a table, or as one JSON object.
func (r Report) Print(w io.Writer, asJSON bool) error {
	if asJSON {
		r.SpentUSD = api.Dollars(r.SpentUSD)
		line, err := api.Encode(r)
		if err == nil {
			_, err = fmt.Fprintf(w, "%s\n", line)
		}
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTATE\tCHANGES\tCOST\tTIME\tNOTE")
	for _, result := range r.Results {
		fmt.Fprintln(table, strings.Join(result.cells(), "\t"))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	var counts []string
	for _, state := range []State{StateCompleted, StateDenied, StatePartial, StateFailed, StateLimit, StateCancelled, StateUnfinished} {
		if n := r.count(state); n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", state))
		}
	}
	summary := strings.Join(counts, ", ")
	if r.SpentUSD > 0 {
		summary += fmt.Sprintf("; $%.3f in all", r.SpentUSD)
	}
	_, err := fmt.Fprintf(w, "\n%s\n", summary)
	return err
}

func (r Result) cells() []string {
	cost := "-"
	if r.CostUSD != nil {
		cost = fmt.Sprintf("$%.3f", *r.CostUSD)
	}
	took := "-"
	if r.SessionID != "" {
		took = render.Duration(float64(r.DurationMS))
	}
	note := cmp.Or(r.Note, "-")
	if r.Restarts > 0 {
		note = "(restarted) " + note
	}
	return []string{r.ID, string(r.State), cmp.Or(render.Changes(&r.Changes), "-"), cost, took, render.Line(note, 70)}
}

// Advice says how to go on. It is "" if every task completed.
func (r Report) Advice() string {
	unfinished := r.count(StateUnfinished)
	switch {
	case r.count(StateCompleted) == len(r.Results):
		return ""
	case unfinished == 0:
		return "the same command with --retry runs again the tasks that did not complete"
	case errors.Is(r.Stopped, ErrBudget):
		return "the budget is spent; the same command with a higher --max-total-cost does what is unfinished"
	case r.Stopped != nil && !errors.Is(r.Stopped, context.Canceled):
		return r.Stopped.Error()
	}
	return "the same command does what is unfinished"
}

// ExitCode is 0 only if every task completed.
func (r Report) ExitCode() int {
	completed := r.count(StateCompleted)
	unfinished := r.count(StateUnfinished)
	switch {
	case completed == len(r.Results):
		return run.ExitCompleted
	case unfinished > 0 && errors.Is(r.Stopped, context.Canceled):
		return run.ExitCancelled
	case unfinished > 0 && errors.Is(r.Stopped, ErrBudget):
		return run.ExitLimit
	case unfinished > 0 && errors.Is(r.Stopped, ErrNoPrice):
		return run.ExitUsage
	case completed+r.count(StateDenied) == len(r.Results):
		return run.ExitNeedsApproval
	}
	return run.ExitFailed
}
