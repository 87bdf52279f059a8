package apierror

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestTheResetOfTheLimitThatIsUsedUp(t *testing.T) {
	const requests = "x-ratelimit-remaining-requests=0 x-ratelimit-reset-requests="
	for headers, want := range map[string]time.Duration{
		requests + "1h2m":       62 * time.Minute,
		requests + "250ms":      250 * time.Millisecond,
		requests + "1.5":        1500 * time.Millisecond,
		requests + "1767225660": time.Minute,
		requests + "1767225000": 0,
		requests + "999999999":  0,
		requests + "soon":       0,
		requests + "1s x-ratelimit-remaining-tokens=9 x-ratelimit-reset-tokens=6m0s":                               time.Second,
		requests + "1s x-ratelimit-remaining-tokens=0 x-ratelimit-reset-tokens=6m0s":                               6 * time.Minute,
		"x-ratelimit-reset-tokens=6m0s":                                                                            0,
		"x-ratelimit-remaining=0 x-ratelimit-reset=1767225660000":                                                  time.Minute,
		"anthropic-ratelimit-input-tokens-remaining=0 anthropic-ratelimit-input-tokens-reset=2026-01-01T00:00:40Z": 40 * time.Second,
	} {
		header := http.Header{"Date": {"Thu, 01 Jan 2026 00:00:00 GMT"}}
		for entry := range strings.FieldsSeq(headers) {
			name, value, _ := strings.Cut(entry, "=")
			header.Set(name, value)
		}
		failure := Reported{Status: http.StatusTooManyRequests, Header: header}.Classify(false)
		if failure.LimitReset != want || failure.RetryAfter != 0 {
			t.Errorf("%s: got a reset in %v and a retry after %v, want %v and 0", headers, failure.LimitReset, failure.RetryAfter, want)
		}
	}
}

func FuzzLimitReset(f *testing.F) {
	for _, reset := range []string{"6m0s", "-1", "9223372036854775807", "2026-01-01T00:00:40Z"} {
		f.Add("0", reset)
	}
	f.Fuzz(func(t *testing.T, remaining, reset string) {
		wait := limitReset(http.Header{"X-Ratelimit-Remaining": {remaining}, "X-Ratelimit-Reset": {reset}})
		if wait < 0 || wait > longestReset {
			t.Errorf("the wait is %v", wait)
		}
	})
}
