package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/adapters/tools/cron"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/engine/session"
	"github.com/luc-harness/luc/rpc/server"
	"github.com/luc-harness/luc/rpc/wire"
)

// scheduledRuns is the cron.Runner: it starts sessions with no client behind them.
type scheduledRuns struct{ *services }

// caller has only what any daemon has, so that a schedule which runs today also
// runs after a restart.
func (r scheduledRuns) caller() *caller {
	env := maps.Clone(r.env)
	maps.DeleteFunc(env, func(name, _ string) bool { return !wire.DaemonKeeps(name) })
	return &caller{services: r.services, name: "schedule", env: env, umask: disk.DefaultUmask}
}

func optionsOf(s api.ScheduleSpec) api.TurnOptions {
	o := api.TurnOptions{Model: s.Model, MaxTurns: s.MaxTurns, MaxCostUSD: s.MaxCostUSD, TimeoutMS: s.TimeoutMS, Permissions: s.Permissions, EndProcesses: true}
	o.PermissionMode, _ = s.PermissionMode.Canonical()
	o.Approvals = cmp.Or(s.Approvals, api.ApprovalsDeny)
	return o
}

// rehearse returns the session that a run would be, and its model, or why it could not start.
func (r scheduledRuns) rehearse(s api.ScheduleSpec) (created api.SessionCreated, model string, err error) {
	c := r.caller()
	if created, err = c.newSession(api.CreateParams{Cwd: s.Cwd, Model: s.Model, Trust: s.Trust}, api.OriginSchedule); err != nil {
		return created, "", err
	}
	plan, err := c.Plan(api.Session{Cwd: created.Cwd, Workspace: created.Workspace, PermissionMode: created.PermissionMode}, optionsOf(s))
	if api.CodeOf(err) == api.CodeNoProvider {
		err = api.Errorf(api.CodeNoProvider, "a schedule runs without any client's environment, and no stored credential could run %s; store a key with `luc auth set PROVIDER`, or set the provider up in config.yaml", cmp.Or(s.Model, "it"))
	}
	return created, plan.Route.Model, err
}

func (r scheduledRuns) Start(_ context.Context, s api.ScheduleSpec, key string) (sessionID string, err error) {
	created, _, err := r.rehearse(s)
	if err != nil {
		return "", err
	}
	created.IdempotencyKey = key
	summary, err := r.sessions.Create(created)
	if err != nil {
		return "", err
	}
	return summary.ID, r.sessions.With(summary.ID, func(run *session.Session) error {
		_, err := run.Start(session.Request{Caller: r.caller(), Options: optionsOf(s), Key: key}, session.Prompt{Input: api.Input{Text: s.Prompt}})
		return err
	})
}

func (r scheduledRuns) Busy(sessionID string) bool {
	s, err := r.summaryOf(sessionID)
	return err == nil && s.Status != api.StatusIdle
}

// scheduleMethods keep the schedules.
type scheduleMethods struct{ *caller }

func (m scheduleMethods) create(_ *server.Call, spec api.ScheduleSpec) (none api.Schedule, err error) {
	if spec, err = cron.Complete(spec, m.env.get); err != nil {
		return none, err
	}
	if spec.Cwd, _, err = m.locate(spec.Cwd); err != nil {
		return none, err
	}
	if _, spec.Model, err = (scheduledRuns{m.services}).rehearse(spec); err != nil {
		return none, err
	}
	if t, err := m.termsAt(spec.Cwd); err == nil {
		spec.Prompt = t.secrets.Redact(spec.Prompt)
	}
	return m.scheduler.Create(spec)
}

func (m scheduleMethods) list(*server.Call, api.Empty) (api.Schedules, error) {
	all, err := m.scheduler.List()
	for _, s := range all.Schedules {
		for i, run := range s.Runs {
			ended := m.lastEnd(run.SessionID)
			s.Runs[i].Status = ended.Status
			s.Runs[i].Error = ended.Error
		}
	}
	return all, err
}

// lastEnd returns how an idle session's last turn ended, without loading the session.
func (s *services) lastEnd(sessionID string) (ended api.TurnEnded) {
	if sessionID == "" {
		return ended
	}
	summary, err := s.store.Find(sessionID)
	if err != nil || summary.Status != api.StatusIdle {
		return ended
	}
	const tail = 16 // few events follow the end of a turn
	events, _ := s.store.Read(sessionID, summary.LastSeq-min(summary.LastSeq, tail), tail)
	for _, encoded := range events {
		var event api.Event
		_ = json.Unmarshal(encoded, &event) // the store has checked it
		payload, _ := event.Payload()
		if end, isEnd := payload.(api.TurnEnded); isEnd {
			ended = end
		}
	}
	return ended
}

func (m scheduleMethods) delete(_ *server.Call, p api.ScheduleRef) (api.Empty, error) {
	return api.Empty{}, m.scheduler.Delete(p.Name)
}

func (m scheduleMethods) run(call *server.Call, p api.ScheduleRef) (api.Run, error) {
	return m.scheduler.Fire(call.Context, p.Name)
}

// ownSchedules is the cron.Service of a session, whose runs may do no more than it may now.
type ownSchedules struct {
	*cron.Scheduler
	patron patron
}

func (p patron) schedules() cron.Service { return ownSchedules{p.caller.scheduler, p} }

func (o ownSchedules) List() (api.Schedules, error) {
	return scheduleMethods{&o.patron.caller}.list(nil, api.Empty{})
}

func (o ownSchedules) Create(spec api.ScheduleSpec) (api.Schedule, error) {
	s, options := o.patron.session, o.patron.options
	spec.Cwd, spec.Model, spec.Permissions = s.Cwd, s.Model, options.Permissions
	spec.MaxTurns, spec.MaxCostUSD, spec.TimeoutMS = options.MaxTurns, options.MaxCostUSD, options.TimeoutMS
	if spec.PermissionMode, spec.Trust = s.PermissionMode, false; s.Worktree != nil {
		spec.Cwd = s.Worktree.FromCwd
	}
	return scheduleMethods{&o.patron.caller}.create(nil, spec)
}
