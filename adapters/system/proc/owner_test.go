package proc

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestOwnerOf(t *testing.T) {
	eachWay(t, func(t *testing.T, flag string) {
		pool, owner := newPool(t, flag), Owner{Session: "s", Turn: "t"}
		vanished := exec.Command("true")
		if err := vanished.Run(); err != nil {
			t.Fatal(err)
		}
		if _, ours := pool.OwnerOf(vanished.Process.Pid); ours {
			t.Error("with no tree alive, a process was ours")
		}
		pids, _ := run(t, pool, owner, strays(flag)+"echo $pids")
		run(t, pool, Owner{Session: "other"}, "sleep 300 &")
		for _, pid := range pidsIn(pids) {
			if got, ours := pool.OwnerOf(pid); !ours || got != owner {
				t.Errorf("%d of %s: %v, %v", pid, pids, got, ours)
			}
		}
		if got, ours := pool.OwnerOf(vanished.Process.Pid); !ours || got != (Owner{}) {
			t.Errorf("a vanished process: %v, %v", got, ours)
		}
		for _, stranger := range []int{os.Getpid(), os.Getppid()} {
			if _, ours := pool.OwnerOf(stranger); ours {
				t.Errorf("%d was taken for a tool's", stranger)
			}
		}
	})
}

// The program reports itself while Start is kept from returning.
func TestOwnerIsKnownBeforeStartReturns(t *testing.T) {
	eachWay(t, func(t *testing.T, flag string) {
		pool, owner, output := newPool(t, flag), Owner{Session: "s"}, make(transcript, 1)
		tree, err := startTree(starter{pool: pool, owner: owner}, bash("echo $$; exec sleep 300", output))
		if err != nil {
			t.Fatal(err)
		}
		got, ours := pool.OwnerOf(must(strconv.Atoi(strings.TrimSpace(<-output))))
		go tree.watch()
		_, _ = tree.Wait(cancelled())
		if !ours || got != owner {
			t.Errorf("got %v, %v", got, ours)
		}
	})
}

func TestOwnerIsKnownAfterALostSupervisor(t *testing.T) {
	t.Parallel()
	pool, owner, output := newPool(t, superviseFlag), Owner{Session: "s"}, make(transcript, 1)
	tree := must(startTree(starter{pool: pool, owner: owner}, bash("echo $$; exec sleep 300", output)))
	<-output
	_ = syscall.Kill(tree.conn.pid, syscall.SIGKILL)
	awaitGone(t, strconv.Itoa(tree.conn.pid))
	got, ours := pool.OwnerOf(tree.pid)
	go tree.watch()
	_, _ = tree.Wait(t.Context())
	if !ours || got != owner {
		t.Errorf("got %v, %v", got, ours)
	}
}

func BenchmarkOwnerOf(b *testing.B) {
	pool := newPool(b, superviseFlag)
	measure := func(b *testing.B) {
		for pid := os.Getppid(); b.Loop(); {
			pool.OwnerOf(pid)
		}
	}
	b.Run("idle", measure)
	run(b, pool, Owner{}, "sleep 300 &")
	b.Run("busy", measure)
}
