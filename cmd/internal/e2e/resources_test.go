package e2e

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestADaemonStartedOnDemandIsDetached(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.luc(0, "sessions", "list")
	pid := int(w.pid())
	session, err := unix.Getsid(pid)
	must(t, err)
	equal(t, "its session", session, pid)
	if runtime.GOOS == "linux" {
		dir, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
		must(t, err)
		equal(t, "its directory", dir, "/")
	}
}

func TestAnUnloadedSessionLeavesNoChildOrDescriptor(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	w := newWorld(t, calls(bash("echo $PPID"), bash("seq 1 20000")), say("done"))
	w.configure("daemon: {unload_after: 1ms}")
	pid := w.client("c").call("daemon/status", nil).Get("pid").Int()
	descriptors := func() int {
		open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
		must(t, err)
		return len(open)
	}
	before := descriptors()
	w.auto("go")
	supervisor, err := strconv.Atoi(strings.TrimSpace(w.texts(2, "tool")[0]))
	must(t, err)
	eventually(t, "the supervisor to end", func() bool { return unix.Kill(supervisor, 0) != nil })
	eventually(t, "the descriptors to be closed", func() bool { return descriptors() <= before })
}

func TestABurstOfDeltasIsMergedAndEvictsNobody(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("x", 5000)
	w := newWorld(t, reply{Text: text, DeltaSize: 1})
	p := w.client("c").open("default")
	p.wait(p.start("go"))
	deltas := field(p.events("message.delta"), "data.text")
	if strings.Join(deltas, "") != text || len(deltas) > len(text)/2 || len(p.events("turn.ended")) != 1 {
		t.Errorf("%d bytes came in %d deltas, and the end %d times", len(strings.Join(deltas, "")), len(deltas), len(p.events("turn.ended")))
	}
}
