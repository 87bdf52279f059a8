package chaos

import (
	"context"
	"fmt"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// terminalCommand returns a program that appends a line, and then each line that is typed, to runsFile. Neither it
// nor its detached child ends by itself when the terminal closes, so only luc can satisfy the orphan probe.
func terminalCommand(line string) string {
	return fmt.Sprintf(`exec 9<>%s; trap '' HUP TERM; (setsid sleep 30 &) 2>/dev/null; line=%s
while echo "$line" >>%s; printf 'next> '; read -r line; do :; done; sleep 30`, probeFile, line, runsFile)
}

// driveTerminal sometimes has the model start a terminal and type into it. The crash then finds the
// terminal waiting for more, or the turn at any point.
func (r *round) driveTerminal(ctx context.Context, first bool) error {
	text := fmt.Sprintf("prompt-%x", r.rng.Uint64())
	switch draw := r.rng.IntN(8); {
	case draw == 0 || first:
		return r.completeTurn(ctx, r.terminal, text)
	case draw < 3:
		return r.prompt(ctx, r.terminal, text, api.BusyQueue)
	}
	return nil
}

// runningTerminals returns the ids of the terminals that are listed as running.
func (r *round) runningTerminals(ctx context.Context) (ids []string, err error) {
	list, err := sdk.Call(ctx, r.client, api.TaskList, r.terminal.ref)
	for _, task := range list.Tasks {
		if task.Terminal && task.Running() {
			ids = append(ids, task.ID)
		}
	}
	return ids, err
}

// checkTerminalsEnded requires that the terminals from before a crash are no longer listed as running.
func (r *round) checkTerminalsEnded(ctx context.Context, before []string) error {
	r.report.TerminalsKilled += len(before)
	after, err := r.runningTerminals(ctx)
	for _, id := range after {
		if slices.Contains(before, id) {
			return fmt.Errorf("the terminal %s is listed as running after a crash", id)
		}
	}
	return err
}
