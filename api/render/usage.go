package render

import (
	"fmt"
	"strings"

	"github.com/luc-harness/luc/api"
)

// Cost returns a bill's cost, which may be unknown.
func Cost(b api.Bill) string {
	if b.CostUSD == nil && b.Usage != (api.Usage{}) {
		return "cost unknown"
	}
	return fmt.Sprintf("$%.4f", b.Known())
}

// Bill returns tokens and cost as one line.
func Bill(b api.Bill) string {
	u := b.Usage
	about := ""
	if u.Estimated {
		about = "about "
	}
	return fmt.Sprintf("%s%d in, %d cache read, %d cache write, %d out; %s",
		about, u.InputTokens, u.CacheReadTokens, u.CacheWriteTokens, u.OutputTokens, Cost(b))
}

// CacheMiss says what a request failed to read from the cache, why, and what that cost.
func CacheMiss(miss api.CacheMiss) string {
	cost := ""
	if miss.CostUSD != nil {
		cost = fmt.Sprintf(", $%.4f more", *miss.CostUSD)
	}
	return fmt.Sprintf("cache miss of %d tokens%s: %s", miss.Tokens, cost, Line(miss.Cause, 400))
}

// Breakdown returns what fills a window as a table.
func Breakdown(b api.Breakdown) string {
	var text strings.Builder
	percent := func(tokens int) float64 { return 100 * float64(tokens) / float64(max(b.ContextWindow, 1)) }
	fmt.Fprintf(&text, "%s: about %d of %d tokens (%.1f%%)", Line(b.Model, 200), b.Tokens, b.ContextWindow, percent(b.Tokens))
	if b.CompactsAt > 0 {
		fmt.Fprintf(&text, "; compacts at %d", b.CompactsAt)
	}
	for _, part := range b.Parts {
		fmt.Fprintf(&text, "\n%8d %5.1f%%  %s", part.Tokens, percent(part.Tokens), Line(string(part.Kind), 20))
		for _, item := range part.Items {
			fmt.Fprintf(&text, "\n%8d           %s", item.Tokens, Line(item.Name, 200))
		}
	}
	return text.String()
}
