package cron

import (
	"strings"

	"github.com/luc-harness/luc/api"
)

const (
	maxName   = 64
	maxPrompt = 32 << 10
)

// Complete checks a schedule and tidies its spelling. A missing time zone is taken
// from the client's TZ, or else from the machine.
func Complete(spec api.ScheduleSpec, getenv func(string) string) (api.ScheduleSpec, error) {
	spec.Cron = strings.Join(strings.Fields(spec.Cron), " ")
	spec.TimeZone = strings.TrimSpace(spec.TimeZone)
	if spec.TimeZone == "" {
		zone, err := defaultZone(getenv("TZ"), "/etc")
		if err != nil {
			return spec, err
		}
		spec.TimeZone = zone
	}
	_, err := validate(spec)
	return spec, err
}

// validate checks a schedule and returns its parsed timing.
func validate(spec api.ScheduleSpec) (timing, error) {
	switch {
	case !isValidName(spec.Name):
		return timing{}, invalid("%.80q cannot name a schedule; use up to %d letters, digits, dots, - and _, "+
			"and start with a letter or digit", spec.Name, maxName)
	case strings.TrimSpace(spec.Prompt) == "":
		return timing{}, invalid("the prompt is empty; say what each run is to do")
	case len(spec.Prompt) > maxPrompt:
		return timing{}, api.Errorf(api.CodeOverLimit,
			"the prompt is over the limit of %d KiB; put it in a file, and have the run read that", maxPrompt>>10)
	case spec.Trust:
		return timing{}, invalid("a schedule cannot trust whatever its workspace will hold by then; run `luc trust` there")
	}
	t, err := parseTiming(spec.Cron, spec.TimeZone)
	if err != nil {
		return timing{}, err
	}
	return t, api.Validate(spec)
}

func isValidName(name string) bool {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	startsAlphanumeric := strings.IndexAny(name, alphanumeric) == 0
	return len(name) <= maxName && startsAlphanumeric && strings.Trim(name, alphanumeric+"-_.") == ""
}

func invalid(format string, args ...any) error {
	return api.Errorf(api.CodeInvalidParams, format, args...)
}
