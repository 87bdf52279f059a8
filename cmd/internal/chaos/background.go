package chaos

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/luc-harness/luc/api"
	"github.com/luc-harness/luc/clients/sdk"
)

// crashesBeforeGivingUp is how many crashes in a row a background task goes on after by itself.
const crashesBeforeGivingUp = 5

// background is a round's group of background tasks. One action at a time changes it.
type background struct {
	dir, group string
	// tasks holds what the daemon has acknowledged, the oldest first.
	tasks []*backgroundTask
}

type backgroundTask struct {
	ref  api.SessionRef
	name string
	// crashesBefore is the number of crashes in the run before it was started.
	crashesBefore int
}

// backgroundAction picks a start, a new name or a removal, or nothing. All randomness is drawn now.
func (r *round) backgroundAction(ctx context.Context) func() error {
	b := &r.background
	name := fmt.Sprintf("work-%x", r.rng.Uint32())
	crashes := r.report.Crashes
	kind := r.rng.IntN(10)
	if kind < 3 || len(b.tasks) == 0 {
		return func() error { return r.startTask(ctx, name, crashes) }
	}
	task := b.tasks[r.rng.IntN(len(b.tasks))]
	switch kind {
	case 3, 4:
		return func() error {
			task.name = name
			_, err := sdk.Call(ctx, r.client, api.SessionUpdate, api.UpdateParams{SessionRef: task.ref, Name: &name})
			return err
		}
	case 5:
		return func() error { return r.deleteTask(ctx, task) }
	}
	return func() error { return nil }
}

func (r *round) startTask(ctx context.Context, name string, crashes int) error {
	b := &r.background
	params := api.StartSessionParams{Prompt: name, Name: name, Cwd: b.dir, Group: b.group}
	params.Model = "anthropic/" + backgroundModel
	params.PermissionMode = api.ModeAuto
	started, err := sdk.Call(ctx, r.client, api.SessionStart, params)
	for _, s := range started.Sessions {
		b.tasks = append(b.tasks, &backgroundTask{ref: api.SessionRef{SessionID: s.ID}, name: name, crashesBefore: crashes})
		r.report.BackgroundTasks++
	}
	return err
}

// deleteTask asks again if a crash takes the answer, as a person would.
func (r *round) deleteTask(ctx context.Context, task *backgroundTask) error {
	r.background.tasks = slices.DeleteFunc(r.background.tasks, func(other *backgroundTask) bool { return other == task })
	_, err := sdk.Call(ctx, r.client, api.SessionDelete, task.ref)
	if api.CodeOf(err) != api.CodeUnavailable {
		return err
	}
	_, err = sdk.Call(ctx, r.client, api.SessionDelete, task.ref)
	return ignoreCodes(err, api.CodeNotFound)
}

// finishBackground requires that the group has just the tasks that were acknowledged, and that each gets done.
func (r *round) finishBackground(ctx context.Context) error {
	var errs []error
	want := map[string]string{}
	for _, task := range r.background.tasks {
		want[task.ref.SessionID] = task.name
		if err := r.waitForTask(ctx, task); err != nil {
			errs = append(errs, fmt.Errorf("background task %s: %w", task.ref.SessionID, err))
		}
	}
	listed, err := r.listSessions(ctx, r.background.group)
	got := map[string]string{}
	for _, s := range listed {
		got[s.ID] = s.Name
	}
	if err == nil && !maps.Equal(got, want) {
		err = fmt.Errorf("the background tasks are %v, not %v", got, want)
	}
	return errors.Join(append(errs, err)...)
}

// waitForTask waits until a task is done, and audits its log.
func (r *round) waitForTask(ctx context.Context, task *backgroundTask) error {
	mayHaveGivenUp := r.report.Crashes-task.crashesBefore >= crashesBeforeGivingUp
	err := eventually(ctx, func() error {
		s, err := sdk.Call(ctx, r.client, api.SessionGet, task.ref)
		if err != nil || s.State() == api.StateDone {
			return err
		}
		if s.State() == api.StateInterrupted && !s.Resumes && mayHaveGivenUp {
			_, err = sdk.Call(ctx, r.client, api.TurnResume, api.ResumeParams{SessionRef: task.ref})
		}
		return errors.Join(fmt.Errorf("it stays %s: %s", s.State(), s.LastLine), err)
	})
	if err != nil {
		return err
	}
	a := newAudit(r.report)
	for event, err := range r.client.History(ctx, task.ref.SessionID) {
		if err != nil {
			return err
		}
		a.read(event)
	}
	return errors.Join(a.faults...)
}
