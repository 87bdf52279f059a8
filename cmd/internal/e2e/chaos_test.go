package e2e

import (
	"fmt"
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
			if report.EventsSeen == 0 || report.Commands == 0 || report.Approvals == 0 || report.Queued == 0 || report.Effects["prompt"] == 0 || report.Effects["before"] == 0 {
				t.Errorf("the run did too little to show anything: %+v", report)
			}
		})
	}
}
