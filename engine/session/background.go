package session

import (
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/luc-harness/luc/api"
)

// Complete returns a turn's options, completed from those that stay with a background session.
func (ts *Turns) Complete(options api.TurnOptions) (api.TurnOptions, error) {
	rec := ts.recorder
	if rec.feed.current().summary.Origin != api.OriginBackground {
		return options, nil
	}
	_, err := rec.withState(func() error {
		own := rec.state.options
		if rec.state.summary.Effort != "" { // chosen since
			own.Effort = ""
		}
		if rec.state.summary.MaxTurns != 0 {
			own.MaxTurns = 0
		}
		options = overlay(options, own)
		return nil
	})
	return options, err
}

// InBackground reports whether the turn is that of a background session, or of a subagent below one.
func (t *Turn) InBackground() bool {
	family := t.Own().Family
	if len(family.ancestors) == 0 {
		return t.Session.Origin == api.OriginBackground
	}
	top, _ := family.registry.Summary(family.ancestors[0]) // one that is gone has no origin
	return top.Origin == api.OriginBackground
}

// ResumeBackground has the background sessions go on whose turns ended with a daemon. An environment
// is never stored, so it is the caller's. A session whose provider the caller lacks stays as it is.
func (r *Registry) ResumeBackground(caller Caller) error {
	page, err := r.log.Resumable()
	errs := make([]error, len(page))
	var group errgroup.Group
	group.SetLimit(64) // enough for their commits to share a sync
	for i, summary := range page {
		group.Go(func() error {
			r.contain(func() { errs[i] = r.With(summary.ID, func(s *Session) error { return s.Turns.goOn(caller) }) })
			if api.CodeOf(errs[i]) == api.CodeNoProvider {
				errs[i] = nil
			}
			return nil
		})
	}
	_ = group.Wait() // errs has them all
	return errors.Join(append(errs, err)...)
}

func (ts *Turns) goOn(caller Caller) error {
	rec := ts.recorder
	return rec.changeWithPlans(caller, func(p *planner) error {
		if !rec.state.summary.Resumes || !ts.runner.canStart() {
			return nil
		}
		_, err := ts.resumeLast(Request{Caller: caller}, p, rec.state.last.spent())
		return err
	})
}

// stageCancelOfResume keeps a background session from going on by itself. It returns the turn that
// it has recorded to say so, or "".
func (r *runner) stageCancelOfResume(why string) string {
	st := r.recorder.state
	if !st.summary.Resumes || st.turn != nil {
		return ""
	}
	id := newID()
	last := st.last.started
	r.recorder.stage(id, api.TurnStarted{Tools: []string{}, Resumes: st.last.id, Input: last.Input, Options: last.Options, Route: last.Route})
	r.stageCancel(id, why)
	return id
}
