package chaos

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// A mixed session works in the mixedDir. It has side effects that are not calls of
// its model: the user's commands, embedded commands, hooks, subagents and --verify.

func (r *round) createMixed(ctx context.Context, count int) error {
	for i := range count {
		mode := []api.PermissionMode{api.ModeAuto, api.ModeAuto, api.ModeDefault}[i%3]
		sess, err := r.createSession(ctx, api.CreateParams{Cwd: string(r.mixedDir), Model: "anthropic/" + mixedModel, PermissionMode: mode})
		if err != nil {
			return err
		}
		r.mixed = append(r.mixed, sess)
	}
	return nil
}

// driveMixed gives each mixed session something to do, and returns just after a side
// effect has begun, which is the worst moment for a crash.
func (r *round) driveMixed(ctx context.Context) error {
	for _, sess := range r.mixed {
		if err := r.advanceMixed(ctx, sess); err != nil {
			return err
		}
	}
	effects := r.rng.IntN(12)
	if r.rng.IntN(5) == 0 {
		effects *= 3 // This lets long chains, such as a skill's, get to their end too.
	}
	const each = 20 * time.Millisecond // The wait needs an end, since all sessions may be idle or waiting for an answer.
	deadline := time.Now().Add(time.Duration(effects) * each)
	for range effects {
		size := r.mixedDir.effectsSize()
		for r.mixedDir.effectsSize() == size && time.Now().Before(deadline) {
			time.Sleep(time.Millisecond)
		}
	}
	return nil
}

// advanceMixed gives one session something to do. Mostly it resumes what a crash interrupted, as `luc -p` would.
func (r *round) advanceMixed(ctx context.Context, sess *session) error {
	s, err := sdk.Call(ctx, r.client, api.SessionGet, sess.ref)
	if err != nil {
		return err
	}
	switch draw := r.rng.IntN(20); {
	case draw == 0:
		_, err := sdk.Call(ctx, r.client, api.TurnCancel, api.CancelParams{SessionRef: sess.ref})
		return err
	case draw == 1:
		return r.prompt(ctx, sess, r.newCause(), api.BusySteer)
	case draw == 2:
		return r.startMixed(ctx, sess)
	case s.Status != api.StatusIdle:
		return r.answer(ctx, sess, api.Allow)
	}
	ended, err := r.lastEnd(ctx, s)
	if err != nil {
		return err
	}
	if ended.Status != api.TurnInterrupted {
		return r.startMixed(ctx, sess)
	}
	_, err = sdk.Call(ctx, r.client, api.TurnResume, api.ResumeParams{SessionRef: sess.ref, TurnID: s.TurnID})
	if api.CodeOf(err) == api.CodeInvalidParams { // The turn cannot be resumed.
		return r.startMixed(ctx, sess)
	}
	return ignoreCodes(err, api.CodeBusy)
}

// lastEnd returns how an idle session's last turn ended.
func (r *round) lastEnd(ctx context.Context, s api.Session) (api.TurnEnded, error) {
	if s.TurnID == "" {
		return api.TurnEnded{}, nil
	}
	return sdk.Call(ctx, r.client, api.TurnWait, api.WaitParams{SessionRef: api.SessionRef{SessionID: s.ID}, TurnID: s.TurnID})
}

// newCause returns a unique word by which a side effect can be traced to its prompt.
func (r *round) newCause() string { return fmt.Sprintf("cause-%x", r.rng.Uint64()) }

func (r *round) startMixed(ctx context.Context, sess *session) error {
	cause := r.newCause()
	p := api.StartParams{SessionRef: sess.ref, Prompt: cause}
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
	for _, sess := range r.mixed {
		if err := r.drainMixed(ctx, sess); err != nil {
			return fmt.Errorf("session %s does not go on: %w", sess.ref.SessionID, err)
		}
	}
	effects := newEffectsAudit(r.report)
	var errs []error
	for _, sess := range r.mixed {
		errs = append(errs, r.auditWithSubagents(ctx, sess, effects))
	}
	lines, err := r.mixedDir.takeEffects()
	return errors.Join(append(errs, err, effects.check(lines))...)
}

// drainMixed sends a last prompt, waits until the session has nothing left to do, and closes it.
func (r *round) drainMixed(ctx context.Context, sess *session) error {
	last, err := sdk.Call(ctx, r.client, api.TurnStart, api.StartParams{SessionRef: sess.ref, Prompt: lastPrompt + sess.ref.SessionID})
	if err != nil {
		return err
	}
	for {
		s, err := sdk.Call(ctx, r.client, api.SessionGet, sess.ref)
		err = errors.Join(err, r.answer(ctx, sess, api.Allow))
		if err != nil {
			return err
		}
		if s.Status == api.StatusIdle && s.Queued == 0 && s.Tasks == 0 {
			break
		}
		time.Sleep(time.Millisecond)
	}
	ended, err := sdk.Call(ctx, r.client, api.TurnWait, api.WaitParams{SessionRef: sess.ref, TurnID: last.TurnID})
	if err != nil {
		return err
	}
	if ended.Status != api.TurnCompleted && ended.Reason != api.ReasonHook { // A subagent's report may prolong the turn.
		return fmt.Errorf("its last turn is %s: %s", ended.Status, ended.Error)
	}
	_, err = sdk.Call(ctx, r.client, api.SessionClose, sess.ref)
	return err
}

func (r *round) auditWithSubagents(ctx context.Context, sess *session, effects *effectsAudit) error {
	a := newAudit(r.report)
	a.mayFail = []api.Reason{api.ReasonCommand, api.ReasonHook, api.ReasonVerify}
	mixed := &mixedAudit{audit: a, effects: effects, subagents: map[string]string{}}
	for event, err := range r.client.History(ctx, sess.ref.SessionID) {
		if err != nil {
			return err
		}
		a.read(event)
		mixed.read(event)
	}
	a.checkSeen(sess)
	var errs []error
	if err := errors.Join(a.faults...); err != nil {
		errs = append(errs, fmt.Errorf("session %s: %w", sess.ref.SessionID, err))
	}
	for _, id := range mixed.subagents {
		if id != "" {
			errs = append(errs, r.auditWithSubagents(ctx, newSession(id), effects))
		}
	}
	return errors.Join(errs...)
}
