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
	// clock matches readings. A reading is what the zone's clocks show, written as a time
	// in UTC. If the library handled the zone, daylight saving would drop a run in spring
	// and double a run in autumn.
	clock *cron.SpecSchedule
	zone  *time.Location
}

func parseTiming(expression, zoneName string) (timing, error) {
	clock, err := parseExpression(expression)
	if err != nil {
		return timing{}, invalid(`the cron expression %.80q cannot be used: %v. Give minute, hour, day of month, month and day of week, `+
			`as in "30 9 * * mon-fri", or one of @hourly, @daily, @weekly, @monthly and @yearly`, expression, err)
	}
	zone, err := loadZone(zoneName)
	if err != nil {
		return timing{}, err
	}
	return timing{clock: clock, zone: zone}, nil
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
	// Next searches five years ahead, so it also finds a run on a leap day.
	if clock.Minute == 0 || clock.Hour == 0 || clock.Next(time.Unix(0, 0)).IsZero() {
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
	start := after.Add(t.offset(after))
	for reading := t.clock.Next(start); !reading.IsZero(); reading = t.clock.Next(reading) {
		at := t.momentOf(reading)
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

// nextRepeat returns the first later run in the hour that repeats when the clocks go
// back. Only an expression that matches every hour runs in both passes of that hour.
// The result is zero unless the clocks go back at about the given moment.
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

// momentOf returns when the zone's clocks first show a reading, or jump past it.
func (t timing) momentOf(reading time.Time) time.Time {
	const day = 24 * time.Hour
	before := t.offset(reading.Add(-day))
	after := t.offset(reading.Add(day))
	for _, offset := range []time.Duration{before, after} {
		if at := reading.Add(-offset); t.offset(at) == offset {
			return at
		}
	}
	jump, _ := reading.Add(-before).In(t.zone).ZoneBounds()
	return jump
}

// offset returns how far the zone's clocks are ahead of UTC at a moment.
func (t timing) offset(at time.Time) time.Duration {
	_, seconds := at.In(t.zone).Zone()
	return time.Duration(seconds) * time.Second
}
