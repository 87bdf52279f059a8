package session

import (
	"cmp"
	"errors"
	"reflect"
	"slices"

	"github.com/luc-harness/luc/api"
)

// errUnplanned says that a plan has been noted as wanted, and is not made yet.
var errUnplanned = errors.New("the plan is not made yet")

// planner gets plans from a caller for code that holds the session's lock. Making
// a plan reads files and may run git, so it never happens under that lock: the code
// asks, is told errUnplanned, and is run again once the plan is there.
type planner struct {
	caller Caller
	wanted []*wantedPlan
}

type wantedPlan struct {
	turnID  string
	session api.Session
	options api.TurnOptions
	// missingRoute, if set, is the route that the caller lacks.
	missingRoute *api.Route

	plan Plan
	err  error
}

// changeWithPlans is change for a function that needs plans. While p.behind(), fn
// must do nothing that it may not do twice.
func (r *recorder) changeWithPlans(caller Caller, fn func(p *planner) error) error {
	p := &planner{caller: caller}
	for {
		last, err := r.withState(func() error { return fn(p) })
		if p.behind() {
			p.makePlans()
			continue
		}
		if commitErr := last.wait(); commitErr != nil {
			return commitErr
		}
		return err
	}
}

// behind reports whether a plan was asked for that is not made yet.
func (p *planner) behind() bool {
	return slices.ContainsFunc(p.wanted, func(w *wantedPlan) bool { return errors.Is(w.err, errUnplanned) })
}

func (p *planner) makePlans() {
	for _, w := range p.wanted {
		switch {
		case !errors.Is(w.err, errUnplanned):
		case w.missingRoute != nil:
			w.plan, w.err = p.caller.PlanWithoutModel(w.session, w.options, *w.missingRoute)
		default:
			w.plan, w.err = p.caller.Plan(w.session, w.options)
		}
	}
}

// get returns a plan that was made for the session as it is now. No plan is given
// out for two turns, so turnID tells those apart that are otherwise alike.
func (p *planner) get(turnID string, s api.Session, options api.TurnOptions, missingRoute *api.Route) (Plan, error) {
	for _, w := range p.wanted {
		if w.turnID == turnID && sameSettings(w.session, s) && reflect.DeepEqual(w.options, options) &&
			(w.missingRoute == nil) == (missingRoute == nil) {
			return w.plan, w.err
		}
	}
	p.wanted = append(p.wanted, &wantedPlan{turnID: turnID, session: s, options: options, missingRoute: missingRoute, err: errUnplanned})
	return Plan{}, errUnplanned
}

func sameSettings(a, b api.Session) bool {
	return a.Cwd == b.Cwd && a.PermissionMode == b.PermissionMode && a.Approvals == b.Approvals && a.Effort == b.Effort &&
		a.MaxTurns == b.MaxTurns
}

// plan prepares a turn. turnID is empty for one that has no id yet.
func (p *planner) plan(st *state, turnID string, options api.TurnOptions) (Plan, error) {
	options.Model = cmp.Or(options.Model, st.model)
	plan, err := p.get(turnID, st.summary, options, nil)
	was := st.last.started.Model
	if err == nil && options.Model == was && was != "" && plan.Route.Model != was {
		err = api.Errorf(api.CodeNoProvider,
			"the session was using %s, whose provider is no longer set up; set it up again, or name another model", was)
	}
	return plan, err
}

// planOn prepares a turn that must keep to the route that it was stored with.
func (p *planner) planOn(route api.Route, st *state, turnID string, options api.TurnOptions) (Plan, error) {
	options.Model = route.Model
	plan, err := p.plan(st, turnID, options)
	if err == nil && plan.Route != route {
		err = api.Errorf(api.CodeNoProvider,
			"the turn was using %s at %s, and this environment points to %s; "+
				"go on from the environment that started it, or name a model to switch",
			route.Model, route.Endpoint, plan.Route.Endpoint)
	}
	return plan, err
}
