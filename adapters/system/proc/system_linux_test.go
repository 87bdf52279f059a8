package proc

import (
	"os"
	"os/exec"
	"slices"
	"testing"
)

func TestBothSourcesOfChildrenAgree(t *testing.T) {
	child := exec.Command("sleep", "300")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = child.Process.Kill()
		_ = child.Wait()
	}()
	if !slices.Contains(descendants(), child.Process.Pid) || !slices.Contains(childrenFromTable()(os.Getpid()), child.Process.Pid) {
		t.Error("the child was not found")
	}
}

func TestBlockedSignalsAreNotInherited(t *testing.T) {
	if exec.Command("env", "--block-signal=USR2", "true").Run() != nil {
		t.Skip("needs GNU env")
	}
	d := startDaemon(t, superviseFlag, "env", "--block-signal=USR2", must(os.Executable()))
	if got := d.ask("exec grep SigBlk /proc/self/status"); got != "SigBlk:\t0000000000000000" {
		t.Errorf("the child has %s", got)
	}
}

func FuzzStatWithAnyName(f *testing.F) {
	f.Add("a) Z 9 9 9 (\n")
	f.Fuzz(func(t *testing.T, name string) {
		parseStat(1, []byte(name))
		p, alive := parseStat(7, []byte("7 ("+name+") S 2 3 4 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 555 0 0\n"))
		if want := (process{pid: 7, parent: 2, session: 4, started: 555}); p != want || !alive {
			t.Errorf("got %+v, %v", p, alive)
		}
	})
}
