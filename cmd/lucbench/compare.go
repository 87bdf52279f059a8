package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"time"
)

// comparison runs luc beside its peers.
type comparison struct {
	// prefix is the npm prefix that holds the peers, and plot the SVG file to write, if any.
	prefix, plot string
	scale        int
	// budget is the time after which an agent stops repeating a row. Each agent runs
	// a row at least once, and at most maxRuns times.
	budget time.Duration
}

const maxRuns = 21

// comparisonNames returns the rows of the comparison that can run at a scale.
func comparisonNames(scale int) []string {
	if scale > 1 {
		return []string{"search"}
	}
	var names []string
	for _, r := range comparedRows() {
		names = append(names, r.name)
	}
	return append(names, "search", "faults")
}

// defaultNames returns the rows that run if none is named. The search, which is beside
// ripgrep and takes minutes, is among them only if no other row can run.
func defaultNames(scale int) []string {
	return slices.DeleteFunc(comparisonNames(scale), func(name string) bool { return name == "search" && scale == 1 })
}

func (c comparison) run(ctx context.Context, out io.Writer, luc string, only []string) error {
	if err := checkNames(only, comparisonNames(c.scale)); err != nil {
		return err
	}
	var agents []agent
	for _, peer := range peers() {
		located, err := peer.locate(c.prefix)
		if err != nil {
			return err
		}
		agents = append(agents, located)
	}
	luc, remove, err := binary(luc)
	defer remove()
	if err != nil {
		return err
	}
	isolated, err := onlyLoopback()
	if err != nil {
		return err
	}
	if !isolated {
		flags := []string{"-luc", luc, "-peers", c.prefix, "-plot", c.plot, "-budget", c.budget.String(), "-scale", strconv.Itoa(c.scale)}
		return rerunIsolated(ctx, out, append(flags, only...))
	}
	return c.compare(ctx, out, append([]agent{lucAgent(luc)}, agents...), only)
}

// compare prints the tables. The first agent is luc, and the second is Codex.
func (c comparison) compare(ctx context.Context, out io.Writer, agents []agent, only []string) error {
	if len(only) == 0 {
		only = defaultNames(c.scale)
	}
	var failures []error
	runIfChosen := func(name string, work func(*bench) error) {
		if ctx.Err() != nil || !slices.Contains(only, name) {
			return
		}
		if err := withBench(ctx, agents[0].program, work); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		}
	}

	fmt.Fprintln(out, describeMachine())
	var all []metricResult
	for _, r := range comparedRows() {
		runIfChosen(r.name, func(b *bench) error {
			results, err := c.runRow(b, r, agents)
			if all == nil {
				printHead(out, agents, "Runs", "luc is better by", "Target", "Result")
			}
			for _, result := range results {
				result.print(out)
			}
			all = append(all, results...)
			return err
		})
	}
	runIfChosen("search", func(b *bench) error {
		figures, err := compareSearches(b, ripgrepOf(agents[1]), treeFiles*c.scale)
		fmt.Fprint(out, "\n", tableHead)
		printRow(out, "search", figures, err)
		return err
	})
	runIfChosen("faults", func(b *bench) error { return printFaults(b, out, agents) })
	if c.plot != "" {
		failures = append(failures, os.WriteFile(c.plot, plot(agents, all), 0o644))
	}
	return errors.Join(append(failures, context.Cause(ctx))...)
}

// runRow lets the agents take turns at a row, and returns a result for each of its
// metrics. An agent that fails drops out, and its samples are discarded.
func (c comparison) runRow(b *bench, r comparedRow, agents []agent) ([]metricResult, error) {
	results := make([]metricResult, len(r.metrics))
	for i, m := range r.metrics {
		results[i] = metricResult{metric: m, samples: make([][]float64, len(agents)), failed: make([]bool, len(agents))}
	}
	trials := make([]trial, len(agents)) // nil for an agent that does not take part
	var failures []error
	dropOut := func(i int, err error) {
		trials[i] = nil
		failures = append(failures, fmt.Errorf("%s: %w", agents[i].name, err))
		for _, result := range results {
			result.samples[i] = nil
			result.failed[i] = true
		}
	}

	for i, a := range agents {
		f, err := b.newFixture(a)
		if err == nil {
			trials[i], err = r.prepare(f)
		}
		if err != nil {
			dropOut(i, err)
		}
	}
	spent := make([]time.Duration, len(agents))
	for run := range maxRuns {
		for i, try := range trials {
			outOfTime := run > 0 && spent[i] >= c.budget
			if try == nil || outOfTime {
				continue
			}
			began := time.Now()
			values, err := try()
			spent[i] += time.Since(began)
			if err != nil {
				dropOut(i, err)
				continue
			}
			for m, value := range values {
				results[m].samples[i] = append(results[m].samples[i], value)
			}
		}
	}
	return results, errors.Join(failures...)
}
