// Package chaos drives a real luc through seeded random prompts, steering,
// answers, cancels, attachments and kill -9, and checks what luc promises:
// nothing seen is lost, nothing runs twice, no process is left, and every
// session can go on. Plain sessions have only the model's calls, and the strictest
// audit. Mixed sessions add the user's commands, skills, hooks, subagents and --verify.
// Beside them one session undoes and redoes its turns, one types into terminals,
// background tasks come and go, and a board watches them all.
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
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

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

	// Restores counts the undos and redos that were acknowledged, and RestoresCutShort those that took effect without an answer.
	Restores, RestoresCutShort int
	// TerminalsKilled counts the terminals that were running at a crash.
	TerminalsKilled, LinesTyped, BackgroundTasks int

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

	sessions   []*session
	mixed      []*session
	undoer     *undoer
	terminal   *session
	background background
	board      *board
	watching   sync.WaitGroup
}

// run creates the sessions, crashes the daemon the given number of times, and audits the sessions.
func (r *round) run(ctx context.Context, crashes int) error {
	ctx, stop := context.WithTimeout(ctx, 5*time.Minute)
	defer r.watching.Wait()
	defer stop()
	if _, err := rotateOrphanProbe(r.world.Repo); err != nil {
		return err
	}
	if err := r.createSessions(ctx); err != nil {
		return err
	}
	for i := range crashes {
		// These wait for whole turns, so they come before anything that is to be cut off.
		if err := errors.Join(r.addVersion(ctx), r.driveTerminal(ctx, i == 0)); err != nil {
			return err
		}
		if err := r.actThenCrash(ctx); err != nil {
			return err
		}
	}
	var errs []error
	for _, sess := range r.sessions {
		errs = append(errs, r.finish(ctx, sess))
	}
	errs = append(errs, r.finish(ctx, r.terminal), r.finishMixed(ctx), r.finishBackground(ctx))
	_, err := sdk.Call(ctx, r.client, api.SessionClose, r.undoer.ref)
	return errors.Join(append(errs, err, r.checkBoard(ctx))...)
}

func (r *round) createSessions(ctx context.Context) error {
	r.board = &board{rows: map[string]boardRow{}}
	r.watching.Go(func() { r.board.watch(ctx, r.client) })
	for i := range sessionsAtOnce {
		mode := []api.PermissionMode{api.ModeDefault, api.ModeAuto}[i%2]
		sess, err := r.createSession(ctx, api.CreateParams{PermissionMode: mode})
		if err != nil {
			return err
		}
		r.sessions = append(r.sessions, sess)
	}
	var err error
	r.terminal, err = r.createSession(ctx, api.CreateParams{Model: "anthropic/" + terminalModel, PermissionMode: api.ModeAuto})
	if err != nil {
		return err
	}
	r.background.group = fmt.Sprint("round-", r.report.Crashes)
	r.background.dir, err = r.newRepository(map[string]string{"work": ""})
	return errors.Join(err, r.createMixed(ctx, sessionsAtOnce), r.createUndoer(ctx))
}

// newRepository returns a new git repository in which the files are committed.
func (r *round) newRepository(files map[string]string) (string, error) {
	dir, err := os.MkdirTemp(r.world.Dir, "repo")
	if err != nil {
		return "", err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return "", err
		}
	}
	git := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm files")
	git.Dir = dir
	git.Env = r.world.Env
	if out, err := git.CombinedOutput(); err != nil {
		return "", fmt.Errorf("git: %w: %s", err, out)
	}
	return dir, nil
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

// actThenCrash takes some random actions, and kills the daemon while the last are in flight.
func (r *round) actThenCrash(ctx context.Context) error {
	terminals, err := r.runningTerminals(ctx)
	if err != nil {
		return err
	}
	if err := r.driveMixed(ctx); err != nil {
		return err
	}
	var inFlight errgroup.Group
	inFlight.Go(r.backgroundAction(ctx))
	for range r.rng.IntN(10) {
		if err := r.randomAction(ctx)(); err != nil {
			return err
		}
		r.pause(4 * time.Millisecond)
	}
	// Half of the crashes do not wait for the restore, and so follow a mixed session's side effect closely.
	restore := r.startRestore(ctx)
	switch r.rng.IntN(6) {
	case 0:
		<-restore.ended
	case 1, 2:
		r.undoer.waitForFirstWrite(restore)
	}
	inFlight.Go(r.randomAction(ctx))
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
	return errors.Join(probe.waitForExits(), inFlight.Wait(), r.checkRestore(ctx, restore), r.checkTerminalsEnded(ctx, terminals))
}

// eventually repeats a check until it passes. After a minute it returns the check's error.
func eventually(ctx context.Context, check func() error) error {
	deadline := time.Now().Add(time.Minute)
	for {
		err := check()
		if err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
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

// completeTurn sends a prompt, and waits until its turn has completed.
func (r *round) completeTurn(ctx context.Context, sess *session, text string) error {
	started, err := sdk.Call(ctx, r.client, api.TurnStart, api.StartParams{SessionRef: sess.ref, Prompt: text, WhenBusy: api.BusyQueue})
	if err != nil {
		return err
	}
	sess.prompts = append(sess.prompts, text)
	ended, err := sdk.Call(ctx, r.client, api.TurnWait, api.WaitParams{SessionRef: sess.ref, TurnID: started.TurnID})
	if err == nil && ended.Status != api.TurnCompleted {
		err = fmt.Errorf("the turn for %s is %s: %s", text, ended.Status, ended.Error)
	}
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
