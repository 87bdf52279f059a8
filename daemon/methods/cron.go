package methods

import (
	"cmp"
	"context"

	"github.com/luc-harness/luc/adapters/tools/cron"
	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/daemon/resolve"
	"github.com/luc-harness/luc/engine/agent"
	"github.com/luc-harness/luc/engine/session"
)

// Cron keeps the schedules. It is also their cron.Runner, which starts sessions with no
// client behind them.
type Cron struct {
	Scheduler *cron.Scheduler
	Registry  *session.Registry
	Log       session.Log
	Resolver  *resolve.Resolver
	Agents    *agent.Builder
	// Client stands in for one. It has only what any daemon has, so that a schedule which
	// runs today also runs after a restart.
	Client session.ClientEnv
}

// Route implements Group.
func (h *Cron) Route(r Routes) {
	Handle(r, api.CronCreate, func(call Call, spec api.ScheduleSpec) (api.Schedule, error) { return h.For(call.Client).Create(spec) })
	Handle(r, api.CronList, func(call Call, _ api.Empty) (api.Schedules, error) { return h.For(call.Client).List() })
	Handle(r, api.CronDelete, func(_ Call, p api.ScheduleRef) (api.Empty, error) { return api.Empty{}, h.Scheduler.Delete(p.Name) })
	Handle(r, api.CronRun, func(call Call, p api.ScheduleRef) (api.Run, error) { return h.Scheduler.Fire(call.Context, p.Name) })
}

// For returns the schedules as a client uses them.
func (h *Cron) For(client session.ClientEnv) cron.Service {
	return clientSchedules{h.Scheduler, h, client}
}

type clientSchedules struct {
	*cron.Scheduler
	cron   *Cron
	client session.ClientEnv
}

// Create refuses a schedule that could not run now.
func (c clientSchedules) Create(spec api.ScheduleSpec) (api.Schedule, error) {
	spec, err := cron.Complete(spec, c.client.Getenv)
	if err != nil {
		return api.Schedule{}, err
	}
	place, err := resolve.Locate(c.client, spec.Cwd)
	if err != nil {
		return api.Schedule{}, err
	}
	spec.Cwd = place.Cwd
	_, spec.Model, err = c.cron.checkRun(spec)
	if err != nil {
		return api.Schedule{}, err
	}
	if resolved, err := c.cron.Resolver.Resolve(c.client, place, api.TurnOptions{}); err == nil {
		spec.Prompt = resolved.Secrets.Redact(spec.Prompt)
	}
	return c.Scheduler.Create(spec)
}

// List adds how each run ended.
func (c clientSchedules) List() (api.Schedules, error) {
	all, err := c.Scheduler.List()
	for _, s := range all.Schedules {
		for i, run := range s.Runs {
			ended := lastEnd(c.cron.Log, run.SessionID)
			s.Runs[i].Status = ended.Status
			s.Runs[i].Error = ended.Error
		}
	}
	return all, err
}

// lastEnd returns how an idle session's last turn ended, without loading the session.
func lastEnd(log session.Log, sessionID string) api.TurnEnded {
	var ended api.TurnEnded
	summary, err := log.Find(sessionID)
	if err != nil || summary.Status != api.StatusIdle {
		return ended
	}
	const tail = 16 // few events follow the end of a turn
	for event := range session.ReadEvents(log, sessionID, summary.LastSeq-min(summary.LastSeq, tail)) {
		payload, _ := event.Payload() // an event that cannot be read is no end
		if end, isEnd := payload.(api.TurnEnded); isEnd {
			ended = end
		}
	}
	return ended
}

func runOptions(spec api.ScheduleSpec) api.TurnOptions {
	options := api.TurnOptions{
		Model:        spec.Model,
		MaxTurns:     spec.MaxTurns,
		MaxCostUSD:   spec.MaxCostUSD,
		TimeoutMS:    spec.TimeoutMS,
		Permissions:  spec.Permissions,
		Approvals:    cmp.Or(spec.Approvals, api.ApprovalsDeny),
		EndProcesses: true,
	}
	options.PermissionMode, _ = spec.PermissionMode.Canonical()
	return options
}

// checkRun returns the session that a run would be, and its model, or why it could not start.
func (h *Cron) checkRun(spec api.ScheduleSpec) (created api.SessionCreated, model string, err error) {
	created, _, err = newSession(h.Resolver, h.Client, api.CreateParams{
		Cwd:   spec.Cwd,
		Model: spec.Model,
		Trust: spec.Trust,
	}, api.OriginSchedule)
	if err != nil {
		return created, "", err
	}
	s := api.Session{Cwd: created.Cwd, Workspace: created.Workspace, PermissionMode: created.PermissionMode}
	plan, err := h.Agents.Caller(h.Client).Plan(s, runOptions(spec))
	if api.CodeOf(err) == api.CodeNoProvider {
		err = api.Errorf(api.CodeNoProvider, "a schedule runs without any client's environment, and no stored credential could run %s; "+
			"store a key with `luc auth set PROVIDER`, or set the provider up in config.yaml", cmp.Or(spec.Model, "it"))
	}
	return created, plan.Route.Model, err
}

// Start implements cron.Runner.
func (h *Cron) Start(_ context.Context, spec api.ScheduleSpec, key string) (sessionID string, err error) {
	created, _, err := h.checkRun(spec)
	if err != nil {
		return "", err
	}
	created.IdempotencyKey = key
	summary, err := h.Registry.Create(created)
	if err != nil {
		return "", err
	}
	request := session.Request{Caller: h.Agents.Caller(h.Client), Options: runOptions(spec), Key: key}
	return summary.ID, h.Registry.With(summary.ID, func(s *session.Session) error {
		_, err := s.Turns.Start(request, session.Prompt{Input: api.Input{Text: spec.Prompt}})
		return err
	})
}

// Busy implements cron.Runner.
func (h *Cron) Busy(sessionID string) bool {
	s, err := h.Registry.Summary(sessionID)
	return err == nil && s.Status != api.StatusIdle
}
