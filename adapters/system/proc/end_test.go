package proc

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/engine/tool"
)

func TestCancelEndsTheWholeTree(t *testing.T) {
	eachWay(t, func(t *testing.T, flag string) {
		pool := newPool(t, flag)
		for _, c := range []struct{ script, signal string }{
			{strays(flag) + "echo $$ $pids; exec sleep 300", "SIGTERM"},
			{"trap '' TERM;" + strays(flag) + "echo $$ $pids; exec sleep 300", "SIGKILL"},
			{"trap '' TERM; echo $$; while :; do (sleep 300 &); sleep 0.02; done", "SIGKILL"},
			{"kill -STOP $PPID; echo $$; exec sleep 300", "SIGTERM"},
		} {
			process, pids, _ := begin(t, pool, c.script)
			wantAlive(t, pids)
			if process.PID() != pidsIn(pids)[0] {
				t.Errorf("PID is %d, want the first of %s", process.PID(), pids)
			}
			if exit, err := process.Wait(cancelled()); !errors.Is(err, context.Canceled) || exit.Signal != c.signal {
				t.Errorf("%s: got %+v, %v", c.script, exit, err)
			}
			wantGone(t, pids)
			if pool.Busy() {
				t.Error("the pool is busy")
			}
		}
	})
}

func TestCancelLetsEvenAStoppedProgramCleanUp(t *testing.T) {
	t.Parallel()
	process, _, rest := begin(t, newPool(t, superviseFlag),
		"trap 'echo cleaned; exit 7' TERM; sh -c 'kill -STOP $PPID; echo stopped' & while :; do wait; done")
	if exit, _ := process.Wait(cancelled()); exit.Code != 7 {
		t.Fatalf("got %+v", exit)
	}
	close(rest)
	var out string
	for text := range rest {
		out += text
	}
	if strings.Count(out, "cleaned") != 1 {
		t.Errorf("got %q", out)
	}
}

func TestEndIsScopedToItsOwner(t *testing.T) {
	eachWay(t, func(t *testing.T, flag string) {
		pool := newPool(t, flag)
		leave := func(o Owner) string {
			pids, _ := run(t, pool, o, strays(flag)+"echo $pids")
			return pids
		}
		a1, a2, b1 := leave(Owner{Session: "a", Turn: "1"}), leave(Owner{Session: "a", Turn: "2"}), leave(Owner{Session: "b", Turn: "1"})
		wantAlive(t, a1)
		pool.End(Owner{Session: "a", Turn: "1"})
		wantGone(t, a1)
		wantAlive(t, a2+" "+b1)
		pool.End(Owner{Session: "a"})
		wantGone(t, a2)
		wantAlive(t, b1)
		pool.Close()
		wantGone(t, b1)
	})
}

func TestEndShowsAsASignalToWait(t *testing.T) {
	t.Parallel()
	pool := newPool(t, superviseFlag)
	process, _, _ := begin(t, pool, "echo; exec sleep 300")
	pool.End(Owner{})
	if exit, err := process.Wait(t.Context()); err != nil || exit.Signal != "SIGTERM" {
		t.Errorf("got %+v, %v", exit, err)
	}
}

func TestCloseEndsWhatIsStillStarting(t *testing.T) {
	t.Parallel()
	pool := newPool(t, superviseFlag)
	started := make(chan tool.Process)
	var starting sync.WaitGroup
	for range 3 {
		starting.Go(func() {
			for {
				process, err := pool.For(Owner{}).Start(bash("exec sleep 300", nil))
				if err != nil {
					return
				}
				started <- process
			}
		})
	}
	first := <-started
	go func() {
		pool.Close()
		starting.Wait()
		close(started)
	}()
	for process := first; process != nil; process = <-started {
		if exit := must(process.Wait(t.Context())); exit.Signal == "" {
			t.Errorf("got %+v", exit)
		}
	}
	if pool.Busy() {
		t.Error("the pool is busy")
	}
}

func TestCommandThatKillsItsSupervisor(t *testing.T) {
	t.Parallel()
	pool := newPool(t, superviseFlag)
	bystander, _ := run(t, pool, Owner{}, "sleep 300 & echo $!")
	for _, script := range []string{
		"echo $$; kill -9 $PPID; sleep 300",
		strays(searchFlag) + "echo $$ $pids; kill -9 $PPID; sleep 300",
	} {
		var out strings.Builder
		process, err := pool.For(Owner{}).Start(bash(script, &out))
		if err == nil {
			_, err = process.Wait(t.Context())
		}
		if !errors.Is(err, errSupervisorLost) || strings.Count(out.String(), "\n") != 1 {
			t.Fatalf("got %q, %v; want one run and an error", out.String(), err)
		}
		wantGone(t, out.String())
	}
	wantAlive(t, bystander)
}

func TestSupervisorKilledAfterTheProgramExited(t *testing.T) {
	t.Parallel()
	needLinux(t, "macOS may hide a program's environment")
	pool := newPool(t, superviseFlag)
	pids, _ := run(t, pool, Owner{}, strays(searchFlag)+"echo $PPID $pids")
	if err := syscall.Kill(pidsIn(pids)[0], syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	eventually(t, "an idle pool", func() bool { return !pool.Busy() })
	awaitGone(t, pids)
}

func TestSearchSparesAServerThatCopiedTheMarker(t *testing.T) {
	t.Parallel()
	const marker = markerPrefix + "borrowed"
	server := exec.Command("/bin/bash", "-c", `env "${0/./=}" sh -c 'echo; exec sleep 300' & wait`,
		strings.Replace(marker, "=", ".", 1))
	server.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	out := must(server.StdoutPipe())
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		_ = server.Wait()
	}()
	must(out.Read(make([]byte, 1)))
	if found := newTreeFinder(0, marker).members(); len(found) > 0 {
		t.Errorf("found %v", found)
	}
}

func TestDeathOfTheDaemonEndsEverything(t *testing.T) {
	eachWay(t, func(t *testing.T, flag string) {
		// A terminal signals the daemon's whole process group.
		for _, sig := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT, syscall.SIGHUP} {
			if signal.Ignored(sig) {
				continue // as under nohup; the daemon would live on
			}
			d := startDaemon(t, flag, must(os.Executable()))
			left := d.ask("trap '' TERM;" + strays(flag) + "echo $PPID $pids")
			running := d.ask(strays(flag) + "echo $PPID $$ $pids; wait")
			wantAlive(t, left+" "+running)
			if err := syscall.Kill(-d.Process.Pid, sig); err != nil {
				t.Fatal(err)
			}
			awaitGone(t, left+" "+running)
		}
	})
}

func TestNothingIsInheritedFromTheDaemon(t *testing.T) {
	t.Parallel()
	lock := filepath.Join(t.TempDir(), "lock")
	d := startDaemon(t, superviseFlag, "/bin/bash", "-c", `trap '' HUP INT QUIT TSTP USR2; exec "$@" 9>"$0"`, lock, must(os.Executable()))
	if got := d.ask(`for fd in {3..30}; do [ -e /dev/fd/$fd ] && open="$open $fd"; done; echo "open:$open secret:$DAEMON_SECRET"`); got != "open: secret:" {
		t.Errorf("the child has %s", got)
	}
	needLinux(t, "reads /proc")
	if got := d.ask(`echo $(ls -l /proc/$PPID/fd /proc/$PPID/cwd; cat /proc/$PPID/{environ,cmdline} | tr '\0' ' ')`); strings.Contains(got, lock) ||
		!strings.HasSuffix(got, " luc-supervisor --supervise") || strings.Contains(got, "hunter2") {
		t.Errorf("the supervisor has %s", got)
	}
	if got := d.ask("exec grep SigIgn /proc/self/status"); got != "SigIgn:\t0000000000000000" {
		t.Errorf("the child has %s", got)
	}
}

// As for a daemon that was suspended, the report waits unread while the deadline passes.
func TestAProgramThatExitedBeforeItsDeadlineWasNoticedHasItsOwnResult(t *testing.T) {
	eachWay(t, func(t *testing.T, flag string) {
		var out strings.Builder
		tree := must(startTree(starter{pool: newPool(t, flag)}, bash("sleep 300 & echo $!; exit 7", &out)))
		awaitGone(t, strconv.Itoa(tree.pid))
		expired, cancel := context.WithTimeout(t.Context(), 0)
		defer cancel()
		go tree.watch()
		if exit, err := tree.Wait(expired); exit.Code != 7 || err != nil {
			t.Errorf("got %+v, %v", exit, err)
		}
		wantAlive(t, out.String())
	})
}
