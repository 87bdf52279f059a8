package sdk

import (
	"testing"
	"time"

	"github.com/luc-harness/luc/api"
)

func TestWhichBuildIsNewer(t *testing.T) {
	const commit = "v0.0.0-20261225070000-0123456789ab"
	for _, c := range []struct {
		later, earlier string // by the age of the binary
		want           bool
	}{
		{"v1.10.0", "v1.9.0", true},
		{"v1.9.0", "v1.10.0", false},
		{commit, commit, false},
		{commit + "+dirty", commit, true},
		{commit + "+dirty", commit + "+dirty", true},
		{"dev", "v1.0.0", true},
		{"dev", "dev", true},
	} {
		later, earlier := api.Build{Version: c.later, BuiltAt: time.Unix(2, 0)}, api.Build{Version: c.earlier, BuiltAt: time.Unix(1, 0)}
		if got := newer(later, earlier); got != c.want || got && newer(earlier, later) {
			t.Errorf("%s against %s: %v, and the other way %v", c.later, c.earlier, got, newer(earlier, later))
		}
	}
}
