// Package chaos drives a real luc through seeded random prompts, steering,
// answers, cancels, attachments and kill -9, and checks what luc promises:
// nothing seen is lost, nothing runs twice, no process is left, and every
// session can go on. Plain sessions have only the model's calls, and the strictest
// audit. Mixed sessions add the user's commands, skills, hooks, subagents and --verify.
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
	// sessionsAtOnce is the number of plain sessions in a round, and also of mixed sessions.
	sessionsAtOnce = 3
	// crashesPerRound bounds the histories: each round has sessions of its own.
	crashesPerRound = 20
)

// Report counts what a run went through.
type Report struct {
	Crashes, Sessions, Turns, EventsSeen int
	// Commands counts the model's commands that ran, and Interrupted the calls that a crash cut off.
	Commands, Interrupted      int
	Approvals, Queued, Retries int
	// Visits counts the clients that attached for a while and left.
	Visits int

	// The rest are about mixed sessions. Effects counts the side effects by their kind.
	Subagents, Expansions, StopBlocks int
	Effects                           map[string]int
}

// Run crashes the daemon the given number of times. Its error lists every broken promise.
func Run(ctx context.Context, luc string, seed uint64, crashes int, environ ...string) (report Report, err error) {
	m := newModel(seed)
	world, err := rig.New(luc, scripted.Anthropic, m.reply)
	if err != nil {
		return Report{}, err
	}
	world = world.With(environ...)
	defer func() { err = errors.Join(err, m.refusals(), world.Close()) }()
	client, err := sdk.Dial(ctx, world.Options())
	if err != nil {
		return Report{}, err
	}
	defer client.Close()
	dir, err := newMixedDir(ctx, world, client)
	if err != nil {
		return Report{}, err
	}
	report.Effects = map[string]int{}
	rng := rand.New(rand.NewPCG(seed, 0))
	for report.Crashes < crashes {
		r := &round{world: world, client: client, model: m, rng: rng, report: &report, mixedDir: dir}
		if err := r.run(ctx, min(crashesPerRound, crashes-report.Crashes)); err != nil {
			return report, err
		}
	}
	return report, nil
}

// round is a set of sessions, from their creation to their audit.
type round struct {
	// All rounds of a run share these.
	world    *rig.World
	client   *sdk.Client
	model    *model
	rng      *rand.Rand
	report   *Report
	mixedDir mixedDir

	sessions []*session
	mixed    []*session
	watching sync.WaitGroup
}

// run creates the sessions, crashes the daemon the given number of times, and audits the sessions.
func (r *round) run(ctx context.Context, crashes int) error {
	ctx, stop := context.WithTimeout(ctx, 5*time.Minute)
	defer r.watching.Wait()
	defer stop()
	if _, err := rotateOrphanProbe(r.world.Repo); err != nil {
		return err
	}
	for i := range sessionsAtOnce {
		mode := []api.PermissionMode{api.ModeDefault, api.ModeAuto}[i%2]
		sess, err := r.createSession(ctx, api.CreateParams{PermissionMode: mode})
		if err != nil {
			return err
		}
		r.sessions = append(r.sessions, sess)
	}
	if err := r.createMixed(ctx, sessionsAtOnce); err != nil {
		return err
	}
	for range crashes {
		if err := r.actThenCrash(ctx); err != nil {
			return err
		}
	}
	var errs []error
	for _, sess := range r.sessions {
		errs = append(errs, r.finish(ctx, sess))
	}
	return errors.Join(append(errs, r.finishMixed(ctx))...)
}

// createSession creates a session, with a client that watches it until ctx is done.
func (r *round) createSession(ctx context.Context, params api.CreateParams) (*session, error) {
	created, err := sdk.Call(ctx, r.client, api.SessionCreate, params)
	if err != nil {
		return nil, err
	}
	sess := newSession(created.ID)
	r.watching.Go(func() { sess.watch(ctx, r.client, 0, -1) })
	return sess, nil
}

// actThenCrash takes some random actions, and kills the daemon while the last is in flight.
func (r *round) actThenCrash(ctx context.Context) error {
	if err := r.driveMixed(ctx); err != nil {
		return err
	}
	for range r.rng.IntN(10) {
		if err := r.randomAction(ctx)(); err != nil {
			return err
		}
		r.pause(4 * time.Millisecond)
	}
	last, result := r.randomAction(ctx), make(chan error, 1)
	go func() { result <- last() }()
	r.pause(3 * time.Millisecond)
	probe, err := rotateOrphanProbe(r.world.Repo)
	if err != nil {
		return err
	}
	for killed := false; !killed; { // If no daemon is running yet, the watching clients start one.
		killed, err = r.world.Kill(ctx)
		if err != nil {
			return err
		}
	}
	r.report.Crashes++
	return errors.Join(probe.waitForExits(), <-result)
}

func (r *round) pause(most time.Duration) { time.Sleep(time.Duration(r.rng.Int64N(int64(most)))) }

// randomAction picks an action. All randomness is drawn now, so the action may run on another goroutine.
func (r *round) randomAction(ctx context.Context) func() error {
	sess := r.sessions[r.rng.IntN(len(r.sessions))]
	draw := r.rng.IntN(1000)
	text := fmt.Sprintf("prompt-%x", r.rng.Uint64())
	switch kind := r.rng.IntN(20); {
	case kind < 4:
		return func() error { return r.prompt(ctx, sess, text, api.BusyQueue) }
	case kind < 6:
		return func() error { return r.prompt(ctx, sess, text, api.BusySteer) }
	case kind < 13:
		return func() error {
			return r.answer(ctx, sess, []api.Decision{api.Allow, api.Allow, api.Allow, api.Deny}[draw%4])
		}
	case kind < 17:
		return func() error {
			_, err := sdk.Call(ctx, r.client, api.TurnResume, api.ResumeParams{SessionRef: sess.ref})
			return ignoreCodes(err, api.CodeBusy, api.CodeInvalidParams)
		}
	case kind < 18:
		return func() error {
			_, err := sdk.Call(ctx, r.client, api.TurnCancel, api.CancelParams{SessionRef: sess.ref})
			return err
		}
	}
	return func() error {
		after := uint64(draw) % (sess.lastSeen() + 1)
		r.report.Visits++
		r.watching.Go(func() {
			visit, leave := context.WithTimeout(ctx, time.Duration(1+draw)*10*time.Millisecond)
			defer leave()
			sess.watch(visit, r.client, after, 1+draw)
		})
		return nil
	}
}

func ignoreCodes(err error, expected ...api.Code) error {
	if slices.Contains(expected, api.CodeOf(err)) {
		return nil
	}
	return err
}

func (r *round) prompt(ctx context.Context, sess *session, text string, whenBusy api.WhenBusy) error {
	_, err := sdk.Call(ctx, r.client, api.TurnStart, api.StartParams{SessionRef: sess.ref, Prompt: text, WhenBusy: whenBusy})
	sess.prompts = append(sess.prompts, text)
	return err
}

func (r *round) answer(ctx context.Context, sess *session, decision api.Decision) error {
	pending, err := sdk.Call(ctx, r.client, api.ApprovalList, api.ApprovalFilter{SessionID: sess.ref.SessionID})
	if err != nil || len(pending.Approvals) == 0 {
		return err
	}
	id := pending.Approvals[0].ApprovalID
	_, err = sdk.Call(ctx, r.client, api.ApprovalAnswer, api.ApprovalAnswerParams{ApprovalID: id, Decision: decision})
	if err == nil {
		sess.answers[id] = decision
	}
	return ignoreCodes(err, api.CodeAlreadyAnswered)
}

// finish lets a plain session complete its queue and one more prompt, and audits it.
func (r *round) finish(ctx context.Context, sess *session) error {
	last := lastPrompt + sess.ref.SessionID
	if err := r.prompt(ctx, sess, last, api.BusyQueue); err != nil {
		return err
	}
	for {
		s, err := sdk.Call(ctx, r.client, api.SessionGet, sess.ref)
		err = errors.Join(err, r.answer(ctx, sess, api.Allow))
		if err != nil {
			return fmt.Errorf("session %s does not go on (%s, %d queued): %w", sess.ref.SessionID, s.Status, s.Queued, err)
		}
		if s.Status == api.StatusIdle && s.Queued == 0 {
			break
		}
		time.Sleep(time.Millisecond)
	}
	a := newAudit(r.report)
	for event, err := range r.client.History(ctx, sess.ref.SessionID) {
		if err != nil {
			return err
		}
		a.read(event)
	}
	ran, err := os.ReadFile(filepath.Join(r.world.Repo, runsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := a.check(sess, r.model.shown(last), strings.Fields(string(ran))); err != nil {
		return fmt.Errorf("session %s: %w", sess.ref.SessionID, err)
	}
	_, err = sdk.Call(ctx, r.client, api.SessionClose, sess.ref)
	return err
}
