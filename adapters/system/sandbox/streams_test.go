package sandbox

import (
	"strings"
	"testing"

	"github.com/luc-harness/luc/adapters/system/proc"
)

func TestInputAndErrorsReachInside(t *testing.T) {
	t.Parallel()
	f := confined(t)
	cmd := f.bash("cat; cat ~/.ssh/id", nil)
	cmd.Input = strings.NewReader("given")
	out, errs, exit, err := proc.Capture(t.Context(), f.processes(), cmd, 100)
	if string(out) != "given" || !strings.Contains(errs, ".ssh/id") || exit.Code != 1 || err != nil {
		t.Errorf("got %q, %q, %v, %v", out, errs, exit, err)
	}
}
