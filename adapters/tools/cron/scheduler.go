// Package cron stores schedules, and starts their sessions when they are due.
// docs/schedules.md has the rules.
package cron

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
)

const (
	maxSchedules = 50
	// maxSleep bounds the harm of a timer that stands still while the machine sleeps,
	// or that does not know that the clock was set.
	maxSleep = time.Minute
	// maxSetback is how far the clock may go back and find its runs done. Past that,
	// it was wrong before, and to wait for it could take years.
	maxSetback = 24 * time.Hour
)

// Runner turns a run into a session.
type Runner interface {
	// Start begins a new session with the prompt, and returns once it has started.
	// ctx bounds only that, and not the session. A key that is repeated, even to a
	// later daemon, starts nothing more and returns the same session.
	Start(ctx context.Context, s api.ScheduleSpec, key string) (sessionID string, err error)
	// Busy reports whether a run is not over. The session may be of an earlier daemon,
	// or deleted. Of the Scheduler, Busy may call only Pending.
	Busy(sessionID string) bool
}

// Scheduler is safe for concurrent use. A daemon has one.
type Scheduler struct {
	file   file
	runner Runner
	report func(error)
	now    func() time.Time

	// life ends with Close, which then waits for the starts.
	life    context.Context
	end     context.CancelFunc
	starts  sync.WaitGroup
	pending atomic.Bool

	mu       sync.Mutex
	watching bool
	timer    *time.Timer
	starting map[string]bool
}

// Open returns the scheduler of the file at path, which need not exist. report is
// told what goes wrong while no caller waits.
func Open(path string, files *disk.Files, runner Runner, report func(error)) *Scheduler {
	return open(file{path, files}, runner, report, time.Now)
}

func open(f file, runner Runner, report func(error), now func() time.Time) *Scheduler {
	s := &Scheduler{file: f, runner: runner, report: report, starting: map[string]bool{}}
	s.now = func() time.Time { return now().UTC() } // without the monotonic reading
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Watch starts runs from now on, a missed one at once.
func (s *Scheduler) Watch() {
	s.mu.Lock()
	s.watching = true
	s.mu.Unlock()
	claims, err := s.claim(s.unfinished)
	if err != nil {
		s.report(err)
	}
	s.startAll(claims)
}

// Create stores a schedule that has been through Complete.
func (s *Scheduler) Create(spec api.ScheduleSpec) (api.Schedule, error) {
	timing, err := check(spec)
	if err != nil {
		return api.Schedule{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	e := &entry{ScheduleSpec: spec, Since: s.now(), timing: timing}
	if err := s.update(func(t *table) error {
		if _, err := t.find(spec.Name); err == nil {
			return invalid("there is a schedule %q already; remove it first, or choose another name", spec.Name)
		}
		if len(t.Schedules) >= maxSchedules {
			return api.Errorf(api.CodeOverLimit, "there may be at most %d schedules; remove one first", maxSchedules)
		}
		t.Schedules = append(t.Schedules, e)
		return nil
	}); err != nil {
		return api.Schedule{}, err
	}
	return s.show(e), nil
}

// List returns the schedules by name.
func (s *Scheduler) List() (api.Schedules, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := []api.Schedule{}
	err := s.update(func(t *table) error {
		for _, e := range t.Schedules {
			all = append(all, s.show(e))
		}
		return nil
	})
	slices.SortFunc(all, func(a, b api.Schedule) int { return strings.Compare(a.Name, b.Name) })
	return api.Schedules{Schedules: all}, err
}

func (s *Scheduler) show(e *entry) api.Schedule {
	runs, underWay := append([]api.Run{}, e.Runs...), s.starting[e.Name]
	for i, run := range runs {
		if runs[i].At = run.At.In(e.timing.zone); isOpen(run) {
			if !underWay {
				runs[i].Skipped = "luc stopped or failed while it started this run, so there may be no session"
			}
			underWay = false
		}
	}
	return api.Schedule{ScheduleSpec: e.ScheduleSpec, NextRun: e.next(), Runs: runs}
}

// Delete removes a schedule. A run under way goes on.
func (s *Scheduler) Delete(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.update(func(t *table) error {
		e, err := t.find(name)
		t.remove(e)
		return err
	})
}

// Pending reports whether a run is still to come, so that the daemon must stay. It
// never waits.
func (s *Scheduler) Pending() bool { return s.pending.Load() }

// Close returns when no run will start any more. Sessions that have started go on.
func (s *Scheduler) Close() {
	s.mu.Lock()
	s.end()
	s.sleep(0, false)
	s.mu.Unlock()
	s.starts.Wait()
}

// update changes the file and sets the timer by it. The caller holds mu.
func (s *Scheduler) update(change func(*table) error) error {
	if s.life.Err() != nil {
		return errStopping()
	}
	t, err := s.file.update(change)
	if err == nil {
		s.arm(t)
	}
	return err
}

func errStopping() error { return api.Errorf(api.CodeUnavailable, "the daemon is stopping; try again") }

func (s *Scheduler) arm(t *table) {
	wait, pending := maxSleep, len(s.starting) > 0
	for _, e := range t.Schedules {
		if next := e.next(); !next.IsZero() {
			wait, pending = min(wait, next.Sub(s.now())), true
		}
	}
	s.sleep(wait, pending)
}

// sleep replaces the timer. There is one only while a run is pending.
func (s *Scheduler) sleep(wait time.Duration, pending bool) {
	if s.timer != nil {
		s.timer.Stop()
	}
	if s.pending.Store(pending && s.watching && s.life.Err() == nil); s.Pending() {
		s.timer = time.AfterFunc(wait, s.wake)
	}
}
