package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

// killDuring runs a command, and kills the daemon after a while. The while only chooses the point: any must do.
func (w *world) killDuring(while time.Duration, args ...string) {
	w.t.Helper()
	w.luc(0, "sessions", "list")
	wait := rig.Start(w.Command(args...))
	<-time.After(while)
	w.kill()
	wait()
}

// timed runs a command, and returns how long it took.
func (w *world) timed(args ...string) time.Duration {
	w.t.Helper()
	began := time.Now()
	w.luc(0, args...)
	return time.Since(began)
}

func TestATaskSurvivesAKillAtAnyPointOfItsLife(t *testing.T) {
	t.Parallel()
	const work = "mkdir -p many; for i in $(seq 40); do echo $i >many/$i; done; rm -f NOTES.txt; seq 0 30 >src/a.txt; echo WORKED"
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			w := scriptedWorld(t, scripted.Anthropic, func(r *scripted.Request) reply {
				if c, _ := r.Parse(); strings.Contains(said(c), "WORKED") {
					return say("done")
				}
				return calls(bash(work))
			}).project()
			w.configure("worktree: {setup: 'echo lock >lock; mkdir -p build', copy: [.env]}")
			startArgs := func(name string) []string {
				return []string{"start", "-n", name, "--idempotency-key", name, "--with-changes", "--permission-mode", "auto", "go"}
			}

			// A task without kills gives the expected trees, and how long each step takes here.
			before := w.treeState()
			w.luc(0, "sessions", "list")
			starting := w.timed(startArgs("calm")...) + w.timed("wait", "calm")
			applying := w.timed("apply", "calm")
			after := w.treeState()
			undoing := w.timed("undo", "calm")
			discarding := w.timed("discard", "calm")

			for round := range 3 {
				name := fmt.Sprint("task", round)
				within := func(d time.Duration) time.Duration { return time.Duration(random.Float64() * float64(d)) }
				w.killDuring(within(starting), startArgs(name)...)
				w.luc(0, startArgs(name)...)
				if ended := w.Run("wait", name); ended.Code != 0 {
					has(t, ended.Stderr, "was cut off")
					w.luc(0, "resume", name)
				}
				equal(t, "the checkout after the start", w.treeState(), before)

				// Each step is either done or not begun, and can then be repeated.
				for _, step := range []struct {
					command, from, to string
					takes             time.Duration
				}{{"apply", before, after, applying}, {"undo", after, before, undoing}} {
					w.killDuring(within(step.takes), step.command, name)
					w.task(name)
					if w.treeState() == step.from {
						w.luc(0, step.command, name)
					}
					equal(t, "the checkout after "+step.command, w.treeState(), step.to)
				}

				w.killDuring(within(discarding), "discard", name)
				w.luc(0, "discard", name)
				equal(t, "leftovers", w.leftovers(), "")
				w.luc(0, "apply", name)
				equal(t, "the saved work", w.treeState(), after)
				w.luc(0, "undo", name)
			}
		})
	}
}
