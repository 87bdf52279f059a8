package main

import (
	"errors"
	"fmt"

	"github.com/luc-harness/luc/cmd/internal/strain"
)

// limitsUnderACap fails if any trial does. Its figures have no target, since
// they count pages of the database, which the system can drop.
func limitsUnderACap(b *bench) (figures []figure, err error) {
	for _, trial := range strain.Trials() {
		result, trialErr := trial.Run(b.ctx, b.luc)
		if trialErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", trial.Name, trialErr))
		}
		figures = append(figures, figure{
			label: "peak memory: " + trial.Name, value: float64(result.PeakMiB), unit: "MiB",
			note: fmt.Sprintf("%d turns of a neighbour", result.NeighbourTurns),
		})
	}
	return figures, err
}
