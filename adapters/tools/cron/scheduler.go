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
	// maxSleep is the longest time between two looks at the clock. A timer stands still
	// while the machine sleeps, and does not notice when the clock is set.
	maxSleep = time.Minute
	// maxSetback is how far the clock may go back without runs being repeated. After a
	// larger step the old time was wrong, and waiting for it to come again could take years.
	maxSetback = 24 * time.Hour
)

// Runner turns a run into a session.
type Runner interface {
	// Start begins a new session with the prompt, and returns once it has started.
	// ctx bounds only the start, and not the session. A key that is repeated, even to a
	// later daemon, starts nothing more and returns the same session.
	Start(ctx context.Context, s api.ScheduleSpec, key string) (sessionID string, err error)
	// Busy reports whether a run's session is still at work. The session may belong to an
	// earlier daemon, or be deleted. Busy may call no method of the Scheduler but Pending.
	Busy(sessionID string) bool
}

// Scheduler keeps a daemon's schedules and starts their runs. It is safe for concurrent use.
type Scheduler struct {
	file   file
	runner Runner
	report func(error)
	now    func() time.Time

	// Close cancels ctx, and then waits for the starts that are under way.
	ctx     context.Context
	cancel  context.CancelFunc
	starts  sync.WaitGroup
	pending atomic.Bool

	mu       sync.Mutex
	watching bool
	timer    *time.Timer
	// starting has the names of the schedules whose run this daemon is starting.
	starting map[string]bool
}

// Open returns the scheduler of the file at path, which need not exist. report is
// given the errors that no caller is waiting for.
func Open(path string, files *disk.Files, runner Runner, report func(error)) *Scheduler {
	return open(file{path, files}, runner, report, time.Now)
}

func open(f file, runner Runner, report func(error), now func() time.Time) *Scheduler {
	s := &Scheduler{file: f, runner: runner, report: report, starting: map[string]bool{}}
	s.now = func() time.Time { return now().UTC() } // UTC drops the monotonic reading.
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Watch makes the scheduler start runs from now on. A run that was missed starts at once.
func (s *Scheduler) Watch() {
	s.mu.Lock()
	s.watching = true
	s.mu.Unlock()
	runs, err := s.recordRuns(s.interruptedRuns)
	if err != nil {
		s.report(err)
	}
	s.startAll(runs)
}

// Create stores a schedule that has been through Complete.
func (s *Scheduler) Create(spec api.ScheduleSpec) (api.Schedule, error) {
	timing, err := validate(spec)
	if err != nil {
		return api.Schedule{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	e := &entry{ScheduleSpec: spec, Since: s.now(), timing: timing}
	err = s.updateLocked(func(t *table) error {
		if _, err := t.find(spec.Name); err == nil {
			return invalid("there is a schedule %q already; remove it first, or choose another name", spec.Name)
		}
		if len(t.Schedules) >= maxSchedules {
			return api.Errorf(api.CodeOverLimit, "there may be at most %d schedules; remove one first", maxSchedules)
		}
		t.Schedules = append(t.Schedules, e)
		return nil
	})
	if err != nil {
		return api.Schedule{}, err
	}
	return s.viewLocked(e), nil
}

// List returns the schedules, sorted by name.
func (s *Scheduler) List() (api.Schedules, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := []api.Schedule{}
	err := s.updateLocked(func(t *table) error {
		for _, e := range t.Schedules {
			all = append(all, s.viewLocked(e))
		}
		return nil
	})
	slices.SortFunc(all, func(a, b api.Schedule) int { return strings.Compare(a.Name, b.Name) })
	return api.Schedules{Schedules: all}, err
}

// viewLocked returns a schedule as clients see it.
func (s *Scheduler) viewLocked(e *entry) api.Schedule {
	runs := append([]api.Run{}, e.Runs...)
	// Only the newest run without an outcome can be the run that this daemon is starting.
	underWay := s.starting[e.Name]
	for i, run := range runs {
		runs[i].At = run.At.In(e.timing.zone)
		if !isStarting(run) {
			continue
		}
		if !underWay {
			runs[i].Skipped = "luc stopped or failed while it started this run, so there may be no session"
		}
		underWay = false
	}
	return api.Schedule{ScheduleSpec: e.ScheduleSpec, NextRun: e.next(), Runs: runs}
}

// Delete removes a schedule. A run under way goes on.
func (s *Scheduler) Delete(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.updateLocked(func(t *table) error {
		e, err := t.find(name)
		if err != nil {
			return err
		}
		t.remove(e)
		return nil
	})
}

// Pending reports whether a run is still to come, so that the daemon must stay. It
// never waits.
func (s *Scheduler) Pending() bool { return s.pending.Load() }

// Close returns when no run will start any more. Sessions that have started go on.
func (s *Scheduler) Close() {
	s.mu.Lock()
	s.cancel()
	s.setTimerLocked(0, false)
	s.mu.Unlock()
	s.starts.Wait()
}

// updateLocked changes the file and sets the timer for the next run in it.
func (s *Scheduler) updateLocked(change func(*table) error) error {
	if s.ctx.Err() != nil {
		return errStopping()
	}
	t, err := s.file.update(change)
	if err != nil {
		return err
	}
	s.waitForNextRunLocked(t)
	return nil
}

func errStopping() error { return api.Errorf(api.CodeUnavailable, "the daemon is stopping; try again") }

// waitForNextRunLocked sets the timer for the earliest run of a table.
func (s *Scheduler) waitForNextRunLocked(t *table) {
	wait := maxSleep
	pending := len(s.starting) > 0
	for _, e := range t.Schedules {
		if next := e.next(); !next.IsZero() {
			wait = min(wait, next.Sub(s.now()))
			pending = true
		}
	}
	s.setTimerLocked(wait, pending)
}

// setTimerLocked replaces the timer. A timer exists only while a run is pending.
func (s *Scheduler) setTimerLocked(wait time.Duration, pending bool) {
	if s.timer != nil {
		s.timer.Stop()
	}
	pending = pending && s.watching && s.ctx.Err() == nil
	s.pending.Store(pending)
	if pending {
		s.timer = time.AfterFunc(wait, s.startDueRuns)
	}
}
