package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/luc-harness/luc/adapters/system/proc"
	"github.com/luc-harness/luc/engine/tool"
)

// stray leaves a process that has no parent, session or environment of the command's.
func stray(t *testing.T) string {
	need(t, "setsid")
	return `(setsid env -i /bin/sh -c 'echo >ready; exec sleep 300' &); read <ready; `
}

// residents lists the pids, as seen from outside, of the processes that work in the workspace.
func (f *fixture) residents() (pids []int) {
	for _, link := range must(filepath.Glob("/proc/[0-9]*/cwd")) {
		if dir, _ := os.Readlink(link); dir == f.work {
			pids = append(pids, must(strconv.Atoi(filepath.Base(filepath.Dir(link)))))
		}
	}
	return pids
}

func TestExitsAndSignals(t *testing.T) {
	t.Parallel()
	f := confined(t)
	for script, want := range map[string]tool.Exit{
		"exit 7": {Code: 7}, "kill $$": {Code: 143, Signal: "SIGTERM"}, "kill -9 $$": {Code: 137, Signal: "SIGKILL"},
		"kill -STOP $PPID; exit 3": {Code: 3},
	} {
		if _, got := f.runWith(f.processes(), script); got != want {
			t.Errorf("%s: %+v", script, got)
		}
	}
}

func TestCancelEndsOnlyThatTree(t *testing.T) {
	t.Parallel()
	f := confined(t)
	f.outside("mkfifo ready")
	f.works(stray(t))
	process, pid := f.begin(stray(t) + "trap 'exit 9' TERM; echo $$; sleep 300 & wait")
	if pid != strconv.Itoa(process.PID()) {
		t.Errorf("PID is %d, but the command says %s", process.PID(), pid)
	}
	if exit, err := stop(process); exit.Code != 9 || !errors.Is(err, context.Canceled) || len(f.residents()) != 1 {
		t.Errorf("%+v, %v; alive: %v", exit, err, f.residents())
	}
	f.pool.End(f.owner)
	if len(f.residents()) > 0 || f.pool.Busy() {
		t.Errorf("still alive: %v", f.residents())
	}
}

func TestOwnerOfSeesIntoTheSandbox(t *testing.T) {
	t.Parallel()
	f := confined(t)
	f.outside("mkfifo ready")
	f.works(stray(t))
	f.owner.Turn = "next"
	f.works(stray(t))
	owners := map[proc.Owner]bool{}
	for _, pid := range f.residents() {
		owner, ours := f.pool.OwnerOf(pid)
		owners[owner] = ours
	}
	if len(owners) != 2 || !owners[f.owner] || !owners[proc.Owner{Session: "s", Turn: "t"}] {
		t.Errorf("got %v", owners)
	}
}

func TestALostSupervisorLeavesNothing(t *testing.T) {
	t.Parallel()
	f := confined(t)
	f.outside("mkfifo ready")
	process := must(f.processes().Start(f.bash(stray(t)+"until test -e started; do sleep 0.01; done; kill -9 $PPID; sleep 300", nil)))
	f.outside("touch started") // the supervisor must live to report the start
	_, err := process.Wait(t.Context())
	if err == nil || len(f.residents()) > 0 || exists(f.work+"/.luc") {
		t.Errorf("error %v; alive: %v", err, f.residents())
	}
	f.prints("echo again", "again")
}

func TestAKilledDaemonLeavesNothing(t *testing.T) {
	t.Parallel()
	f := confined(t)
	f.outside("mkfifo ready")
	daemon := exec.Command(must(os.Executable()), "--daemon", f.home, stray(t)+"ls -d .luc; sleep 300")
	output := bufio.NewReader(must(daemon.StdoutPipe()))
	check(daemon.Start())
	line, _ := output.ReadString('\n')
	check(daemon.Process.Kill())
	_ = daemon.Wait()
	if line != ".luc\n" {
		t.Fatalf("the command said %q", line)
	}
	eventually(t, "the clean-up", func() bool { return len(f.residents()) == 0 && len(must(os.ReadDir(f.work))) == 2 })

	next := newTempDirs(f.state)
	must(next.of("s"))
	if left := must(os.ReadDir(next.root)); len(left) != 1 {
		t.Errorf("the next daemon kept %v", left)
	}
}

func TestManyCommandsAtOnce(t *testing.T) {
	t.Parallel()
	f := confined(t)
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			own := *f
			own.owner.Session = fmt.Sprint(i % 3)
			for range 8 {
				own.works("exec 2>&-; ! mkdir -p .claude/x && ! mkdir -p .git/hooks")
				f.pool.Trim()
			}
		})
	}
	all.Wait()
	if got := f.outside("ls -A"); got != "README" {
		t.Errorf("left behind: %s", got)
	}
}
