package cron

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
)

// recordedRun is a run that is in the file. A run is always recorded before it starts,
// so that a crash can neither lose it nor start it twice.
type recordedRun struct {
	spec api.ScheduleSpec
	run  api.Run
	// early says that the run was asked for by hand, and the schedule's own time is still to come.
	early bool
}

// isStarting reports whether a run has no outcome yet: it is being started, or it was
// being started when a daemon died.
func isStarting(run api.Run) bool { return run.SessionID == "" && run.Skipped == "" }

// Fire runs a schedule now, which does not move its next run. A run that is skipped
// or fails to start is recorded, and is an error.
func (s *Scheduler) Fire(ctx context.Context, name string) (api.Run, error) {
	runs, err := s.recordRuns(func(t *table, now time.Time) ([]recordedRun, error) {
		e, err := t.find(name)
		if err != nil {
			return nil, err
		}
		early := !e.Spent // addRunLocked changes Spent.
		r := s.addRunLocked(e, now)
		r.early = early
		return []recordedRun{r}, nil
	})
	if err != nil {
		return api.Run{}, err
	}
	r := runs[0]
	if !isStarting(r.run) {
		return r.run, api.Errorf(api.CodeBusy, "%s was not started: %s", name, r.run.Skipped)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(s.ctx, cancel)
	defer stop()
	return s.start(ctx, r)
}

// startDueRuns is what the timer calls.
func (s *Scheduler) startDueRuns() {
	runs, err := s.recordRuns(s.dueRuns)
	if err != nil && s.ctx.Err() == nil {
		s.report(fmt.Errorf("schedules wait for another minute: %w", err))
		s.mu.Lock()
		s.setTimerLocked(maxSleep, true)
		s.mu.Unlock()
	}
	s.startAll(runs)
}

// dueRuns adds one run to each schedule that is due, however many runs it has missed.
func (s *Scheduler) dueRuns(t *table, now time.Time) ([]recordedRun, error) {
	var due []recordedRun
	for _, e := range t.Schedules {
		if next := e.next(); !next.IsZero() && !next.After(now) {
			due = append(due, s.addRunLocked(e, now))
			e.Since = now
		} else if e.Since.Sub(now) > maxSetback {
			e.Since = now
		}
	}
	return due, nil
}

// interruptedRuns returns the runs that an earlier daemon was starting.
func (s *Scheduler) interruptedRuns(t *table, _ time.Time) ([]recordedRun, error) {
	var interrupted []recordedRun
	for _, e := range t.Schedules {
		if !e.Starting.IsZero() && !s.starting[e.Name] {
			interrupted = append(interrupted, recordedRun{spec: e.ScheduleSpec, run: api.Run{At: e.Starting}})
		}
	}
	return interrupted, nil
}

// recordRuns calls choose with mu held, and writes the table that choose leaves. The
// caller must call start for each returned run that is not skipped.
func (s *Scheduler) recordRuns(choose func(t *table, now time.Time) ([]recordedRun, error)) ([]recordedRun, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return nil, errStopping()
	}
	var runs []recordedRun
	t, err := s.file.update(func(t *table) error {
		var err error
		runs, err = choose(t, s.now())
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, r := range runs {
		if isStarting(r.run) {
			s.starting[r.spec.Name] = true
			s.starts.Add(1)
		}
	}
	s.waitForNextRunLocked(t)
	return runs, nil
}

// addRunLocked adds a run to a schedule. The run is skipped if the last run is not over.
func (s *Scheduler) addRunLocked(e *entry, now time.Time) recordedRun {
	run := api.Run{At: now.In(e.timing.zone)}
	switch {
	case s.starting[e.Name]:
		run.Skipped = "the last run was still starting"
	case e.LastSession != "" && s.runner.Busy(e.LastSession):
		run.Skipped = "the last run, session " + e.LastSession + ", was not over"
	default:
		e.Starting = run.At
	}
	e.Spent = e.Once
	e.addRun(run)
	return recordedRun{spec: e.ScheduleSpec, run: run}
}

// startAll starts the runs that are not skipped, in the background.
func (s *Scheduler) startAll(runs []recordedRun) {
	for _, r := range runs {
		if isStarting(r.run) {
			go func() { _, _ = s.start(s.ctx, r) }() // start records and reports its own failure.
		}
	}
}

// start starts the session of a run, and records the outcome.
func (s *Scheduler) start(ctx context.Context, r recordedRun) (api.Run, error) {
	defer s.starts.Done()
	key := fmt.Sprintf("schedule-%s-%d", r.spec.Name, r.run.At.UnixNano())
	id, err := s.runner.Start(ctx, r.spec, key)
	switch {
	case err == nil:
		r.run.SessionID = id
	case s.ctx.Err() != nil:
		return r.run, api.Errorf(api.CodeUnavailable, "the daemon is stopping; the next one starts this run")
	default:
		r.run.Skipped = fmt.Sprintf("it could not start: %.500s", err)
		s.report(fmt.Errorf("the schedule %s could not start: %w", r.spec.Name, err))
	}
	if err := s.recordOutcome(r); err != nil {
		s.report(fmt.Errorf("the run of the schedule %s could not be recorded: %w", r.spec.Name, err))
	}
	return r.run, err
}

// recordOutcome records how a start went, even after Close. A schedule that was to run
// once is kept if its run failed, so that the reason can be seen.
func (s *Scheduler) recordOutcome(r recordedRun) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.starting, r.spec.Name)
	t, err := s.file.update(func(t *table) error {
		e, _ := t.find(r.spec.Name)
		if e == nil || len(e.Runs) == 0 {
			return nil // The schedule was deleted meanwhile, and perhaps made anew.
		}
		e.Starting = time.Time{}
		isThisRun := func(run api.Run) bool { return isStarting(run) && run.At.Equal(r.run.At) }
		if i := slices.IndexFunc(e.Runs, isThisRun); i >= 0 {
			e.Runs[i] = r.run
		}
		switch {
		case r.run.SessionID == "":
			e.Spent = e.Spent && !r.early
		case e.Once && r.spec.Once:
			t.remove(e)
		default:
			e.LastSession = r.run.SessionID
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.waitForNextRunLocked(t)
	return nil
}
