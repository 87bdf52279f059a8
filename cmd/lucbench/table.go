package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// figure is one line of the table.
type figure struct {
	label string
	value float64
	unit  string
	// limit is the most that meets the target; 0 means that there is none.
	limit float64
	// note says what the value rests on.
	note string
}

const tableHead = "| Row | What | Measured | Target | Result |\n|---|---|---|---|---|\n"

func printRow(out io.Writer, name string, figures []figure, err error) {
	if err != nil {
		fmt.Fprintf(out, "| %s | | | | **failed** |\n", name)
		return
	}
	for _, f := range figures {
		measured := strings.TrimSpace(number(f.value) + " " + f.unit)
		if f.note != "" {
			measured += " (" + f.note + ")"
		}
		var target, result string
		if f.limit > 0 {
			target = "≤ " + number(f.limit) + " " + f.unit
			result = "met"
			if f.value > f.limit {
				result = "**missed**"
			}
		}
		fmt.Fprintf(out, "| %s | %s | %s | %s | %s |\n", name, f.label, measured, target, result)
	}
}

// number rounds to three digits, and writes no exponent.
func number(v float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// withCommas writes a whole number with commas.
func withCommas(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", withCommas(n/1000), n%1000)
}

// durations are the samples of one measurement.
type durations []time.Duration

// median returns the middle sample in milliseconds, or the lower of the two middle samples.
func (d durations) median() float64 {
	sorted := slices.Sorted(slices.Values(d))
	return milliseconds(sorted[(len(sorted)-1)/2])
}

// sample takes n samples, and stops at the first that fails.
func sample(n int, take func() (time.Duration, error)) (durations, error) {
	var samples durations
	for range n {
		took, err := take()
		if err != nil {
			return nil, err
		}
		samples = append(samples, took)
	}
	return samples, nil
}
