package chaos

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// A mixed session works in the workshop. It has side effects that are not calls of
// its model: the user's commands, embedded ones, hooks, subagents and --verify.

func (r *round) createMixed(ctx context.Context, count int) error {
	for i := range count {
		mode := []api.PermissionMode{api.ModeAuto, api.ModeAuto, api.ModeDefault}[i%3]
		s, err := sdk.Call(ctx, r.client, api.SessionCreate, api.CreateParams{Cwd: string(r.workshop), Model: "anthropic/" + mixedModel, PermissionMode: mode})
		if err != nil {
			return err
		}
		w := newWitness(s.ID)
		r.mixed = append(r.mixed, w)
		r.watching.Go(func() { w.watch(ctx, r.client, 0, -1) })
	}
	return nil
}

// stir gives each mixed session something to do, and returns just after a side
// effect has begun, which is the worst moment for a crash.
func (r *round) stir(ctx context.Context) error {
	for _, w := range r.mixed {
		if err := r.occupy(ctx, w); err != nil {
			return err
		}
	}
	effects := r.rng.IntN(12)
	if r.rng.IntN(5) == 0 {
		effects *= 3 // so that long chains, such as a skill's, get to their end too
	}
	const each = 20 * time.Millisecond // all may be idle, or waiting for an answer
	deadline := time.Now().Add(time.Duration(effects) * each)
	for range effects {
		for size := r.workshop.size(); size == r.workshop.size() && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
	}
	return nil
}

// occupy mostly goes on with what a crash interrupted, as `luc -p` would.
func (r *round) occupy(ctx context.Context, w *witness) error {
	s, err := sdk.Call(ctx, r.client, api.SessionGet, w.ref)
	if err != nil {
		return err
	}
	switch draw := r.rng.IntN(20); {
	case draw == 0:
		_, err := sdk.Call(ctx, r.client, api.TurnCancel, api.CancelParams{SessionRef: w.ref})
		return err
	case draw == 1:
		return r.prompt(ctx, w, r.newCause(), api.BusySteer)
	case draw == 2:
		return r.startMixed(ctx, w)
	case s.Status != api.StatusIdle:
		return r.answer(ctx, w, api.Allow)
	}
	ended, err := r.lastEnd(ctx, s)
	if err != nil {
		return err
	}
	if ended.Status != api.TurnInterrupted {
		return r.startMixed(ctx, w)
	}
	_, err = sdk.Call(ctx, r.client, api.TurnResume, api.ResumeParams{SessionRef: w.ref, TurnID: s.TurnID})
	if api.CodeOf(err) == api.CodeInvalidParams { // it cannot be resumed
		return r.startMixed(ctx, w)
	}
	return unless(err, api.CodeBusy)
}

// lastEnd returns how an idle session's last turn ended.
func (r *round) lastEnd(ctx context.Context, s api.Session) (api.TurnEnded, error) {
	if s.TurnID == "" {
		return api.TurnEnded{}, nil
	}
	return sdk.Call(ctx, r.client, api.TurnWait, api.WaitParams{SessionRef: api.SessionRef{SessionID: s.ID}, TurnID: s.TurnID})
}

func (r *round) newCause() string { return fmt.Sprintf("cause-%x", r.rng.Uint64()) }

func (r *round) startMixed(ctx context.Context, w *witness) error {
	cause := r.newCause()
	p := api.StartParams{SessionRef: w.ref, Prompt: cause}
	switch r.rng.IntN(7) {
	case 0:
		p.Prompt = "/shell sh effect.sh shell " + cause
	case 1:
		p.Prompt = "/two-commands " + cause
	case 2:
		p.Prompt = "/two-steps " + cause
	case 3:
		p.Verify = "sh effect.sh verify " + cause
	case 4, 5:
		p.Verify = "sh effect.sh verify " + cause + "; false"
	}
	_, err := sdk.Call(ctx, r.client, api.TurnStart, p)
	return err
}

// finishMixed has each mixed session answer one more prompt, and audits them and
// their subagents against the side effects.
func (r *round) finishMixed(ctx context.Context) error {
	if len(r.mixed) == 0 {
		return nil
	}
	for _, w := range r.mixed {
		if err := r.workOff(ctx, w); err != nil {
			return fmt.Errorf("session %s does not go on: %w", w.ref.SessionID, err)
		}
	}
	ledger := newLedger(r.report)
	var errs []error
	for _, w := range r.mixed {
		errs = append(errs, r.auditFamily(ctx, w, ledger))
	}
	effects, err := r.workshop.takeEffects()
	return errors.Join(append(errs, err, ledger.conclude(effects))...)
}

func (r *round) workOff(ctx context.Context, w *witness) error {
	last, err := sdk.Call(ctx, r.client, api.TurnStart, api.StartParams{SessionRef: w.ref, Prompt: lastPrompt + w.ref.SessionID})
	if err != nil {
		return err
	}
	for {
		s, err := sdk.Call(ctx, r.client, api.SessionGet, w.ref)
		if err = errors.Join(err, r.answer(ctx, w, api.Allow)); err != nil {
			return err
		}
		if s.Status == api.StatusIdle && s.Queued == 0 && s.Tasks == 0 {
			break
		}
		time.Sleep(time.Millisecond)
	}
	ended, err := sdk.Call(ctx, r.client, api.TurnWait, api.WaitParams{SessionRef: w.ref, TurnID: last.TurnID})
	if err != nil {
		return err
	}
	if ended.Status != api.TurnCompleted && ended.Reason != api.ReasonHook { // a subagent's report may prolong it
		return fmt.Errorf("its last turn is %s: %s", ended.Status, ended.Error)
	}
	_, err = sdk.Call(ctx, r.client, api.SessionClose, w.ref)
	return err
}

func (r *round) auditFamily(ctx context.Context, w *witness, ledger *ledger) error {
	a := newAudit(r.report)
	a.mayFail = []api.Reason{api.ReasonCommand, api.ReasonHook, api.ReasonVerify}
	counts := &turnCounts{audit: a, ledger: ledger, subagents: map[string]string{}}
	for event, err := range r.client.History(ctx, w.ref.SessionID) {
		if err != nil {
			return err
		}
		a.read(event)
		counts.read(event)
	}
	a.checkSeen(w)
	var errs []error
	if err := errors.Join(a.faults...); err != nil {
		errs = append(errs, fmt.Errorf("session %s: %w", w.ref.SessionID, err))
	}
	for _, id := range counts.subagents {
		if id != "" {
			errs = append(errs, r.auditFamily(ctx, newWitness(id), ledger))
		}
	}
	return errors.Join(errs...)
}
