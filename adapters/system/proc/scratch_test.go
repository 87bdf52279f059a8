package proc

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/luc-harness/luc/engine/tool"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestScratchLastsAsLongAsTheTree(t *testing.T) {
	eachWay(t, func(t *testing.T, flag string) {
		pool, scratch := newPool(t, flag), filepath.Join(t.TempDir(), "scratch")
		start := func(script string) tool.Process {
			cmd := bash("mkdir a && echo x > a/b || exit 1;"+script, nil)
			cmd.Dir, cmd.Scratch = scratch, scratch
			process := must(pool.For(Owner{}).Start(cmd))
			if exit := must(process.Wait(t.Context())); exit.Code != 0 {
				t.Fatalf("got %+v", exit)
			}
			return process
		}
		if start(""); exists(scratch) {
			t.Fatal("it outlasted the program")
		}
		for how, end := range map[string]func(*tree){
			"an end":                func(tr *tree) { tr.end() },
			"the daemon's loss":     func(tr *tree) { _ = linkOf(tr).CloseWrite() },
			"the supervisor's loss": func(tr *tree) { _ = syscall.Kill(linkOf(tr).pid, syscall.SIGKILL) },
		} {
			tr := start("sleep 300 &").(*tree)
			if !exists(scratch) {
				t.Fatal("it went before a child did")
			}
			end(tr)
			if <-tr.gone; exists(scratch) {
				t.Fatal("it outlasted " + how)
			}
		}
	})
}

func TestAFailedStartRemovesOnlyItsOwnScratch(t *testing.T) {
	t.Parallel()
	processes, taken := newPool(t, superviseFlag).For(Owner{}), t.TempDir()
	if _, err := processes.Start(tool.Command{Path: "/bin/sh", Scratch: taken}); err == nil || !strings.Contains(err.Error(), "exists") || !exists(taken) {
		t.Errorf("got %v", err)
	}
	fresh := filepath.Join(taken, "fresh")
	if _, err := processes.Start(tool.Command{Path: "/none", Scratch: fresh}); err == nil || exists(fresh) {
		t.Errorf("got %v", err)
	}
}

func linkOf(t *tree) *supervisorConn {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.conn
}
