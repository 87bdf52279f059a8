package e2e

import (
	"testing"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/strain"
)

// lucbench has all the trials.
func TestUnderAMemoryCapLimitsLeaveANeighbourRunning(t *testing.T) {
	t.Parallel()
	luc := binary
	if raceEnabled { // the race detector's own memory would not fit
		var err error
		luc, err = rig.Build(t.TempDir(), false)
		must(t, err)
	}
	for _, trial := range strain.Trials() {
		if !trial.Quick {
			continue
		}
		t.Run(trial.Name, func(t *testing.T) {
			result, err := trial.Run(t.Context(), luc)
			must(t, err)
			t.Logf("%+v", result)
		})
	}
}
