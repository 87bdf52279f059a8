package main

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/api/render"
	"github.com/luc-harness/luc/clients/sdk"
)

func usageCommand() *cobra.Command {
	var by, since string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "usage", Short: "Add up the tokens, cache hits and cost of all sessions", Args: argsBetween(0, 0),
		RunE: withClient(func(ctx context.Context, c *sdk.Client, _ []string) error {
			now := time.Now()
			start, err := parseSince(since, now)
			if err != nil {
				return err
			}
			_, offset := now.Zone()
			report, err := sdk.Call(ctx, c, api.UsageSum, api.UsageParams{By: api.UsageKey(by), Since: start, UTCOffset: offset})
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(report)
			}
			return printUsage(by, report)
		}),
	}
	cmd.Flags().StringVar(&by, "by", string(api.ByDay), "print a row for each `unit`: day, project, model or session")
	cmd.Flags().StringVar(&since, "since", "", "count from a `date` such as 2027-01-31, or 7d for the last 7 days (default: all)")
	return jsonFlag(cmd, &asJSON)
}

// parseSince returns the start of a day. 1d is today.
func parseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	number, inDays := strings.CutSuffix(text, "d")
	if days, err := strconv.ParseUint(number, 10, 16); inDays && err == nil && days > 0 {
		return time.Date(now.Year(), now.Month(), now.Day()+1-int(days), 0, 0, 0, 0, now.Location()), nil
	}
	start, err := time.ParseInLocation(time.DateOnly, text, now.Location())
	if err != nil {
		return start, api.Errorf(api.CodeInvalidParams, "--since takes a date such as 2027-01-31, or a number of days such as 7d, not %q", text)
	}
	return start, nil
}

func printUsage(by string, report api.UsageReport) error {
	table := newTable()
	fmt.Fprintf(table, "%s\tREQUESTS\tINPUT\tCACHE WRITE\tCACHE READ\tOUTPUT\tHITS\tMISSES\tCOST\n", strings.ToUpper(by))
	for _, row := range report.Rows {
		printUsageRow(table, row)
	}
	printUsageRow(table, report.Total)
	if err := table.Flush(); err != nil {
		return err
	}
	if unpriced := report.Total.Unpriced; unpriced > 0 {
		fmt.Fprintf(stdout, "+ leaves out requests to models whose price is not known: %d. Set models.NAME.price to count later ones.\n", unpriced)
	}
	return nil
}

func printUsageRow(table io.Writer, row api.UsageRow) {
	misses := strconv.Itoa(row.CacheMisses)
	if row.MissCostUSD > 0 {
		misses += fmt.Sprintf(" ($%.4f)", row.MissCostUSD)
	}
	cost := fmt.Sprintf("$%.4f", row.CostUSD)
	if row.Unpriced > 0 {
		cost += "+"
	}
	u := row.Usage
	fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%.0f%%\t%s\t%s\n", strings.TrimSpace(render.Line(row.Key, 200)+" "+render.Line(row.Label, 30)),
		row.Requests, u.InputTokens, u.CacheWriteTokens, u.CacheReadTokens, u.OutputTokens, 100*row.CacheHitRate, misses, cost)
}
