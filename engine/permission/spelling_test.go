package permission

import (
	"runtime"
	"testing"

	"github.com/luc-harness/luc/api"
)

func TestADenialIgnoresCaseWhereTheDiskDoes(t *testing.T) {
	m, want := newMachine(t), api.ActionAllow
	if runtime.GOOS == "darwin" {
		want = api.ActionDeny
	}
	policy := NewPolicy(m.Places, Limits{}, m.rules(t, "deny Read(.env) ;; deny Read(./secrets/**)"))
	for _, call := range []string{"Read .ENV", "cat Secrets/key"} {
		if got := policy.Decide(m.request(api.ModeAuto, call)); got.Action != want {
			t.Errorf("%q: want %s, got %s: %s", call, want, got.Action, got)
		}
	}
}
