package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// deadMount returns a directory on a FUSE mount that has no server.
func deadMount(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	device, err := syscall.Open("/dev/fuse", syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		t.Skip("needs /dev/fuse: ", err)
	}
	t.Cleanup(func() {
		_ = syscall.Close(device)
		_ = syscall.Unmount(dir, syscall.MNT_DETACH)
	})
	if err := syscall.Mount("dead", dir, "fuse", 0, fmt.Sprintf("fd=%d,rootmode=40000,user_id=0,group_id=0", device)); err != nil {
		t.Skip("mounting needs root: ", err)
	}
	return filepath.Join(dir, "inside")
}

func within(t *testing.T, what string, work func()) {
	t.Helper()
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	if !closesWithin(done, startTimeout-5*time.Second) {
		t.Fatal(what + " does not return")
	}
}

func TestAStartOnADeadMountIsEnded(t *testing.T) {
	t.Parallel()
	pool := newPool(t, superviseFlag)
	owner := Owner{Session: "stuck"}
	cmd := bash("true", nil)
	cmd.Dir = deadMount(t)
	failure := make(chan error, 1)
	go func() {
		_, err := pool.For(owner).Start(cmd)
		failure <- err
	}()
	child := 0
	eventually(t, "the fork", func() bool {
		for _, p := range processTable() {
			if got, _ := pool.OwnerOf(p.parent); got == owner {
				child = p.pid
			}
		}
		return child != 0
	})
	if out, _ := run(t, pool, Owner{Session: "neighbour"}, "echo fine"); out != "fine" {
		t.Errorf("a neighbour got %q", out)
	}
	within(t, "End", func() { pool.End(owner) })
	within(t, "Start", func() {
		if err := <-failure; !errors.Is(err, errEndedAtStart) {
			t.Errorf("got %v", err)
		}
	})
	awaitGone(t, strconv.Itoa(child)) // or it would run when the mount answers
	within(t, "Close", pool.Close)
}

// The first version of the cgroup freezer holds a process in uninterruptible
// sleep, which KILL does not end.
func TestACommandThatKillCannotEndIsGivenUp(t *testing.T) {
	t.Parallel()
	group, err := os.MkdirTemp("/sys/fs/cgroup/freezer", "luc-test-")
	if err != nil {
		t.Skip("needs root and the freezer of cgroup v1: ", err)
	}
	state := filepath.Join(group, "freezer.state")
	t.Cleanup(func() {
		_ = os.WriteFile(state, []byte("THAWED"), 0)
		eventually(t, "the removal of the cgroup", func() bool { return os.Remove(group) == nil })
	})
	pool := newPool(t, superviseFlag)
	process, pid, _ := begin(t, pool, "echo $$; exec sleep 300")
	if err := errors.Join(os.WriteFile(filepath.Join(group, "cgroup.procs"), []byte(pid), 0), os.WriteFile(state, []byte("FROZEN"), 0)); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the freeze", func() bool { return strings.HasPrefix(string(must(os.ReadFile(state))), "FROZEN") })
	within(t, "Wait", func() {
		if _, err := process.Wait(cancelled()); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
	if pool.Busy() {
		t.Error("the pool is still busy")
	}
	within(t, "Close", pool.Close)
}
