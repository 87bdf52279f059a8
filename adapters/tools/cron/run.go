package cron

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/luc-harness/luc/api"
)

// claim is a run that is recorded, and may therefore start unless it is skipped.
type claim struct {
	spec api.ScheduleSpec
	run  api.Run
	// early says that the schedule's own time is still to come.
	early bool
}

func isOpen(run api.Run) bool { return run.SessionID == "" && run.Skipped == "" }

// Fire runs a schedule now, which does not move its next run. A run that is skipped
// or fails to start is recorded, and is an error.
func (s *Scheduler) Fire(ctx context.Context, name string) (api.Run, error) {
	claims, err := s.claim(func(t *table, now time.Time) ([]claim, error) {
		e, err := t.find(name)
		if err != nil {
			return nil, err
		}
		early := !e.Spent
		c := s.note(e, now)
		c.early = early
		return []claim{c}, nil
	})
	if err != nil {
		return api.Run{}, err
	}
	if run := claims[0].run; !isOpen(run) {
		return run, api.Errorf(api.CodeBusy, "%s was not started: %s", name, run.Skipped)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	return s.start(ctx, claims[0])
}

// wake starts one run of each schedule that is due, however many it has missed.
func (s *Scheduler) wake() {
	claims, err := s.claim(func(t *table, now time.Time) (due []claim, _ error) {
		for _, e := range t.Schedules {
			if next := e.next(); !next.IsZero() && !next.After(now) {
				e.Since, due = now, append(due, s.note(e, now))
			} else if e.Since.Sub(now) > maxSetback {
				e.Since = now
			}
		}
		return due, nil
	})
	if err != nil && s.life.Err() == nil {
		s.report(fmt.Errorf("schedules wait for another minute: %w", err))
		s.mu.Lock()
		defer s.mu.Unlock()
		s.sleep(maxSleep, true)
	}
	s.startAll(claims)
}

func (s *Scheduler) startAll(claims []claim) {
	for _, c := range claims {
		if isOpen(c.run) {
			go func() { _, _ = s.start(s.life, c) }() // it records and reports its failure
		}
	}
}

// unfinished chooses the runs that an earlier daemon was starting.
func (s *Scheduler) unfinished(t *table, _ time.Time) (claims []claim, _ error) {
	for _, e := range t.Schedules {
		if !e.Starting.IsZero() && !s.starting[e.Name] {
			claims = append(claims, claim{spec: e.ScheduleSpec, run: api.Run{At: e.Starting}})
		}
	}
	return claims, nil
}

// claim puts the chosen runs on disk. start must be called for each that is open.
func (s *Scheduler) claim(choose func(*table, time.Time) ([]claim, error)) (claims []claim, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, errStopping()
	}
	t, err := s.file.update(func(t *table) (err error) {
		claims, err = choose(t, s.now())
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, c := range claims {
		if isOpen(c.run) {
			s.starting[c.spec.Name] = true
			s.starts.Add(1)
		}
	}
	s.arm(t)
	return claims, nil
}

// note adds a run to a schedule: an open one, or a skipped one if the last is not over.
func (s *Scheduler) note(e *entry, now time.Time) claim {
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
	e.record(run)
	return claim{spec: e.ScheduleSpec, run: run}
}

func (s *Scheduler) start(ctx context.Context, c claim) (api.Run, error) {
	defer s.starts.Done()
	id, err := s.runner.Start(ctx, c.spec, fmt.Sprintf("schedule-%s-%d", c.spec.Name, c.run.At.UnixNano()))
	if err != nil && s.life.Err() != nil {
		return c.run, api.Errorf(api.CodeUnavailable, "the daemon is stopping; the next one starts this run")
	}
	if err != nil {
		c.run.Skipped = fmt.Sprintf("it could not start: %.500s", err)
		s.report(fmt.Errorf("the schedule %s could not start: %w", c.spec.Name, err))
	} else {
		c.run.SessionID = id
	}
	if err := s.settle(c); err != nil {
		s.report(fmt.Errorf("the run of the schedule %s could not be recorded: %w", c.spec.Name, err))
	}
	return c.run, err
}

// settle records how a start went, also after Close. A schedule that was to run once
// stays if it failed, so that the reason can be seen.
func (s *Scheduler) settle(c claim) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.starting, c.spec.Name)
	t, err := s.file.update(func(t *table) error {
		e, _ := t.find(c.spec.Name)
		if e == nil || len(e.Runs) == 0 { // it was deleted meanwhile, and perhaps made anew
			return nil
		}
		e.Starting = time.Time{}
		if i := slices.IndexFunc(e.Runs, func(run api.Run) bool { return isOpen(run) && run.At.Equal(c.run.At) }); i >= 0 {
			e.Runs[i] = c.run
		}
		switch {
		case c.run.SessionID == "":
			e.Spent = e.Spent && !c.early
		case e.Once && c.spec.Once:
			t.remove(e)
		default:
			e.LastSession = c.run.SessionID
		}
		return nil
	})
	if err == nil {
		s.arm(t)
	}
	return err
}
