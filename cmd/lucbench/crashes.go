package main

import (
	"fmt"

	"github.com/luc-harness/luc/cmd/internal/chaos"
)

// manyCrashes fails on any broken promise, so its figure can only be zero.
func manyCrashes(b *bench) ([]figure, error) {
	const seed, crashes = 1, 1000
	r, err := chaos.Run(b.ctx, b.luc, seed, crashes)
	return []figure{{
		label: fmt.Sprintf("%d `kill -9`: events lost, commands or hooks repeated, orphans, stuck sessions", r.Crashes), unit: "of each",
		note: fmt.Sprintf("%d events seen, %d commands, %d approvals, %d queued prompts, %d calls interrupted, %d subagents, %d expansions; side effects by kind: %v",
			r.EventsSeen, r.Commands, r.Approvals, r.Queued, r.Interrupted, r.Subagents, r.Expansions, r.Effects),
	}}, err
}
