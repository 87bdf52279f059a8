package proc

import (
	"testing"

	"golang.org/x/sys/unix"
)

// A new session has no controlling terminal, even where the daemon has one.
func TestAProgramLeadsASessionOfItsOwn(t *testing.T) {
	t.Parallel()
	process, _, _ := begin(t, newPool(t, superviseFlag), "echo; exec sleep 300")
	if session := must(unix.Getsid(process.PID())); session != process.PID() {
		t.Errorf("process %d is in session %d", process.PID(), session)
	}
	_, _ = process.Wait(cancelled())
}
