package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// metricResult holds each agent's samples of one metric. The first agent is luc.
type metricResult struct {
	metric
	samples [][]float64
	failed  []bool
}

func (r metricResult) median(agent int) float64 {
	sorted := slices.Sorted(slices.Values(r.samples[agent]))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// factor returns the best peer's figure divided by luc's. There is none if any agent
// failed, since that may have been the best.
func (r metricResult) factor() (factor float64, ok bool) {
	if slices.Contains(r.failed, true) {
		return 0, false
	}
	best := math.Inf(1)
	for peer := 1; peer < len(r.samples); peer++ {
		if len(r.samples[peer]) > 0 {
			best = min(best, r.median(peer))
		}
	}
	return best / r.median(0), true
}

func (r metricResult) print(out io.Writer) {
	cells := []string{r.label}
	var runs []string
	for agent, samples := range r.samples {
		cell := ""
		if r.failed[agent] {
			cell = "**failed**"
		} else if len(samples) > 0 {
			cell = strings.TrimSpace(number(r.median(agent)) + " " + r.unit)
		}
		cells = append(cells, cell)
		runs = append(runs, strconv.Itoa(len(samples)))
	}
	var better, target, result string
	factor, ok := r.factor()
	if ok && (r.unit == "ms" || r.target > 0) {
		better = number(factor) + " times"
	}
	if r.target > 0 {
		target = "≥ " + number(r.target)
		result = "met"
		if !ok {
			result = "**failed**"
		} else if factor < r.target {
			result = "**missed**"
		}
	}
	printCells(out, append(cells, strings.Join(runs, "/"), better, target, result))
}

func printHead(out io.Writer, agents []agent, more ...string) {
	cells := []string{""}
	for _, a := range agents {
		cells = append(cells, strings.TrimSpace(a.name+" "+a.version))
	}
	cells = append(cells, more...)
	fmt.Fprintln(out)
	printCells(out, cells)
	fmt.Fprintln(out, "|"+strings.Repeat("---|", len(cells)))
}

func printCells(out io.Writer, cells []string) {
	fmt.Fprintln(out, "|", strings.Join(cells, " | "), "|")
}
