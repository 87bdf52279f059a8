package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/luc-harness/luc/cmd/internal/chaos"
)

// lucbench has the long version of this.
func TestRandomInterleavingsKeepThePromises(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			report, err := chaos.Run(t.Context(), binary, seed, 20, detectRaces(t))
			must(t, err)
			t.Logf("%+v", report)
			counts := []int{
				report.EventsSeen, report.Commands, report.Approvals, report.Queued, report.Effects["prompt"], report.Effects["before"],
				report.Restores + report.RestoresCutShort, report.TerminalsKilled, report.LinesTyped, report.BackgroundTasks,
			}
			if slices.Contains(counts, 0) {
				t.Errorf("the run did too little to show anything: %+v", report)
			}
		})
	}
}
