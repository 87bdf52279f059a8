package apierror

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// longestReset keeps a number that is not understood from pausing a task for good.
const longestReset = 32 * 24 * time.Hour

// limitReset returns how long it is until the rate limits that are used up are reset, or 0. Each limit has a header
// for what remains and one for its reset, such as x-ratelimit-reset-tokens or anthropic-ratelimit-tokens-reset.
func limitReset(header http.Header) (longest time.Duration) {
	for name := range header {
		name = strings.ToLower(name)
		if !strings.Contains(name, "ratelimit-") || !strings.Contains(name, "-remaining") {
			continue
		}
		remaining, err := strconv.ParseFloat(header.Get(name), 64)
		if err != nil || remaining > 0 {
			continue
		}
		wait := timeUntil(header.Get(strings.Replace(name, "-remaining", "-reset", 1)), serverTime(header))
		if wait <= longestReset {
			longest = max(longest, wait)
		}
	}
	return longest
}

// timeUntil reads a reset as a duration, a number of seconds, a date, or a Unix time in seconds or milliseconds.
func timeUntil(reset string, now time.Time) time.Duration {
	// Smaller numbers would be times before 2001.
	const firstSecond, firstMillisecond = 1e9, 1e12
	number, err := strconv.ParseInt(reset, 10, 64)
	switch {
	case err == nil && number >= firstMillisecond:
		return time.UnixMilli(number).Sub(now)
	case err == nil && number >= firstSecond:
		return time.Unix(number, 0).Sub(now)
	}
	for _, text := range []string{reset, reset + "s"} {
		wait, err := time.ParseDuration(text)
		if err == nil {
			return wait
		}
	}
	at, err := time.Parse(time.RFC3339, reset)
	if err != nil {
		return 0
	}
	return at.Sub(now)
}

// serverTime returns the time by the server's clock, which may differ from ours.
func serverTime(header http.Header) time.Time {
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return time.Now()
	}
	return now
}
