// Package chaos drives a real luc through seeded random prompts, steering,
// answers, cancels, attachments and kill -9, and checks what luc promises:
// nothing seen is lost, nothing runs twice, no process is left, and every
// session can go on. Plain sessions have only the model's calls, and the strictest
// audit. Mixed ones add the user's commands, skills, hooks, subagents and --verify.
//
// The seed fixes the actions; where each lands in a turn is up to the scheduler.
package chaos

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
	"github.com/luc-harness/luc/cmd/internal/rig"
	"github.com/luc-harness/luc/cmd/internal/scripted"
)

const (
	sessionsAtOnce = 3 // of each sort
	// crashesPerRound bounds the histories: each round has sessions of its own.
	crashesPerRound = 20
)

// Report counts what a run went through.
type Report struct {
	Crashes, Sessions, Turns, EventsSeen, Commands, Approvals, Queued, Interrupted, Visits, Retries, Reloads int

	// These are of mixed sessions. Effects counts the side effects by their kind.
	Subagents, Expansions, StopBlocks int
	Effects                           map[string]int
}

// Run crashes the daemon so many times. Its error lists every broken promise.
func Run(ctx context.Context, luc string, seed uint64, crashes int, environ ...string) (Report, error) {
	return onStage(ctx, luc, seed, environ, func(s stage) (err error) {
		s.workshop, err = newWorkshop(ctx, s.world, s.client)
		for s.report.Crashes < crashes && err == nil {
			todo := min(crashesPerRound, crashes-s.report.Crashes)
			err = s.play(ctx, sessionsAtOnce, 5*time.Minute, func(ctx context.Context, r *round) error {
				err := r.createMixed(ctx, sessionsAtOnce)
				for i := 0; i < todo && err == nil; i++ {
					err = r.actThenCrash(ctx)
				}
				return err
			})
		}
		return err
	})
}

// stage is what the rounds of a run share.
type stage struct {
	world  *rig.World
	client *sdk.Client
	model  *model
	rng    *rand.Rand
	report *Report
	// workshop is empty in a run without mixed sessions.
	workshop workshop
}

func onStage(ctx context.Context, luc string, seed uint64, environ []string, run func(stage) error) (report Report, err error) {
	m := newModel(seed)
	w, err := rig.New(luc, scripted.Anthropic, m.reply)
	if err != nil {
		return report, err
	}
	w = w.With(environ...)
	defer func() { err = errors.Join(err, m.refusals(), w.Close()) }()
	client, err := sdk.Dial(ctx, w.Options())
	if err != nil {
		return report, err
	}
	defer client.Close()
	report.Effects = map[string]int{}
	err = run(stage{world: w, client: client, model: m, rng: rand.New(rand.NewPCG(seed, 0)), report: &report})
	return report, err
}

// round is the life of some sessions.
type round struct {
	stage
	sessions []*witness
	mixed    []*witness
	watching sync.WaitGroup
}

// play makes sessions, lets act loose on them, and audits them.
func (s stage) play(ctx context.Context, sessions int, limit time.Duration, act func(context.Context, *round) error) error {
	r := &round{stage: s}
	ctx, stop := context.WithTimeout(ctx, limit)
	defer r.watching.Wait()
	defer stop()
	if _, err := newLifeline(r.world.Repo); err != nil {
		return err
	}
	for i := range sessions {
		s, err := sdk.Call(ctx, r.client, api.SessionCreate, api.CreateParams{PermissionMode: []api.PermissionMode{api.ModeDefault, api.ModeAuto}[i%2]})
		if err != nil {
			return err
		}
		w := newWitness(s.ID)
		r.sessions = append(r.sessions, w)
		r.watching.Go(func() { w.watch(ctx, r.client, 0, -1) })
	}
	if err := act(ctx, r); err != nil {
		return err
	}
	var errs []error
	for _, w := range r.sessions {
		errs = append(errs, r.finish(ctx, w))
	}
	return errors.Join(append(errs, r.finishMixed(ctx))...)
}

// actThenCrash leaves its last action in flight.
func (r *round) actThenCrash(ctx context.Context) error {
	if len(r.mixed) > 0 {
		if err := r.stir(ctx); err != nil {
			return err
		}
	}
	for range r.rng.IntN(10) {
		if err := r.action(ctx)(); err != nil {
			return err
		}
		r.pause(4 * time.Millisecond)
	}
	last, result := r.action(ctx), make(chan error, 1)
	go func() { result <- last() }()
	r.pause(3 * time.Millisecond)
	doomed, err := newLifeline(r.world.Repo)
	if err != nil {
		return err
	}
	for killed := false; !killed; { // the watchers start a daemon if there is none yet
		if killed, err = r.world.Kill(ctx); err != nil {
			return err
		}
	}
	r.report.Crashes++
	return errors.Join(doomed.awaitEnd(), <-result)
}

func (r *round) pause(most time.Duration) { time.Sleep(time.Duration(r.rng.Int64N(int64(most)))) }

// action draws all its randomness before it runs.
func (r *round) action(ctx context.Context) func() error {
	w, draw, text := r.sessions[r.rng.IntN(len(r.sessions))], r.rng.IntN(1000), fmt.Sprintf("prompt-%x", r.rng.Uint64())
	switch kind := r.rng.IntN(20); {
	case kind < 4:
		return func() error { return r.prompt(ctx, w, text, api.BusyQueue) }
	case kind < 6:
		return func() error { return r.prompt(ctx, w, text, api.BusySteer) }
	case kind < 13:
		return func() error {
			return r.answer(ctx, w, []api.Decision{api.Allow, api.Allow, api.Allow, api.Deny}[draw%4])
		}
	case kind < 17:
		return func() error {
			_, err := sdk.Call(ctx, r.client, api.TurnResume, api.ResumeParams{SessionRef: w.ref})
			return unless(err, api.CodeBusy, api.CodeInvalidParams)
		}
	case kind < 18:
		return func() error {
			_, err := sdk.Call(ctx, r.client, api.TurnCancel, api.CancelParams{SessionRef: w.ref})
			return err
		}
	}
	return func() error {
		after := uint64(draw) % (w.lastSeen() + 1)
		r.report.Visits++
		r.watching.Go(func() {
			visit, leave := context.WithTimeout(ctx, time.Duration(1+draw)*10*time.Millisecond)
			defer leave()
			w.watch(visit, r.client, after, 1+draw)
		})
		return nil
	}
}

func unless(err error, expected ...api.Code) error {
	if slices.Contains(expected, api.CodeOf(err)) {
		return nil
	}
	return err
}

func (r *round) prompt(ctx context.Context, w *witness, text string, whenBusy api.WhenBusy) error {
	_, err := sdk.Call(ctx, r.client, api.TurnStart, api.StartParams{SessionRef: w.ref, Prompt: text, WhenBusy: whenBusy})
	w.prompts = append(w.prompts, text)
	return err
}

func (r *round) answer(ctx context.Context, w *witness, decision api.Decision) error {
	pending, err := sdk.Call(ctx, r.client, api.ApprovalList, api.ApprovalFilter{SessionID: w.ref.SessionID})
	if err != nil || len(pending.Approvals) == 0 {
		return err
	}
	id := pending.Approvals[0].ApprovalID
	if _, err = sdk.Call(ctx, r.client, api.ApprovalAnswer, api.ApprovalAnswerParams{ApprovalID: id, Decision: decision}); err == nil {
		w.answers[id] = decision
	}
	return unless(err, api.CodeAlreadyAnswered)
}

// finish has the session work off its queue and one more prompt, and audits it.
func (r *round) finish(ctx context.Context, w *witness) error {
	last := lastPrompt + w.ref.SessionID
	if err := r.prompt(ctx, w, last, api.BusyQueue); err != nil {
		return err
	}
	for {
		s, err := sdk.Call(ctx, r.client, api.SessionGet, w.ref)
		if err = errors.Join(err, r.answer(ctx, w, api.Allow)); err != nil {
			return fmt.Errorf("session %s does not go on (%s, %d queued): %w", w.ref.SessionID, s.Status, s.Queued, err)
		}
		if s.Status == api.StatusIdle && s.Queued == 0 {
			break
		}
		time.Sleep(time.Millisecond)
	}
	a := newAudit(r.report)
	for event, err := range r.client.History(ctx, w.ref.SessionID) {
		if err != nil {
			return err
		}
		a.read(event)
	}
	ran, err := os.ReadFile(filepath.Join(r.world.Repo, runsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := a.conclude(w, r.model.shown(last), strings.Fields(string(ran))); err != nil {
		return fmt.Errorf("session %s: %w", w.ref.SessionID, err)
	}
	_, err = sdk.Call(ctx, r.client, api.SessionClose, w.ref)
	return err
}
