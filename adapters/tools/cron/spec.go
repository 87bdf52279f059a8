package cron

import (
	"strings"

	"github.com/luc-harness/luc/api"
)

const (
	maxName   = 64
	maxPrompt = 32 << 10
)

// Complete checks a schedule, and fills in its time zone from the client's TZ, else
// from the machine.
func Complete(spec api.ScheduleSpec, getenv func(string) string) (_ api.ScheduleSpec, err error) {
	spec.Cron, spec.TimeZone = strings.Join(strings.Fields(spec.Cron), " "), strings.TrimSpace(spec.TimeZone)
	if spec.TimeZone == "" {
		if spec.TimeZone, err = defaultZone(getenv("TZ"), "/etc"); err != nil {
			return spec, err
		}
	}
	_, err = check(spec)
	return spec, err
}

func check(spec api.ScheduleSpec) (timing, error) {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	switch {
	case len(spec.Name) > maxName || strings.IndexAny(spec.Name, alphanumeric) != 0 || strings.Trim(spec.Name, alphanumeric+"-_.") != "":
		return timing{}, invalid("%.80q cannot name a schedule; use up to %d letters, digits, dots, - and _, and start with a letter or digit", spec.Name, maxName)
	case strings.TrimSpace(spec.Prompt) == "":
		return timing{}, invalid("the prompt is empty; say what each run is to do")
	case len(spec.Prompt) > maxPrompt:
		return timing{}, api.Errorf(api.CodeOverLimit, "the prompt is over the limit of %d KiB; put it in a file, and have the run read that", maxPrompt>>10)
	case spec.Trust:
		return timing{}, invalid("a schedule cannot trust whatever its workspace will hold by then; run `luc trust` there")
	}
	t, err := parseTiming(spec.Cron, spec.TimeZone)
	if err != nil {
		return t, err
	}
	return t, api.Validate(spec)
}

func invalid(format string, args ...any) error {
	return api.Errorf(api.CodeInvalidParams, format, args...)
}
