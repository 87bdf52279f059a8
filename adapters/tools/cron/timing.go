package cron

import (
	"errors"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

const maxExpression = 512

// timing is a cron expression in a time zone.
type timing struct {
	// clock matches readings of the zone's clocks, written as times in UTC. Left to
	// the library, daylight saving would drop a run in spring and double one in autumn.
	clock *cron.SpecSchedule
	zone  *time.Location
}

func parseTiming(expression, zone string) (t timing, err error) {
	if t.clock, err = parseExpression(expression); err != nil {
		return t, invalid(`the cron expression %.80q cannot be used: %v. Give minute, hour, day of month, month and day of week, as in "30 9 * * mon-fri", or one of @hourly, @daily, @weekly, @monthly and @yearly`, expression, err)
	}
	t.zone, err = loadZone(zone)
	return t, err
}

func parseExpression(expression string) (*cron.SpecSchedule, error) {
	fields := strings.Fields(strings.ToLower(expression))
	switch {
	case len(expression) > maxExpression:
		return nil, errors.New("it is too long")
	case len(fields) == 0:
		return nil, errors.New("it is empty")
	case strings.Contains(fields[0], "tz="):
		return nil, errors.New("the time zone is given apart from it")
	case len(fields) == 5:
		fields[4] = sundayAsZero(fields[4])
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return nil, err
	}
	clock, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, errors.New(`in place of @every, use a step, as in "*/15 * * * *"`)
	}
	clock.Location = time.UTC
	if clock.Minute == 0 || clock.Hour == 0 || clock.Next(time.Unix(0, 0)).IsZero() { // it searches five years, so past a leap day
		return nil, errors.New("it never fires, as no date and time match it")
	}
	return clock, nil
}

// sundayAsZero rewrites the 7 that crontabs allow for Sunday, and the library does not.
func sundayAsZero(weekdays string) string {
	parts := strings.Split(weekdays, ",")
	for i, part := range parts {
		if part == "7" {
			parts[i] = "0"
		} else if first, ok := strings.CutSuffix(part, "-7"); ok {
			parts[i] = first + "-6,0"
		}
	}
	return strings.Join(parts, ",")
}

// next returns the first run that is later than a moment, or the zero time.
func (t timing) next(after time.Time) time.Time {
	for reading := t.clock.Next(after.Add(t.offset(after))); !reading.IsZero(); reading = t.clock.Next(reading) {
		at := t.reaches(reading)
		if !at.After(after) {
			continue
		}
		if repeat := t.nextRepeat(after); !repeat.IsZero() && repeat.Before(at) {
			at = repeat
		}
		return at.In(t.zone)
	}
	return time.Time{}
}

// nextRepeat returns the first later run in a second pass of the clocks, which only
// an expression for every hour has. It is zero unless the clocks go back about now.
func (t timing) nextRepeat(after time.Time) time.Time {
	const everyHour = 1<<24 - 1
	if t.clock.Hour&everyHour != everyHour {
		return time.Time{}
	}
	began, ends := after.In(t.zone).ZoneBounds()
	for _, change := range []time.Time{began, ends} {
		if change.IsZero() {
			continue
		}
		offset := t.offset(change)
		setBack := t.offset(change.Add(-time.Second)) - offset
		from := change.Add(-time.Second)
		if after.After(from) {
			from = after
		}
		reading := t.clock.Next(from.Add(offset))
		if at := reading.Add(-offset); !reading.IsZero() && at.Before(change.Add(setBack)) {
			return at
		}
	}
	return time.Time{}
}

// reaches returns when the zone's clocks first show a reading, or jump past it.
func (t timing) reaches(reading time.Time) time.Time {
	const day = 24 * time.Hour
	before, after := t.offset(reading.Add(-day)), t.offset(reading.Add(day))
	for _, offset := range []time.Duration{before, after} {
		if at := reading.Add(-offset); t.offset(at) == offset {
			return at
		}
	}
	jump, _ := reading.Add(-before).In(t.zone).ZoneBounds()
	return jump
}

func (t timing) offset(at time.Time) time.Duration {
	_, seconds := at.In(t.zone).Zone()
	return time.Duration(seconds) * time.Second
}
