package cron

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/luc-harness/luc/api"
)

func moment(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse("2006-01-02 15:04Z07:00", text)
	must(t, err)
	return at
}

func TestNextRuns(t *testing.T) {
	for _, c := range []struct{ cron, zone, after, want string }{
		{"30 9 * * MON-fri", "Asia/Kolkata", "2026-01-02 04:00Z", "01-05 09:30+05:30, 01-06 09:30+05:30"},
		{"0 0 * * 7", "UTC", "2026-01-01 00:00Z", "01-04 00:00Z, 01-11 00:00Z"},
		{"0 0 * * 6-7", "UTC", "2026-01-01 00:00Z", "01-03 00:00Z, 01-04 00:00Z, 01-10 00:00Z"},
		{"0 0 13 * fri", "UTC", "2026-01-08 00:00Z", "01-09 00:00Z, 01-13 00:00Z"},
		{"0 0 29 2 *", "UTC", "2026-01-01 00:00Z", "02-29 00:00Z, 02-29 00:00Z"},
		// The clocks skip.
		{"30 2 * * *", "Europe/Berlin", "2026-03-28 00:00Z", "03-28 02:30+01:00, 03-29 03:00+02:00, 03-30 02:30+02:00"},
		{"*/30 * * * *", "America/New_York", "2026-03-08 06:00Z", "03-08 01:30-05:00, 03-08 03:00-04:00, 03-08 03:30-04:00"},
		{"@Daily", "America/Santiago", "2026-09-05 12:00Z", "09-06 01:00-03:00, 09-07 00:00-03:00"},
		{"0 12 * * *", "Pacific/Apia", "2011-12-29 23:00Z", "12-31 00:00+14:00, 12-31 12:00+14:00"},
		// They repeat.
		{"30 2 * * *", "Europe/Berlin", "2026-10-24 12:00Z", "10-25 02:30+02:00, 10-26 02:30+01:00"},
		{"30 1 * * *", "America/New_York", "2026-11-01 06:10Z", "11-02 01:30-05:00"},
		{"@hourly", "America/New_York", "2026-11-01 04:30Z", "11-01 01:00-04:00, 11-01 01:00-05:00, 11-01 02:00-05:00"},
		{"*/30 * * * *", "Europe/Berlin", "2026-10-25 00:10Z", "10-25 02:30+02:00, 10-25 02:00+01:00, 10-25 02:30+01:00, 10-25 03:00+01:00"},
	} {
		timing, err := parseTiming(c.cron, c.zone)
		must(t, err)
		var got []string
		at := moment(t, c.after)
		for range strings.Count(c.want, ",") + 1 {
			at = timing.next(at)
			got = append(got, at.Format("01-02 15:04Z07:00"))
		}
		equal(t, c.cron+" in "+c.zone, strings.Join(got, ", "), c.want)
	}
}

func TestADailyRunHappensOnceOnEachDay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, zone := range []string{"Europe/London", "America/Los_Angeles", "Australia/Lord_Howe", "America/Havana", "Africa/Casablanca", "Pacific/Chatham"} {
		for hour := range 4 {
			timing, err := parseTiming(strconv.Itoa(random.IntN(60))+" "+strconv.Itoa(hour)+" * * *", zone)
			must(t, err)
			at := time.Date(2026+random.IntN(20), 1, 1, 12, 0, 0, 0, timing.zone)
			for day, i := at, 0; i < 366; i++ {
				if at, day = timing.next(at), day.AddDate(0, 0, 1); at.YearDay() != day.YearDay() {
					t.Fatalf("%s: the run of %v is at %v", zone, day, at)
				}
			}
		}
	}
}

func TestCompleteRefusesWithTheCause(t *testing.T) {
	type spec = api.ScheduleSpec
	with := func(cron string) spec { return spec{Name: "a", Cron: cron, Prompt: "p"} }
	for want, s := range map[string]spec{
		`"" cannot name`:        {Cron: "@daily", Prompt: "p"},
		`"a b" cannot name`:     {Name: "a b", Cron: "@daily", Prompt: "p"},
		"prompt is empty":       {Name: "a", Cron: "@daily", Prompt: " \n"},
		"limit of 32 KiB":       {Name: "a", Cron: "@daily", Prompt: strings.Repeat("p", maxPrompt+1)},
		`zone "Mars/Olympus"`:   {Name: "a", Cron: "@daily", Prompt: "p", TimeZone: "Mars/Olympus"},
		`zone "Local"`:          {Name: "a", Cron: "@daily", Prompt: "p", TimeZone: "Local"},
		"must not be negative":  {Name: "a", Cron: "@daily", Prompt: "p", MaxTurns: -1},
		"luc trust":             {Name: "a", Cron: "@daily", Prompt: "p", Permissions: api.Permissions{Trust: true}},
		"it is empty":           with(" "),
		"5 fields, found 6":     with("0 0 0 * * *"),
		"above maximum (59)":    with("60 * * * *"),
		"never fires":           with("0 0 30 feb *"),
		"descriptor: @reboot":   with("@reboot"),
		"in place of @every":    with("@every 1s"),
		"zone is given apart":   with("TZ=UTC"),
		"it is too long":        with(strings.Repeat("1,", maxExpression) + "1 * * * *"),
		"no date and time matc": with(", * * * *"),
	} {
		_, err := Complete(s, func(string) string { return "UTC" })
		refused(t, err, want)
	}
}

func TestTheDefaultZone(t *testing.T) {
	spec, err := Complete(api.ScheduleSpec{Name: "a", Cron: " 0  9\t* * *\r\n", Prompt: "p"}, func(name string) string { return map[string]string{"TZ": "Asia/Tokyo"}[name] })
	must(t, err)
	equal(t, "completed", spec.Cron+"|"+spec.TimeZone, "0 9 * * *|Asia/Tokyo")

	etc := t.TempDir()
	localtime := filepath.Join(etc, "localtime")
	want := func(tz, want string) {
		t.Helper()
		got, err := defaultZone(tz, etc)
		must(t, err)
		equal(t, "TZ="+tz, got, want)
	}
	want("", "UTC")
	want("UTC0", "UTC")
	want(":Europe/Paris", "Europe/Paris")
	want("/usr/share/zoneinfo/posix/Europe/Oslo", "Europe/Oslo")
	_, err = defaultZone("CET-1CEST", etc)
	refused(t, err, `TZ is "CET-1CEST"`)

	must(t, os.WriteFile(localtime, []byte("TZif"), 0o644))
	_, err = defaultZone("", etc)
	refused(t, err, "does not tell")
	must(t, os.WriteFile(filepath.Join(etc, "timezone"), []byte("Africa/Lagos\r\n"), 0o644))
	want("", "Africa/Lagos")

	must(t, os.Remove(localtime))
	must(t, os.Symlink("between", localtime))
	must(t, os.Symlink("/var/db/timezone/zoneinfo/America/Lima", filepath.Join(etc, "between")))
	want("", "America/Lima")
	want(":"+localtime, "America/Lima")
}

func FuzzExpression(f *testing.F) {
	for _, seed := range []string{"*/5 1-3 * jan,jul 5-7", "@weekly", "CRON_TZ=", "0 0 29 2 *", "30 2 * 3,10 0"} {
		f.Add(seed, uint32(1774745000))
	}
	f.Fuzz(func(t *testing.T, expression string, seconds uint32) {
		timing, err := parseTiming(expression, "Europe/Berlin")
		after := time.Unix(int64(seconds%3_900_000_000), 0) // 2100 has no leap day
		if err == nil && !timing.next(after).After(after) {
			t.Errorf("%q after %v is %v", expression, after, timing.next(after))
		}
	})
}
