package cron

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/luc-harness/luc/adapters/system/disk"
	"github.com/luc-harness/luc/api"
)

// machine is a scheduler with its runner and clock. Time starts at midnight, UTC.
type machine struct {
	*Scheduler
	t    *testing.T
	path string
	keys sync.Map // the session of each

	mu      sync.Mutex
	skew    time.Duration // of the clock against the timers
	looks   int           // at the clock
	started []string
	reports []string
	busy    string
	onStart func(context.Context) error
}

func simulate(t *testing.T, test func(*testing.T, *machine)) {
	path := filepath.Join(t.TempDir(), "schedules.json")
	synctest.Test(t, func(t *testing.T) {
		m := &machine{t: t, path: path}
		m.boot()
		defer func() { m.Close() }()
		test(t, m)
	})
}

func (m *machine) boot() {
	m.Scheduler = open(file{m.path, disk.NewFiles()}, m, func(err error) { m.set(func() { m.reports = append(m.reports, err.Error()) }) }, m.clock)
	m.Watch()
	synctest.Wait()
}

func (m *machine) set(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *machine) clock() (now time.Time) {
	m.set(func() { m.looks, now = m.looks+1, time.Now().UTC().Add(m.skew) })
	return now
}

func (m *machine) Start(ctx context.Context, s api.ScheduleSpec, key string) (id string, err error) {
	var onStart func(context.Context) error
	if m.set(func() { onStart = m.onStart }); onStart != nil {
		if err := onStart(ctx); err != nil {
			return "", err
		}
	}
	id = s.Name + "@" + m.clock().Format("15:04")
	if earlier, repeated := m.keys.LoadOrStore(key, id); repeated {
		return earlier.(string), nil
	}
	m.set(func() { m.started = append(m.started, id) })
	return id, nil
}

func (m *machine) Busy(id string) (busy bool) {
	m.set(func() { busy = id == m.busy })
	return busy
}

func (m *machine) add(name, cron string, once bool) {
	m.t.Helper()
	_, err := m.Create(api.ScheduleSpec{Name: name, Cron: cron, TimeZone: "UTC", Prompt: "p", Once: once})
	must(m.t, err)
}

// pass lets simulated time go by, and checks which sessions have started since the last call.
func (m *machine) pass(d time.Duration, want string) {
	m.t.Helper()
	<-time.After(d)
	synctest.Wait()
	var got string
	m.set(func() { got, m.started = strings.Join(m.started, " "), nil })
	equal(m.t, "started", got, want)
}

func (m *machine) first() api.Schedule {
	m.t.Helper()
	all, err := m.List()
	must(m.t, err)
	return all.Schedules[0]
}

func (m *machine) content() string {
	data, _ := os.ReadFile(m.path)
	return string(data)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func has(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("want %q in %q", want, text)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || api.CodeOf(err) == api.CodeInternal || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

func TestRunsStartOnTimeAndNothingTicksWithoutASchedule(t *testing.T) {
	simulate(t, func(t *testing.T, m *machine) {
		quiet := func() {
			before := m.looks
			m.pass(time.Hour, "")
			_, err := os.Stat(m.path)
			if m.looks != before || m.Pending() || !os.IsNotExist(err) {
				t.Errorf("%d looks at the clock, pending %v, file %v", m.looks-before, m.Pending(), err)
			}
		}
		quiet()
		m.pass(20*time.Second, "")
		m.add("a", "*/10 * * * *", false)
		m.add("b", "15 * * * *", false)
		info, err := os.Stat(m.path)
		must(t, err)
		equal(t, "mode", info.Mode(), 0o600)
		equal(t, "pending", m.Pending(), true)
		m.pass(10*time.Minute-20*time.Second-time.Nanosecond, "")
		m.pass(time.Nanosecond, "a@01:10")
		m.pass(10*time.Minute, "b@01:15 a@01:20")
		equal(t, "next", m.first().NextRun.Format("15:04"), "01:30")
		equal(t, "newest", m.first().Runs[0].SessionID, "a@01:20")
		must(t, errors.Join(m.Delete("a"), m.Delete("b")))
		refused(t, m.Delete("a"), `no schedule "a"`)
		quiet()
	})
}

func TestMissedRunsBecomeOne(t *testing.T) {
	simulate(t, func(t *testing.T, m *machine) {
		m.add("a", "@hourly", false)
		m.Close()
		m.pass(50*time.Hour+10*time.Minute, "")
		m.boot()
		m.pass(0, "a@02:10")
		m.Close()
		m.boot()
		m.pass(0, "")
		m.set(func() { m.skew = 5 * time.Hour }) // asleep, with the timers standing still
		m.pass(49*time.Minute, "a@07:11")
		m.pass(time.Minute, "a@08:00")
	})
}

func TestAClockThatIsSetBack(t *testing.T) {
	simulate(t, func(_ *testing.T, m *machine) {
		m.add("a", "@hourly", false)
		m.pass(61*time.Minute, "a@01:00")
		m.set(func() { m.skew = -30 * time.Minute })
		m.pass(89*time.Minute, "a@02:00")
		m.set(func() { m.skew -= 365 * 24 * time.Hour })
		m.pass(time.Hour, "a@03:00")
	})
}

func TestARunIsSkippedWhileTheLastIsNotOver(t *testing.T) {
	simulate(t, func(t *testing.T, m *machine) {
		m.add("a", "* * * * *", false)
		m.set(func() { m.busy = "a@00:01" })
		m.pass((maxRuns+2)*time.Minute, "a@00:01")
		m.Close()
		m.boot()
		m.pass(time.Minute, "")
		runs := m.first().Runs
		equal(t, "runs", len(runs), maxRuns)
		equal(t, "newest", runs[0].At.Format("15:04 ")+runs[0].Skipped, "00:13 the last run, session a@00:01, was not over")
		_, err := m.Fire(t.Context(), "a")
		equal(t, "code", api.CodeOf(err), api.CodeBusy)
		m.set(func() { m.busy = "" })
		m.pass(time.Minute, "a@00:14")
	})
}

func TestASlowStartHoldsUpOnlyItsOwnSchedule(t *testing.T) {
	simulate(t, func(t *testing.T, m *machine) {
		m.add("a", "* * * * *", false)
		m.add("b", "2 * * * *", false)
		m.set(func() { m.onStart = func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() } })
		m.pass(time.Minute, "")
		m.set(func() { m.onStart = nil })
		m.pass(time.Minute, "b@00:02")
		runs := m.first().Runs
		equal(t, "reasons", runs[0].Skipped+"|"+runs[1].Skipped, "the last run was still starting|")
		m.Close()
		_, err := m.Fire(t.Context(), "a")
		equal(t, "after Close", api.CodeOf(err), api.CodeUnavailable)
		m.boot()
		m.pass(0, "a@00:02") // the stop did not lose it
		equal(t, "session", m.first().Runs[1].SessionID, "a@00:02")
	})
}

func TestNoCrashRepeatsARun(t *testing.T) {
	for _, once := range []bool{false, true} {
		simulate(t, func(t *testing.T, m *machine) {
			var atCrash string
			m.set(func() { m.onStart = func(context.Context) error { atCrash = m.content(); return nil } })
			m.add("a", "@hourly", once)
			m.pass(time.Hour, "a@01:00")
			m.Close()
			must(t, os.WriteFile(m.path, []byte(atCrash), 0o600))
			m.boot()
			m.pass(59*time.Minute, "")
			if !once {
				equal(t, "session", m.first().Runs[0].SessionID, "a@01:00")
			}
			equal(t, "pending", m.Pending(), !once)
		})
	}
}

func TestARunThatCannotBeRecordedWaits(t *testing.T) {
	simulate(t, func(t *testing.T, m *machine) {
		m.add("a", "2 * * * *", false)
		must(t, os.Chmod(m.path, 0o400))
		m.pass(3*time.Minute, "")
		equal(t, "reports", len(m.reports), 2)
		must(t, os.Chmod(m.path, 0o600))
		m.pass(time.Minute, "a@00:04")
	})
}

func TestOnce(t *testing.T) {
	simulate(t, func(t *testing.T, m *machine) {
		m.add("a", "* * * * *", true)
		m.pass(5*time.Minute, "a@00:01")
		equal(t, "file", m.content(), "")

		m.set(func() { m.onStart = func(context.Context) error { return api.Errorf(api.CodeNoProvider, "no key") } })
		m.add("b", "* * * * *", true)
		_, err := m.Fire(t.Context(), "b")
		refused(t, err, "no key")
		equal(t, "pending after a failure by hand", m.Pending(), true)
		m.pass(5*time.Minute, "")
		if b := m.first(); len(b.Runs) != 2 || b.Runs[0].Skipped != "it could not start: no key" || !b.NextRun.IsZero() || m.Pending() {
			t.Errorf("got %+v", b)
		}
		m.set(func() { m.onStart = nil })
		run, err := m.Fire(t.Context(), "b")
		must(t, err)
		equal(t, "session and file", run.SessionID+m.content(), "b@00:10")
	})
}

func TestFire(t *testing.T) {
	simulate(t, func(t *testing.T, m *machine) {
		_, err := m.Fire(t.Context(), "a")
		equal(t, "code", api.CodeOf(err), api.CodeNotFound)
		m.add("a", "@hourly", false)
		m.set(func() { m.busy = "a@00:00" })
		for range 16 {
			go func() { _, _ = m.Fire(t.Context(), "a") }()
		}
		m.pass(time.Minute, "a@00:00")
		m.set(func() { m.busy = "" })
		m.pass(59*time.Minute, "a@01:00")

		m.set(func() {
			m.onStart = func(context.Context) error { err := m.Delete("a"); m.add("a", "@daily", true); return err }
		})
		_, err = m.Fire(t.Context(), "a")
		must(t, err)
		equal(t, "runs of the one that took its name", len(m.first().Runs), 0)
	})
}

func TestCreateRefusesATakenNameAndOneTooMany(t *testing.T) {
	simulate(t, func(t *testing.T, m *machine) {
		for i := range maxSchedules {
			m.add(fmt.Sprint(i), "@daily", false)
		}
		for name, want := range map[string]string{"0": "already", "new": "at most 50", "": "cannot name"} {
			_, err := m.Create(api.ScheduleSpec{Name: name, Cron: "@daily", TimeZone: "UTC", Prompt: "p"})
			refused(t, err, want)
		}
	})
}

func TestADamagedFileIsReportedAndLeftAlone(t *testing.T) {
	simulate(t, func(t *testing.T, m *machine) {
		m.add("a", "@hourly", false)
		good := m.content()
		for cause, damaged := range map[string]string{
			"unexpected end":    good[:len(good)/2],
			"end of JSON input": "",
			"no format":         "{}",
			"newer luc":         strings.Replace(good, `"format": 1`, `"format": 2`, 1),
			"unknown field":     strings.Replace(good, `"name"`, `"max_costs": 1, "name"`, 1),
			"schedule 1: the":   strings.Replace(good, "@hourly", "@often", 1),
			"schedule 1 has no": `{"format":1,"schedules":[null]}`,
		} {
			m.Close()
			must(t, os.WriteFile(m.path, []byte(damaged), 0o600))
			m.boot()
			has(t, m.reports[len(m.reports)-1], cause)
			_, err := m.Create(api.ScheduleSpec{Name: "b", Cron: "@daily", TimeZone: "UTC", Prompt: "p"})
			refused(t, err, m.path)
			refused(t, m.Delete("a"), cause)
			equal(t, "content", m.content(), damaged)
		}
		must(t, os.WriteFile(m.path, []byte("\uFEFF"+strings.ReplaceAll(good, "\n", "\r\n")), 0o600))
		equal(t, "repaired", m.first().Name, "a")
		m.pass(time.Hour, "a@01:00")
	})
}

func TestFormat1OpensWhole(t *testing.T) {
	fixture, err := os.ReadFile("testdata/format1.json")
	must(t, err)
	table, err := decode(fixture)
	must(t, err)
	again, err := table.encode()
	must(t, err)
	equal(t, "written again", string(again), string(fixture))
	equal(t, "next", table.Schedules[0].next().Format(time.RFC3339), "2026-03-04T09:30:00+01:00")
	equal(t, "spent", table.Schedules[1].next().IsZero(), true)
}

func FuzzFile(f *testing.F) {
	fixture, err := os.ReadFile("testdata/format1.json")
	must(f, err)
	f.Add(fixture)
	f.Fuzz(func(t *testing.T, data []byte) {
		table, err := decode(data)
		if err != nil {
			return
		}
		for _, e := range table.Schedules {
			e.next()
		}
		if data, err = table.encode(); err == nil {
			_, err = decode(data)
			must(t, err)
		}
	})
}
